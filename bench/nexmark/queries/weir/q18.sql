-- The last bid of each bidder on each auction.
SELECT * FROM bid [PARTITION BY bidder, auction ROWS 1];
