-- CQL summary, "Reordering: heartbeats": rows wait for a heartbeat, and then come out in time order.
-- One that arrives behind its heartbeat is left out. Weir reports it, and ends with exit status 3.
CREATE STREAM S (t BIGINT, item TEXT) TIME BY t LATENESS UNBOUNDED;

SUBSCRIBE SELECT item FROM S;

INSERT INTO S VALUES (3, 'lamp'), (1, 'vase'), (6, 'rug');
HEARTBEAT S AT 4;
INSERT INTO S VALUES (2, 'late'), (5, 'clock');
HEARTBEAT S AT 8;
