"""Long reads run beside the thread that owns the engine, and each sees whole commits."""

import unittest

from server_harness import Server, wait_until


class ServerThreadsTest(unittest.TestCase):
    def test_reads_overlap_writes_and_a_shutdown(self) -> None:
        server = self.enterContext(Server("--drain-timeout", "10ms"))
        server.sql("""CREATE TABLE t (k INTEGER PRIMARY KEY, v BIGINT);
                      INSERT INTO t SELECT k, 0 FROM generate_series(1, 20000) AS s (k)""")
        endless, *readers = sessions = [server.session() for _ in range(3)]
        for session in sessions:
            self.addCleanup(session.close)
        endless.send("SELECT count(*) FROM t a, t b, t c WHERE (a.k + b.k + c.k) % 7 = 1")
        wait_until(lambda: server.metrics()["weir_server_long_statements"] == 1)
        for k in range(2, 5):
            for reader in readers:
                reader.send("SELECT sum(v) FROM t")
            server.sql(f"UPDATE t SET v = v + 1 WHERE k = 1; UPDATE t SET v = -1 WHERE k = {k}")
            for reader in readers:
                self.assertEqual((reader.receive(), reader.rows), ("", [["0"]]))
        server.stop()
        self.assertEqual(endless.receive(), "57P01")

    def test_uploads_are_read_beside_the_loop(self) -> None:
        server = self.enterContext(Server())
        body = "k,v\n" + "".join(f"{k},{k % 7}\n" for k in range(20000))
        connections = [server.http() for _ in range(3)]
        for number, connection in enumerate(connections):
            self.addCleanup(connection.close)
            connection.request("POST", f"/v1/upload/t{number}", body)
        connections.pop().close()
        for number, connection in enumerate(connections):
            self.assertEqual(connection.getresponse().status, 200)
            self.assertEqual(server.sql(f"SELECT sum(v) FROM t{number}"), [{"sum": 59997}])
