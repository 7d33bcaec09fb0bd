-- Ghanem, section 2.4, in words: two queries, with different periods, read the output of a third.
CREATE TABLE S (ts TIMESTAMP, sensor INTEGER PRIMARY KEY, temperature INTEGER)
  TIME BY ts FROM 'temperatures.csv';

CREATE MATERIALIZED VIEW hot AS SELECT sensor, temperature FROM S WHERE temperature > 90;

SELECT sensor FROM hot WHERE temperature > 95;
SELECT count(*) AS sensors FROM hot REFRESH EVERY 2 MINUTES;
