-- Survey, example 4.3 and the text before it: the last 100 elements, and every tenth element.
CREATE STREAM S (n INTEGER);

CREATE MATERIALIZED VIEW last_100 AS SELECT count(*), min(n), max(n) FROM S [ROWS 100];
CREATE MATERIALIZED VIEW every_tenth AS SELECT count(*), min(n), max(n) FROM S WHERE _seq % 10 = 0;

INSERT INTO S SELECT n FROM generate_series(1, 125) AS n;

SELECT * FROM last_100;
SELECT * FROM every_tenth;
