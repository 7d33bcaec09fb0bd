CREATE TABLE archive (
    auction BIGINT, bidder BIGINT, price BIGINT, ts TIMESTAMP(3), extra STRING,
    `day` STRING, `minute` STRING
) PARTITIONED BY (`day`, `minute`)
WITH ('connector' = 'filesystem', 'path' = '$output/archive', 'format' = 'csv',
      'csv.disable-quote-character' = 'true');

INSERT INTO archive
SELECT auction, bidder, price, ts, extra, DATE_FORMAT(ts, 'yyyy-MM-dd'), DATE_FORMAT(ts, 'HH:mm')
FROM bid;
