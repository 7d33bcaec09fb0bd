"""The routes of docs/http.md, and HTTP itself, against one server."""

import json
import re
import socket
import unittest
from typing import Any

from server_harness import DEADLINE_SECONDS, HOST, Response, Server, wait_until

POST_SQL = b"POST /v1/sql HTTP/1.1\r\nHost: localhost\r\n"


class HttpTest(unittest.TestCase):
    server: Server

    @classmethod
    def setUpClass(cls) -> None:
        cls.server = cls.enterClassContext(
            Server("--max-message", "2MB", "--keep-alive", "20ms", "--listen", "off"))

    def post(self, sql: str, query: str = "", **headers: str) -> Response:
        return self.server.request("POST", f"/v1/sql{query}", sql, headers)

    def ingest(self, name: str, body: str, content_type: str | None = None) -> Response:
        headers = {"Content-Type": content_type} if content_type else {}
        return self.server.request("POST", f"/v1/ingest/{name}", body, headers)

    def assert_error(self, response: Response, status: int, sqlstate: str) -> Any:
        self.assertEqual(response.status, status, response.text)
        self.assertEqual(response.headers["Content-Type"], "application/json")
        error = response.json()["error"]
        self.assertEqual(error["sqlstate"], sqlstate, error)
        return error

    def connect(self) -> socket.socket:
        address = (HOST, self.server.http_port)
        return self.enterContext(socket.create_connection(address, DEADLINE_SECONDS))

    def read_to_end(self, connection: socket.socket) -> str:
        with connection.makefile("rb") as reader:
            return reader.read().decode()

    def talk(self, request: bytes) -> str:
        """All that the server says until it closes the connection."""
        connection = self.connect()
        connection.sendall(request)
        return self.read_to_end(connection)

    def test_each_statement_has_a_result(self) -> None:
        response = self.post("""CREATE TABLE each_one (k INTEGER, v TEXT[], j JSONB);
            INSERT INTO each_one VALUES (1, '{"a\\"b"}', '{"x": 1}'), (2, NULL, NULL);
            SELECT * FROM each_one ORDER BY k; SELECT 1 AS n WHERE false""")
        self.assertEqual(response.json(), {"results": [
            {"command": "CREATE TABLE", "row_count": 0},
            {"command": "INSERT", "row_count": 2},
            {"command": "SELECT", "row_count": 2,
             "columns": [{"name": "k", "type": "integer"}, {"name": "v", "type": "text[]"},
                         {"name": "j", "type": "jsonb"}],
             "rows": [{"k": 1, "v": ['a"b'], "j": {"x": 1}}, {"k": 2, "v": None, "j": None}]},
            {"command": "SELECT", "row_count": 0, "columns": [{"name": "n", "type": "integer"}],
             "rows": []}]})

    def test_formats_by_parameter_or_by_accept(self) -> None:
        sql = "SELECT 1 AS a, 'x,y' AS b; SELECT 2 AS c"
        csv, lines = 'a,b\n1,"x,y"\n\nc\n2\n', '{"a":1,"b":"x,y"}\n{"c":2}\n'
        self.assertEqual(self.post(sql, "?format=csv").text, csv)
        self.assertEqual(self.post(sql, Accept="text/csv, application/json").text, csv)
        self.assertEqual(self.post(sql, "?format=jsonl", Accept="text/csv").text, lines)
        self.assertEqual(self.post(sql, Accept="application/x-ndjson").text, lines)
        self.assert_error(self.post(sql, "?format=xml"), 400, "22023")
        self.assert_error(self.post(sql, "?fromat=csv"), 400, "22023")

    def test_columns_with_one_name_get_different_keys(self) -> None:
        sql = (r"""SELECT '",\' AS a, '{"a": [1, {"b": 2}], "c": 3}'::jsonb AS "b"",", 3 AS a,"""
               ' 4 AS "b""," FROM generate_series(1, 2)')
        row = {"a": '",\\', 'b",': {"a": [1, {"b": 2}], "c": 3}, "a:3": 3, 'b",:4': 4}
        self.assertEqual(self.server.sql(sql), [row, row])
        self.assertEqual(json.loads(self.post(sql, "?format=jsonl").text.splitlines()[1]), row)

    def test_parameters_are_values(self) -> None:
        values = ["'); DROP TABLE x; --\n\u00e9\U0001f600", 7, 1 << 40, -2.5, True, {"a": [1]}]
        rows = self.server.sql("SELECT $1 a, $2 b, $3 c, $4 d, $5 e, $6 f", *values)
        self.assertEqual(list(rows[0].values()), values)
        self.assertEqual(self.server.sql("SELECT DATE '2024-01-01' < $1 AS a, $2::int AS b",
                                         "2024-02-01", None), [{"a": True, "b": None}])

    def test_bad_json_requests(self) -> None:
        for body, sqlstate in [('{"sql": "SELECT $2", "params": [1]}', "42P02"),
                               ('{"sql": 1}', "22023"), ("{}", "22023"), ("[1]", "22023"),
                               ('{"sql": "SELECT 1", "params": 1}', "22023"),
                               ('{"sql": "SELECT 1", "parms": []}', "22023"),
                               ('{"sql": "SELECT 1"', "22P02")]:
            with self.subTest(body):
                response = self.post(body, **{"Content-Type": "application/json"})
                self.assertNotIn("line", self.assert_error(response, 400, sqlstate))

    def test_an_error_has_its_place_and_a_fitting_status(self) -> None:
        error = self.assert_error(self.post("SELECT 1;\nSELECT * FROM nowhere"), 404, "42P01")
        self.assertEqual((error["line"], error["column"]), (2, 15))
        self.assert_error(self.post("SELEC 1"), 400, "42601")
        self.assert_error(self.post(" -- nothing"), 400, "42601")
        self.assert_error(self.post(""), 400, "42601")
        self.assert_error(self.post("COPY (SELECT 1) TO STDOUT"), 400, "0A000")
        self.assertEqual(self.server.request("POST", "/v1/sql", b"SELECT \xff").status, 400)

    def test_a_request_is_one_transaction(self) -> None:
        self.server.sql("CREATE TABLE whole (k INTEGER PRIMARY KEY)")
        twice = "INSERT INTO whole VALUES (1); INSERT INTO whole VALUES (1)"
        self.assert_error(self.post(twice), 409, "23505")
        self.assert_error(self.post("BEGIN; INSERT INTO whole VALUES (2)"), 400, "25001")
        self.server.sql("BEGIN; INSERT INTO whole VALUES (3); COMMIT")
        self.assertEqual(self.server.sql("SELECT k FROM whole"), [{"k": 3}])

    def test_a_long_result_comes_in_chunks(self) -> None:
        response = self.post("SELECT n FROM generate_series(1, 40000) AS s (n)")
        self.assertEqual(response.headers["Transfer-Encoding"], "chunked")
        self.assertEqual([row["n"] for row in response.json()["results"][0]["rows"]],
                         list(range(1, 40001)))

    def test_a_late_error_cannot_pass_for_the_end(self) -> None:
        sql = b"SELECT n FROM generate_series(1, 40000) AS s (n); SELECT 1 / 0"
        text = self.talk(POST_SQL + b"Content-Length: %d\r\n\r\n%s" % (len(sql), sql))
        self.assertIn('{"error":{"sqlstate":"22012"', text[-300:])
        self.assertFalse(text.endswith("0\r\n\r\n"))

    def test_ingest_takes_each_format_by_type_or_by_sight(self) -> None:
        self.server.sql("CREATE TABLE taken (k INTEGER, v TEXT DEFAULT 'none')")
        bodies = [("v,k\na,1\n", "text/csv"), ('{"k": 2}\n{"k": 3}\n', "application/x-ndjson"),
                  ('[{"k": 4},\n{"k": 5}]', "application/json"), ('{"k": 6}', "application/json"),
                  ('{\n "k": 7\n}\n', "application/json; charset=utf-8"),
                  ('{"k": 8}\r\n{"k": 9}', "application/json")]
        for body, content_type in bodies:
            for given in (content_type, None):
                response = self.ingest("taken", body, given)
                self.assertEqual(response.json(), {"row_count": max(body.count('"k"'), 1)}, body)
        self.assertEqual(self.ingest("taken?header=false", "10,b\n").json(), {"row_count": 1})
        self.assertEqual(self.ingest("taken", "", "application/json").json(), {"row_count": 0})
        self.assertEqual(self.server.sql("SELECT v, sum(k) AS s FROM taken GROUP BY v ORDER BY v"),
                         [{"v": "a", "s": 2}, {"v": "b", "s": 10}, {"v": "none", "s": 88}])

    def test_ingest_writes_all_or_nothing(self) -> None:
        self.server.sql("CREATE TABLE large (k INTEGER, v TEXT)")
        rows = "k,v\n" + "".join(f"{k},{'x' * 100}\n" for k in range(12_000))
        error = self.assert_error(self.ingest("large", rows + "oops,y\n"), 400, "22P02")
        self.assertIn("12002", json.dumps(error))
        self.assertEqual(self.ingest("large", rows).json(), {"row_count": 12_000})
        self.assertEqual(self.server.sql("SELECT count(*) AS n FROM large"), [{"n": 12_000}])

    def test_ingest_reports_late_rows(self) -> None:
        self.server.sql("CREATE STREAM timed (t BIGINT) TIME BY t")
        self.ingest("timed", "t\n10\n20\n")
        answer = self.ingest("timed", "t\n1\n").json()
        self.assertEqual((answer["notice_count"], answer["notices"][0]["kind"]), (1, "incident"))

    def test_names_stay_text(self) -> None:
        self.server.sql('CREATE TABLE "a""; \\/\nB" (k INTEGER)')
        self.assertEqual(self.ingest("a%22;%20%5C%2F%0AB", "k\n1\n").json(), {"row_count": 1})
        metrics = self.server.metrics()
        self.assertEqual(metrics['weir_input_stored_rows{input="a\\"; \\\\/\\nB"}'], 1)
        self.assert_error(self.ingest("nowhere%22%20FROM%20'x'--", "k\n1\n"), 404, "42P01")
        for name in ("a%00b", "a%", "a%4", "a%zz"):
            self.assert_error(self.ingest(name, "k\n1\n"), 400, "08P01")
        self.assertIn(self.ingest("%ff", "k\n1\n").status, (400, 404))

    def test_subscription_gives_the_snapshot_and_then_changes(self) -> None:
        self.server.sql("""CREATE TABLE sales (k TEXT, n INTEGER);
            CREATE MATERIALIZED VIEW totals AS SELECT k, sum(n) AS total FROM sales GROUP BY k""")
        self.server.sql("INSERT INTO sales VALUES ('a', 1)")
        events = self.server.subscribe("totals")
        self.addCleanup(events.close)
        name, columns = events.next()
        self.assertEqual((name, [column["name"] for column in columns]),
                         ("columns", ["_time", "_diff", "k", "total"]))
        snapshot, _ = events.rows_until("live")
        self.assertEqual(next(iter(events)), ("comment", "keep-alive"))
        self.server.sql("INSERT INTO sales VALUES ('a', 2)")
        rows = [*snapshot, events.next()[1], events.next()[1]]
        self.assertEqual([(row["_diff"], row["total"]) for row in rows], [(1, 1), (-1, 1), (1, 3)])
        self.assert_error(self.server.request("GET", "/v1/subscribe/nowhere"), 404, "42P01")

    def test_a_subscriber_that_leaves_is_forgotten(self) -> None:
        self.server.sql("CREATE STREAM brief (k INTEGER)")
        events = self.server.subscribe("brief")
        events.rows_until("live")
        self.assertGreater(self.server.metrics()["weir_server_sessions"], 1)
        events.close()
        wait_until(lambda: self.server.metrics()["weir_server_sessions"] == 1)
        self.server.sql("DROP STREAM brief")

    def test_metrics_are_well_formed(self) -> None:
        self.server.sql("""CREATE STREAM counted (k INTEGER);
                           CREATE MATERIALIZED VIEW counter AS SELECT count(*) FROM counted""")
        self.server.sql("INSERT INTO counted VALUES (1), (2)")
        family = None
        for line in self.server.request("GET", "/metrics").text.splitlines():
            if heading := re.fullmatch(r"# TYPE (\w+) (counter|gauge)", line):
                family = heading[1]
            elif not line.startswith("# HELP "):
                self.assertRegex(line, rf'^{family}(\{{\w+="([^"\\]|\\.)*"\}})? -?[\d.e+-]+$')
        metrics = self.server.metrics()
        self.assertEqual(metrics['weir_input_rows_total{input="counted"}'], 2)
        self.assertEqual(metrics['weir_view_stopped{view="counter"}'], 0)
        self.assertGreater(metrics['weir_view_state_bytes{view="counter"}'], 0)

    def test_plain_pages_and_wrong_requests(self) -> None:
        self.assertEqual(self.server.request("GET", "/healthz?x=1").text, "ok\n")
        self.assertEqual(self.server.request("HEAD", "/healthz").headers["Content-Length"], "3")
        self.assertIn("<title>Weir</title>", self.server.request("GET", "/").text)
        self.assert_error(self.server.request("GET", "/v1/ingest/"), 404, "42704")
        response = self.server.request("GET", "/v1/sql")
        self.assert_error(response, 405, "08P01")
        self.assertEqual(response.headers["Allow"], "POST")
        self.assert_error(self.post("x", **{"Content-Encoding": "gzip"}), 415, "0A000")

    def test_pipelined_requests_cut_anywhere(self) -> None:
        requests = (POST_SQL + b"Empty:\r\nContent-Length: 14\r\n\r\nSELECT 41 AS a"
                    b"GET /nowhere HTTP/1.1\r\nHost: localhost\r\n\r\n"
                    + POST_SQL + b"Upgrade: h2c\r\nConnection: Upgrade\r\n"
                    b"Transfer-Encoding: chunked\r\n\r\n7\r\nSELECT \r\n7\r\n42 AS a\r\n0\r\n"
                    b"Accept: text/csv\r\n\r\n"
                    b"GET /healthz HTTP/1.0\r\n\r\n")
        for size in (len(requests), 1):
            connection = self.connect()
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            for offset in range(0, len(requests), size):
                connection.sendall(requests[offset:offset + size])
            text = self.read_to_end(connection)
            self.assertEqual(re.findall(r'HTTP/1.1 (\d+)|"a":(\d+)', text),
                             [("200", ""), ("", "41"), ("404", ""), ("200", ""), ("", "42"),
                              ("200", "")])

    def test_the_body_is_invited_only_if_it_is_wanted(self) -> None:
        head = b"Expect: 100-continue\r\nConnection: close\r\nContent-Length: %d\r\n\r\n"
        connection = self.connect()
        connection.sendall(POST_SQL + head % 8)
        self.assertEqual(connection.recv(100), b"HTTP/1.1 100 Continue\r\n\r\n")
        connection.sendall(b"SELECT 1")
        self.assertRegex(self.read_to_end(connection), "^HTTP/1.1 200")
        self.assertRegex(self.talk(POST_SQL + head % (1 << 40)), "^HTTP/1.1 413")

    def test_requests_that_cannot_be_read(self) -> None:
        chunk = b"100000\r\n" + b" " * (1 << 20) + b"\r\n"
        for request, status in [
                (b"\x16\x03\x01 hello", 400), (b"GET / HTTP/1.1\r\nConnection: close\r\n\r\n", 400),
                (POST_SQL + b"Content-Length: 1\r\nTransfer-Encoding: chunked\r\n\r\n", 400),
                (POST_SQL + b"Long: " + b"x" * 40_000, 431),
                (POST_SQL + b"Transfer-Encoding: chunked\r\n\r\n" + chunk * 3, 413)]:
            self.assertRegex(self.talk(request), f"^HTTP/1.1 {status} ")
