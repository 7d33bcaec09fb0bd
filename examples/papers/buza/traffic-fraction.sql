-- Buza, section 2.3, second query: the share of the backbone's packets that came from the customer.
-- It gains a SELECT, a cast against integer division, and NULLIF for the time before the first packet.
CREATE STREAM PTc (timestamp TIMESTAMP, saddr TEXT, daddr TEXT, id INTEGER, length INTEGER)
  TIME BY timestamp FROM 'customer.csv';
CREATE STREAM PTb (timestamp TIMESTAMP, saddr TEXT, daddr TEXT, id INTEGER, length INTEGER)
  TIME BY timestamp FROM 'backbone.csv';

SELECT ISTREAM(
  (SELECT count(*) FROM PTc AS C, PTb AS B
   WHERE C.saddr = B.saddr AND C.daddr = B.daddr AND C.id = B.id)::FLOAT
  / NULLIF((SELECT count(*) FROM PTb), 0) AS fraction);
