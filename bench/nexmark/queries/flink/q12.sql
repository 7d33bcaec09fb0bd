SELECT bidder, count(*) AS bids, window_start, window_end
FROM TUMBLE(TABLE arriving_bid, DESCRIPTOR(arrival), INTERVAL '10' SECOND)
GROUP BY bidder, window_start, window_end;
