-- Ghanem, section 2.1, Q2: a sliding window as a predicate. The chain a < b < c is written with AND.
-- Both ends are open, as printed, so a row enters one tick after its own time.
CREATE STREAM S (TS BIGINT, v TEXT) TIME BY TS;

SUBSCRIBE SELECT * FROM S R WHERE Now - 5 < R.TS AND R.TS < Now;

INSERT INTO S VALUES (1, 'a'), (3, 'b'), (9, 'c');
HEARTBEAT S AT 20;
