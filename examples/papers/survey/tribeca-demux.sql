-- Survey, sections 2.3 and 4.4.1, in words: Tribeca's demultiplexing, of prices by share.
CREATE STREAM prices (t BIGINT, share TEXT, price INTEGER) TIME BY t FROM 'prices.csv';

-- Around an aggregate it is GROUP BY.
FROM prices |> DEMUX BY share |> AGGREGATE max(price) |> MUX |> ISTREAM;

-- Around other steps it is more: the falls of each share.
FROM prices
|> DEMUX BY share
|> EXTEND price - lag(price) OVER (ORDER BY t) AS move
|> WHERE move < 0
|> SELECT move
|> MUX;

-- Multiplexing separate streams is a union.
FROM prices |> WHERE price < 11 |> UNION ALL (FROM prices |> WHERE price > 49) |> SELECT share, price;
