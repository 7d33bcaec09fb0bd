-- Survey, section 4.4.3, in words: Aurora's join pairs rows whose order attributes are close, here within 2.
CREATE STREAM bids (t BIGINT, price INTEGER) TIME BY t SLACK 1;
CREATE STREAM asks (t BIGINT, price INTEGER) TIME BY t SLACK 1;

SUBSCRIBE
FROM bids AS b
|> JOIN asks AS a ON a.t BETWEEN b.t - 2 AND b.t + 2 AND b.price >= a.price
|> SELECT b.price AS bid, a.price AS ask;

INSERT INTO bids VALUES (4, 11), (1, 10), (9, 20);
INSERT INTO asks VALUES (3, 9), (6, 11), (5, 15);
