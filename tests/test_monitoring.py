"""EXPLAIN ANALYZE and weir_operators, whose bytes and times vary; and what system tables refuse."""

import re

from command import CommandTest

VIEW = """
CREATE STREAM s (t BIGINT, k TEXT) TIME BY t;
CREATE MATERIALIZED VIEW v AS SELECT k, count(*) FROM s [RANGE 10] WHERE k <> 'x' GROUP BY k;
INSERT INTO s VALUES (1, 'a'), (2, 'x'), (3, 'b'), (12, 'b');
"""
# The operator, its rows in and out, and the rows of its state.
COUNTS = [("Aggregate", 4, 5, 1), ("Lifetime", 3, 4, 2), ("Filter", 4, 3, 0), ("Scan", 4, 4, 0)]


def measured(plan: str) -> list[tuple[str, int, int, int]]:
    pattern = r"^ *(\w+).*\(rows in=(\d+) out=(\d+), state rows=(\d+) bytes=\d+"
    return [(name, int(rows_in), int(rows_out), int(state))
            for name, rows_in, rows_out, state in re.findall(pattern, plan, re.MULTILINE)]


class ExplainAnalyze(CommandTest):
    def run_script(self, script: str, *options: str) -> str:
        return self.weir("run", *options, "-c", script)[0]

    def test_a_one_time_query_is_run_and_timed(self) -> None:
        plan = self.run_script("EXPLAIN ANALYZE SELECT pg_sleep(0.02) FROM generate_series(1, 9) g "
                               "WHERE g = 4")
        self.assertEqual(measured(plan), [("Project", 1, 1, 0), ("Filter", 9, 1, 0),
                                          ("Expand", 1, 9, 0), ("Values", 0, 1, 0)])
        *operators, total = map(float, re.findall(r"time[=:] ?([\d.]+) ms", plan))
        self.assertGreaterEqual(operators[0], 20)
        self.assertLessEqual(sum(operators), total + 0.01)

    def test_a_view_shows_its_live_counts_by_any_spelling(self) -> None:
        plans = self.run_script(VIEW + "EXPLAIN ANALYZE v; EXPLAIN ANALYZE SELECT * FROM v; "
                                       "EXPLAIN ANALYZE SUBSCRIBE v; EXPLAIN v").split("\n\n")
        self.assertEqual([measured(plan) for plan in plans], [COUNTS] * 3 + [[]])
        for plan in plans:
            self.assertRegex(plan, r"(?s)^Aggregate.*\nStatus: running")

    def test_weir_operators_has_the_same_counts_also_after_a_reload(self) -> None:
        query = ("SELECT operator, rows_in, rows_out, state_rows FROM weir_operators "
                 "WHERE view = 'v' AND (state_bytes > 0) = (state_rows > 0) ORDER BY id")
        for reloads in ("false", "true"):
            rows = self.run_script(VIEW + query, "--set", f"reload_state={reloads}")
            self.assertEqual(rows.splitlines()[1:], [",".join(map(str, row)) for row in COUNTS])

    def test_a_query_over_a_file_runs_to_its_end_and_shows_its_largest_state(self) -> None:
        self.write("s.csv", "t\n1\n2\n3\n50\n")
        for emit in ("changes", "final"):
            plan, _ = self.weir("--time", "t", "--emit", emit, "--batch-rows", "1",
                                "EXPLAIN ANALYZE SELECT t FROM stdin [RANGE 10]", "s.csv")
            self.assertEqual(measured(plan)[-2:], [("Lifetime", 4, 7, 3), ("Scan", 4, 4, 0)])
            self.assertRegex(plan, r"^(Net|Lifetime) (?s:.*)\nExecution time: [\d.]+ ms\n$")

    def test_the_plan_of_a_view_shows_no_password(self) -> None:
        output = self.run_script("CREATE TABLE t (a TEXT); CREATE MATERIALIZED VIEW v AS SELECT * "
                                 "FROM t WHERE a = 'tcp://u:pw@h'; EXPLAIN v; "
                                 "SELECT detail FROM weir_operators")
        self.assertEqual(output.count("Filter a = 'tcp://***@h'"), 2)

    def test_a_view_whose_source_is_not_read_yet_says_so(self) -> None:
        self.write("s.csv", "t\n1\n")
        _, errors = self.weir("run", "-c", "CREATE MATERIALIZED VIEW v AS SELECT count(*) "
                                           "FROM 's.csv'; EXPLAIN ANALYZE v")
        self.assertIn("sources are read after the last statement", errors)


class Refusals(CommandTest):
    def check(self, script: str, message: str) -> None:
        self.assertIn(message, self.weir("run", "-c", script, status=1)[1])


for test_name, statement, words in [
    ("subscribe", "SUBSCRIBE weir_views", "weir_views is only for a query that is answered once"),
    ("view", "CREATE VIEW p AS SELECT relname FROM pg_class; CREATE MATERIALIZED VIEW m AS "
             "SELECT * FROM p", "pg_class is only for a query that is answered once"),
    ("function", "SUBSCRIBE SELECT current_user", "current_user is only for a query"),
    ("sleep", "SELECT pg_sleep(1) FROM TICK(1 SECOND)", "pg_sleep is only for a query"),
    ("write", "DELETE FROM weir_inputs", '"weir_inputs" is a system table'),
    ("drop", "DROP TABLE IF EXISTS pg_type", '"pg_type" is a system table'),
    ("name", "CREATE TABLE weir_views (a INTEGER)", '"weir_views" already exists'),
    ("schema", "CREATE TABLE pg_catalog.t (a INTEGER)", "the schema pg_catalog is built in"),
    ("default", "CREATE TABLE t (a TEXT DEFAULT current_user)", "a function that reads a table"),
    ("column", "CREATE TABLE t (a REGCLASS)", "the type regclass is only for casts"),
    ("setting", "SELECT set_config('a.b', 'c', false) FROM pg_am", "set_config takes constants"),
]:
    Refusals.add_test(test_name, Refusals.check, statement, words)
