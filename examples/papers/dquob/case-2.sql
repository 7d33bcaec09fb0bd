-- dQUOB, section 4, case 2, in words: a model's events meet a satellite's, which come a sixth as often.
-- The join buffer is a window of rows, of the two measured sizes. The smaller has lost step 2 by tick 6.
CREATE STREAM Data_Ev (t BIGINT, ozone INTEGER) TIME BY t;
CREATE STREAM Satellite_Ev (t BIGINT, step BIGINT, ozone INTEGER) TIME BY t;

CREATE RULE buffer_3 ON Data_Ev, Satellite_Ev
IF SELECT s.step, d.ozone - s.ozone AS error_3
   FROM Data_Ev [ROWS 3] AS d, Satellite_Ev [NOW] AS s
   WHERE d.t = s.step
THEN SEND TO 'stdout';

CREATE RULE buffer_120 ON Data_Ev, Satellite_Ev
IF SELECT s.step, d.ozone - s.ozone AS error_120
   FROM Data_Ev [ROWS 120] AS d, Satellite_Ev [NOW] AS s
   WHERE d.t = s.step
THEN SEND TO 'stdout';

INSERT INTO Data_Ev SELECT t, 300 + t FROM generate_series(1, 12) AS t;
INSERT INTO Satellite_Ev VALUES (6, 2, 298), (12, 11, 316);
