"""Pipes against plain SQL, DEMUX against one run for each part, and the statistics of samples."""

import csv
import io
import random

from command import CommandTest

INPUTS = """
CREATE STREAM s (t BIGINT, k TEXT, g INTEGER, v INTEGER) TIME BY t FROM 's.csv';
CREATE STREAM u (t BIGINT, k TEXT, w INTEGER) TIME BY t FROM 'u.csv';
CREATE TABLE names (g INTEGER PRIMARY KEY, name TEXT) FROM 'names.csv';
CREATE TABLE prices (_time BIGINT, g INTEGER PRIMARY KEY, price INTEGER) FROM 'prices.csv';
"""
KEYS = ("a", "b", "c", "")
LAST_TIME = 40

SAME_AS_SQL = {
    "from_alone": ("FROM s", "SELECT * FROM s"),
    "filters": ("FROM s |> WHERE v <> 0 |> WHERE 10 / v > 1 |> SELECT s.k, _seq, _time AS at",
                "SELECT k, _seq, _time AS at FROM s WHERE v BETWEEN 1 AND 5"),
    "edits": ("FROM s |> EXTEND v + 1 AS n, 'x' AS c |> SET v = n * 2, g = v |> DROP n "
              "|> RENAME k AS key",
              "SELECT t, k AS key, v AS g, (v + 1) * 2 AS v, 'x' AS c FROM s"),
    "old_values": ("FROM s |> SET v = -v |> DROP g |> RENAME k key |> SELECT v AS new, s.*",
                   "SELECT -v AS new, * FROM s"),
    "alias": ("FROM s |> EXTEND v * 2 AS d |> AS x |> JOIN names n ON x.g = n.g "
              "|> SELECT x.d, x._seq, name",
              "SELECT v * 2 AS d, _seq, name FROM s JOIN names USING (g)"),
    "filter_then_rows": ("FROM s |> WHERE v > 3 |> EXTEND -v AS m |> WINDOW [ROWS 3] |> SELECT m",
                         "SELECT m FROM (SELECT -v AS m FROM s WHERE v > 3) [ROWS 3]"),
    "rows_of_a_join": ("FROM s |> JOIN u USING (t) |> WINDOW [ROWS 2] |> SELECT v, w",
                       "SELECT v, w FROM (SELECT * FROM s JOIN u USING (t)) [ROWS 2]"),
    "rows_of_a_union": ("FROM s |> SELECT v |> UNION ALL (FROM u |> SELECT w), (FROM s |> SELECT g)"
                        " |> WINDOW [ROWS 2]",
                        "SELECT * FROM (SELECT v FROM s UNION ALL SELECT w FROM u "
                        "UNION ALL SELECT g FROM s) [ROWS 2]"),
    "groups": ("FROM s [RANGE 5] |> AGGREGATE sum(v) total, count(*) GROUP BY k, g % 2 AS odd "
               "|> WHERE total > 5 |> ISTREAM",
               "SELECT ISTREAM(k, g % 2 AS odd, sum(v) AS total, count(*)) FROM s [RANGE 5] "
               "GROUP BY 1, 2 HAVING sum(v) > 5"),
    "grouping_sets": ("FROM s |> AGGREGATE sum(v) GROUP BY GROUPING SETS ((k, g), (k), ())",
                      "SELECT k, g, sum(v) FROM s GROUP BY ROLLUP (k, g)"),
    "order_reaches_limit": ("FROM s [RANGE 6] |> ORDER BY v + g DESC |> SELECT k, t "
                            "|> EXTEND 1 AS one |> LIMIT 2 OFFSET 1 |> DSTREAM",
                            "SELECT DSTREAM(k, t, 1 AS one) FROM s [RANGE 6] "
                            "ORDER BY v + g DESC LIMIT 2 OFFSET 1"),
    "order_of_plain_sql": ("SELECT k FROM s ORDER BY v DESC |> LIMIT 3",
                           "SELECT k FROM s ORDER BY v DESC LIMIT 3"),
    "distinct": ("FROM s |> DROP t, v |> DISTINCT |> SELECT s.k, g, _time AS at",
                 "SELECT *, _time AS at FROM (SELECT DISTINCT k, g FROM s)"),
    "distinct_on": ("FROM s |> ORDER BY v DESC |> SELECT DISTINCT ON (k) k, t",
                    "SELECT DISTINCT ON (k) k, t FROM s ORDER BY k, v DESC"),
    "over_in_where": ("FROM s [RANGE 9] |> WHERE rank() OVER (PARTITION BY k ORDER BY v) = 1",
                      "SELECT t, k, g, v FROM (SELECT *, rank() OVER (PARTITION BY k ORDER BY v) r "
                      "FROM s [RANGE 9]) WHERE r = 1"),
    "padded_constant": ("FROM s [NOW] |> EXTEND 7 AS c |> FULL JOIN u [NOW] USING (k) "
                        "|> SELECT k, c, w",
                        "SELECT k, c, w FROM (SELECT *, 7 AS c FROM s [NOW]) "
                        "FULL JOIN u [NOW] USING (k)"),
    "correlated": ("FROM u [RANGE 3] |> EXTEND (FROM s [RANGE 5] |> WHERE s.k = u.k "
                   "|> EXTEND v * w AS p |> ORDER BY p |> LIMIT 2 |> AGGREGATE sum(p)) AS least",
                   "SELECT *, (SELECT sum(p) FROM (SELECT v * w AS p FROM s [RANGE 5] "
                   "WHERE s.k = u.k ORDER BY p LIMIT 2)) AS least FROM u [RANGE 3]"),
    "with": ("WITH big AS (FROM s |> WHERE v > 5) FROM big |> SELECT v |> EXCEPT ALL "
             "(FROM big |> SELECT v + 1)",
             "SELECT v FROM s WHERE v > 5 EXCEPT ALL SELECT v + 1 FROM s WHERE v > 5"),
    "refresh": ("FROM s |> EXTEND now() - t AS age |> AGGREGATE max(age) |> REFRESH EVERY 7 "
                "|> RSTREAM",
                "RSTREAM(SELECT max(now() - t) FROM s REFRESH EVERY 7)"),
    "closing_windows": ("FROM TUMBLE(s, t, 5) |> EXTEND v * 2 AS d |> WHERE d > 4 "
                        "|> AGGREGATE sum(d) GROUP BY window_end |> EMIT ON WINDOW CLOSE",
                        "SELECT window_end, sum(v * 2) FROM TUMBLE(s, t, 5) WHERE v > 2 "
                        "GROUP BY 1 EMIT ON WINDOW CLOSE"),
    "sample": ("FROM s |> EXTEND 1 AS one |> SELECT v |> TABLESAMPLE BERNOULLI (40) REPEATABLE (3) "
               "|> WINDOW [ROWS 2]",
               "SELECT v FROM s [ROWS 2] TABLESAMPLE BERNOULLI (40) REPEATABLE (3)"),
    "actual": ("FROM s |> EXTEND g AS code |> WINDOW [RANGE 4] |> CROSS JOIN prices(ACTUAL) p "
               "|> WHERE code = p.g |> SELECT v, price",
               "SELECT v, price FROM s [RANGE 4] JOIN prices(ACTUAL) USING (g)"),
    "actual_after_order": ("FROM s |> ORDER BY v |> SELECT g, v |> JOIN prices(ACTUAL) USING (g)",
                           "SELECT g, v, price FROM s JOIN prices(ACTUAL) USING (g)"),
    "asof": ("FROM s |> WHERE v > 2 |> ASOF LEFT JOIN u ON s.k = u.k AND s.t > u.t |> SELECT v, w",
             "SELECT v, w FROM s ASOF LEFT JOIN u ON s.k = u.k AND s.t > u.t WHERE v > 2"),
    "ever": ("FROM s [ROWS 3] |> AGGREGATE sum(v) |> EVER", "SELECT EVER(sum(v)) FROM s [ROWS 3]"),
    "loop": ("FROM s |> WHERE v > 1 |> EXTEND v + i AS n |> WHERE n > 9 |> AGGREGATE sum(n) "
             "|> FOR (i = 5; i < 30; i += 5) { WindowIs(s, i - 7, i) }",
             "SELECT sum(v + i) FROM s WHERE v > 1 AND v + i > 9 "
             "FOR (i = 5; i < 30; i += 5) { WindowIs(s, i - 7, i) }"),
    "loop_on_alias": ("FROM s |> EXTEND -v AS n |> AS x |> AGGREGATE sum(n) "
                      "|> FOR (i = 5; i < 30; i += 5) { WindowIs(s, i - 7, i) }",
                      "SELECT sum(-v) FROM s "
                      "FOR (i = 5; i < 30; i += 5) { WindowIs(s, i - 7, i) }"),
    "nested_demux": ("FROM s |> DEMUX BY k |> DEMUX BY g % 2 AS odd |> WINDOW [ROWS 2] "
                     "|> AGGREGATE sum(v) AS total |> MUX |> AGGREGATE max(total) |> MUX",
                     "SELECT k, max(total) FROM (SELECT k, sum(v) AS total "
                     "FROM s [PARTITION BY k, g % 2 ROWS 2] GROUP BY k, g % 2) GROUP BY k"),
    "limit_after_mux": ("FROM s |> DEMUX BY k |> AGGREGATE sum(v) |> MUX "
                        "|> ORDER BY sum |> LIMIT 1",
                        "SELECT k, sum(v) FROM s GROUP BY k ORDER BY 2 LIMIT 1"),
    "union_divides_by_name": ("FROM s |> SELECT v, k |> DEMUX BY k |> UNION (SELECT w, k FROM u) "
                              "|> AGGREGATE count(*) |> MUX",
                              "SELECT k, count(*) FROM (SELECT k, v FROM s "
                              "UNION SELECT k, w FROM u) GROUP BY k"),
}

# None of these shows k, nor the row that an aggregate has for no input, which a part lacks.
STEPS_IN_PARTS = {
    "rows": "WINDOW [ROWS 3 SLIDE 2] |> SELECT v",
    "partitioned_rows": "WINDOW [PARTITION BY g ROWS 1 RANGE 9] |> SELECT g, v",
    "rollup": "WINDOW [ROWS 4] |> AGGREGATE sum(v) GROUP BY ROLLUP (g) |> WHERE sum IS NOT NULL",
    "over": "SELECT v, lag(v) OVER (ORDER BY t), count(*) OVER (PARTITION BY g)",
    "limit": "WINDOW [RANGE 12] |> ORDER BY v DESC |> SELECT t, g |> LIMIT 2",
    "distinct": "SELECT DISTINCT g",
    "distinct_on": "ORDER BY v |> SELECT DISTINCT ON (g) g, t",
    "join": "LEFT JOIN names USING (g) |> AGGREGATE count(*) GROUP BY name",
    "subquery": "WHERE v > (SELECT avg(w) FROM u [ROWS 3]) |> AGGREGATE min(v) GROUP BY g",
    "window_of_istream": "AGGREGATE max(v) GROUP BY g |> ISTREAM |> WINDOW [ROWS 2]",
    "except": "WINDOW [RANGE 8] |> SELECT v |> EXCEPT ALL (SELECT w FROM u [RANGE 5])",
    "actual": "JOIN prices(ACTUAL) USING (g) |> WINDOW [ROWS 2] |> SELECT v, price",
    "asof": "ASOF JOIN u ON s.t >= u.t |> SELECT v, w |> WINDOW [ROWS 1]",
    "ever": "WINDOW [ROWS 2] |> AGGREGATE max(v) |> EVER",
    "loop": "AGGREGATE sum(v) GROUP BY g |> FOR (i = 9; i < 30; i += 9) { WindowIs(s, i - 4, i) }",
    "intersect": "SELECT v |> INTERSECT (SELECT w FROM u [ROWS 4])",
}


def rows_of(output: str) -> list[list[str]]:
    return list(csv.reader(io.StringIO(output)))


class Pipes(CommandTest):
    def setUp(self) -> None:
        super().setUp()
        chance = random.Random(7)
        times = sorted(chance.randrange(1, LAST_TIME) for _ in range(90))
        self.rows = [(time, chance.choice(KEYS), chance.randrange(4), chance.randrange(10))
                     for time in times]
        self.write_rows("s.csv", "t,k,g,v", self.rows)
        self.write_rows("u.csv", "t,k,w", [(time, chance.choice(KEYS), chance.randrange(10))
                                           for time in times[::2]])
        self.write_rows("names.csv", "g,name", [(0, "zero"), (1, "odd"), (3, "odd")])
        self.write_rows("prices.csv", "_time,g,price",
                        [(time, time % 4, chance.randrange(99)) for time in range(0, LAST_TIME, 3)])

    def write_rows(self, name: str, header: str, rows: list) -> None:
        lines = [header] + [",".join(map(str, row)) for row in rows]
        self.write(name, "\n".join(lines) + "\n")

    def answer(self, query: str) -> list[list[str]]:
        self.write("query.sql", INPUTS + query)
        return rows_of(self.weir("run", "query.sql", "--until", str(2 * LAST_TIME))[0])

    def check_same_as_sql(self, pipe: str, sql: str) -> None:
        expected = self.answer(sql)
        actual = self.answer(pipe)
        self.assertGreater(len(expected), 2)
        self.assertEqual(actual[0], expected[0])
        self.assertEqual(sorted(actual), sorted(expected))

    def check_parts_run_apart(self, steps: str) -> None:
        header, *together = self.answer(f"FROM s |> DEMUX BY k |> {steps} |> MUX")
        at = header.index("k")
        self.assertEqual(at, 2 if "_diff" in header else 1)
        for key in KEYS:
            self.write_rows("s.csv", "t,k,g,v", [row for row in self.rows if row[1] == key])
            alone = self.answer(f"FROM s |> {steps}")[1:]
            part = [row[:at] + row[at + 1:] for row in together if row[at] == key]
            self.assertTrue(alone)
            self.assertEqual(sorted(part), sorted(alone), f"for the key {key!r}")


for name, queries in SAME_AS_SQL.items():
    Pipes.add_test(f"same_as_sql_{name}", Pipes.check_same_as_sql, *queries)
for name, text in STEPS_IN_PARTS.items():
    Pipes.add_test(f"parts_run_apart_{name}", Pipes.check_parts_run_apart, text)


class Samples(CommandTest):
    COUNT = 40000

    def sample(self, clause: str) -> set[int]:
        numbers = "".join(f"{number}\n" for number in range(self.COUNT))
        output, _ = self.weir(f"SELECT n FROM stdin TABLESAMPLE {clause}", stdin="n\n" + numbers)
        return set(map(int, output.split()[1:]))

    def assert_share(self, count: int, share: float) -> None:
        """Within four standard deviations."""
        self.assertAlmostEqual(count, self.COUNT * share,
                               delta=4 * (self.COUNT * share * (1 - share)) ** 0.5)

    def test_the_share_is_the_percentage(self) -> None:
        for percent in (0, 0.5, 30, 100):
            self.assert_share(len(self.sample(f"BERNOULLI ({percent})")), percent / 100)

    def test_seeds_and_neighbours_are_independent(self) -> None:
        first = self.sample("BERNOULLI (50) REPEATABLE (1)")
        second = self.sample("BERNOULLI (50) REPEATABLE (2)")
        for shift in (0, 1, -1):
            self.assert_share(len(first & {number + shift for number in second}), 0.25)
        for shift in (1, 2, 1024):
            shifted = {(number + shift) % self.COUNT for number in first}
            self.assert_share(len(first & shifted), 0.25)

    def test_a_smaller_sample_is_part_of_a_larger_one(self) -> None:
        self.assertLess(self.sample("BERNOULLI (10)"), self.sample("BERNOULLI (20) REPEATABLE (0)"))
