"""Sinks and rules that send HTTP requests."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from connector_harness import ConnectorTest, free_port
from server_harness import HOST


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        status = self.server.answer(body)
        self.server.requests.append((status, self.headers, body))
        self.send_response(status)
        self.send_header("Content-Length", "0")
        self.end_headers()

    def log_message(self, *arguments):
        pass


class Receiver(ThreadingHTTPServer):
    def __init__(self):
        super().__init__((HOST, 0), Handler)
        self.requests = []
        self.answer = lambda body: 200
        threading.Thread(target=self.serve_forever, args=[0.01]).start()

    def handle_error(self, request, client_address):
        """Its client is killed on purpose."""

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()

    def taken(self):
        return [(headers, body) for status, headers, body in self.requests if status == 200]


class Webhooks(ConnectorTest):
    def setUp(self):
        super().setUp()
        self.receiver = self.enterContext(Receiver())
        self.uri = f"http://{HOST}:{self.receiver.server_port}/hook?a=1"
        self.weir = self.node(environment={"TOKEN": "hidden-word"})
        self.weir.sql("CREATE STREAM s (n BIGINT, note TEXT)")

    def test_a_row_keeps_its_key_through_failures_and_crashes(self):
        self.weir.sql(f"CREATE SINK k TO '{self.uri}' AS SELECT n FROM s")
        self.weir.insert_numbers("s (n)", 1, 200)
        self.weir.crash_and_start()
        self.receiver.answer = lambda body: 503
        self.weir.insert_numbers("s (n)", 201, 300)
        self.await_rows(self.weir, "SELECT connection_error LIKE '%503%' FROM weir_views", (True,))
        self.weir.crash_and_start()
        self.receiver.answer = lambda body: 200
        self.await_sent(self.weir)
        pairs = dict.fromkeys((headers["Idempotency-Key"], json.loads(body)["n"])
                              for headers, body in self.receiver.taken())
        self.assertEqual([n for _, n in pairs], list(range(1, 301)))
        self.assertEqual(len({key for key, _ in pairs}), 300)

    def test_a_rule_fills_a_body_and_text_stays_text(self):
        self.weir.sql(f"""CREATE RULE r IF SELECT n, note FROM s WHERE n > 1 THEN SEND TO
            '{self.uri}' WITH (body = '{{"text": "{{{{note}}}} is {{{{n}}}}"}}',
                               'header.Authorization' = 'Bearer ${{TOKEN}}');
            INSERT INTO s VALUES (1, 'no'), (2, E'"}}\\n${{TOKEN}}')""")
        self.await_value(lambda: len(self.receiver.taken()), 1)
        headers, body = self.receiver.taken()[0]
        self.assertEqual(json.loads(body), {"text": '"}\n${TOKEN} is 2'})
        self.assertEqual(headers["Authorization"], "Bearer hidden-word")
        self.assertNotIn("hidden-word", str(self.weir.sql("SELECT * FROM weir_views")))

    def test_a_refused_row_is_an_incident_and_the_rest_go_on(self):
        self.receiver.answer = lambda body: 400 if json.loads(body)["n"] == 2 else 200
        self.weir.sql(f"CREATE SINK k TO '{self.uri}' AS SELECT n FROM s")
        self.weir.insert_numbers("s (n)", 1, 3)
        self.assertEqual(json.loads(self.await_incident(self.weir, "action", "400")[2])["n"], 2)
        self.await_value(lambda: len(self.receiver.taken()), 2)

    def test_a_target_that_is_down_stops_only_its_own_sink(self):
        self.receiver.answer = lambda body: 500
        self.weir.sql(f"CREATE SINK k TO '{self.uri}' WITH (buffer = '64KB') AS SELECT n FROM s;"
                      "CREATE MATERIALIZED VIEW v AS SELECT count(*) FROM s")
        for _ in range(3):
            self.weir.insert_numbers("s (n)", 1, 5000)
        self.await_rows(self.weir, "SELECT * FROM v", (15000,))
        self.await_rows(self.weir, "SELECT status FROM weir_views WHERE name = 'k'", ("stopped",))
        self.assertIn("buffer = ", self.weir.log)

    def test_mistakes_are_reported_at_create(self):
        for target, words in [(f"'http://{HOST}:{free_port()}/'", "cannot connect"),
                              (f"'{self.uri}' WITH (body = '{{{{m}}}}')", "column"),
                              (f"'{self.uri}' WITH ('header.A' = E'b\\nC: d')", "valid header")]:
            self.assert_refused(self.weir, f"CREATE SINK k TO {target} AS SELECT n FROM s", words)
        self.assertEqual(self.receiver.requests, [])
