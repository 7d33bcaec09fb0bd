SELECT category, avg(price) AS mean_price
FROM (
    SELECT a.category, max(b.price) AS price
    FROM auction a JOIN bid b ON a.id = b.auction AND b.ts BETWEEN a.ts AND a.expires
    GROUP BY a.id, a.category
)
GROUP BY category;
