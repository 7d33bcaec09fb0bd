"""weir serve --data: what is said when, and what a failing disk does to the server."""

import resource
import select
import shutil
import time

from command import WEIR, CommandTest
from server_harness import FREE_PORTS, Server, Session, wait_until

GATED_SYNC = WEIR.parent / "tests" / "plugins" / "gated_sync.so"


class DurableServerTest(CommandTest):
    def serve(self, *options: str) -> Server:
        server = Server(*options, data=self.folder / "data", folder=self.folder,
                        environment={"LD_PRELOAD": str(GATED_SYNC)})
        return self.enterContext(server)

    def session(self, server: Server) -> Session:
        session = server.session()
        self.addCleanup(session.close)
        return session

    def sync_count(self) -> int:
        return (self.folder / "sync.count").stat().st_size

    def hold_a_sync(self, session: Session, sql: str) -> int:
        """Returns once the server is in that statement's sync, with the count before it."""
        count = self.sync_count()
        self.write("sync.hold", "")
        self.addCleanup(self.release_the_sync)
        session.send(sql)
        wait_until(lambda: self.sync_count() > count)
        return count

    def release_the_sync(self) -> None:
        (self.folder / "sync.hold").unlink(missing_ok=True)

    def test_nothing_is_sent_before_the_sync_which_commits_share(self) -> None:
        server = self.serve()
        server.sql("CREATE TABLE t (k INTEGER)")
        first, *others = [self.session(server) for _ in range(8)]
        events = server.subscribe("t")
        self.addCleanup(events.close)
        events.rows_until("live")
        count = self.hold_a_sync(first, "INSERT INTO t VALUES (0)")
        for k, session in enumerate(others, 1):
            session.send(f"INSERT INTO t VALUES ({k})")
        self.assertEqual(select.select([first.socket, events.response], [], [], 0)[0], [])
        self.release_the_sync()
        self.assertEqual([session.receive() for session in (first, *others)], [""] * 8)
        self.assertEqual(self.sync_count() - count, 2)
        self.assertEqual(sorted(events.next()[1]["k"] for _ in range(8)), list(range(8)))

    def test_a_slow_turn_is_not_the_idleness_of_its_client(self) -> None:
        server = self.serve("--idle-writer-timeout", "500ms")
        server.sql("CREATE TABLE t (k INTEGER)")
        writer = self.session(server)
        self.hold_a_sync(writer, "BEGIN; INSERT INTO t VALUES (1); COMMIT; BEGIN; DELETE FROM t")
        time.sleep(0.5)
        self.release_the_sync()
        self.assertEqual(writer.receive(), "")
        server.request("GET", "/healthz")
        writer.query("COMMIT")

    def test_a_failed_sync_acknowledges_nothing_and_the_server_lives(self) -> None:
        server = self.serve()
        server.sql("CREATE TABLE t (k INTEGER)")
        for k in (1, 2):
            server.sql("INSERT INTO t VALUES ($1)", k)
            session, events = self.session(server), server.subscribe("t")
            self.addCleanup(events.close)
            events.rows_until("live")
            self.write("sync.fail", "")
            if k == 1:
                response = server.request("POST", "/v1/ingest/t", "k\n-1\n")
                self.assertEqual((response.status, response.json()["error"]["sqlstate"]),
                                 (500, "58030"))
            else:
                session.send("INSERT INTO t VALUES (-1) RETURNING k")
            self.assertEqual((session.receive(), session.rows), ("58030", []))
            rows, reason = events.rows_until("error")
            self.assertEqual(rows, [])
            self.assertIn("Input/output error", reason["error"]["message"])
        self.assertEqual(server.sql("SELECT sum(k) AS s FROM t WHERE k > 0"), [{"s": 3}])
        self.assertEqual(server.metrics()["weir_server_recoveries_total"], 2)

    def test_a_folder_that_cannot_be_opened_again_ends_the_server(self) -> None:
        server = self.serve()
        server.sql("CREATE TABLE t (k INTEGER)")
        session = self.session(server)
        self.hold_a_sync(session, "INSERT INTO t VALUES (1)")
        shutil.rmtree(self.folder / "data")
        self.write("data", "no folder")
        self.write("sync.fail", "")
        self.release_the_sync()
        self.assertEqual(session.receive(), "58030")
        self.assertEqual(server.wait(), 1)
        self.assertRegex(server.log, "error: .*data")

    def test_a_full_disk_refuses_a_write_and_keeps_the_rest(self) -> None:
        server = self.serve()
        server.sql("CREATE TABLE t (v TEXT)")
        unlimited = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (1 << 20, unlimited[1]))
        session, insert = self.session(server), f"INSERT INTO t VALUES ('{'x' * 300_000}')"
        count = 0
        while count < 300:
            session.send(insert)
            if session.receive():
                break
            count += 1
        self.assertEqual(session.error["C"], "53100")
        self.assertEqual(session.query("SELECT count(*) FROM t"), [[str(count)]])
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, unlimited)
        session.query(insert)
        server.kill()
        server.start()
        self.assertEqual(server.sql("SELECT count(*) AS n FROM t"), [{"n": count + 1}])

    def test_a_restart_keeps_open_windows_and_repeats_nothing_of_the_script(self) -> None:
        self.write("app.sql", """
            CREATE STREAM s (t BIGINT) TIME BY t;
            CREATE SINK counts TO 'counts.csv' AS
                SELECT ISTREAM(count(*) AS n) FROM s [RANGE 10 SLIDE 10];
            CREATE TABLE seeds (k INTEGER); INSERT INTO seeds VALUES (1);""")
        server = self.serve("app.sql")
        server.sql("INSERT INTO s VALUES (1), (2)")
        server.restart()
        server.sql("INSERT INTO s VALUES (3), (15)")
        self.assertEqual(server.sql("SELECT * FROM seeds"), [{"k": 1}])
        _, errors = self.weir("serve", *FREE_PORTS, "--data", "data", status=1)
        self.assertIn("in use", errors)
        server.stop()
        self.assertEqual((self.folder / "counts.csv").read_text().splitlines()[-1], "10,3")

    def test_a_backup_is_a_data_folder(self) -> None:
        (self.folder / "shared").mkdir()
        server = self.serve("--allow-files", "shared")
        server.sql("CREATE TABLE t (k INTEGER); INSERT INTO t VALUES (1)")
        server.sql("BACKUP TO 'copy'")
        server.sql("INSERT INTO t VALUES (2)")
        with Server(data=self.folder / "shared" / "copy") as restored:
            self.assertEqual(restored.sql("SELECT * FROM t"), [{"k": 1}])
