-- Buza, section 3.4, in words: a query that follows an item's price, but not its supplier's phone.
CREATE STREAM APPENDS (item TEXT, quantity INTEGER);
CREATE TABLE PRICES (item TEXT PRIMARY KEY, price INTEGER, phone TEXT);
INSERT INTO PRICES VALUES ('milk', 10, '555-0100');

SUBSCRIBE SELECT item, quantity, price, phone FROM APPENDS NATURAL JOIN PRICES((price) ACTUAL);

INSERT INTO APPENDS VALUES ('milk', 1);
UPDATE PRICES SET price = 12, phone = '555-0199';
INSERT INTO APPENDS VALUES ('milk', 2);
