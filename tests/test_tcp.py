"""Lines over TCP, in and out."""

import socket
import subprocess

from command import WEIR
from connector_harness import ConnectorTest, free_port
from server_harness import DEADLINE_SECONDS, HOST


class Tcp(ConnectorTest):
    def setUp(self):
        super().setUp()
        self.port = free_port()
        self.uri = f"tcp://{HOST}:{self.port}"
        self.weir = self.node()

    def listen(self):
        self.listener = self.enterContext(socket.create_server((HOST, self.port)))
        self.listener.settimeout(DEADLINE_SECONDS)

    def accept(self):
        connection = self.enterContext(self.listener.accept()[0])
        connection.settimeout(DEADLINE_SECONDS)
        return connection

    def test_a_broken_connection_is_an_incident_and_is_made_again(self):
        self.listen()
        self.weir.sql(f"CREATE STREAM s (k TEXT, n INTEGER) FROM '{self.uri}';"
                      "CREATE MATERIALIZED VIEW v AS SELECT sum(n) FROM s")
        with self.accept() as connection:
            connection.sendall(b"n,k\n1,a\n2,b\n4")
        self.assertEqual(self.await_incident(self.weir, "malformed", "middle of the line")[2], "4")
        self.accept().sendall(b"n,k\n8,c\n")
        self.await_incident(self.weir, "gap", "connection was broken")
        self.await_rows(self.weir, "SELECT * FROM v", (11,))
        self.weir.crash_and_start()
        self.accept().sendall(b"16,d\n")
        self.await_rows(self.weir, "SELECT * FROM v", (27,))

    def test_the_lines_of_several_senders_stay_whole(self):
        self.weir.sql(f"CREATE STREAM s (n INTEGER) FROM '{self.uri}' WITH (listen = true);"
                      "CREATE MATERIALIZED VIEW v AS SELECT sum(n) FROM s")
        first, second = (self.enterContext(socket.create_connection((HOST, self.port)))
                         for _ in range(2))
        first.sendall(b'{"n": 1')
        second.sendall(b'{"n": 2}\r\n')
        self.await_rows(self.weir, "SELECT * FROM v", (2,))
        first.sendall(b'0}\n' + b"x" * (17 << 20) + b'\n{"n": 100}\n')
        self.await_rows(self.weir, "SELECT * FROM v", (112,))
        self.await_incident(self.weir, "malformed", "too long")
        self.assert_refused(self.weir, f"CREATE STREAM t (n INT) FROM '{self.uri}?listen=true'",
                            "cannot listen")

    def test_a_sink_keeps_its_lines_while_the_peer_is_away(self):
        create = f"CREATE SINK k TO '{self.uri}' WITH (format = 'csv', sequence = 'i') AS TABLE s"
        self.weir.sql("CREATE STREAM s (n BIGINT)")
        self.assert_refused(self.weir, create, "cannot connect", "refused")
        self.listen()
        self.weir.sql(create)
        self.accept().close()
        self.listener.close()
        self.await_rows(self.weir, "SELECT connection FROM weir_views", ("reconnecting",))
        self.weir.insert_numbers("s", 11, 12)
        self.weir.crash_and_start()
        self.listen()
        with self.accept().makefile() as lines:
            self.assertEqual([next(lines), next(lines)], ["11,1\n", "12,2\n"])

    def test_a_value_cannot_end_the_line_of_a_template(self):
        self.listen()
        self.weir.sql(f"CREATE SINK k TO '{self.uri}' WITH (body = 'is {{{{v}}}}') AS"
                      " SELECT E'a\\nb' AS v")
        with self.accept().makefile() as lines:
            self.assertEqual(next(lines), "is a\\nb\n")

    def test_a_lone_json_column_takes_any_value(self):
        self.listen()
        self.weir.sql(f"CREATE STREAM s (v JSONB) FROM '{self.uri}';"
                      "CREATE MATERIALIZED VIEW v AS SELECT count(v) FROM s")
        self.accept().sendall(b'"x"\n5\n{"a": 1}\n')
        self.await_rows(self.weir, "SELECT * FROM v", (3,))

    def test_a_source_that_ends_without_a_line_is_not_waited_for(self):
        self.listen()
        process = self.enterContext(subprocess.Popen(
            [WEIR, f"SELECT * FROM '{self.uri}?reconnect=false'"], stderr=subprocess.PIPE))
        self.addCleanup(process.kill)
        self.accept().close()
        self.assertIn(b"has no message", process.communicate(timeout=DEADLINE_SECONDS)[1])

    def test_a_server_limits_what_its_clients_may_name(self):
        self.listen()
        weir = self.node("--allow-connect", f"{HOST}:{self.port}", "--allow-variables", "PORT",
                         environment={"PORT": str(self.port), "OTHER": str(self.port)})
        form = f"CREATE STREAM s (n INT) FROM 'tcp://{HOST}:%s'"
        self.assert_refused(weir, form % free_port(), "--allow-connect")
        self.assert_refused(weir, form % "${OTHER}", "--allow-variables OTHER")
        weir.sql(form % "${PORT}")
