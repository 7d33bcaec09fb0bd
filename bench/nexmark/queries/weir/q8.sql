-- The people who open an auction in the same 10 seconds in which they join.
SELECT p.id, p.name, p.window_start
FROM (SELECT DISTINCT id, name, window_start, window_end FROM TUMBLE(person, ts, 10 SECONDS)) p
JOIN (SELECT DISTINCT seller, window_start, window_end FROM TUMBLE(auction, ts, 10 SECONDS)) a
    ON p.id = a.seller AND p.window_start = a.window_start AND p.window_end = a.window_end
EMIT ON WINDOW CLOSE;
