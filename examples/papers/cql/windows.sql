-- CQL summary, "Operators": the three classes of window.
CREATE STREAM S (t BIGINT, item TEXT, price INTEGER) TIME BY t FROM 'bids.csv';

-- By time. The bid of tick 1 leaves at 4, or at 5 with the closed left end that the paper defines.
SELECT item, price FROM S [Range 3];
SELECT item, price FROM S [Range 3 Inclusive];

-- By count, and by count for each item.
SELECT item, price FROM S [Rows 2];
SELECT item, price FROM S [Partition By item Rows 1];
