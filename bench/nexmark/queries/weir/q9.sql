-- Each auction with its winning bid: the highest, and of those the first.
SELECT DISTINCT ON (a.id) a.*, b.auction, b.bidder, b.price, b.ts AS bid_ts, b.extra AS bid_extra
FROM auction a JOIN bid b ON a.id = b.auction AND b.ts BETWEEN a.ts AND a.expires
ORDER BY a.id, b.price DESC, b.ts;
