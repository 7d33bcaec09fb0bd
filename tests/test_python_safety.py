"""The Python package when it is misused, shared between threads, or interrupted."""

import gc
import os
import signal
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

from command import TIMEOUT_SECONDS
from python_package import PackageTest, weir

ENDLESS = "SELECT count(*) FROM generate_series(1, 1000000) a, generate_series(1, 1000000) b (n)" \
          " WHERE a + n = 0"


class Lifetimes(PackageTest):
    def test_nothing_works_after_close_but_closing(self):
        cursor = self.db.execute("SELECT * FROM generate_series(1, 5000)")
        changes = self.db.subscribe("s")
        self.db.close()
        for use in (cursor.fetchall, changes.poll, self.db.finish, self.db.run, self.db.commit,
                    lambda: next(changes), lambda: self.rows("SELECT 1"),
                    lambda: self.db.push("s", []), lambda: self.db.set(threads=1)):
            self.assertRaisesRegex(weir.InterfaceError, "closed", use)
        for harmless in (self.db.interrupt, cursor.close, changes.close, self.db.close):
            harmless()

    def test_closing_during_iteration(self):
        changes = self.db.subscribe("s")
        self.db.push("s", [(1, 1), (2, 2)])
        self.assertEqual([changes.close() for _ in changes], [None])
        with self.assertRaisesRegex(weir.InterfaceError, "cursor is closed"):
            cursor = self.db.execute("VALUES (1), (2)")
            for _ in cursor:
                cursor.close()

    def test_a_cursor_keeps_its_engine(self):
        cursor = weir.connect().execute("SELECT * FROM generate_series(1, 5000)")
        gc.collect()
        self.assertEqual(len(cursor.fetchall()), 5000)

    def test_a_subscription_that_is_dropped_ends_even_amid_a_call(self):
        def drop(v: int) -> int:
            calls.append(v)
            held.clear()
            return v

        calls = []
        self.db.create_function("dropping", drop)
        held = [self.db.subscribe("SELECT dropping(v) FROM s")]
        self.db.push("s", [(1, 1)])
        self.db.push("s", [(2, 2)])
        self.assertEqual(calls, [1])

    def test_a_cycle_through_a_function_is_collected_and_frees_the_folder(self):
        def make_cycle():
            db = weir.connect(self.folder / "state")
            db.create_function("f", lambda: len([db, cursor]), [], int)
            cursor = db.execute("SELECT f() FROM generate_series(1, 0)")
            return weakref.ref(db)

        reference = make_cycle()
        gc.collect()
        self.assertIsNone(reference())
        db = self.connect(data=self.folder / "state")
        self.assertEqual(db.execute("SELECT 1").fetchall(), [(1,)])

    def test_a_function_cannot_use_its_connection(self):
        changes = self.db.subscribe("s")
        self.db.create_function("misuse", lambda: use(), [], int)
        for use in (self.db.close, changes.close, changes.poll, lambda: self.rows("SELECT 1"),
                    lambda: self.db.push("s", [(1, 1)])):
            self.assertRaisesRegex(weir.FunctionError, "inside", self.rows, "SELECT misuse()")
        self.db.create_function("other", lambda: self.connect().execute("SELECT 7").fetchone()[0],
                                [], int)
        self.assertEqual(self.rows("SELECT other()"), [(7,)])

    def test_a_row_may_change_while_it_is_read(self):
        class Shrinking(int):
            def __int__(self):
                row.clear()
                return 1

        row = [Shrinking(), 2]
        self.assertRaises(IndexError, self.db.push, "s", [row])


class Threads(PackageTest):
    def setUp(self):
        super().setUp()
        self.pool = ThreadPoolExecutor(4)
        self.addCleanup(self.pool.shutdown, wait=False)

    def test_some_push_while_others_iterate(self):
        self.db.execute("CREATE STREAM plain (v integer)")
        changes = self.db.subscribe("plain", timeout=TIMEOUT_SECONDS)
        readers = [self.pool.submit(list, changes) for _ in range(2)]
        list(self.pool.map(lambda v: self.db.push("plain", [(v,)]), range(500)))
        self.db.end("plain")
        seen = [change.row[0] for reader in readers for change in reader.result()]
        self.assertEqual(sorted(seen), list(range(500)))

    def test_closing_ends_a_wait(self):
        first, second = self.db.subscribe("s"), self.db.subscribe("s")
        waits = [self.pool.submit(list, changes) for changes in (first, second)]
        first.close()
        self.assertEqual(waits[0].result(TIMEOUT_SECONDS), [])
        self.db.close()
        self.assertIsInstance(waits[1].exception(TIMEOUT_SECONDS), weir.InterfaceError)

    def test_interrupt_ends_a_wait_and_a_long_query(self):
        changes = self.db.subscribe("s")
        for work in (lambda: next(changes), lambda: self.rows(ENDLESS)):
            future = self.pool.submit(work)
            while not future.done():
                self.db.interrupt()
                threading.Event().wait(0.005)
            self.assertEqual(future.exception().sqlstate, "57014")
        self.assertEqual(self.rows("SELECT 1"), [(1,)])

    def test_functions_run_on_workers_and_cannot_call_back_from_there(self):
        def same(v: int) -> int:
            if threading.get_ident() not in refused:
                with self.assertRaises(weir.InterfaceError):
                    db.execute("SELECT 1")
                refused.add(threading.get_ident())
            return v

        refused = set()
        db = self.connect(threads=2, functions={"same": same})
        db.execute("CREATE STREAM s (t bigint, v bigint) TIME BY t; CREATE MATERIALIZED VIEW m AS"
                   " SELECT v, sum(same(t)) AS n FROM s [RANGE 1000000] GROUP BY v")
        db.push("s", [(t, t % 1000) for t in range(50_000)])
        self.assertEqual(db.execute("SELECT sum(n) FROM m").fetchall(), [(sum(range(50_000)),)])
        self.assertEqual(db.incidents, [])

    def test_a_live_source_is_followed(self):
        os.mkfifo(self.folder / "pipe")
        with open(self.folder / "pipe", "r+b", buffering=0) as pipe:
            self.db.execute("CREATE STREAM p (v integer) FROM 'pipe' WITH (format = 'jsonl')")
            changes = self.db.subscribe("p", timeout=TIMEOUT_SECONDS)
            for v in range(3):
                waiting = self.pool.submit(next, changes)
                pipe.write(b'{"v": %d}\n' % v)
                self.assertEqual(waiting.result().row, (v,))
            self.assertFalse(self.db.run(timeout=0.02))
        self.assertEqual(list(changes), [])


class CtrlC(PackageTest):
    def setUp(self):
        super().setUp()
        self.addCleanup(signal.signal, signal.SIGINT,
                        signal.signal(signal.SIGINT, signal.default_int_handler))

    def assert_interrupts(self, work):
        with self.assertRaises(KeyboardInterrupt):
            threading.Timer(0.05, os.kill, [os.getpid(), signal.SIGINT]).start()
            work()
        self.assertEqual(self.rows("SELECT 1"), [(1,)])

    def test_it_ends_a_wait_and_the_subscription_goes_on(self):
        changes = self.db.subscribe("s")
        self.assert_interrupts(lambda: next(changes))
        self.db.push("s", [(1, 2)])
        self.assertEqual(next(changes).row, (1, 2))

    def test_it_ends_a_long_query(self):
        self.assert_interrupts(lambda: self.rows(ENDLESS))
        self.assert_interrupts(lambda: self.db.executescript(ENDLESS))

    def test_in_a_function_it_reaches_the_caller_and_is_an_incident(self):
        self.db.create_function("press", lambda v: signal.raise_signal(signal.SIGINT), [int], int)
        self.assertRaises(KeyboardInterrupt, self.rows, "SELECT press(1)")
        with self.db.subscribe("SELECT press(v) FROM s"):
            self.assertRaises(KeyboardInterrupt, self.db.push, "s", [(1, 1), (2, 2)])
        self.assertEqual(self.db.incident_count, 2)

    def test_a_handler_of_the_program_is_left_to_decide(self):
        signals = []
        signal.signal(signal.SIGINT, lambda *_: signals.append(1))
        self.db.create_function("raising", lambda: signal.raise_signal(signal.SIGINT), [], int)
        self.db.executescript("SELECT raising(); SELECT raising()")
        self.assertEqual(signals, [1, 1])
