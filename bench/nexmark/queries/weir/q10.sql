-- Every bid, written to a folder for its day and minute.
CREATE SINK archive TO 'archive/bids.csv' WITH (partition_by = 'day, minute') AS
SELECT auction, bidder, price, ts, extra,
       to_char(ts, 'YYYY-MM-DD') AS day, to_char(ts, 'HH24:MI') AS minute
FROM bid;
