-- A pattern with a compressed file, local notations, and an inferred time since the epoch.
CREATE STREAM s (day DATE, v DOUBLE PRECISION) TIME BY day LATENESS 40 DAYS FROM 'in*';
CREATE STREAM e FROM 'epochs.json';

CREATE MATERIALIZED VIEW files AS SELECT _file, count(*), sum(v), max(day) FROM s GROUP BY _file;
CREATE MATERIALIZED VIEW minutes AS
    SELECT window_start, sum(n) FROM TUMBLE(e, ts, 1 MINUTE) GROUP BY window_start;
CREATE SINK days TO 'out.csv' AS SELECT * FROM s;
