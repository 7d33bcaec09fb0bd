-- Flink ranks within a window only by row_number, which would drop ties.
WITH counts AS (
    SELECT window_start, window_end, auction, count(*) AS bids
    FROM HOP(TABLE timed_bid, DESCRIPTOR(ts), INTERVAL '2' SECOND, INTERVAL '10' SECOND)
    GROUP BY window_start, window_end, auction
)
SELECT c.window_end, c.auction, c.bids
FROM counts c
JOIN (
    SELECT window_start, window_end, max(bids) AS bids FROM counts GROUP BY window_start, window_end
) m ON c.window_start = m.window_start AND c.window_end = m.window_end AND c.bids = m.bids;
