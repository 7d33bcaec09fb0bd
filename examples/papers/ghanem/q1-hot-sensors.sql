-- Ghanem, section 1, Q1, which is given in words: the sensors above 90, refreshed every two minutes.
-- Sensor 2 enters after sensor 1 and leaves before it. Sensor 3's first spell falls between refreshes.
CREATE TABLE S (ts TIMESTAMP, sensor INTEGER PRIMARY KEY, temperature INTEGER)
  TIME BY ts FROM 'temperatures.csv';

SELECT sensor FROM S WHERE temperature > 90 REFRESH EVERY 2 MINUTES;
