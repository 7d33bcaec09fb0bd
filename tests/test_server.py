"""weir serve: starting, sharing the engine fairly, limits, and shutting down."""

import signal
import socket
from pathlib import Path

from command import CommandTest
from server_harness import (DEADLINE_SECONDS, FREE_PORTS, HOST, Server, Session, wait_until)

ENDLESS_READ = ("SELECT count(*) FROM numbers a, numbers b, numbers c"
                " WHERE (a.n + b.n + c.n) % 7 = 1")
NUMBERS = "CREATE TABLE numbers (n BIGINT); INSERT INTO numbers SELECT generate_series(1, 100000)"


class ServerTest(CommandTest):
    def serve(self, *options: str | Path) -> Server:
        return self.enterContext(Server(*options, folder=self.folder))

    def session(self, server: Server) -> Session:
        session = server.session()
        self.addCleanup(session.close)
        return session


class StartTest(ServerTest):
    def test_mistakes_in_options(self) -> None:
        for options, complaint in [
                (["--listen", "example:1"], "not an address"), (["--http", "70000"], "an address"),
                (["--password=hunter2"], 'no option "--password"'), (["--data"], "needs a value"),
                (["--max-message", "much"], "a size"), (["--login-timeout", "5"], "a time"),
                (["--max-connections", "0"], "above 0"), (["--memory", "x"], "--memory"),
                (["--set", "nothing=1"], "no setting"), (["a.sql", "b.sql"], "one script"),
                (["--tls-key", "k"], "need each other"), (["--allow-origin", "*"], "not an origin"),
                (["--allow-files", "nowhere"], "--allow-files")]:
            with self.subTest(options):
                _, errors = self.weir("serve", *FREE_PORTS, *options, status=2)
                self.assertIn(complaint, errors)
                self.assertNotIn("hunter2", errors)
        self.assertIn("--max-backlog", self.weir("serve", "--help")[0])

    def test_a_port_in_use_and_a_bad_script(self) -> None:
        with socket.create_server((HOST, 0)) as taken:
            address = f"{HOST}:{taken.getsockname()[1]}"
            _, errors = self.weir("serve", *FREE_PORTS, "--http", address, status=1)
        self.assertIn(f"cannot listen on {address}", errors)
        self.write("bad.sql", "SELECT 1;\nSELECT * FROM nowhere;")
        self.assertIn("bad.sql:2:15", self.weir("serve", "bad.sql", *FREE_PORTS, status=1)[1])

    def test_the_script_reads_its_sources_while_clients_ask(self) -> None:
        self.write("app/rows.csv", "t,v\n1,10\n2,oops\n3,30\n")
        self.write("app/app.sql", """
            CREATE STREAM s (t BIGINT, v INTEGER) TIME BY t FROM 'rows.csv';
            CREATE MATERIALIZED VIEW total AS SELECT sum(v) AS v FROM s;
            CREATE SINK large TO stdout AS SELECT v FROM s WHERE v > 20;""")
        with open(self.folder / "output", "w") as output:
            server = Server("app/app.sql", folder=self.folder).start(stdout=output)
        self.addCleanup(server.__exit__)
        wait_until(lambda: server.sql("SELECT v FROM total") == [{"v": 40}])
        server.stop()
        self.assertRegex(server.log, r"rows.csv:3: malformed")
        self.assertEqual((self.folder / "output").read_text(), "_time,v\n3,30\n")

    def test_timers_fire_with_no_client_to_prompt_them(self) -> None:
        server = self.serve()
        server.sql("""CREATE STREAM s (v INTEGER); CREATE MATERIALIZED VIEW recent AS
                      SELECT v FROM s [RANGE 30 MILLISECONDS]""")
        events = server.subscribe("recent")
        self.addCleanup(events.close)
        events.rows_until("live")
        server.sql("INSERT INTO s VALUES (1)")
        self.assertEqual([events.next()[1]["_diff"] for _ in range(2)], [1, -1])


class SharingTest(ServerTest):
    def test_writers_take_turns_in_the_order_of_their_arrival(self) -> None:
        server = self.serve()
        server.sql("CREATE TABLE t (path TEXT); INSERT INTO t VALUES (''); CREATE STREAM s (v INT)")
        first, *others = [self.session(server) for _ in range(4)]
        first.query("BEGIN; UPDATE t SET path = path || 'a'")
        for session, letter in zip(others, "bcd"):
            session.send(f"UPDATE t SET path = path || '{letter}'")
            seen = server.sql("INSERT INTO s VALUES (1); SELECT * FROM t")
            self.assertEqual(seen, [{"path": ""}])
        first.send("COMMIT", "UPDATE t SET path = path || 'e'")
        self.assertEqual([session.receive() for session in (first, first, *others)], [""] * 5)
        self.assertEqual(first.query("SELECT * FROM t"), [["abcde"]])

    def test_a_writer_that_vanishes_lets_the_next_one_in(self) -> None:
        server = self.serve()
        server.sql("CREATE TABLE t (k INTEGER)")
        writer, quitter, patient = [self.session(server) for _ in range(3)]
        writer.query("BEGIN; INSERT INTO t VALUES (1)")
        quitter.send("INSERT INTO t VALUES (2)")
        patient.send("INSERT INTO t VALUES (3)")
        quitter.close()
        wait_until(lambda: server.metrics()["weir_server_sessions"] == 3)
        writer.close()
        self.assertEqual(patient.receive(), "")
        self.assertEqual(patient.query("SELECT k FROM t"), [["3"]])

    def test_a_long_pipeline_starves_nobody(self) -> None:
        server = self.serve()
        server.sql("CREATE TABLE t (k INTEGER); INSERT INTO t SELECT generate_series(1, 2000)")
        greedy, modest = self.session(server), self.session(server)
        greedy.send(*["UPDATE t SET k = k + 1"] * 2000)
        self.assertLess(int(modest.query("SELECT min(k) FROM t")[0][0] or ""), 2000)
        server.kill()

    def test_long_reads_stall_nothing_and_end_with_their_clients(self) -> None:
        server = self.serve()
        server.sql(f"{NUMBERS}; CREATE STREAM s (v INTEGER)")
        readers = [self.session(server) for _ in range(5)]
        for reader in readers:
            reader.send(ENDLESS_READ)
        wait_until(lambda: server.metrics()["weir_server_long_statements"] == len(readers))
        server.sql("INSERT INTO s VALUES (1); INSERT INTO numbers VALUES (0)")
        self.assertEqual(server.sql("SELECT count(n) AS n FROM numbers"), [{"n": 100_001}])
        for reader in readers:
            reader.close()
        wait_until(lambda: server.metrics()["weir_server_long_statements"] == 0)

    def test_a_subscription_to_what_is_dropped_ends_with_the_reason(self) -> None:
        server = self.serve()
        server.sql("CREATE TABLE t (n INTEGER)")
        session = self.session(server)
        session.query("BEGIN; DECLARE c CURSOR FOR SUBSCRIBE t")
        server.sql("DROP TABLE t CASCADE")
        session.send("FETCH c")
        self.assertEqual(session.receive(), "55000")
        self.assertIn('"t" was dropped', session.error["M"])

    def test_a_failed_transaction_keeps_no_writer_waiting(self) -> None:
        server = self.serve("--data", "data")
        server.sql("CREATE TABLE t (n INTEGER)")
        doomed, other = self.session(server), self.session(server)
        other.query("SET statement_timeout = '5s'")
        for count, mistake in enumerate(["SELECT 1 / 0", "SELEC", "SELECT pg_sleep(60)"], 1):
            doomed.query("BEGIN; INSERT INTO t VALUES (0); CREATE TABLE made (n INTEGER);"
                         " SET LOCAL statement_timeout = '50ms'")
            doomed.send(mistake)
            self.assertNotEqual(doomed.receive(), "")
            other.query(f"INSERT INTO t VALUES (1); CREATE TABLE kept{count} (n INTEGER)")
            doomed.send("SELECT 1")
            self.assertEqual(doomed.receive(), "25P02")
            doomed.query("COMMIT")
        server.stop()
        again = self.session(self.serve("--data", "data"))
        self.assertEqual(again.query("SELECT n FROM t UNION ALL TABLE kept3"), [["1"]] * 3)
        again.send("SELECT * FROM made")
        self.assertEqual(again.receive(), "42P01")

    def test_a_transaction_is_not_shown_a_stream_without_its_own_rows(self) -> None:
        session = self.session(self.serve())
        session.query("CREATE STREAM s (n INTEGER) RETAIN 100 ROWS")
        session.send("BEGIN; INSERT INTO s VALUES (3); SELECT * FROM s")
        self.assertEqual(session.receive(), "25001")


class LimitTest(ServerTest):
    def test_a_slow_subscriber_is_cut_off_and_a_quick_one_is_not(self) -> None:
        server = self.serve("--max-backlog", "1MB")
        server.sql("CREATE STREAM s (n INTEGER, v TEXT)")
        slow_events, slow_session = server.subscribe("s"), self.session(server)
        slow_session.send("SUBSCRIBE s")
        quick = server.subscribe("s")
        self.addCleanup(slow_events.close)
        self.addCleanup(quick.close)
        quick.rows_until("live")
        count = 0
        while server.log.count("fell behind") < 2:
            count += 1
            server.sql(f"INSERT INTO s VALUES ({count}, repeat('x', 400000))")
            self.assertEqual(quick.next()[1]["n"], count)
        rows, reason = slow_events.rows_until("error")
        self.assertEqual([row["n"] for row in rows], list(range(1, len(rows) + 1)))
        self.assertIn("fell behind by more than 1048576 bytes", reason["error"]["message"])
        self.assertEqual(slow_session.receive(), "54000")
        self.assertEqual(server.metrics()["weir_server_cut_subscribers_total"], 2)

    def test_a_snapshot_may_be_larger_than_the_backlog(self) -> None:
        server = self.serve("--max-backlog", "1KB")
        server.sql("CREATE TABLE t (n INTEGER, v TEXT)")
        server.sql("INSERT INTO t SELECT n, repeat('x', 200) FROM generate_series(1, 5000) s (n)")
        events = server.subscribe("t")
        self.addCleanup(events.close)
        self.assertEqual(len(events.rows_until("live")[0]), 5000)

    def test_past_the_memory_limit_the_largest_view_stops(self) -> None:
        server = self.serve("--memory", "8MB")
        server.sql("""CREATE STREAM s (n INTEGER);
            CREATE MATERIALIZED VIEW large AS SELECT n, repeat('x', 500) || n AS v FROM s;
            CREATE MATERIALIZED VIEW small AS SELECT count(*) AS n FROM s""")
        for start in range(0, 30_000, 3000):
            server.sql(f"INSERT INTO s SELECT generate_series({start + 1}, {start + 3000})")
        self.assertEqual(server.sql("SELECT n FROM small"), [{"n": 30_000}])
        self.assertIn("has stopped", server.request("POST", "/v1/sql", "SELECT * FROM large").text)
        self.assertEqual(server.metrics()['weir_view_stopped{view="large"}'], 1)
        server.wait_for_log("memory")

    def test_rows_that_wait_for_a_subscriber_cost_no_view_its_life(self) -> None:
        server = self.serve("--memory", "16MB")
        server.sql("""CREATE STREAM s (v TEXT); CREATE STREAM keys (n INTEGER);
            CREATE MATERIALIZED VIEW m AS SELECT n, repeat('x', 500) || n AS v FROM keys""")
        start = 0
        while server.sql("SELECT state_bytes FROM weir_views")[0]["state_bytes"] < 10 << 20:
            server.sql(f"INSERT INTO keys SELECT generate_series({start + 1}, {start + 1000})")
            start += 1000
        sleeper = self.session(server)
        sleeper.query("BEGIN; DECLARE c CURSOR FOR SUBSCRIBE s")
        for _ in range(30):
            server.sql("INSERT INTO s SELECT repeat('x', 1000) FROM generate_series(1, 400)")
        self.assertEqual(server.sql("SELECT count(*) AS n FROM m"), [{"n": start}])
        sleeper.send("FETCH ALL c; FETCH ALL c")
        self.assertEqual(sleeper.receive(), "55000")
        self.assertIn("waiting to be read", sleeper.error["M"])

    def test_a_table_at_the_memory_limit_leaves_small_copies_open(self) -> None:
        server = self.serve("--memory", "4MB")
        server.sql("CREATE STREAM s (n INTEGER); CREATE TABLE t (n INTEGER, v TEXT)")
        filler, start = self.session(server), 0
        while not filler.error:
            filler.send("INSERT INTO t SELECT n, repeat('x', 500) || n"
                        f" FROM generate_series({start}, {start + 299}) g (n)")
            filler.receive()
            start += 300
        self.assertEqual(server.request("POST", "/v1/ingest/s", '{"n": 1}').status, 200)

    def test_a_subscription_may_hold_the_server_only_so_long(self) -> None:
        server = self.serve("--max-subscription-step", "200ms")
        server.sql("CREATE TABLE numbers (n BIGINT)")
        early, late = self.session(server), self.session(server)
        early.query(f"BEGIN; DECLARE c CURSOR FOR SUBSCRIBE {ENDLESS_READ}")
        server.sql("INSERT INTO numbers SELECT generate_series(1, 3000)")
        for session, sql in [(early, "FETCH c"), (late, f"SUBSCRIBE {ENDLESS_READ}")]:
            session.send(sql)
            self.assertEqual(session.receive(), "55000")
            self.assertIn("more than 200 ms", session.error["M"])

    def test_a_statement_over_http_has_its_timeout(self) -> None:
        server = self.serve()
        reply = server.request("POST", "/v1/sql", "SET statement_timeout = 50; SELECT pg_sleep(5)")
        self.assertIn("57014", reply.text)
        server.sql("SET statement_timeout = 50; SET statement_timeout = 0; SELECT pg_sleep(0.2)")

    def test_connections(self) -> None:
        server = self.serve("--max-connections", "2")
        first, _, third = [self.session(server) for _ in range(3)]
        self.assertEqual(third.error["C"], "53300")
        self.assertEqual(server.request("POST", "/v1/sql", "SELECT 1").status, 503)
        self.assertEqual(server.request("GET", "/healthz").status, 200)
        first.close()
        wait_until(lambda: server.request("POST", "/v1/sql", "SELECT 1").status == 200)

    def test_the_time_to_log_in_and_to_send_a_request(self) -> None:
        server = self.serve("--login-timeout", "100ms")
        head = b"POST /v1/sql HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n"
        cases = [(server.port, b"\0\0", b"E"), (server.http_port, b"", b""),
                 (server.http_port, head, b"HTTP/1.1 408"),
                 (server.http_port, head + b"\r\nSEL", b"HTTP/1.1 408")]
        for port, sent, expected in cases:
            with socket.create_connection((HOST, port), DEADLINE_SECONDS) as connection:
                connection.sendall(sent)
                self.assertEqual(connection.recv(len(expected) or 1), expected)

    def test_idle_transactions_are_rolled_back(self) -> None:
        server = self.serve("--idle-writer-timeout", "50ms", "--idle-transaction-timeout", "200ms")
        server.sql("CREATE TABLE t (k INTEGER)")
        reader, writer, bystander = [self.session(server) for _ in range(3)]
        reader.query("BEGIN; SELECT 1")
        writer.query("BEGIN; INSERT INTO t VALUES (1)")
        self.assertEqual(server.sql("INSERT INTO t VALUES (2); SELECT k FROM t"), [{"k": 2}])
        for session, option in ((writer, "--idle-writer"), (reader, "--idle-transaction")):
            self.assertEqual(session.receive(), "25P03")
            self.assertIn(option, session.error["H"])
        self.assertEqual(bystander.query("SELECT 1"), [["1"]])


class ShutdownTest(ServerTest):
    def test_work_under_way_ends_and_subscribers_see_it(self) -> None:
        server = self.serve("--drain-timeout", "1min")
        server.sql("CREATE STREAM s (v INTEGER)")
        idle, events, upload = self.session(server), server.subscribe("s"), server.http()
        self.addCleanup(events.close)
        self.addCleanup(upload.close)
        upload.request("POST", "/v1/ingest/s", "v\n", {"Content-Length": "4"})
        wait_until(lambda: server.metrics()["weir_server_sessions"] == 4)
        server.process.send_signal(signal.SIGTERM)
        self.assertEqual(idle.receive(), "57P01")
        upload.send(b"7\n")
        self.assertEqual(upload.getresponse().status, 200)
        rows, reason = events.rows_until("error")
        self.assertEqual((rows, reason["error"]["sqlstate"]), ([{"v": 7}], "57P01"))
        self.assertEqual(server.wait(), 0)

    def test_work_that_does_not_end_is_cancelled(self) -> None:
        server = self.serve("--drain-timeout", "20ms")
        server.sql(NUMBERS)
        reader = self.session(server)
        reader.send(ENDLESS_READ)
        wait_until(lambda: server.metrics()["weir_server_long_statements"] == 1)
        server.process.send_signal(signal.SIGINT)
        self.assertEqual(reader.receive(), "57P01")
        self.assertEqual(server.wait(), 0)
