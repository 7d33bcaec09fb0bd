-- Buza, section 2.3, third query, as printed: the top 5% of source and destination pairs.
CREATE STREAM PTb (saddr TEXT, daddr TEXT, length INTEGER);

CREATE MATERIALIZED VIEW top_pairs AS
WITH load AS
  (SELECT saddr, daddr, SUM(length) AS traffic
   FROM PTb
   GROUP BY saddr, daddr)
SELECT saddr, daddr, traffic
FROM load AS L1
WHERE (SELECT COUNT(*)
       FROM load AS L2
       WHERE L2.traffic < L1.traffic) >
      (SELECT 0.95 * COUNT(*) FROM load)
ORDER BY traffic;

-- Of 50 pairs, with 10 to 500 bytes, two have more than 47.5 others below them.
INSERT INTO PTb SELECT '192.0.2.' || n, '198.51.100.1', 10 * n FROM generate_series(1, 50) AS n;
SELECT * FROM top_pairs ORDER BY traffic;

INSERT INTO PTb VALUES ('192.0.2.7', '198.51.100.1', 1500);
SELECT * FROM top_pairs ORDER BY traffic;
