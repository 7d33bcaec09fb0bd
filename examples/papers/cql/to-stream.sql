-- CQL summary, "Operators": what enters a relation, what leaves it, and all of it at each instant.
CREATE STREAM S (t BIGINT, item TEXT, price INTEGER) TIME BY t FROM 'bids.csv';
CREATE VIEW R AS SELECT max(price) AS best FROM S [Range 3];

Istream(SELECT * FROM R);
Dstream(SELECT * FROM R);
Rstream(SELECT * FROM R);
