-- The highest bids of each 10 seconds.
SELECT auction, price, bidder, ts, extra
FROM (
    SELECT *, rank() OVER (PARTITION BY window_end ORDER BY price DESC) AS place
    FROM TUMBLE(bid, ts, 10 SECONDS)
)
WHERE place = 1
EMIT ON WINDOW CLOSE;
