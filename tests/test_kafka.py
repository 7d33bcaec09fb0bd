"""Kafka as a source and a target, against librdkafka's mock cluster."""

import json

from broker_promises import BrokerPromises
from connector_harness import ConnectorTest, Kafka, fresh_name, numbered


class KafkaTest(BrokerPromises, ConnectorTest):
    @classmethod
    def setUpClass(cls):
        cls.broker = cls.enterClassContext(Kafka())

    def position_of(self, place):
        return f"{self.topic}, partition 0, offset {place}"

    def test_columns_are_inferred_and_reading_starts_where_it_is_told(self):
        self.make_topic()
        self.publish([f'k{n}|{{"n": {n}, "name": "x"}}' for n in range(5)])
        weir = self.node(is_durable=False)
        for name, start in [("a", "earliest"), ("b", "3"), ("c", "latest")]:
            columns = "(n INTEGER)" * (name == "c")
            weir.sql(f"CREATE STREAM {name} {columns} FROM '{self.uri}?start={start}';"
                     f"CREATE MATERIALIZED VIEW v{name} AS"
                     f" SELECT min(n), min(_offset) AS o, min(_key) AS k, max(n) FROM {name}")
        self.publish(['k5|{"n": 5}'])
        for name, first in [("a", 0), ("b", 3), ("c", 5)]:
            self.await_rows(weir, f"SELECT * FROM v{name}", (first, first, f"k{first}", 5))

    def test_each_partition_has_a_watermark(self):
        topic = fresh_name()
        uri = self.broker.create(topic, 2)
        weir = self.node()
        for partition, times in enumerate([range(100, 200), range(50)]):
            self.broker.publish(topic, [json.dumps({"t": t}) for t in times], partition)
        weir.sql(f"CREATE STREAM s (t BIGINT) TIME BY t FROM '{uri}';"
                 "CREATE MATERIALIZED VIEW v AS SELECT count(*), max(t) FROM s")
        self.await_rows(weir, "SELECT * FROM v", (50, 49))
        weir.crash_and_start()
        self.broker.publish(topic, ['{"t": 60}', '{"t": 150}'], 1)
        self.await_rows(weir, "SELECT * FROM v", (103, 150))
        self.assert_no_incident(weir)

    def test_silent_partitions_hold_nothing_back_past_the_idle_timeout(self):
        topic = fresh_name()
        uri = self.broker.create(topic, 3)
        for partition, count in enumerate([100, 10]):
            self.broker.publish(topic, numbered(1, count), partition)
        weir = self.node(is_durable=False)
        weir.sql(f"CREATE STREAM s (n BIGINT) TIME BY n IDLE TIMEOUT 1 SECOND FROM '{uri}';"
                 "CREATE MATERIALIZED VIEW v AS SELECT count(*) FROM s")
        self.await_rows(weir, "SELECT * FROM v", (110,))

    def test_a_tombstone_may_outlast_its_row(self):
        self.make_topic()
        self.publish(["a|", 'b|{"k": "b"}'])
        weir = self.node(is_durable=False)
        weir.sql(f"CREATE TABLE t (k TEXT PRIMARY KEY) FROM '{self.uri}'")
        self.await_rows(weir, "TABLE t", ("b",))
        self.assert_no_incident(weir)

    def test_history_that_is_gone_is_an_incident(self):
        self.make_topic()
        weir = self.node()
        weir.sql(f"CREATE STREAM s (n BIGINT) FROM '{self.uri}';"
                 "CREATE MATERIALIZED VIEW v AS SELECT max(n) FROM s")
        self.publish(numbered(1, 3))
        self.await_rows(weir, "SELECT * FROM v", (3,))
        weir.stop()
        self.publish([json.dumps({"n": n, "pad": "x" * 100_000}) for n in range(4, 100)])
        weir.start()
        self.assertIn(" 3 to ", self.await_incident(weir, "gap", "no longer has")[1])
        self.await_rows(weir, "SELECT * FROM v", (99,))

    def test_a_group_gets_the_offsets_and_gives_them_back(self):
        self.make_topic()
        for first in [1, 11]:
            self.publish(numbered(first, first + 9))
            weir = self.node(is_durable=False)
            weir.sql(f"CREATE STREAM s (n BIGINT) FROM '{self.uri}' WITH ('group.id' = 'g');"
                     "CREATE MATERIALIZED VIEW v AS SELECT min(n), max(n) FROM s")
            self.await_rows(weir, "SELECT * FROM v", (first, first + 9))
            weir.stop()

    def test_settings_go_to_librdkafka(self):
        self.make_topic()
        weir = self.node(is_durable=False)
        self.assert_refused(weir, f"CREATE STREAM s (n INT) FROM '{self.uri}?no.such=1'",
                            "librdkafka does not take", "no.such")
        weir.sql(f"CREATE STREAM s (v TEXT); CREATE SINK k TO '{self.uri}'"
                 " WITH ('message.max.bytes' = '1000', format = 'csv', acks = 1) AS TABLE s;"
                 "INSERT INTO s VALUES (repeat('x', 2000)), ('small')")
        self.await_incident(weir, "action", "has refused message 1")
        self.assertEqual(len(self.take_until(lambda message: "small" in message.value)), 1)

    def test_debezium_goes_out_and_comes_in(self):
        self.make_topic()
        weir = self.node(is_durable=False)
        weir.sql(f"CREATE TABLE copy (k INTEGER PRIMARY KEY, v TEXT) FROM '{self.uri}';"
                 f"CREATE TABLE t (k INTEGER PRIMARY KEY, v TEXT); CREATE SINK k TO '{self.uri}'"
                 " WITH (format = 'debezium', key = 'k') AS SELECT * FROM t")
        for sql in ["INSERT INTO t VALUES (1, 'a'), (2, 'b')", "UPDATE t SET v = 'c' WHERE k = 1",
                    "DELETE FROM t WHERE k = 2"]:
            weir.sql(sql)
        self.await_rows(weir, "SELECT * FROM copy", (1, "c"))
        events = [json.loads(m.value) for m in self.broker.take(self.topic) if m.value]
        self.assertEqual([event["op"] for event in events], list("ccud"))
