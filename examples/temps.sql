-- Each reading replaces the one before it from the same sensor.
CREATE TABLE temps (sensor INTEGER PRIMARY KEY, temp INTEGER, ts TIMESTAMP) TIME BY ts FROM 'temps.csv';

SELECT sensor FROM temps WHERE temp > 90;
