-- Survey, section 2.4: TelegraphCQ's loop. The text asks for a pass each week, but the printed step is t++.
CREATE STREAM Weather (day BIGINT, Temperature FLOAT) TIME BY day FROM 'weather.csv';

-- As the text has it. A week with no reading has no average.
SELECT AVG(Temperature)
FROM Weather
for (t = 100; t <= 200; t += 7) {
    WindowIs(Weather, t - 7, t);
};

-- As printed, with 101 passes. Both ends count, so a window has eight days.
SELECT AVG(Temperature)
FROM Weather
for (t = 100; t <= 200; t++) {
    WindowIs(Weather, t - 7, t);
};
