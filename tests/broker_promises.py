"""What holds for every broker. A test class mixes it in, and sets `broker`."""

import json

from connector_harness import free_port, fresh_name, numbered


class BrokerPromises:
    source_repeats = False
    sink_repeats = True

    def make_topic(self):
        self.topic = fresh_name()
        self.uri = self.broker.create(self.topic)

    def publish(self, values):
        self.broker.publish(self.topic, values)

    def take_until(self, is_last):
        messages = []
        self.await_value(lambda: messages.extend(self.broker.take(self.topic))
                         or any(map(is_last, messages)), True)
        return messages

    def test_a_source_loses_nothing_to_crashes_and_outages(self):
        self.make_topic()
        weir = self.node()
        weir.sql(f"CREATE STREAM s (n BIGINT) FROM '{self.uri}';"
                 "CREATE MATERIALIZED VIEW v AS SELECT count(*), count(DISTINCT n) AS d FROM s")
        for first in [1, 3001]:
            self.publish(numbered(first, first + 1999))
            weir.kill()
            self.publish(numbered(first + 2000, first + 2999))
            weir.start()
        self.await_rows(weir, "SELECT d FROM v", (6000,))
        self.broker.stop()
        self.await_state(weir, "s", "reconnecting")
        self.assertEqual(weir.metrics()['weir_input_connection_down{input="s"}'], 1)
        weir.crash_and_start()
        self.broker.start()
        self.publish(numbered(6001, 7000))
        self.await_rows(weir, "SELECT d FROM v", (7000,))
        self.await_state(weir, "s", "connected")
        if not self.source_repeats:
            self.await_rows(weir, "SELECT count FROM v", (7000,))
            self.await_rows(weir, "SELECT source_lag FROM weir_inputs WHERE name = 's'", (0,))
        self.assert_no_incident(weir)

    def test_a_sink_sends_each_row_under_one_number(self):
        self.make_topic()
        weir = self.node()
        weir.sql(f"CREATE STREAM s (n BIGINT); CREATE SINK k TO '{self.uri}' AS SELECT n FROM s")
        weir.insert_numbers("s", 1, 2000)
        weir.crash_and_start()
        self.await_sent(weir)
        self.broker.stop()
        weir.insert_numbers("s", 2001, 3000)
        self.await_rows(weir, "SELECT connection, unsent_messages FROM weir_views",
                        ("reconnecting", 1000))
        weir.crash_and_start()
        weir.insert_numbers("s", 3001, 3500)
        self.broker.start()
        self.await_sent(weir)
        messages = self.take_until(lambda message: json.loads(message.value)["n"] == 3500)
        pairs = [(int(m.headers["weir-sequence"]), json.loads(m.value)["n"]) for m in messages]
        self.assertEqual(list(dict.fromkeys(pairs)) if self.sink_repeats else pairs,
                         [(n, n) for n in range(1, 3501)])

    def test_a_bad_message_is_an_incident_and_blocks_nothing(self):
        self.make_topic()
        weir = self.node(is_durable=False)
        weir.sql(f"CREATE STREAM s (n BIGINT) FROM '{self.uri}';"
                 "CREATE MATERIALIZED VIEW v AS SELECT _topic, sum(n) FROM s GROUP BY 1")
        self.publish(['\ufeff{"n": 1}', '{"n": "x"}', '{"n": 2', '"4', '[{"n": 8}, {"n": 16}]'])
        self.await_rows(weir, "SELECT * FROM v", (self.topic, 25))
        self.await_rows(weir, "SELECT position, record FROM weir_incidents",
                        *((self.position_of(place), record)
                          for place, record in [(1, '{"n": "x"}'), (2, '{"n": 2'), (3, '"4')]))

    def test_a_keyed_sink_keeps_a_table_elsewhere_in_step(self):
        self.make_topic()
        weir = self.node(is_durable=False)
        weir.sql(f"CREATE TABLE copy (k TEXT PRIMARY KEY, v INTEGER) FROM '{self.uri}';"
                 "CREATE TABLE t (k TEXT PRIMARY KEY, v INTEGER);"
                 f"CREATE SINK k TO '{self.uri}' WITH (key = 'k') AS SELECT * FROM t")
        weir.sql("INSERT INTO t VALUES ('a', 1), ('b', 2); UPDATE t SET v = 3 WHERE k = 'a';")
        self.await_rows(weir, "SELECT * FROM copy ORDER BY k", ("a", 3), ("b", 2))
        weir.sql("DELETE FROM t WHERE k = 'b'")
        self.await_rows(weir, "SELECT * FROM copy", ("a", 3))
        self.assertEqual(self.take_until(lambda message: message.value is None)[-1].key, "b")
        self.assert_no_incident(weir)

    def test_mistakes_are_reported_at_create(self):
        self.make_topic()
        weir = self.node(is_durable=False)
        nowhere = f"{self.uri.partition(':')[0]}://127.0.0.1:{free_port()}/topic"
        for form in ["CREATE STREAM s (n BIGINT) FROM {}", "CREATE SINK k TO {} AS SELECT 1"]:
            self.assert_refused(weir, form.format(f"'{nowhere}'"), "cannot connect to", nowhere)
            self.assert_refused(weir, form.format(f"'{self.uri}' WITH (colour = 'red')"),
                                "has no option", "colour", "its options are")
        self.assertEqual(weir.rows("SELECT name FROM weir_inputs WHERE name = 's'"), [])
