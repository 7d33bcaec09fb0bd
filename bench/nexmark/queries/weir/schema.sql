CREATE STREAM person (
    id BIGINT, name TEXT, email TEXT, credit_card TEXT, city TEXT, state TEXT, ts TIMESTAMP,
    extra TEXT
) TIME BY ts FROM 'person.csv' WITH (header = false);

CREATE STREAM auction (
    id BIGINT, item TEXT, description TEXT, initial_bid BIGINT, reserve BIGINT, ts TIMESTAMP,
    expires TIMESTAMP, seller BIGINT, category BIGINT, extra TEXT
) TIME BY ts FROM 'auction.csv' WITH (header = false);

CREATE STREAM bid (
    auction BIGINT, bidder BIGINT, price BIGINT, channel TEXT, url TEXT, ts TIMESTAMP, extra TEXT
) TIME BY ts FROM 'bid.csv' WITH (header = false);

CREATE STREAM arriving_bid (
    auction BIGINT, bidder BIGINT, price BIGINT, channel TEXT, url TEXT, ts TIMESTAMP, extra TEXT
) FROM 'bid.csv' WITH (header = false);

CREATE TABLE label (
    id BIGINT PRIMARY KEY, name TEXT
) FROM 'label.csv' WITH (header = false);
