-- The number of bids by each bidder in each 10 seconds of arrival time.
SELECT bidder, count(*) AS bids, window_start, window_end
FROM TUMBLE(arriving_bid, _time, 10 SECONDS)
GROUP BY bidder, window_start, window_end
EMIT ON WINDOW CLOSE;
