SELECT bidder, count(*) AS bids, SESSION_START(ts, INTERVAL '10' SECOND) AS window_start,
       SESSION_END(ts, INTERVAL '10' SECOND) AS window_end
FROM timed_bid
GROUP BY bidder, SESSION(ts, INTERVAL '10' SECOND);
