-- At each sale, the mean price of its seller's last 10.
SELECT seller, id,
       trunc(avg(price) OVER (PARTITION BY seller ORDER BY ts ROWS 9 PRECEDING)) AS mean_price
FROM (
    SELECT DISTINCT ON (a.id) a.id, a.seller, b.price, b.ts
    FROM auction a JOIN bid b ON a.id = b.auction AND b.ts BETWEEN a.ts AND a.expires
    ORDER BY a.id, b.price DESC, b.ts
);
