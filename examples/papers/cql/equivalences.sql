-- CQL summary, "Equivalences": the two queries of each pair have one answer.
CREATE STREAM S (t BIGINT, item TEXT, price INTEGER) TIME BY t FROM 'bids.csv';

-- Window reduction.
SELECT Istream(item, price) FROM S [Range Unbounded] WHERE price > 20;
SELECT Rstream(item, price) FROM S [Now] WHERE price > 20;

-- A filter commutes with a window by time. A window stands in FROM, so the first has a SELECT around it.
SELECT * FROM (SELECT item, price FROM S WHERE price > 20) [Range 3];
SELECT item, price FROM S [Range 3] WHERE price > 20;
