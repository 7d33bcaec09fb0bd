-- Survey, sections 4.1, 4.3.1 and 4.4.2, in words: Aurora's views, and queries that come late.
CREATE STREAM Weather (day BIGINT, Temperature FLOAT) TIME BY day RETAIN 7;

CREATE MATERIALIZED VIEW predefined AS SELECT count(*), avg(Temperature), median(Temperature) FROM Weather;

INSERT INTO Weather VALUES (1, 2), (5, 10), (9, 20);

-- These two see what RETAIN kept, which is not day 1. That is enough for the average of the last week.
CREATE MATERIALIZED VIEW ad_hoc AS SELECT count(*), avg(Temperature), median(Temperature) FROM Weather;
CREATE MATERIALIZED VIEW last_week AS SELECT avg(Temperature) FROM Weather [RANGE 7];

INSERT INTO Weather VALUES (12, 36);

SELECT * FROM predefined;
SELECT * FROM ad_hoc;
SELECT * FROM last_week;
