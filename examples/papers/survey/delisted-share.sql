-- Survey, example 3.1: prices joined to the shares' details, of which x is deleted at tick 5.
-- R is fed by the updateable stream of section 3.4, whose three types of element are +, = and -.
CREATE STREAM S (t BIGINT, share TEXT, price INTEGER) TIME BY t FROM 'prices.csv';
CREATE TABLE R (_time BIGINT, share TEXT PRIMARY KEY, name TEXT) FROM 'shares.csv';

-- The problem: against R as it is now, the old prices of x are taken back.
SELECT name, price FROM S NATURAL JOIN R(RETROACTIVE);

-- The cure: each price meets R as it was at the price's own time.
SELECT name, price FROM S JOIN R FOR SYSTEM_TIME AS OF S.t ON S.share = R.share;
