CREATE TABLE listed_auction (
    id BIGINT, item TEXT, description TEXT, initial_bid BIGINT, reserve BIGINT, ts TIMESTAMP,
    expires TIMESTAMP, seller BIGINT, category BIGINT, extra TEXT
) FROM 'auction.csv' WITH (header = false);

CREATE TABLE changing_bid (
    id BIGINT PRIMARY KEY, auction BIGINT, bidder BIGINT, price BIGINT
) FROM 'bid.jsonl';
