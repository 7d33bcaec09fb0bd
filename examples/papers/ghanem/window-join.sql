-- Ghanem, section 3, in words: a window on the join and not on a stream. Rows pair within 5 ticks.
CREATE STREAM doors (ts BIGINT, room TEXT) TIME BY ts;
CREATE STREAM lights (ts BIGINT, room TEXT) TIME BY ts;

SUBSCRIBE
SELECT d.room, d.ts AS opened, l.ts AS lit
FROM doors d, lights l
WHERE d.room = l.room AND l.ts BETWEEN d.ts - 5 AND d.ts + 5;

INSERT INTO doors VALUES (1, 'hall'), (2, 'lab'), (11, 'lab');
INSERT INTO lights VALUES (6, 'hall'), (8, 'lab');
