SELECT auction, CAST(ts AS DATE) AS `day`,
       count(*) AS bids,
       count(*) FILTER (WHERE price < 10000) AS low_bids,
       count(*) FILTER (WHERE price >= 10000 AND price < 1000000) AS middle_bids,
       count(*) FILTER (WHERE price >= 1000000) AS high_bids,
       min(price) AS least_price, max(price) AS greatest_price,
       avg(price) AS mean_price, sum(price) AS total_price
FROM bid
GROUP BY auction, CAST(ts AS DATE);
