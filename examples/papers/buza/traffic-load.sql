-- Buza, section 2.3, first query: tell the operator of a minute whose load passes T, here 3000.
-- His notifyoperator() is a rule, which acts once for each minute, as soon as the sum passes T.
CREATE STREAM PTb (timestamp TIMESTAMP, saddr TEXT, daddr TEXT, id INTEGER, length INTEGER)
  TIME BY timestamp FROM 'backbone.csv';
CREATE FUNCTION getminute(t TIMESTAMP) RETURNS TIMESTAMP RETURN date_trunc('minute', t);

CREATE RULE notifyoperator
IF SELECT getminute(timestamp) AS minute, sum(length)
   FROM PTb
   GROUP BY getminute(timestamp)
   HAVING sum(length) > 3000
PER (minute)
THEN SEND TO 'stdout';
