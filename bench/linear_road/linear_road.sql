-- Linear Road (Arasu and others, VLDB 2004): tolls that follow congestion, and accident alerts.
--
-- Time is in seconds. A vehicle reports every 30, from the entrance lane (0) to the exit lane (4).
-- Direction 0 runs toward higher miles. A segment is one mile of one side of one expressway.

CREATE STREAM reports (
  t BIGINT, vehicle BIGINT, speed BIGINT, xway BIGINT, lane BIGINT, dir BIGINT, mile BIGINT,
  pos BIGINT, segment AS (xway * 2 + dir) * 100 + mile
) TIME BY t;

-- A request comes with a report, so a vehicle makes at most one in a second.
CREATE STREAM balance_requests (t BIGINT, id BIGINT, vehicle BIGINT) TIME BY t;
CREATE STREAM spending_requests (t BIGINT, id BIGINT, vehicle BIGINT, xway BIGINT, day BIGINT)
  TIME BY t;

-- Ten weeks of tolls, with a byte for each day. As a stream, it is kept only by the join below.
CREATE STREAM history (vehicle BIGINT, xway BIGINT, tolls BYTEA);


-- Accidents ---------------------------------------------------------------------------------------

CREATE VIEW stopped_vehicles AS
  SELECT segment, xway, dir, mile, lane, pos
  FROM reports [RANGE 120]
  WHERE speed = 0 AND lane BETWEEN 1 AND 3
  GROUP BY vehicle, segment, xway, dir, mile, lane, pos
  HAVING count(*) = 4;

CREATE VIEW accidents AS
  SELECT segment, xway, dir, mile
  FROM stopped_vehicles
  GROUP BY segment, xway, dir, mile, lane, pos
  HAVING count(*) >= 2;

-- A row at the end of a minute, for each segment that had an accident at any second of it.
CREATE VIEW accident_minutes AS
  SELECT segment, xway, dir, mile
  FROM TUMBLE((SELECT RSTREAM(*) FROM accidents), _time, 60)
  GROUP BY window_end, segment, xway, dir, mile
  EMIT ON WINDOW CLOSE;

-- For the next minute, that segment and the four before it are warned.
CREATE MATERIALIZED VIEW warnings AS
  SELECT segment + distance AS segment, xway, mile AS accident_mile
  FROM accident_minutes [RANGE 60], generate_series(-4, 4) AS distance
  WHERE CASE dir WHEN 0 THEN distance <= 0 ELSE distance >= 0 END
    AND mile + distance BETWEEN 0 AND 99;


-- Congestion --------------------------------------------------------------------------------------

-- The mean speed of each vehicle in each segment and minute. A report from the minute's first half
-- is held for 30 seconds, to meet the vehicle's other one. So no group outlives its second, where
-- grouping by the minute would keep every vehicle and release them all at once.
CREATE VIEW vehicle_speeds AS
  SELECT ISTREAM(_time AS t, vehicle, segment, avg(speed::FLOAT) AS speed)
  FROM (SELECT DSTREAM(t, vehicle, segment, speed) FROM reports [RANGE 30] WHERE t % 60 < 30
        UNION ALL
        SELECT t, vehicle, segment, speed FROM reports WHERE t % 60 >= 30)
  GROUP BY _time, vehicle, segment;

CREATE VIEW segment_minutes AS
  SELECT segment, window_end, count(*) AS vehicles, avg(speed) AS speed
  FROM TUMBLE(vehicle_speeds, _time, 60)
  GROUP BY window_end, segment
  EMIT ON WINDOW CLOSE;

-- The small term keeps a mean that is a whole number from being rounded to just below it.
CREATE MATERIALIZED VIEW congestion AS
  SELECT segment, floor(avg(speed) + 1e-12)::BIGINT AS mean_speed,
         last(vehicles) AS vehicles, max(window_end) AS counted_at
  FROM segment_minutes [RANGE 300]
  GROUP BY segment;


-- Tolls -------------------------------------------------------------------------------------------

-- A vehicle enters a segment, or leaves the road. A report from the same segment as the last one
-- takes its place in the window, and so is nothing new.
CREATE VIEW crossings AS
  SELECT ISTREAM(vehicle, segment, lane = 4 AS is_leaving) FROM reports [RANGE 30];

-- The rule runs once for the three queries that read this stream.
CREATE STREAM quotes (
  _time BIGINT, vehicle BIGINT, segment BIGINT, is_leaving BOOLEAN, mean_speed BIGINT, toll BIGINT);

CREATE RULE quote IF
  SELECT ISTREAM(
    vehicle, segment, is_leaving, coalesce(mean_speed, -1) AS mean_speed,
    CASE WHEN NOT is_leaving AND mean_speed < 40 AND vehicles > 50
              AND crossings._time < counted_at + 60 AND w.segment IS NULL
         THEN 2 * (vehicles - 50) * (vehicles - 50)
         ELSE 0 END AS toll)
  FROM crossings
    LEFT JOIN congestion(ACTUAL) USING (segment)
    LEFT JOIN (SELECT DISTINCT segment FROM warnings)(ACTUAL) w USING (segment)
THEN INSERT INTO quotes;

-- A quote ends at the vehicle's next one, and is paid if that is for another segment.
CREATE VIEW charges AS
  SELECT ended.vehicle, ended.toll
  FROM (SELECT DSTREAM(vehicle, segment, toll) FROM quotes [PARTITION BY vehicle ROWS 1]) ended
    JOIN quotes ON quotes.vehicle = ended.vehicle AND quotes._time = ended._time
  WHERE ended.toll > 0 AND quotes.segment <> ended.segment;

-- A request is entered like a charge of nothing, so a balance is kept in one place only.
CREATE VIEW accounts AS
  SELECT vehicle, sum(toll)::BIGINT AS balance, max(id) AS id, max(t) AS asked_at
  FROM (SELECT vehicle, toll, NULL::BIGINT AS id, NULL::BIGINT AS t FROM charges
        UNION ALL
        SELECT vehicle, 0, id, t FROM balance_requests)
  GROUP BY vehicle;


-- The four outputs --------------------------------------------------------------------------------

-- Toll notifications
SUBSCRIBE SELECT vehicle, mean_speed, toll FROM quotes WHERE NOT is_leaving;

-- Accident alerts
SUBSCRIBE SELECT vehicle, xway, accident_mile
  FROM quotes JOIN warnings(ACTUAL) USING (segment)
  WHERE NOT is_leaving;

-- Account balances
SUBSCRIBE SELECT id, vehicle, balance
  FROM (SELECT ISTREAM(*) FROM accounts)
  WHERE asked_at = _time;

-- Daily spending
SUBSCRIBE SELECT ISTREAM(id, vehicle, coalesce(get_byte(tolls, day::INT - 1), 0) AS amount)
  FROM spending_requests [NOW] LEFT JOIN history USING (vehicle, xway);
