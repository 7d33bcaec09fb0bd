-- Flink ranks within a window only by row_number, which would drop ties.
WITH bids AS (SELECT * FROM TUMBLE(TABLE timed_bid, DESCRIPTOR(ts), INTERVAL '10' SECOND))
SELECT b.auction, b.price, b.bidder, b.ts, b.extra
FROM bids b
JOIN (
    SELECT window_start, window_end, max(price) AS price FROM bids GROUP BY window_start, window_end
) m ON b.window_start = m.window_start AND b.window_end = m.window_end AND b.price = m.price;
