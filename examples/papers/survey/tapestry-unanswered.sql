-- Survey, example 4.1 and equations 4.1 and 4.2: message 100 has no reply from tick 5 until 15.
CREATE STREAM Message (t BIGINT, id INTEGER, reply INTEGER) TIME BY t;

-- The printed query, with IS NULL for "= null". It finds messages that are not replies, and only grows.
SUBSCRIBE SELECT id FROM Message WHERE reply IS NULL;

-- The query that the text describes: those of them that nobody has answered.
CREATE VIEW Q AS
SELECT id FROM Message m
WHERE reply IS NULL AND NOT EXISTS (SELECT 1 FROM Message r WHERE r.reply = m.id);

-- User a runs it at 0, 20, 40 and misses the message. User b runs it at 10, 30, 50 and sees it.
SUBSCRIBE SELECT id AS a FROM Q for (t = 0; t <= 40; t += 20) { WindowIs(Message, 0, t); };
SUBSCRIBE SELECT id AS b FROM Q for (t = 10; t <= 50; t += 20) { WindowIs(Message, 0, t); };

-- Tapestry's answer is the union over all instants, and is the same for everyone.
SUBSCRIBE EVER(SELECT id FROM Q);

INSERT INTO Message VALUES (5, 100, NULL), (15, 101, 100);
HEARTBEAT Message AT 50;
