"""What queries share and how plans adapt, as EXPLAIN ANALYZE shows it. No answer may differ."""

import random
import re

from command import CommandTest

INPUTS = """
CREATE STREAM s (t BIGINT, k INT, g INT, v INT) TIME BY t;
CREATE TABLE d (k INT PRIMARY KEY, name TEXT);
INSERT INTO d SELECT i, 'n' || i % 7 FROM generate_series(0, 19) i;
"""
GROUPED = "SELECT k, g, count(*) AS n, sum(v) AS total FROM s [RANGE 40] GROUP BY k, g"

# Each has queries that overlap, and what the plan of the last must then say.
OVERLAPS = {
    "equal_plans_under_other_names": (
        ["SELECT k, max(v) FROM s [RANGE 40] WHERE v > 10 AND g <> 1 GROUP BY k",
         "SELECT max(x.v) AS top, x.k FROM s [RANGE 40] x WHERE 1 <> x.g AND 10 < x.v GROUP BY 2"],
        r"Shared: this part runs once, for 2 readers\n"),
    "ranges_of_other_lengths": (
        [f"SELECT sum(v) FROM s [RANGE {length}]" for length in (90, 7, 30)],
        r"one buffer holds its rows, for 3 readers"),
    "counts_of_other_lengths": (
        [f"SELECT min(v) FROM s [ROWS {length}]" for length in (90, 1, 30)],
        r"one buffer holds its rows, for 3 readers"),
    "other_slides": (
        [f"SELECT k, max(v) FROM s [RANGE 60 SLIDE {slide}] GROUP BY k" for slide in (4, 6, 10)],
        r"Slice.*\n *Shared: .* for 3 readers"),
    "joins_with_one_table": (
        [f"SELECT name, count(*) FROM s [RANGE {length}] JOIN d USING (k) GROUP BY name"
         for length in (10, 25)],
        r"one index holds its rows, for 2 readers"),
    "a_narrower_predicate": (
        [GROUPED, GROUPED.replace("GROUP BY", "WHERE k < 5 GROUP BY")],
        r"this query filters a wider result"),
    "a_coarser_grouping": (
        [GROUPED, "SELECT g, count(*), sum(v) FROM s [RANGE 40] GROUP BY g"],
        r"this query regroups a wider result"),
    "a_period_that_is_a_multiple": (
        [f"SELECT k, count(DISTINCT v) FROM s [ROWS 50] GROUP BY k REFRESH EVERY {period}"
         for period in (5, 15)],
        r"this query coarsens a wider result"),
    "filters_by_equality": (
        [f"SELECT count(*) FROM s WHERE k = {k}" for k in range(12)],
        r"a predicate index picks its rows, among 12 filters"),
    "filters_by_alternatives": (
        [f"SELECT count(*) FROM s WHERE k = {k} OR (k > {k + 5} AND g = 1)" for k in range(12)],
        r"a predicate index picks its rows, among 12 filters"),
    "filters_by_range": (
        [f"SELECT min(k) FROM s WHERE v BETWEEN {8 * i} AND {8 * i + 11}" for i in range(12)],
        r"a predicate index picks its rows, among 12 filters"),
}


def insert(first: int, count: int) -> str:
    draws = (random.Random(row).randrange for row in range(first, first + count))
    rows = (f"({(first + row) // 2}, {draw(20)}, {draw(3)}, {draw(100)})"
            for row, draw in enumerate(draws))
    return f"INSERT INTO s VALUES {', '.join(rows)};\n"


def views(queries: list[str]) -> str:
    return "".join(f"CREATE MATERIALIZED VIEW v{i} AS {query};\n"
                   for i, query in enumerate(queries))


def numbers(output: str) -> list[int]:
    return [int(line) for line in output.splitlines() if line.isdigit()]


class Sharing(CommandTest):
    def run_script(self, script: str, *settings: str) -> str:
        self.write("script.sql", script)
        options = [word for setting in settings for word in ("--set", setting)]
        return self.weir("run", "script.sql", *options)[0]

    def history(self, script: str, count: int, sharing: str) -> list[list[str]]:
        """All the changes of each view. Their order within an instant is free."""
        sinks = "".join(f"CREATE SINK k{i} TO '{sharing}{i}.csv' AS TABLE v{i};\n"
                        for i in range(count))
        self.run_script(script + sinks + insert(0, 150) + insert(150, 150), f"sharing={sharing}")
        return [sorted((self.folder / f"{sharing}{i}.csv").read_text().splitlines())
                for i in range(count)]

    def check_overlap(self, queries: list[str], note: str) -> None:
        script = INPUTS + views(queries)
        apart = self.history(script, len(queries), "never")
        self.assertGreater(min(map(len, apart)), 5)
        self.assertEqual(self.history(script, len(queries), "always"), apart)

        explained = script + insert(0, 300) + f"EXPLAIN ANALYZE v{len(queries) - 1}"
        self.assertRegex(self.run_script(explained, "sharing=always"), note)
        self.assertNotIn("Shared", self.run_script(explained, "sharing=never"))

    def test_a_late_query_shares_only_once_it_has_missed_nothing(self) -> None:
        report = ("SELECT (SELECT sum(n) FROM v0) AS early, (SELECT sum(n) FROM late) AS late;"
                  "SELECT shared_by FROM weir_operators WHERE view = 'late' AND id = 1;")
        output = self.run_script(
            INPUTS + views([GROUPED]) + insert(0, 100)
            + f"CREATE MATERIALIZED VIEW late AS {GROUPED};"
            + insert(100, 20) + report + insert(120, 100) + report)
        self.assertEqual(re.findall(r"^[\d,]+$", output, re.MULTILINE),
                         ["80,20", "1", "80,80", "2"])

    def test_a_part_is_freed_with_its_last_reader_and_no_sooner(self) -> None:
        report = "SELECT sum(state_bytes) FROM weir_views;"
        long, short = (f"SELECT sum(v) FROM s [RANGE {length}]" for length in (100000, 5))
        many = "INSERT INTO s SELECT i, 1, 1, i FROM generate_series({}, {}) i;"
        output = self.run_script(
            INPUTS + views([long, long, short]) + many.format(1, 50000) + report
            + "DROP MATERIALIZED VIEW v0;" + many.format(50001, 50010) + report + "TABLE v1;"
            + "DROP MATERIALIZED VIEW v1;" + many.format(50011, 50020) + report + "TABLE v2;")
        both, one, long_sum, neither, short_sum = numbers(output)
        self.assertEqual((long_sum, short_sum), (sum(range(50011)), sum(range(50016, 50021))))
        self.assertGreater(one, 0.9 * both)
        self.assertLess(neither, 0.25 * both)

    def state_after(self, script: str) -> list[int]:
        """The bytes of all views at each @ of the script."""
        output = self.run_script(script.replace("@", "SELECT sum(state_bytes) FROM weir_views;"))
        return numbers(output)

    def test_a_narrow_query_leaves_a_wide_part_once_that_has_no_other_use(self) -> None:
        wide = "SELECT k, count(*) FROM s [RANGE 10000] GROUP BY k"
        many = "INSERT INTO s SELECT i, i % 5000, 1, 1 FROM generate_series({}, {}) i;"
        script = (INPUTS + views([wide, wide.replace("GROUP BY", "WHERE k < 5 GROUP BY")])
                  + many.format(1, 20000) + "DROP MATERIALIZED VIEW v0;"
                  + many.format(20001, 25000))
        self.assertRegex(self.run_script(script + "EXPLAIN ANALYZE v1"), r"wider result\n *Leaving")
        before, after = self.state_after(script + "@" + many.format(25001, 35000) + "@")
        self.assertLess(after, before / 20)

    def test_a_narrow_query_takes_on_no_part_that_grows_for_ever(self) -> None:
        wide = "SELECT k, count(*) FROM s GROUP BY k"
        many = "INSERT INTO s SELECT i, i, 1, 1 FROM generate_series({}, {}) i;"
        before, after = self.state_after(
            INPUTS + views([wide, wide.replace("GROUP BY", "WHERE k < 5 GROUP BY")])
            + many.format(1, 1000) + "DROP MATERIALIZED VIEW v0; @"
            + many.format(1001, 30000) + "@")
        self.assertLess(after, 2 * before)

    def test_a_replacement_keeps_its_groups_also_after_a_new_column(self) -> None:
        view = ("CREATE OR REPLACE MATERIALIZED VIEW v AS "
                "SELECT k, count(*), max(_seq) FROM s GROUP BY k HAVING count(*) > {};")
        self.assertEqual(self.run_script(
            INPUTS + view.format(2) + "INSERT INTO s (t, k) VALUES (1, 1), (2, 2), (3, 1), (4, 2);"
            "ALTER STREAM s ADD COLUMN z BIGINT;" + view.format(1)
            + "INSERT INTO s (t, k, z) VALUES (5, 1, 99); SELECT * FROM v ORDER BY k"),
            "k,count,max\n1,3,5\n2,2,4\n")

    def test_a_shared_count_takes_the_copies_of_a_row_one_by_one(self) -> None:
        copies = "ISTREAM(SELECT v FROM s [NOW] JOIN generate_series(1, 9) i ON i <= g)"
        view = ("CREATE OR REPLACE MATERIALIZED VIEW v1 AS "
                "SELECT v, count(*) FROM c [ROWS 4] GROUP BY v")
        script = (INPUTS + f"CREATE MATERIALIZED VIEW c AS {copies};"
                  + views(["SELECT sum(v) FROM c [ROWS 10]"]) + view + ";"
                  + "INSERT INTO s VALUES (1, 0, 7, 10), (2, 0, 3, 20), (3, 0, 0, 0); TABLE v0;"
                  + view.replace("count(*)", "sum(v)") + ";"
                  + "INSERT INTO s VALUES (4, 0, 2, 30), (5, 0, 0, 0); SELECT * FROM v1 ORDER BY v")
        for sharing in ("always", "never"):
            self.assertEqual(self.run_script(script, f"sharing={sharing}"),
                             "sum\n130\n\nv,sum\n20,40\n30,60\n")

    def test_ever_narrower_replacements_pile_nothing_up(self) -> None:
        steps = ["CREATE OR REPLACE MATERIALIZED VIEW v AS SELECT k, sum(v) FROM s [RANGE 50] "
                 f"GROUP BY k HAVING sum(v) > {i}; INSERT INTO s VALUES ({i}, 1, 1, 999);"
                 for i in range(100)]
        early, late = self.state_after(INPUTS + "".join([*steps[:5], "@", *steps[5:], "@"]))
        self.assertLess(late, 2 * early)

    def test_the_memory_limit_stops_only_the_long_window_on_a_shared_buffer(self) -> None:
        self.write("s.csv", "t,v\n" + "".join(f"{t},{t % 7}\n" for t in range(300000)))
        output, errors = self.weir(
            "run", "--memory", "3MB", "--emit", "final", "-c",
            "CREATE STREAM s (t BIGINT, v BIGINT) TIME BY t FROM 's.csv';"
            + views([f"SELECT sum(v) FROM s [RANGE {length}]" for length in (1000000, 7)])
            + "SUBSCRIBE v1", status=3)
        self.assertEqual((output, re.findall(r'"(v\d)" has stopped', errors)),
                         ("sum\n21\n", ["v0"]))

    def test_a_rare_filter_is_not_answered_from_a_busy_view(self) -> None:
        script = (INPUTS + views([GROUPED, GROUPED.replace("GROUP BY", "WHERE k = 5 GROUP BY")])
                  + insert(0, 300) + "EXPLAIN ANALYZE v1")
        self.assertIn("filters a wider result", self.run_script(script, "sharing=always"))
        self.assertNotIn("filters a wider result", self.run_script(script))

    def test_a_filter_that_a_tap_stands_in_for_has_its_counts(self) -> None:
        plan = self.run_script(
            INPUTS + views(["SELECT k, count(*) FROM s GROUP BY k",
                            "SELECT k FROM s GROUP BY k HAVING count(*) > 1"])
            + "INSERT INTO s (t, k) VALUES (1, 1), (2, 1); EXPLAIN ANALYZE v1", "sharing=always")
        self.assertRegex(plan, r"(?s)Shared.*Filter count > 1[^\n]*rows in=[1-9] out=1,")

    def test_estimates_follow_the_histograms(self) -> None:
        plan = self.run_script(
            INPUTS + views(["SELECT count(*) FROM s WHERE v < 10"])
            + "".join(f"INSERT INTO s SELECT i, 1, 1, (i % 100) * (i % 100) "
                      f"FROM generate_series({first}, {first + 4999}) i;"
                      for first in range(0, 50000, 5000)) + "EXPLAIN ANALYZE v0")
        [(counted, estimated)] = re.findall(r"Filter.* out=(\d+),.*estimated out=(\d+)", plan)
        self.assertEqual(int(counted), 2000)
        self.assertTrue(800 < int(estimated) < 5000, estimated)


for case, (overlapping, expected_note) in OVERLAPS.items():
    Sharing.add_test(f"{case}_share_work", Sharing.check_overlap, overlapping, expected_note)


class Adapting(CommandTest):
    def explain(self, script: str, *options: str) -> tuple[str, list[str]]:
        """The view's contents, and its changes of plan."""
        output = self.weir("run", "-c", script + "TABLE v; EXPLAIN ANALYZE v", *options)[0]
        return output.split("\n\n")[0], re.findall(r"Plan change \d+, at row \d+: (.*)", output)

    def adapt(self, script: str) -> list[str]:
        """The changes of plan, which must leave the answer as it is."""
        answer, changes = self.explain(script)
        self.assertEqual(self.explain(script, "--set", "adaptation=never"), (answer, []))
        return changes

    def test_conditions_change_places_once_when_the_data_flips(self) -> None:
        rows = "INSERT INTO s SELECT i, {}, {} FROM generate_series({}, {}) i;"
        rare, common = "CASE i % 50 WHEN 0 THEN 'x' ELSE 'y' END", "'x'"
        changes = self.adapt(
            "CREATE STREAM s (t BIGINT, a TEXT, b TEXT) TIME BY t;"
            "CREATE MATERIALIZED VIEW v AS SELECT count(*) FROM s "
            "WHERE md5(a) = md5('x') AND md5(b) = md5('x');"
            + rows.format(rare, common, 1, 100000) + rows.format(common, rare, 100001, 200000))
        self.assertEqual(changes, ["conditions in the order 2, 1"])

    def test_joins_change_places_when_the_data_flips(self) -> None:
        def half(first: int, spreads: dict[str, int]) -> str:
            series = "FROM generate_series({}, {}) i;"
            return "".join(
                f"INSERT INTO m SELECT i, i % 10, i % 10 {series.format(start, start + 999)}"
                + "".join(f"INSERT INTO {name} SELECT i, i % {spread} "
                          + series.format(start, start + 999)
                          for name, spread in spreads.items())
                for start in range(first, first + 12000, 1000))

        script = ("CREATE STREAM m (t BIGINT, x INT, y INT) TIME BY t;"
                  "CREATE STREAM l (t BIGINT, x INT) TIME BY t;"
                  "CREATE STREAM r (t BIGINT, y INT) TIME BY t;"
                  "CREATE MATERIALIZED VIEW v AS SELECT count(*) FROM m [RANGE 50] "
                  "JOIN l [RANGE 50] USING (x) JOIN r [RANGE 50] USING (y);"
                  + half(0, {"l": 10, "r": 1000}) + half(12000, {"l": 1000, "r": 10}))
        changes = self.adapt(script)
        self.assertIn(len(changes), (1, 2), changes)
        self.assertRegex(changes[-1], r"\((m JOIN l|l JOIN m)\)")

    def test_a_guard_stays_before_the_condition_that_it_guards(self) -> None:
        script = ("CREATE STREAM s (t BIGINT, n INT) TIME BY t;"
                  "CREATE MATERIALIZED VIEW v AS SELECT count(*) FROM s "
                  "WHERE n <> 0 AND 99 / n > 50;"
                  "INSERT INTO s SELECT i, i % 100 FROM generate_series(1, 50000) i;")
        for adaptation in ("auto", "random"):
            self.assertEqual(self.explain(script, "--set", f"adaptation={adaptation}")[0],
                             "count\n500")
