-- Linear Road (Arasu and others, VLDB 2004): tolls that follow congestion, and accident alerts.
-- Time is in seconds. A vehicle reports every 30, from the entrance lane (0) to the exit lane (4).

CREATE STREAM reports (t BIGINT, vehicle BIGINT, speed BIGINT, xway BIGINT, lane BIGINT,
                       dir BIGINT, seg BIGINT, pos BIGINT) TIME BY t;
CREATE STREAM balance_requests (t BIGINT, id BIGINT, vehicle BIGINT) TIME BY t;
CREATE STREAM spending_requests (t BIGINT, id BIGINT, vehicle BIGINT, xway BIGINT, day BIGINT)
  TIME BY t;

-- Ten weeks of tolls, with a byte for each day.
CREATE STREAM history (vehicle BIGINT, xway BIGINT, tolls BYTEA);


-- Accidents ---------------------------------------------------------------------------------------

CREATE VIEW stopped_vehicles AS
  SELECT xway, dir, seg, lane, pos
  FROM reports [RANGE 120]
  WHERE speed = 0 AND lane BETWEEN 1 AND 3
  GROUP BY vehicle, xway, dir, seg, lane, pos
  HAVING count(*) = 4;

CREATE VIEW accidents AS
  SELECT xway, dir, seg
  FROM stopped_vehicles
  GROUP BY xway, dir, seg, lane, pos
  HAVING count(*) >= 2;

-- A row at the end of each minute, for each segment that had an accident at any second of it.
CREATE VIEW accident_minutes AS
  SELECT xway, dir, seg
  FROM TUMBLE((SELECT RSTREAM(*) FROM accidents), _time, 60)
  GROUP BY window_end, xway, dir, seg
  EMIT ON WINDOW CLOSE;

-- For the next minute, that segment and the four before it are warned.
CREATE MATERIALIZED VIEW warned_segments AS
  SELECT xway, dir, seg + CASE dir WHEN 0 THEN -miles ELSE miles END AS seg, seg AS accident_seg
  FROM accident_minutes [RANGE 60], generate_series(0, 4) AS miles;


-- Congestion --------------------------------------------------------------------------------------

CREATE VIEW segment_minutes AS
  SELECT xway, dir, seg, window_end, count(*) AS vehicles, avg(speed) AS speed
  FROM (SELECT window_end, xway, dir, seg, avg(speed::FLOAT) AS speed
        FROM TUMBLE(reports, t, 60)
        GROUP BY window_end, xway, dir, seg, vehicle)
  GROUP BY window_end, xway, dir, seg
  EMIT ON WINDOW CLOSE;

-- The small term keeps a mean that is a whole number from being rounded to just below it.
CREATE MATERIALIZED VIEW congestion AS
  SELECT xway, dir, seg, floor(avg(speed) + 1e-12)::BIGINT AS mean_speed,
         last(vehicles) AS vehicles, max(window_end) AS counted_at
  FROM segment_minutes [RANGE 300]
  GROUP BY xway, dir, seg;


-- Tolls -------------------------------------------------------------------------------------------

-- A report that repeats the last one's segment replaces it in the window, and so is not new.
CREATE VIEW crossings AS
  SELECT ISTREAM(vehicle, xway, dir, seg, lane = 4 AS is_leaving)
  FROM reports [RANGE 30];

CREATE STREAM quotes (_time BIGINT, vehicle BIGINT, xway BIGINT, dir BIGINT, seg BIGINT,
                      is_leaving BOOLEAN, mean_speed BIGINT, toll BIGINT);

CREATE RULE quote IF ISTREAM(
  SELECT vehicle, xway, dir, seg, is_leaving, coalesce(mean_speed, -1) AS mean_speed,
         CASE WHEN NOT is_leaving AND mean_speed < 40 AND accident_seg IS NULL
                   AND vehicles > 50 AND c._time < counted_at + 60
              THEN 2 * (vehicles - 50) * (vehicles - 50)
              ELSE 0 END AS toll
  FROM crossings c LEFT JOIN congestion(ACTUAL) USING (xway, dir, seg)
                   LEFT JOIN warned_segments(ACTUAL) USING (xway, dir, seg))
THEN INSERT INTO quotes;

-- A vehicle pays what it was quoted once it is in another segment.
CREATE VIEW charges AS
  SELECT vehicle, CASE WHEN lag(seg) OVER trip <> seg THEN lag(toll) OVER trip ELSE 0 END AS toll
  FROM quotes
  WINDOW trip AS (PARTITION BY vehicle ORDER BY _time);

CREATE VIEW balances AS
  SELECT vehicle, sum(toll)::BIGINT AS balance FROM charges GROUP BY vehicle;


-- The four outputs --------------------------------------------------------------------------------

-- Toll notifications
SUBSCRIBE SELECT vehicle, mean_speed, toll FROM quotes WHERE NOT is_leaving;

-- Accident alerts
SUBSCRIBE SELECT vehicle, xway, accident_seg
  FROM quotes JOIN warned_segments(ACTUAL) USING (xway, dir, seg)
  WHERE NOT is_leaving;

-- Account balances
SUBSCRIBE SELECT id, vehicle, coalesce(balance, 0)
  FROM balance_requests LEFT JOIN balances(ACTUAL) USING (vehicle);

-- Daily spending
SUBSCRIBE SELECT ISTREAM(id, vehicle, coalesce(get_byte(tolls, day::INT - 1), 0))
  FROM spending_requests [NOW] LEFT JOIN history USING (vehicle, xway);
