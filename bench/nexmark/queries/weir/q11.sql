-- The number of bids in each session of a bidder.
SELECT bidder, count(*) AS bids, window_start, window_end
FROM SESSION(bid PARTITION BY bidder, ts, 10 SECONDS)
GROUP BY bidder, window_start, window_end
EMIT ON WINDOW CLOSE;
