-- Survey, section 4.2, in words: the time and NOT EXISTS make a query on an append-only stream shrink.
-- A message is reported once it has waited 14 ticks for a reply, though nothing arrives at that tick.
CREATE STREAM Message (t BIGINT, id INTEGER, reply INTEGER) TIME BY t;

SUBSCRIBE EVER(
  SELECT id FROM Message m
  WHERE reply IS NULL AND m.t <= now() - 14
    AND NOT EXISTS (SELECT 1 FROM Message r WHERE r.reply = m.id));

INSERT INTO Message VALUES (5, 100, NULL), (8, 200, NULL), (15, 101, 100), (30, 201, 200);
