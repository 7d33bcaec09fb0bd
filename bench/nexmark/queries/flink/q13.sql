SELECT b.auction, b.bidder, b.price, b.ts, l.name
FROM arriving_bid b JOIN label FOR SYSTEM_TIME AS OF b.arrival AS l ON b.auction % 10000 = l.id;
