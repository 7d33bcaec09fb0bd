"""Sinks and rules that send HTTP requests."""

import json

from connector_harness import ConnectorTest, free_port
from server_harness import HOST
from webhook_receiver import Receiver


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

    def test_no_row_is_lost_when_the_receiver_is_killed_too(self):
        port = free_port()
        receiver = self.node("--http", f"{HOST}:{port}")
        receiver.sql("CREATE TABLE got (n BIGINT)")
        self.weir.sql(f"CREATE SINK k TO 'http://{HOST}:{port}/v1/ingest/got' AS SELECT n FROM s")
        for step, node in enumerate([receiver, self.weir, receiver]):
            self.weir.insert_numbers("s (n)", 100 * step + 1, 100 * step + 100)
            node.crash_and_start()
        self.await_rows(receiver, "SELECT count(DISTINCT n) FROM got", (300,))
        self.assert_no_incident(self.weir)

    def test_a_conflict_that_lasts_blocks_nothing(self):
        self.receiver.answer = lambda body: 409 if json.loads(body)["n"] < 50 else 200
        self.weir.sql(f"CREATE SINK k TO '{self.uri}' WITH (timeout = '1 second') AS TABLE s")
        self.weir.insert_numbers("s (n)", 1, 50)
        self.await_sent(self.weir)
        self.assertIn(50, [json.loads(body)["n"] for _, body in self.receiver.taken()])
        self.await_rows(self.weir, "SELECT count(*) FROM weir_incidents WHERE message LIKE '%409%'",
                        (49,))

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

    def test_an_alerts_end_does_not_overtake_its_beginning(self):
        self.receiver.answer = lambda body: 503
        self.weir.sql("CREATE TABLE t (k TEXT PRIMARY KEY); CREATE RULE r IF SELECT k FROM t"
                      f" PER (k) THEN SEND TO '{self.uri}' WITH (body = 'up {{{{k}}}}')"
                      f" ON CLEAR SEND TO '{self.uri}' WITH (body = 'clear {{{{k}}}}')")
        for end in [self.weir.kill, self.weir.stop]:
            self.weir.sql("INSERT INTO t VALUES ('a')")
            self.weir.sql("DELETE FROM t")
            end()
            self.weir.start()
        self.await_rows(self.weir, "SELECT unsent_messages FROM weir_views", (4,))
        self.receiver.answer = lambda body: 200
        self.await_value(lambda: [body for _, body in self.receiver.taken()],
                         ["up a", "clear a"] * 2)
        self.weir.sql("DROP RULE r")

    def test_a_refused_row_is_an_incident_and_the_rest_go_on(self):
        self.receiver.answer = lambda body: 400 if json.loads(body)["n"] == 2 else 200
        self.weir.sql(f"CREATE SINK k TO '{self.uri}' AS SELECT n FROM s")
        self.weir.insert_numbers("s (n)", 1, 3)
        self.assertEqual(json.loads(self.await_incident(self.weir, "action", "400")[2])["n"], 2)
        self.await_value(lambda: len(self.receiver.taken()), 2)

    def test_past_its_buffer_a_stream_loses_rows_and_a_relation_stops(self):
        self.receiver.answer = lambda body: 500
        self.weir.sql(f"CREATE SINK k TO '{self.uri}' WITH (buffer = '64KB') AS SELECT n FROM s;"
                      f"CREATE SINK r TO '{self.uri}&r' WITH (buffer = '64KB') AS"
                      " SELECT n FROM s [ROWS 9999]; CREATE MATERIALIZED VIEW v AS"
                      " SELECT count(*) FROM s")
        self.weir.insert_numbers("s (n)", 1, 1900)
        self.weir.insert_numbers("s (n)", 1901, 2000)
        self.await_incident(self.weir, "action", "are dropped")
        self.await_incident(self.weir, "stopped", 'sink "r"')
        self.receiver.answer = lambda body: 200
        for n, end in [(2001, self.weir.kill), (2002, self.weir.stop), (2003, self.weir.kill)]:
            self.await_sent(self.weir)
            self.weir.insert_numbers("s (n)", n, n)
            end()
            self.weir.start()
        self.await_sent(self.weir)
        self.await_rows(self.weir, "TABLE v", (2003,))
        pairs = {(int(headers["Idempotency-Key"].split("-")[1]), json.loads(body)["n"])
                 for headers, body in self.receiver.taken() if "_diff" not in body}
        self.assertEqual([pair for pair in pairs if pair[0] != pair[1]], [])
        self.assertLessEqual({1, 500, 2001, 2002, 2003}, {n for _, n in pairs})

    def test_a_source_is_held_back_before_a_buffer_is_full(self):
        self.receiver.answer = lambda body: 500
        (self.folder / "files" / "in.csv").write_text("".join(f"{n}\n" for n in range(1500)))
        weir = self.node("--allow-files", "files", "--batch-rows", "1000")
        weir.sql("CREATE STREAM s (n BIGINT) FROM 'in.csv';"
                 f"CREATE SINK k TO '{self.uri}' WITH (buffer = '64KB') AS TABLE s;"
                 "CREATE MATERIALIZED VIEW v AS SELECT count(*) FROM s")
        self.await_rows(weir, "SELECT max(connection) FROM weir_views", ("reconnecting",))
        self.assertEqual(weir.rows("SELECT rows FROM weir_inputs WHERE name = 's'"), [(1000,)])
        self.receiver.answer = lambda body: 200
        self.await_value(lambda: len(self.receiver.taken()), 1500)
        self.assert_no_incident(weir)

    def test_mistakes_are_reported_at_create(self):
        for target, words in [(f"'http://{HOST}:{free_port()}/'", "cannot connect"),
                              (f"'{self.uri}' WITH (body = '{{{{m}}}}')", "column"),
                              (f"'{self.uri}' WITH ('header.A' = E'b\\nC: d')", "valid header")]:
            self.assert_refused(self.weir, f"CREATE SINK k TO {target} AS SELECT n FROM s", words)
        self.assertEqual(self.receiver.requests, [])
