-- The host feeds s in partitions and r in one order. Weir reads f and names.
CREATE STREAM s (t BIGINT, k TEXT, v INTEGER) TIME BY t LATENESS 2 FROM 's.csv';
CREATE TABLE r (_time BIGINT, k TEXT PRIMARY KEY, fee INTEGER) FROM 'r.csv';
CREATE STREAM f (t BIGINT, k TEXT, x DOUBLE PRECISION) TIME BY t LATENESS 2 FROM 'f.csv';
CREATE TABLE names (k TEXT PRIMARY KEY, name TEXT) FROM 'names.csv';

SELECT k, count(*), max(v) FROM s [RANGE 6] GROUP BY k;
SELECT count(*), avg(v), min(k) FROM s [RANGE 8 SLIDE 2];
SELECT v % 3, sum(fee) FROM s [RANGE 5] JOIN r(RETROACTIVE) USING (k) GROUP BY 1;
SELECT v, fee FROM s JOIN r(ACTUAL) USING (k);
SELECT name, sum(x) FROM f [PARTITION BY k ROWS 2] JOIN names USING (k) GROUP BY name;
SELECT k, x FROM f [RANGE 4] WHERE k NOT IN (SELECT k FROM s [RANGE 1]) ORDER BY x DESC LIMIT 2;
SELECT k, window_end, count(DISTINCT v) FROM TUMBLE(s, t, 5) GROUP BY 1, 2 EMIT ON WINDOW CLOSE;
