-- Survey, section 4.4.4, in words: TelegraphCQ's windows can also slide backward, or jump.
CREATE STREAM Weather (day BIGINT, Temperature INTEGER) TIME BY day FROM 'weather.csv';

-- Backward from day 109. No pass can run before the first, so all are stamped 109.
SELECT t, max(Temperature)
FROM Weather
for (t = 109; t >= 99; t -= 5) {
    WindowIs(Weather, t - 4, t);
};

-- Every fiftieth day.
SELECT Temperature
FROM Weather
for (t = 100; t <= 200; t += 50) {
    WindowIs(Weather, t, t);
};
