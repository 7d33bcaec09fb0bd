-- The bids that stand in each category, as they are placed, raised and withdrawn.
SELECT a.category, count(*) AS bids, sum(b.price) AS total_price, max(b.price) AS greatest_price
FROM listed_auction a JOIN changing_bid b ON a.id = b.auction
GROUP BY a.category;
