-- Every bid, with a name that is looked up in a table.
SELECT b.auction, b.bidder, b.price, b.ts, l.name
FROM bid b JOIN label l(ACTUAL) ON b.auction % 10000 = l.id;
