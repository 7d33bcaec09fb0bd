-- Buza, section 3.1, and its form by column from 3.4, both as printed: the accounts' worth in euros.
CREATE TABLE ACC (account INTEGER, currency TEXT, val INTEGER);
CREATE STREAM UPDS (account INTEGER, currency TEXT, val INTEGER);
CREATE TABLE RAT (currency TEXT PRIMARY KEY, rate NUMERIC(4, 2));
INSERT INTO ACC VALUES (1, 'USD', 400), (2, 'EUR', 100);
INSERT INTO RAT VALUES ('USD', 0.80), ('EUR', 1.00);

CREATE MATERIALIZED VIEW by_table AS
SELECT SUM(val * rate)
FROM (STREAM(ACC) CONTINUE UPDS) NATURAL JOIN RAT(RETROACTIVE);

CREATE MATERIALIZED VIEW by_column AS
SELECT SUM(val * rate)
FROM (STREAM(ACC) CONTINUE UPDS) NATURAL JOIN RAT((rate) RETROACTIVE);

CREATE VIEW worth AS SELECT t.sum AS by_table, c.sum AS by_column FROM by_table t, by_column c;

-- 400 * 0.80 + 100
SELECT * FROM worth;

-- 450 * 0.80 + 100
INSERT INTO UPDS VALUES (1, 'USD', 50);
SELECT * FROM worth;

-- 450 * 0.90 + 100: the new rate applies to the dollars that were already there.
UPDATE RAT SET rate = 0.90 WHERE currency = 'USD';
SELECT * FROM worth;
