"""psycopg 3, against the server that PGHOST and PGPORT name. tests/test_clients.py runs this."""

import threading
import unittest
from collections import Counter
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal

import psycopg
from psycopg import errors
from psycopg.types.json import Jsonb

COLUMNS = {
    "boolean": True,
    "smallint": -7,
    "integer": 2 ** 31 - 1,
    "bigint": -2 ** 63,
    "numeric(12, 3)": Decimal("-12345.678"),
    "real": 0.5,
    "double precision": 1e-300,
    "text": "it's é\t\\n",
    "bytea": bytes(range(256)),
    "date": date(1969, 12, 31),
    "timestamp": datetime(2024, 2, 29, 1, 2, 3, 456789),
    "timestamptz": datetime(1999, 12, 31, 23, 59, tzinfo=timezone.utc),
    "interval": timedelta(days=3, microseconds=5),
    "jsonb": {"a": [1, None]},
    "integer[]": [1, None, 3],
    "text[]": ["a,b", "", 'c"'],
}
ROW = tuple(COLUMNS.values())
SENT_ROW = tuple(Jsonb(value) if isinstance(value, dict) else value for value in ROW)
NULLS = (None,) * len(ROW)
WRITES = 150


class Psycopg(unittest.TestCase):
    def connect(self, autocommit=True):
        connection = psycopg.connect(autocommit=autocommit)
        self.addCleanup(connection.close)
        return connection

    def setUp(self):
        self.db = self.connect()
        self.db.execute("DROP TABLE IF EXISTS py_t; DROP TABLE IF EXISTS py_all")
        self.db.execute("CREATE TABLE py_t (k INTEGER PRIMARY KEY, v TEXT)")

    def create_table_of_all_types(self):
        columns = ", ".join(f"c{index} {name}" for index, name in enumerate(COLUMNS))
        self.db.execute(f"CREATE TABLE py_all ({columns})")

    def keys(self):
        return [key for key, in self.db.execute("SELECT k FROM py_t ORDER BY k")]

    def test_every_type_in_text_and_in_binary(self):
        self.create_table_of_all_types()
        for mark in ["%t", "%b", "%s"]:
            insert = f"INSERT INTO py_all VALUES ({', '.join([mark] * len(ROW))})"
            for row in [SENT_ROW, NULLS]:
                self.db.execute(insert, row)
        for binary in [False, True]:
            rows = self.db.execute("SELECT * FROM py_all ORDER BY c0", binary=binary).fetchall()
            self.assertEqual(rows, [ROW] * 3 + [NULLS] * 3)

    def test_columns_are_described(self):
        cursor = self.db.execute("SELECT 1.5::numeric(6, 2) AS a, k FROM py_t")
        self.assertEqual([(column.name, column.precision, column.scale, column.internal_size)
                          for column in cursor.description],
                         [("a", 6, 2, None), ("k", None, None, 4)])

    def test_prepared_statements_come_and_go(self):
        self.db.prepared_max = 2
        for key in range(12):
            sql = f"INSERT INTO py_t VALUES (%s, '{key % 4}') RETURNING v"
            self.assertEqual(self.db.execute(sql, [key], prepare=True).fetchall(),
                             [(str(key % 4),)])
        self.assertEqual(self.keys(), list(range(12)))

    def test_a_list_is_an_array(self):
        self.db.execute("INSERT INTO py_t SELECT generate_series(1, 5)")
        cursor = self.db.execute("DELETE FROM py_t WHERE k = ANY(%s)", [[2, 4]])
        self.assertEqual(cursor.rowcount, 2)
        self.assertEqual(self.keys(), [1, 3, 5])

    def test_transactions(self):
        writer = self.connect(autocommit=False)
        writer.execute("INSERT INTO py_t VALUES (%s)", [1], prepare=True)
        self.assertEqual(self.keys(), [])
        writer.commit()
        writer.execute("INSERT INTO py_t VALUES (%s)", [2])
        with self.assertRaises(errors.UniqueViolation):
            writer.execute("INSERT INTO py_t VALUES (%s)", [1])
        with self.assertRaises(errors.InFailedSqlTransaction):
            writer.execute("SELECT 1")
        writer.rollback()
        self.assertEqual(self.keys(), [1])

    def test_a_pipeline_is_undone_by_its_error(self):
        insert = "INSERT INTO py_t VALUES (%s)"
        self.db.cursor().executemany(insert, [[key] for key in range(200)])
        with self.assertRaises(errors.UniqueViolation):
            self.db.cursor().executemany(insert, [[200], [0], [201]])
        self.assertEqual(self.keys(), list(range(200)))

    def test_a_named_cursor(self):
        with self.db.transaction(), self.db.cursor("numbers") as cursor:
            cursor.execute("SELECT n FROM generate_series(1, %s) g(n) ORDER BY n", [250])
            self.assertEqual(cursor.fetchmany(2), [(1,), (2,)])
            cursor.scroll(3)
            self.assertEqual([n for n, in cursor], list(range(6, 251)))

    def test_copy_in_text_and_in_binary(self):
        self.create_table_of_all_types()
        types = [name.split("(")[0] for name in COLUMNS]
        for name in ["text", "binary"]:
            self.db.execute("DELETE FROM py_all")
            with self.db.cursor().copy(f"COPY py_all FROM STDIN (FORMAT {name})") as copy:
                copy.set_types(types)
                copy.write_row(SENT_ROW)
                copy.write_row(NULLS)
            sql = f"COPY (SELECT * FROM py_all ORDER BY c0) TO STDOUT (FORMAT {name})"
            with self.db.cursor().copy(sql) as copy:
                copy.set_types(types)
                self.assertEqual(list(copy.rows()), [ROW, NULLS])

    def test_an_exception_abandons_a_copy(self):
        with self.assertRaises((KeyError, errors.QueryCanceled)):
            with self.db.cursor().copy("COPY py_t FROM STDIN") as copy:
                copy.write_row((1, "a"))
                raise KeyError
        self.assertEqual(self.keys(), [])

    def start_writer(self):
        """Each commit replaces the one row. Returns in the middle of them."""
        self.db.execute("INSERT INTO py_t VALUES (0)")
        is_under_way = threading.Event()
        connection = self.connect()

        def write():
            for count in range(WRITES):
                connection.execute("UPDATE py_t SET k = k + 1")
                if count == 10:
                    is_under_way.set()

        writer = threading.Thread(target=write)
        writer.start()
        self.addCleanup(writer.join)
        self.assertTrue(is_under_way.wait(60))

    def check_changes(self, rows):
        """A gap or an overlap would leave another row, or remove one that is not there."""
        contents = Counter()
        previous = None
        for _, diff, key, _ in rows:
            diff, key = int(diff), int(key)
            contents[key] += diff
            self.assertEqual(+contents, {key: 1} if diff > 0 else {})
            self.assertEqual(-contents, {})
            if diff > 0:
                self.assertIn(previous, [None, key - 1])
                previous = key
            if key == WRITES:
                return
        self.fail("the subscription ended")

    def test_subscribe_as_a_stream_of_rows(self):
        self.start_writer()
        rows = self.db.cursor().stream("SUBSCRIBE py_t", binary=True)
        self.check_changes(rows)
        self.db.cancel()
        with self.assertRaises(errors.QueryCanceled):
            next(rows)
        self.assertEqual(self.keys(), [WRITES])

    def test_subscribe_through_copy(self):
        self.start_writer()
        with self.assertRaises(errors.QueryCanceled):
            with self.db.cursor().copy("COPY (SUBSCRIBE py_t) TO STDOUT") as copy:
                self.check_changes(copy.rows())
                self.db.cancel()
                copy.read_row()

    def test_subscribe_through_a_cursor(self):
        self.start_writer()
        with self.db.transaction(), self.db.cursor("changes") as cursor:
            cursor.execute("SUBSCRIBE py_t")
            self.check_changes(iter(cursor.fetchone, None))


if __name__ == "__main__":
    unittest.main()
