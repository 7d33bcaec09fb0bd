-- The bids in category 10, each with its auction.
SELECT b.*, a.item, a.description, a.initial_bid, a.reserve, a.ts AS auction_ts, a.expires,
       a.seller, a.category, a.extra AS auction_extra
FROM bid b JOIN auction a ON b.auction = a.id
WHERE a.category = 10;
