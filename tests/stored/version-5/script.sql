-- A stream that retains rows, with a window and a sink.
CREATE STREAM s (t BIGINT, k TEXT, v INTEGER) TIME BY t LATENESS 2 RETAIN 3 ROWS FROM 'in.csv';
CREATE MATERIALIZED VIEW recent AS SELECT k, sum(v) FROM s [RANGE 6] GROUP BY k;
CREATE SINK peaks TO 'out.csv' AS ISTREAM(SELECT max(v) FROM s [ROWS 3]);
