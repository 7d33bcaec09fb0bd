-- One query of each kind that a cluster must get right. test_flink.py writes the files.
CREATE STREAM bids (ts TIMESTAMP, item BIGINT, bidder TEXT, price INTEGER)
    TIME BY ts LATENESS 1 SECOND FROM 'bids.csv';
CREATE STREAM visits (ts TIMESTAMP, item BIGINT, country TEXT) TIME BY ts FROM 'visits.csv';
CREATE TABLE items (_time TIMESTAMP, item BIGINT PRIMARY KEY, category INTEGER, fee INTEGER)
    FROM 'items.csv';

-- A keyed range.
SELECT item, count(*) AS bids, max(price) AS best FROM bids [RANGE 5 SECONDS] GROUP BY item;

-- A join, and then another key.
SELECT country, count(*) AS pairs, min(price) AS least
FROM bids [RANGE 2 SECONDS] JOIN visits [RANGE 3 SECONDS] USING (item)
GROUP BY country;

-- A change to the table applies to the rows in the window too.
SELECT bidder, sum(fee) AS fees
FROM bids [RANGE 4 SECONDS] JOIN items(RETROACTIVE) USING (item)
GROUP BY bidder;

-- It applies only from then on.
SELECT bidder, category, price + fee AS cost FROM bids JOIN items(ACTUAL) USING (item);

-- A global aggregate.
SELECT count(*) AS bids, sum(price) AS total, max(price) AS best FROM bids [RANGE 10 SECONDS];
