-- Buza, section 3.2, and its form by column from 3.4: the week's income, at the prices of each sale.
-- His "date" is the day when the query starts; here it is a constant.
CREATE TABLE TRADE (tdate DATE, item TEXT, quantity INTEGER);
CREATE STREAM APPENDS (tdate DATE, item TEXT, quantity INTEGER);
CREATE TABLE PRICES (item TEXT PRIMARY KEY, price INTEGER);
CREATE FUNCTION WEEK(day DATE) RETURNS INTEGER RETURN extract(week FROM day);
INSERT INTO TRADE VALUES ('2006-09-01', 'milk', 100), ('2006-09-04', 'milk', 3), ('2006-09-05', 'tea', 1);
INSERT INTO PRICES VALUES ('milk', 10), ('tea', 25);

CREATE MATERIALIZED VIEW by_table AS
SELECT SUM(quantity * price)
FROM (STREAM(SELECT * FROM TRADE WHERE WEEK(tdate) = WEEK(DATE '2006-09-06')) CONTINUE APPENDS)
     NATURAL JOIN PRICES(ACTUAL);

CREATE MATERIALIZED VIEW by_column AS
SELECT SUM(quantity * price)
FROM (STREAM(SELECT * FROM TRADE WHERE WEEK(tdate) = WEEK(DATE '2006-09-06')) CONTINUE APPENDS)
     NATURAL JOIN PRICES((price) ACTUAL);

CREATE VIEW income AS SELECT t.sum AS by_table, c.sum AS by_column FROM by_table t, by_column c;

-- 3 * 10 + 25: the sale of 1 September is last week's.
SELECT * FROM income;

-- A new price leaves past sales as they were.
UPDATE PRICES SET price = 12 WHERE item = 'milk';
SELECT * FROM income;

-- 55 + 2 * 12
INSERT INTO APPENDS VALUES ('2006-09-06', 'milk', 2);
SELECT * FROM income;
