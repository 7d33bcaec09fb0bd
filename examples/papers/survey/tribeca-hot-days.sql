-- Survey, section 2.3: Tribeca's count of the days of 30 degrees or more, a step for each operator.
-- Tribeca gives the count at the end of the file, and Weir as it grows. The result goes to stdout.
CREATE STREAM s1 (day BIGINT, Temperature INTEGER) TIME BY day FROM 'weather.csv';

CREATE SINK r1 TO 'stdout' AS
FROM s1
|> SELECT Temperature
|> WHERE Temperature >= 30
|> AGGREGATE count(Temperature)
|> ISTREAM;
