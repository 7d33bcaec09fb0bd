-- dQUOB, section 4, case 1: the rule C:2 sends a client the data that it asked for, while latency is low.
-- The printed rule uses p without naming it in FROM, and has "p.latency == 1001", read here as p.aid.
-- Also changed: Perf_Ev added to ON, d.* for the whole event, 50 for MAX_ERT, and an action.
CREATE STREAM Data_Ev (t BIGINT, aid INTEGER, lat_min INTEGER, level_min INTEGER, grid BYTEA) TIME BY t;
CREATE STREAM Request_Ev (t BIGINT, aid INTEGER, lat_min INTEGER, lat_max INTEGER)
  TIME BY t INTERVAL EVENTS PER (aid);
CREATE STREAM Perf_Ev (t BIGINT, aid INTEGER, latency INTEGER) TIME BY t INTERVAL EVENTS PER (aid);

CREATE RULE C:2 ON Data_Ev, Request_Ev, Perf_Ev
IF SELECT d.*
   FROM Data_Ev AS d, Request_Ev AS r, Perf_Ev AS p
   WHERE (d.lat_min >= r.lat_min OR d.lat_min <= r.lat_max) AND
         d.level_min >= 30 AND
         r.aid == 1001 AND
         p.aid == 1001 AND
         p.latency <= 50 AND
         d.aid == r.aid
THEN SEND TO 'stdout';

-- The client asks for the polar caps, and from tick 7 for all but the tropics.
INSERT INTO Request_Ev VALUES (0, 1001, 60, -60), (7, 1001, 23, -23);

-- Latency is too high at ticks 5 and 6. No earlier event is sent again at 7.
INSERT INTO Perf_Ev VALUES (0, 1001, 20), (5, 1001, 90), (7, 1001, 30);

INSERT INTO Data_Ev VALUES
  (1, 1001,  70, 32, '\x01'),
  (2, 1001,  40, 32, '\x02'),  -- not asked for
  (3, 1001, -80, 10, '\x03'),  -- too low a level
  (4, 1001, -80, 30, '\x04'),
  (5, 1001,  70, 32, '\x05'),  -- too high a latency
  (8, 1001,  40, 32, '\x08'),
  (9, 1002,  70, 32, '\x09');  -- another aid
