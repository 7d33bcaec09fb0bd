-- Survey, sections 4.3.3 and 4.4.2, in words: Aurora's aggregates, on rows that arrive out of order.
-- Order (On ts, Slack 1, GroupBy sensor) is said once, on the stream, and not on each operator.
CREATE STREAM readings (ts TIMESTAMP, sensor TEXT, value FLOAT) TIME BY ts SLACK 1 PER (sensor);

-- Each hour, the average of that hour.
SUBSCRIBE
FROM readings
|> WINDOW [RANGE 1 HOUR SLIDE 1 HOUR]
|> AGGREGATE avg(value) GROUP BY sensor
|> RSTREAM;

-- Each hour, the average of the last three.
SUBSCRIBE
FROM readings
|> WINDOW [RANGE 3 HOURS SLIDE 1 HOUR]
|> AGGREGATE avg(value) GROUP BY sensor
|> RSTREAM;

INSERT INTO readings VALUES
  ('2005-06-15 08:10', 'a', 10),
  ('2005-06-15 08:20', 'b', 5),
  ('2005-06-15 09:10', 'a', 60),
  ('2005-06-15 09:20', 'b', 7),
  ('2005-06-15 08:50', 'a', 20),  -- one place late among a's rows
  ('2005-06-15 11:30', 'a', 40);
