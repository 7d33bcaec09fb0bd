-- Survey, examples 4.2 and 4.4: a fixed window and a landmark window.
CREATE STREAM S (ts TIMESTAMP, v INTEGER) TIME BY ts;

-- Fixed, from 12:00 to 18:00: one pass.
SUBSCRIBE SELECT sum(v) AS fixed FROM S
for (t = TIMESTAMP '2005-06-15 18:00'; t <= TIMESTAMP '2005-06-15 18:00'; t += INTERVAL '1 day') {
    WindowIs(S, TIMESTAMP '2005-06-15 12:00', t);
};

-- Landmark, from after 8:00 to the newest row.
SUBSCRIBE SELECT ISTREAM(sum(v) AS landmark) FROM S WHERE ts > '2005-06-15 08:00';

INSERT INTO S VALUES
  ('2005-06-15 07:00', 1),
  ('2005-06-15 09:00', 2),
  ('2005-06-15 12:00', 4),
  ('2005-06-15 18:00', 8),
  ('2005-06-15 19:00', 16);
