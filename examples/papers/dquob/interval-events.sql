-- dQUOB, section 4, in words: an interval event ends at its stop time, at the next one, or at a stop event.
CREATE STREAM Perf_Ev (start BIGINT, stop BIGINT, latency INTEGER) TIME BY start INTERVAL EVENTS UNTIL stop;

SUBSCRIBE SELECT latency FROM Perf_Ev;

INSERT INTO Perf_Ev VALUES (1, 3, 20), (5, NULL, 90), (7, NULL, 30), (9, 9, NULL);
