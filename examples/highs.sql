-- The dearest trade of the last 3 ticks, under each share's current name.
CREATE STREAM trades (t BIGINT, symbol TEXT, price NUMERIC(8, 2)) TIME BY t FROM 'trades.csv';
CREATE TABLE shares (_time BIGINT, symbol TEXT PRIMARY KEY, name TEXT) FROM 'shares.csv';

SELECT name, max(price) FROM trades [RANGE 3] JOIN shares(RETROACTIVE) USING (symbol) GROUP BY name;
