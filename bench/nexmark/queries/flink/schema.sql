CREATE TABLE person (
    id BIGINT, name STRING, email STRING, credit_card STRING, city STRING, state STRING,
    ts TIMESTAMP(3), extra STRING
) WITH ('connector' = '$connector', 'path' = '$input/person.csv', 'format' = 'csv');

CREATE TABLE auction (
    id BIGINT, item STRING, description STRING, initial_bid BIGINT, reserve BIGINT,
    ts TIMESTAMP(3), expires TIMESTAMP(3), seller BIGINT, category BIGINT, extra STRING
) WITH ('connector' = '$connector', 'path' = '$input/auction.csv', 'format' = 'csv');

CREATE TABLE bid (
    auction BIGINT, bidder BIGINT, price BIGINT, channel STRING, url STRING, ts TIMESTAMP(3),
    extra STRING
) WITH ('connector' = '$connector', 'path' = '$input/bid.csv', 'format' = 'csv');

-- Only the queries that need a clock pay for one.
CREATE TABLE timed_person (WATERMARK FOR ts AS ts) LIKE person;
CREATE TABLE timed_auction (WATERMARK FOR ts AS ts) LIKE auction;
CREATE TABLE timed_bid (WATERMARK FOR ts AS ts) LIKE bid;
CREATE TABLE arriving_bid (arrival AS PROCTIME()) LIKE bid;

-- The filesystem connector has no look-ups.
CREATE TABLE label (
    id BIGINT, name STRING
) WITH ('connector' = 'prepared', 'path' = '$input/label.csv');

CREATE TABLE changing_bid (
    id BIGINT, auction BIGINT, bidder BIGINT, price BIGINT, PRIMARY KEY (id) NOT ENFORCED
) WITH ('connector' = 'filesystem', 'path' = '$input/bid.jsonl', 'format' = 'debezium-json');
