-- The 10 highest bids on each auction, with their places.
SELECT *
FROM (SELECT *, row_number() OVER (PARTITION BY auction ORDER BY price DESC, ts) AS place FROM bid)
WHERE place <= 10;
