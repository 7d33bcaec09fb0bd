-- Buza, section 3.4, last query, as printed: prices as they were at each sale, and rates as they are now.
CREATE TABLE TRADE (item TEXT, quantity INTEGER);
CREATE STREAM APPENDS (item TEXT, quantity INTEGER);
CREATE TABLE PRICES (item TEXT PRIMARY KEY, price INTEGER, currency TEXT);
CREATE TABLE RAT (currency TEXT PRIMARY KEY, rate NUMERIC(4, 2));
INSERT INTO TRADE VALUES ('milk', 3);
INSERT INTO PRICES VALUES ('milk', 10, 'USD');
INSERT INTO RAT VALUES ('USD', 0.80);

CREATE MATERIALIZED VIEW euros AS
SELECT SUM(quantity * price * rate)
FROM ((STREAM(TRADE) CONTINUE APPENDS) NATURAL JOIN PRICES((price) ACTUAL))
     NATURAL JOIN RAT((rate) RETROACTIVE);

-- (3 * 10 + 2 * 12) * 0.80
UPDATE PRICES SET price = 12;
INSERT INTO APPENDS VALUES ('milk', 2);
SELECT * FROM euros;

-- (3 * 10 + 2 * 12) * 0.50
UPDATE RAT SET rate = 0.50;
SELECT * FROM euros;
