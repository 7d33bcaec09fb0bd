SELECT auction, bidder, 0.908 * price AS price,
       CASE WHEN extract(HOUR FROM ts) BETWEEN 8 AND 18 THEN 'day'
            WHEN extract(HOUR FROM ts) <= 6 OR extract(HOUR FROM ts) >= 20 THEN 'night'
            ELSE 'other' END AS time_of_day,
       ts, extra, count_char(extra, 'c') AS c_count
FROM bid
WHERE 0.908 * price > 1000000 AND 0.908 * price < 50000000;
