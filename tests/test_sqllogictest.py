"""The sqllogictest runner must notice what is wrong, or its passes would mean nothing."""

import hashlib
import subprocess

from command import TIMEOUT_SECONDS, WEIR, CommandTest

RUNNER = WEIR.parent / "tests" / "sqllogictest"

TABLE = """statement ok
CREATE TABLE t (a INTEGER, b TEXT)

statement ok
INSERT INTO t VALUES (10, ''), (9, 'x y'), (NULL, 'z')

"""
FIRST_LINE = TABLE.count("\n") + 1


def query(heading: str, sql: str, *lines: str) -> str:
    return "\n".join([f"query {heading}", sql, "----", *lines, "", ""])


def hashed(*values: str) -> str:
    digest = hashlib.md5("".join(f"{value}\n" for value in values).encode()).hexdigest()
    return f"{len(values)} values hashing to {digest}"


RIGHT = [
    query("IT rowsort", "SELECT a, b FROM t", "10", "(empty)", "9", "x y", "NULL", "z"),
    query("IT valuesort", "SELECT a, b FROM t", hashed("(empty)", "10", "9", "NULL", "x y", "z")),
    query("II nosort", "SELECT a, a FROM t ORDER BY 2", hashed(*"9 9 10 10 NULL NULL".split())),
    query("IIR nosort", "SELECT avg(a), -avg(a), avg(a) FROM t", "9", "-9", "9.500"),
    query("I nosort", "SELECT a FROM t WHERE a > 10"),
]
WRONG = [
    query("I rowsort", "SELECT a FROM t", "10", "8", "NULL"),
    query("I rowsort", "SELECT a FROM t", "10", "9"),
    query("I nosort", "SELECT a FROM t ORDER BY 1", "10", "9", "NULL"),
    query("I rowsort", "SELECT a FROM t", hashed("10", "8", "NULL")),
    query("I rowsort", "SELECT a FROM missing"),
    query("III rowsort", "SELECT a FROM t", "10", "9", "NULL"),
]


class Runner(CommandTest):
    def runner(self, *arguments: str, status: int = 0) -> str:
        done = subprocess.run([RUNNER, *arguments], cwd=self.folder, capture_output=True,
                              text=True, timeout=TIMEOUT_SECONDS)
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done.stdout + done.stderr

    def check_verdicts(self, *options: str) -> None:
        self.write("a.test", TABLE + "".join(RIGHT))
        self.assertIn("5 of 5 queries (100.000%)", self.runner(*options, "a.test"))
        self.write("a.test", TABLE + "".join(WRONG + RIGHT))
        self.assertIn("5 of 11 queries (45.454%)", self.runner(*options, "a.test", status=1))

    def test_one_time_queries_are_judged(self):
        self.check_verdicts()

    def test_views_are_judged(self):
        self.check_verdicts("--views", "--group", "4")

    def test_answers_over_the_wire_are_judged(self):
        self.check_verdicts("--server", str(WEIR))
        self.assertIn("batch_rows", self.runner("--server", str(WEIR), "--set", "batch_rows=0",
                                                "a.test", status=2))

    def test_views_come_before_the_data(self):
        self.write("a.test", TABLE + RIGHT[0])
        trace = self.runner("--views", "--trace", "a.test").split("-- A new engine.")[-1]
        self.assertRegex(trace, "(?s)CREATE TABLE.*CREATE MATERIALIZED VIEW.*INSERT.*FROM view_1")

    def test_a_failure_shows_its_place_and_both_answers(self):
        self.write("a.test", TABLE + WRONG[0])
        self.assertIn(f"a.test:{FIRST_LINE}\nSELECT a FROM t\n-- expected --\n10\n8\nNULL\n"
                      "-- actual --\n10\n9\nNULL\n", self.runner("a.test", status=1))

    def test_statements_are_judged(self):
        self.write("a.test", "statement error\nSELECT 1 / 0\n\nstatement error\nSELECT 1\n\n"
                             "statement ok\nSELECT 1 / 0\n")
        self.assertIn("1 of 3 statements", self.runner("a.test", status=1))

    def test_conditions_are_those_of_postgresql(self):
        self.write("a.test", f"{TABLE}skipif postgresql # why\n{WRONG[0]}onlyif mysql\n{WRONG[0]}"
                             f"skipif mysql\n{RIGHT[0]}onlyif postgresql\n{RIGHT[0]}")
        self.assertIn("2 of 2 queries", self.runner("a.test"))

    def test_listed_records_must_fail(self):
        self.write("list", f"# Why.\na.test:{FIRST_LINE} once it is wrong\n")
        self.write("a.test", TABLE + WRONG[0])
        self.assertIn("1 failed as listed", self.runner("--failures", "list", "a.test"))
        self.runner("--failures", "list", "--views", "a.test", status=1)

        self.write("a.test", TABLE + RIGHT[0])
        self.assertIn("listed as a failure: it is wrong",
                      self.runner("--failures", "list", "a.test", status=1))

        self.write("a.test", TABLE + "\n" + RIGHT[0])
        self.assertIn("no record", self.runner("--failures", "list", "a.test", status=2))

    def test_records_can_be_chosen(self):
        self.write("a.test", TABLE + RIGHT[0] + WRONG[0] + RIGHT[0])
        self.assertIn("1 of 1 queries", self.runner("--line", str(FIRST_LINE + 1), "a.test"))
        self.assertIn("2 of 2 queries", self.runner("--every", "2", "a.test"))

    def test_settings_reach_the_engine(self):
        self.write("a.test", TABLE + RIGHT[0])
        self.runner("--set", "batch_rows=1", "a.test")
        self.assertIn("batch_rows", self.runner("--set", "batch_rows=0", "a.test", status=2))

    def test_risingwave_rows_are_bags_of_words(self):
        sql = "SELECT a / 3.0, b, a > 9, TIMESTAMP '2024-03-01 10:00:00.5' FROM t WHERE a > 0"
        rows = ["3.33333333333  (empty)\tt 2024-03-01 10:00:00.500",
                "3 x y f 2024-03-01 10:00:00.500"]
        self.write("parts/table.slt.part", f"statement ok\nSET x TO true;\n\n{TABLE}")
        start = "include ./parts/table.slt.part\n\nstatement ok\nflush;\n\n"
        for lines in [rows, rows[::-1]]:
            self.write("a.slt", start + query("R", sql, *lines))
            self.assertIn("1 of 1 queries", self.runner("a.slt"))
        for lines in [rows[:1], rows + rows[:1], [rows[0].replace("3.333333", "3.33334"), rows[1]]]:
            self.write("a.slt", start + query("R", sql, *lines))
            self.assertIn("0 of 1 queries", self.runner("a.slt", status=1))
