"""The Python package: values, statements, pushing, subscriptions, functions and reports."""

import contextlib
import gzip
import importlib.util
import io
import pickle
import unittest
from collections import OrderedDict
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal

from arrow_producer import Batch, Batches
from python_package import PackageTest, weir

VALUES = {
    "boolean": [True, False],
    "smallint": [-32768],
    "integer": [0, 2**31 - 1],
    "bigint": [-2**63, 2**63 - 1],
    "numeric(30, 2)": [Decimal("-1234567890123456789012.50")],
    "real": [0.5],
    "double precision": [0.1, 1e300, float("-inf")],
    "text": ["", "NULL", 'é, "{\\}"\n'],
    "bytea": [b"", b'\0\xff"\\'],
    "date": [date.min, date(1969, 12, 31), date.max],
    "timestamp": [datetime.min, datetime(1969, 12, 31, 23, 59, 59, 500), datetime.max],
    "timestamptz": [datetime(2025, 3, 14, 1, 2, 3, 40, UTC)],
    "interval": [timedelta(0), timedelta(microseconds=-1), timedelta(-400, 5, 70),
                 weir.Interval(-14, 3, -5)],
    "jsonb": [{}, {"a": [1, 2.5, None, "é"]}],
}


class Values(PackageTest):
    def assert_identical(self, actual, expected):
        self.assertEqual(repr(actual), repr(expected))

    def test_each_type_survives_a_parameter_a_push_an_array_and_a_function(self):
        for kind, values in VALUES.items():
            with self.subTest(kind):
                self.db.execute(f"DROP TABLE IF EXISTS t; CREATE TABLE t (v {kind}, a {kind}[])")
                seen = []
                name = kind.partition("(")[0]
                self.db.create_function("same", lambda v: seen.append(v) or v, [name], name)
                for value in values:
                    row = (value, [value, None])
                    self.db.execute("INSERT INTO t VALUES ($1, $2)", row)
                    self.db.push("t", [row])
                    self.assert_identical(self.rows("DELETE FROM t RETURNING *"), [row, row])
                    self.assertEqual(self.rows(f"SELECT same($1::{kind})", value), [(value,)])
                    self.assertEqual(seen[-1], value)
                self.db.execute("DROP FUNCTION same")

    def test_a_parameter_has_its_own_type(self):
        values = (None, True, 1, 1.5, Decimal("1.50"), "1", b"1", date.min, datetime.max,
                  timedelta(1), [], [1, None], ["a"], [[1], "a"], {"a": 1})
        for value in values:
            self.assert_identical(self.rows("SELECT $1", value), [(value,)])
        rows = self.rows("SELECT $1, $2, $3", 2**70, (1, 2.5), {"a": Decimal("1.5")})
        self.assert_identical(rows, [(Decimal(2**70), [1.0, 2.5], {"a": 1.5})])

    def test_a_list_suits_its_place(self):
        self.db.execute("CREATE TABLE t (j jsonb, d date[], n integer[])")
        self.db.execute("INSERT INTO t VALUES ($1, $2, $3)", [[], ["2025-03-14"], []])
        self.assertEqual(self.rows("SELECT * FROM t WHERE 2 = ANY ($1)", [1, 2]),
                         [([], [date(2025, 3, 14)], [])])

    def test_a_time_in_another_zone_is_the_same_instant(self):
        time = datetime(2025, 1, 1, tzinfo=timezone(timedelta(hours=2, seconds=1)))
        self.db.execute("CREATE TABLE t (a timestamptz); ")
        self.db.push("t", [(time,)])
        self.assert_identical(self.rows("SELECT a, $1 FROM t", time), [(time.astimezone(UTC),) * 2])

    def test_what_python_cannot_hold_is_an_error(self):
        for value in ("date '9999-12-31' + 1", "timestamp '9999-12-31' + interval '1 day'"):
            with self.assertRaises(weir.DataError):
                self.rows(f"SELECT {value}")
        self.assertRaisesRegex(TypeError, "class object", self.rows, "SELECT $1", object())
        self.assertRaises(weir.DataError, self.rows, "SELECT $1", "a\0")


class Statements(PackageTest):
    def test_a_cursor_gives_each_row_once(self):
        cursor = self.db.execute("SELECT n, ARRAY[n] AS a FROM generate_series(1, 3000) g (n)")
        self.assertEqual(cursor.columns, (("n", "integer"), ("a", "integer[]")))
        self.assertEqual([column[0] for column in cursor.description], ["n", "a"])
        rows = [cursor.fetchone(), next(cursor), *cursor.fetchmany(2), *cursor.fetchall()]
        self.assertEqual(rows, [(n, [n]) for n in range(1, 3001)])
        self.assertEqual((cursor.fetchone(), cursor.fetchall()), (None, []))

    def test_writes_are_counted_and_happen_once(self):
        self.assertIsNone(self.db.execute("CREATE TABLE t (n integer)").description)
        self.assertEqual(self.db.executemany("INSERT INTO t VALUES ($1)", [[1], [2]]).rowcount, 2)
        cursor = self.db.execute("UPDATE t SET n = n * 10")
        self.assertEqual((cursor.rowcount, cursor.fetchall(), cursor.fetchall()), (2, [], []))
        self.assertEqual(self.rows("SELECT 1; SELECT sum(n) FROM t"), [(30,)])
        self.assertEqual(self.rows("-- nothing"), [])

    def test_pushes_join_a_transaction(self):
        self.db.execute("CREATE TABLE t (n integer)")
        for end, count in ((self.db.rollback, 0), (self.db.commit, 2)):
            self.db.execute("BEGIN; INSERT INTO t VALUES (1)")
            self.db.push("t", [(2,)])
            self.assertTrue(self.db.in_transaction)
            end()
            self.assertEqual(self.rows("SELECT count(*) FROM t"), [(count,)])

    def test_files_are_read(self):
        self.write("v.csv", "v\n1\n2\n")
        self.assertEqual(self.rows("SELECT max(v) FROM 'v.csv'"), [(2,)])
        self.assertEqual(self.rows("CREATE TABLE t FROM 'v.csv'; SELECT count(*) FROM t"), [(2,)])
        self.db.executescript("CREATE TABLE p (v integer); INSERT INTO p VALUES (2)")
        self.assertEqual(self.rows("SELECT count(*) FROM 'v.csv' JOIN p USING (v)"), [(1,)])
        self.assertEqual(self.rows("CREATE STREAM g FROM 'v.csv'; SELECT count(*) FROM g"), [(2,)])
        self.db.executescript("CREATE STREAM f FROM 'v.csv';"
                              "CREATE MATERIALIZED VIEW m AS SELECT min(v) FROM f")
        self.assertTrue(self.db.run())
        self.assertEqual(self.rows("SELECT * FROM m"), [(1,)])

    def test_a_stream_whose_file_is_spent_says_so(self):
        self.write("v.csv", "v\n1\n2\n")
        self.assertEqual(self.rows("CREATE STREAM f FROM 'v.csv'; SELECT count(*) FROM f"), [(2,)])
        self.assertEqual(self.db.notices, [])
        self.assertEqual(self.rows("SELECT count(*) FROM f"), [(0,)])
        self.assertIn('the rows that "f" has already read', self.db.notices[-1].message)

    def test_a_file_that_fails_ends_its_query(self):
        data = gzip.compress(b"".join(b"%d\n" % n for n in range(100_000)))
        (self.folder / "v.gz").write_bytes(data[:-100])
        query = "SELECT count(*) FROM 'v.gz'"
        self.assertRaisesRegex(weir.OperationalError, "cut off", self.rows, query)
        self.assertRaisesRegex(weir.OperationalError, "cut off", list, self.db.subscribe(query))

    def test_options_for_files(self):
        self.write("v.csv", "day;v\n01/02/2025;1,500\n")
        db = self.connect(options={"date_order": "dmy", "decimal": ",", "header": True})
        self.assertEqual(db.execute("FROM 'v.csv'").fetchall(), [(date(2025, 2, 1), 1.5)])
        db.set(options={"date_order": "mdy", "decimal": "."})
        self.assertEqual(db.execute("FROM 'v.csv'").fetchall(), [(date(2025, 1, 2), 1500)])
        self.assertRaisesRegex(weir.ProgrammingError, "takes no options", db.execute,
                               "SELECT * FROM 'v.csv' WITH (decimal = ',')")

    def test_following_never_holds_the_connection(self):
        self.db.set(follow=True)
        self.write("v.csv", "")
        self.assertRaisesRegex(weir.OperationalError, "no record yet", self.db.subscribe,
                               "SELECT v FROM 'v.csv'")
        self.write("v.csv", "v\n1\n")
        self.assertEqual(self.rows("SELECT sum(v) FROM 'v.csv'"), [(1,)])
        changes = self.db.subscribe("SELECT v FROM 'v.csv'", timeout=60)
        with open(self.folder / "v.csv", "a") as file:
            file.write("2\n")
        self.assertEqual([next(changes).row, next(changes).row], [(1,), (2,)])
        self.assertEqual(self.rows("CREATE TABLE t FROM 'v.csv'; SELECT sum(v) FROM t"), [(3,)])

    def test_a_commit_that_rolls_back_raises(self):
        self.db.execute("BEGIN")
        self.assertRaises(weir.DataError, self.rows, "SELECT 1 / 0")
        self.assertRaisesRegex(weir.OperationalError, "rolled back", self.db.commit)
        self.assertFalse(self.db.in_transaction)

    def test_a_failure_amid_batches_says_how_many_are_in(self):
        with self.assertRaises(weir.DataError) as caught:
            self.db.push("s", Batches({"t": [1], "v": [1]}, {"t": [2], "v": [2**40]}))
        self.assertIn("at index 1", caught.exception.__notes__[0])

    def test_a_cursor_does_not_wait_for_a_push(self):
        with self.assertRaisesRegex(weir.OperationalError, "has not ended"):
            self.rows("SELECT ISTREAM(v) FROM s [NOW]")

    def test_an_error_has_its_parts(self):
        with self.assertRaises(weir.ProgrammingError) as caught:
            self.db.execute("SELECT 1;\nSELECT 'é' FROM nothing")
        error = pickle.loads(pickle.dumps(caught.exception))
        self.assertEqual((error.sqlstate, error.position, error.hint),
                         ("42P01", (2, 17), "those that exist: s"))
        self.assertEqual(error.message, 'there is no stream, table or view named "nothing"')
        self.assertRegex(str(error), r"(?s)^there is no.*\^")

    def test_each_kind_of_error_has_its_class(self):
        self.db.execute("CREATE TABLE t (n integer PRIMARY KEY)")
        for kind, sql, *parameters in [
            (weir.DataError, "SELECT 1 / 0"),
            (weir.IntegrityError, "INSERT INTO t VALUES (1), (1)"),
            (weir.OperationalError, "SELECT * FROM 'absent.csv'"),
            (weir.NotSupportedError, "COPY t FROM STDIN"),
            (weir.ProgrammingError, "SELECT $1, $2", 1),
            (weir.ProgrammingError, "SELECT $1; SELECT $1", 1),
        ]:
            self.assertRaises(kind, self.rows, sql, *parameters)
        self.assertRaises(TypeError, self.db.execute, "SELECT $1", "a")
        self.assertRaisesRegex(weir.Error, "thread", weir.connect, thread=2)

    def test_a_folder_keeps_views_that_call_functions(self):
        def double(n: int) -> int:
            return 2 * n

        for expected in (12, 22):
            with self.connect(data=self.folder / "state", functions={"twice": double}) as db:
                db.executescript("CREATE STREAM n (n bigint);"
                                 "CREATE MATERIALIZED VIEW m AS SELECT sum(twice(n)) FROM n;"
                                 "INSERT INTO n VALUES (1)", name="setup")
                db.push("n", [(5,)])
                self.assertEqual(db.execute("SELECT * FROM m").fetchall(), [(expected,)])

    def test_a_sink_sends_to_standard_output(self):
        with contextlib.redirect_stdout(io.StringIO()) as output:
            self.db.executescript("CREATE SINK o TO stdout AS SELECT v FROM s; SELECT 7")
            self.db.push("s", [(1, 2)])
        self.assertEqual(output.getvalue(), "_time,v\n1,2\n")


class Pushing(PackageTest):
    def setUp(self):
        super().setUp()
        self.db.execute('CREATE TABLE t (n integer, half integer AS n / 2, "Name" text)')

    def table(self):
        return self.rows("SELECT * FROM t ORDER BY n")

    def test_rows_are_tuples_lists_or_mappings(self):
        rows = [(2, "a"), [4, None], {"Name": "c", "n": 6, "other": 0}, OrderedDict(N=8, name="d")]
        self.db.push("t", iter(rows))
        self.assertEqual(self.table(), [(2, 1, "a"), (4, 2, None), (6, 3, "c"), (8, 4, "d")])

    def test_one_bad_row_refuses_all(self):
        for row, kind, message in [
            ((1,), weir.DataError, "has 1 values, and needs 2"),
            ({"n": 1}, weir.DataError, 'no field for column "Name"'),
            ((2**31, "a"), weir.DataError, "out of range"),
            ((2**70, "a"), weir.DataError, "out of range"),
            (("one", "a"), weir.DataError, 'column "n"'),
            ((True, "a"), weir.DataError, 'column "n"'),
            ("ab", TypeError, "a row is a tuple"),
        ]:
            with self.assertRaisesRegex(kind, message) as caught:
                self.db.push("t", [(1, "a"), row])
            self.assertIn("index 1", caught.exception.__notes__[0])
        self.assertRaisesRegex(TypeError, "in a list", self.db.push, "t", {"n": 1, "Name": "a"})
        self.assertRaises(weir.ProgrammingError, self.db.push, "nothing", [])
        self.assertEqual(self.table(), [])

    def test_a_push_follows_changes_to_the_table(self):
        self.db.push("t", [(1, "a")])
        self.db.execute("ALTER TABLE t ADD COLUMN extra integer")
        self.db.push("t", [(2, "b", 3)])
        self.db.executescript("DROP TABLE t; CREATE TABLE t (n integer)")
        self.db.push("t", [(4,)])
        self.assertEqual(self.table(), [(4,)])

    def test_a_number_is_not_taken_for_a_time(self):
        self.db.execute("CREATE STREAM e (at timestamp) TIME BY at")
        self.assertRaisesRegex(weir.DataError, "is a number", self.db.push, "e", [(1700000000,)])

    def test_arrow_columns_go_by_name_and_are_only_borrowed(self):
        batch = Batch(name=["é", None], other=[0, 0], n=[2, 4])
        self.db.push("t", batch)
        self.assertEqual(self.table(), [(2, 1, "é"), (4, 2, None)])
        self.assertEqual(batch.unreleased, 2)
        self.assertRaisesRegex(weir.DataError, "no field", self.db.push, "t", Batch(n=[1]))
        self.assertRaisesRegex(weir.DataError, "more than one", self.db.push, "t",
                               Batch(n=[1], name=["a"], NAME=["b"]))
        self.assertRaisesRegex(TypeError, "not Arrow data", self.db.push_arrow, "t", [(1, "a")])

    def test_what_a_stream_gives_is_released_however_it_ends(self):
        first = {"n": [2], "Name": ["a"]}
        for last, outcome, count in [
            (first, contextlib.nullcontext(), 2),
            ("no more disk", self.assertRaisesRegex(weir.OperationalError, "no more disk"), 1),
            ({"n": [2**40], "Name": ["b"]}, self.assertRaises(weir.DataError), 1),
        ]:
            batches = Batches(first, last)
            with outcome:
                self.db.push_arrow("t", batches)
            self.assertEqual(batches.unreleased, 0)
            self.assertEqual(self.db.execute("DELETE FROM t").rowcount, count)

    @unittest.skipUnless(importlib.util.find_spec("pyarrow"), "pyarrow is not installed")
    def test_pyarrow(self):
        import pyarrow
        before = pyarrow.total_allocated_bytes()
        batch = pyarrow.record_batch({"Name": ["x", "a", None], "n": [0, 2, 4]}).slice(1)
        table = pyarrow.Table.from_batches([batch, batch])
        for data in (batch, table, table.to_reader(), batch.to_struct_array()):
            self.db.push("t", data)
        self.assertEqual(self.table(), [(2, 1, "a")] * 6 + [(4, 2, None)] * 6)
        self.assertRaises(weir.DataError, self.db.push, "t", pyarrow.array([1]))
        del batch, table, data
        self.assertEqual(pyarrow.total_allocated_bytes(), before)


class Subscriptions(PackageTest):
    def test_changes_come_until_the_input_ends(self):
        changes = self.db.subscribe("SELECT v FROM s [RANGE 3] WHERE v > $1", [0], timeout=0.01)
        self.assertEqual((changes.columns, changes.poll()), ((("v", "integer"),), []))
        self.db.push("s", [(1, 10), (1, 10), (2, 0)])
        self.assertEqual(next(changes), weir.Change(time=1, diff=2, row=(10,)))
        self.assertRaises(TimeoutError, next, changes)
        self.db.heartbeat("s", 4)
        self.db.end("s")
        self.assertFalse(changes.ended)
        self.assertEqual(list(changes), [(4, -2, (10,))])
        self.assertTrue(changes.ended)

    def test_a_stream_has_its_times_unless_they_are_the_system_clock(self):
        self.db.execute("CREATE STREAM plain (v integer)")
        timed, plain = self.db.subscribe("s"), self.db.subscribe("/* all */ subscribe plain")
        self.db.push("s", [(n, n) for n in range(3000)])
        self.db.push("plain", [(7,)])
        self.assertEqual(timed.poll(), [(n, 1, (n, n)) for n in range(3000)])
        self.assertEqual(plain.poll(), [(None, 1, (7,))])

    def test_waiting_fires_timers(self):
        self.db.execute("CREATE STREAM plain (v integer)")
        changes = self.db.subscribe("SELECT v FROM plain [RANGE 20 MILLISECONDS]", timeout=60)
        self.db.push("plain", [(7,)])
        came, went = next(changes), next(changes)
        self.assertEqual((came.diff, went.diff, went.time - came.time),
                         (1, -1, timedelta(milliseconds=20)))

    def test_finishing_closes_the_windows(self):
        changes = self.db.subscribe("SELECT RSTREAM(count(*)) FROM s [RANGE 10 SLIDE 10]")
        self.db.push("s", [(1, 0), (2, 0)])
        self.db.finish()
        self.assertEqual(list(changes), [(10, 1, (2,))])

    def test_a_query_that_is_stopped_raises(self):
        self.db.execute("CREATE TABLE t (v integer)")
        changes = self.db.subscribe("SELECT v FROM s JOIN t(ORIGINAL) USING (v)", timeout=0)
        self.db.push("s", [(1, 0), (2, 0)])
        self.db.push("t", [(1,)])
        self.db.push("s", [(3, 0)])
        self.assertRaisesRegex(weir.OperationalError, "has stopped", list, changes)
        self.assertRaisesRegex(weir.OperationalError, "has failed", list, changes)

    def test_a_position_is_in_the_query_as_it_was_given(self):
        with self.assertRaises(weir.ProgrammingError) as caught:
            self.db.subscribe("SELECT w FROM s")
        self.assertEqual(caught.exception.position, (1, 8))


class Functions(PackageTest):
    def test_annotations_give_the_types_and_say_whether_nulls_are_passed(self):
        def label(n: "int", day: date | None) -> list[str]:
            return [repr(n), str(day)]

        def strict(n: float) -> bool:
            return n is None

        self.db.create_function("Label", label)
        self.db.create_function("is_none", strict)
        self.assertEqual(self.rows("SELECT label(1, '2025-03-14'), label(2, NULL), is_none(NULL)"),
                         [(["1", "2025-03-14"], ["2", "None"], None)])

    def test_types_that_are_missing_or_unknown_are_refused(self):
        for message, *given in [('argument "n" has no annotation', lambda n: n),
                                ("the result has no annotation", lambda: 1),
                                ("argument 1 is 'money'", abs, ["money"], int),
                                ("at most 16", max, [int] * 17, int)]:
            with self.assertRaisesRegex(weir.ProgrammingError, message):
                self.db.create_function("f", *given)

    def test_an_exception_is_an_error_or_an_incident(self):
        self.db.create_function("inverse", lambda v: 1 / v, [int], float)
        with self.assertRaisesRegex(weir.FunctionError, "ZeroDivisionError") as caught:
            self.rows("SELECT inverse(0)")
        self.assertIsInstance(caught.exception.__cause__, ZeroDivisionError)

        changes = self.db.subscribe("SELECT inverse(v) FROM s")
        self.db.push("s", [(1, 0), (2, 2)])
        self.assertEqual([change.row for change in changes.poll()], [(None,), (0.5,)])
        (incident,) = self.db.incidents
        self.assertEqual(incident.kind, "expression")
        self.assertIn("ZeroDivisionError", incident.message)

    def test_a_result_of_the_wrong_kind_is_an_error(self):
        for kind, value in [(int, 1.5), (int, 2**63), ("smallint", 2**15), (float, "1"),
                            (str, 1), (str, "\ud800"), (bytes, "a"), (date, 1), (Decimal, "1"),
                            (datetime, date.min), (timedelta, 1), (dict, object())]:
            db = self.connect(functions={"f": weir.Function(lambda: value, [], kind)})
            with self.subTest(kind), self.assertRaises(weir.DatabaseError):
                db.execute("SELECT f()")

    def test_one_that_returns_nothing_is_an_action(self):
        calls = []

        def note(v: int) -> None:
            calls.append(v)

        self.db.create_function("note", note)
        self.db.execute("CREATE RULE r IF SELECT v FROM s WHERE v > 1 THEN CALL note(v)")
        self.db.push("s", [(1, 1), (2, 2), (3, 3)])
        self.assertEqual(calls, [2, 3])


class Reports(PackageTest):
    SETUP = ("CREATE STREAM s (t bigint) TIME BY t;"
             "CREATE MATERIALIZED VIEW m AS SELECT t, count(*) FROM s GROUP BY t % 2, t")

    def test_they_are_logged_and_a_flood_is_counted(self):
        with self.assertLogs("weir") as logs, weir.connect() as db:
            db.execute(f"{self.SETUP}; DROP TABLE IF EXISTS absent")
            db.push("s", [(9,)] + [(1,)] * 1500)
        self.assertEqual((db.incident_count, len(db.incidents)), (1500, 1000))
        self.assertIn("absent", db.notices[-1].message)
        lines = [record.getMessage() for record in logs.records]
        self.assertEqual(sum(line.startswith("weir: notice") for line in lines), len(db.notices))
        self.assertEqual(sum(line.startswith("weir: late: s:") for line in lines), 10)
        self.assertEqual(lines[-1], "weir: 1490 more incidents")

    def test_a_handler_may_use_the_connection_or_raise(self):
        def on_incident(incident):
            counts.append(db.execute("SELECT count(*) FROM m").fetchone())
            if len(counts) == 1:
                raise KeyError(incident.kind)

        counts = []
        db = self.connect(on_incident=on_incident)
        db.execute(self.SETUP)
        self.assertRaisesRegex(KeyError, "late", db.push, "s", [(9,)] + [(1,)] * 501)
        db.push("s", [(10,)])
        self.assertEqual(counts, [(1,)] + [(2,)] * 500)

    def test_a_record_that_was_left_out_comes_whole(self):
        self.write("v.csv", "v\n1\n\udcff\n")
        self.db.execute("CREATE STREAM f (v integer) FROM 'v.csv'")
        self.assertEqual([change.row for change in self.db.subscribe("f")], [(1,)])
        (incident,) = self.db.incidents
        self.assertEqual((incident.kind, incident.record.strip()), ("malformed", b"\xff"))

    def test_strict_makes_an_incident_an_error(self):
        db = self.connect(strict=True)
        db.execute(self.SETUP)
        self.assertRaisesRegex(weir.DataError, "first incident", db.push, "s", [(9,), (1,)])
