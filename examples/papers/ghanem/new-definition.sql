-- Ghanem, section 2.1, in words: the answer follows inserts, updates, deletes and a new definition.
CREATE TABLE S (sensor INTEGER PRIMARY KEY, temperature INTEGER);
INSERT INTO S VALUES (1, 93), (2, 85), (3, 70);

CREATE MATERIALIZED VIEW hot AS SELECT sensor FROM S WHERE temperature > 90;
SELECT * FROM hot;

UPDATE S SET temperature = 99 WHERE sensor = 3;
DELETE FROM S WHERE sensor = 1;
SELECT * FROM hot;

CREATE OR REPLACE MATERIALIZED VIEW hot AS SELECT sensor FROM S WHERE temperature > 80;
SELECT * FROM hot ORDER BY sensor;
