-- The demo of `weir serve --demo`: six power meters, and a table of rates to edit.

CREATE TABLE meters (meter TEXT PRIMARY KEY, zone TEXT, usual_wh FLOAT, phase FLOAT);
INSERT INTO meters VALUES
  ('bakery', 'north', 42, 0), ('school', 'north', 23, 2),
  ('laundry', 'south', 35, 1), ('clinic', 'south', 14, 4),
  ('cold store', 'harbour', 58, 3), ('ferry', 'harbour', 29, 5);

CREATE TABLE rates (zone TEXT PRIMARY KEY, cents_per_kwh NUMERIC(8, 2) NOT NULL);
INSERT INTO rates VALUES ('north', 20), ('south', 12), ('harbour', 25);

-- Twice a second, each meter says how much energy it has seen.
CREATE STREAM readings (ts TIMESTAMPTZ, meter TEXT, zone TEXT, wh INTEGER)
  TIME BY ts IDLE TIMEOUT 2 SECONDS RETAIN 2 MINUTES;

CREATE RULE simulate IF
  SELECT ISTREAM(t._time AS ts, meter, zone,
    round(usual_wh * (1 + 0.3 * sin(extract(epoch FROM t._time) / 7 + phase)
                        + 0.05 * sin(extract(epoch FROM t._time) * (3 + phase))))::INTEGER AS wh)
  FROM TICK(500 MILLISECONDS) [NOW] t, meters
THEN INSERT INTO readings;

-- What the last 30 seconds have cost. A new rate applies to all of them at once...
CREATE MATERIALIZED VIEW cost_retroactive AS
  SELECT r.zone, round(sum(wh * cents_per_kwh) / 1000, 2) AS cents
  FROM readings [RANGE 30 SECONDS] r JOIN rates(RETROACTIVE) ON rates.zone = r.zone
  GROUP BY r.zone;

-- ...or only to the readings that come after it.
CREATE MATERIALIZED VIEW cost_actual AS
  SELECT r.zone, round(sum(wh * cents_per_kwh) / 1000, 2) AS cents
  FROM readings [RANGE 30 SECONDS] r JOIN rates(ACTUAL) ON rates.zone = r.zone
  GROUP BY r.zone;

CREATE MATERIALIZED VIEW load AS
  SELECT meter, round(avg(wh), 1) AS mean_wh, max(wh) AS peak_wh
  FROM readings [RANGE 10 SECONDS]
  GROUP BY meter;

CREATE MATERIALIZED VIEW heavy_users AS
  SELECT meter, round(avg(wh), 1) AS mean_wh, max(wh) AS peak_wh
  FROM readings [RANGE 10 SECONDS]
  GROUP BY meter HAVING max(wh) > 45;
