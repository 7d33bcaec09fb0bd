-- The auctions with the most bids in the last 10 seconds, every 2 seconds.
SELECT window_end, auction, bids
FROM (
    SELECT *, rank() OVER (PARTITION BY window_end ORDER BY bids DESC) AS place
    FROM (
        SELECT window_end, auction, count(*) AS bids
        FROM HOP(bid, ts, 2 SECONDS, 10 SECONDS)
        GROUP BY window_end, auction
    )
)
WHERE place = 1
EMIT ON WINDOW CLOSE;
