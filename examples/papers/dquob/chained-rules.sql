-- dQUOB, figure 1 and sections 1 and 3.1, in words: Q3 selects level 5 and converts units, and Q1 sums
-- neighbouring points of its output. Q3 is replaced while data flows; no event is lost or seen twice.
CREATE STREAM Data_Ev (t BIGINT, level INTEGER, x INTEGER, ppm INTEGER) TIME BY t;
CREATE STREAM Converted (_time BIGINT, x INTEGER, ppb INTEGER);
CREATE FUNCTION to_ppb(ppm INTEGER) RETURNS INTEGER RETURN ppm * 1000;

CREATE RULE Q3 ON Data_Ev
IF SELECT x, to_ppb(ppm) AS ppb FROM Data_Ev WHERE level = 5
THEN INSERT INTO Converted;

CREATE RULE Q1 ON Converted
IF SELECT RSTREAM(x / 2 AS cell, sum(ppb) AS ppb) FROM Converted [NOW] GROUP BY x / 2
THEN SEND TO 'stdout';

INSERT INTO Data_Ev VALUES (1, 5, 0, 1), (1, 5, 1, 2), (1, 5, 2, 4), (1, 6, 0, 8);

CREATE OR REPLACE RULE Q3 ON Data_Ev
IF SELECT x, to_ppb(ppm) AS ppb FROM Data_Ev WHERE level = 6
THEN INSERT INTO Converted;

INSERT INTO Data_Ev VALUES (2, 5, 0, 1), (2, 6, 0, 8), (2, 6, 1, 9);
