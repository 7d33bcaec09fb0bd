SELECT a.category, count(*) AS bids, sum(b.price) AS total_price, max(b.price) AS greatest_price
FROM auction a JOIN changing_bid b ON a.id = b.auction
GROUP BY a.category;
