-- Buza, section 3.3, in words: what each partner is owed, until a firm changes its name.
-- A stopped query is an incident, so the script ends with exit status 3.
CREATE STREAM INVOICES (partner INTEGER, amount INTEGER);
CREATE TABLE PARTNERS (partner INTEGER PRIMARY KEY, name TEXT);
INSERT INTO PARTNERS VALUES (1, 'Alder');

CREATE MATERIALIZED VIEW manual AS
SELECT name, SUM(amount) FROM INVOICES NATURAL JOIN PARTNERS(ORIGINAL) GROUP BY name;

CREATE MATERIALIZED VIEW automatic AS
SELECT name, SUM(amount) FROM INVOICES NATURAL JOIN PARTNERS(ORIGINAL RESTART) GROUP BY name;

INSERT INTO INVOICES VALUES (1, 100), (1, 20);
SELECT * FROM manual;

-- Both queries stop. One starts afresh by itself, and the other when it is told to.
UPDATE PARTNERS SET name = 'Alder & Birch';
INSERT INTO INVOICES VALUES (1, 7);
ALTER MATERIALIZED VIEW manual RESTART;
INSERT INTO INVOICES VALUES (1, 30);

SELECT * FROM automatic;
SELECT * FROM manual;
