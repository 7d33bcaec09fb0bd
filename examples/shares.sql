-- Trades meet the list of shares as it stood at their own instant.
CREATE STREAM trades (t BIGINT, symbol TEXT, price NUMERIC(8, 2)) TIME BY t FROM 'trades.csv';
CREATE TABLE shares (_time BIGINT, symbol TEXT PRIMARY KEY, name TEXT) FROM 'shares.csv';

SELECT RSTREAM(name, price) FROM trades [NOW] JOIN shares USING (symbol);
