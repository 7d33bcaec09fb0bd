"""`--emit none` takes a shorter path than printing does, and must count the same changes."""

import random

from command import CommandTest

QUERIES = [
    "SELECT k, count(*), max(v) FROM stdin [RANGE 9] GROUP BY k",
    "SELECT count(*) FROM stdin [RANGE 9] GROUP BY k",
    "SELECT k, sum(v) FROM stdin [ROWS 30] GROUP BY k HAVING 100 / count(*) > 20",
    "SELECT ISTREAM(k, sum(v)) FROM stdin [RANGE 20 SLIDE 3] GROUP BY k",
    "SELECT DISTINCT k FROM stdin [RANGE 2] EXCEPT ALL SELECT v FROM stdin [NOW]",
]


class Counts(CommandTest):
    def test_the_count_is_that_of_the_printed_changes(self):
        numbers = random.Random(1)
        self.write("s.csv", "t,k,v\n" + "".join(
            f"{row // 4},{numbers.randrange(6)},{numbers.randrange(5)}\n" for row in range(3000)))
        for query in QUERIES:
            printed, _ = self.weir(query, "s.csv", "--time", "t")
            header, *lines = printed.splitlines()
            count = sum(abs(int(line.split(",")[1])) if "_diff" in header else 1 for line in lines)
            self.assertGreater(count, 100)
            for batch_rows in ["1", "7", "1024"]:
                with self.subTest(query=query, batch_rows=batch_rows):
                    _, said = self.weir(query, "s.csv", "--time", "t", "--emit", "none",
                                        "--batch-rows", batch_rows)
                    self.assertEqual(said.split()[0], str(count))
