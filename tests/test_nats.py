"""NATS JetStream as a source and a target, against nats-server."""

from broker_promises import BrokerPromises
from connector_harness import ConnectorTest, Nats, fresh_name, numbered


class NatsTest(BrokerPromises, ConnectorTest):
    sink_repeats = False

    @classmethod
    def setUpClass(cls):
        cls.broker = cls.enterClassContext(Nats())

    def position_of(self, place):
        return f"{self.topic}, offset {place + 1}"

    def test_wildcards_and_starts(self):
        root = self.broker.create("plant", "plant.>")
        for subject in ["plant.a.heat", "plant.a.flow", "plant.b.heat"]:
            self.broker.publish(subject, numbered(1, 1))
        weir = self.node(is_durable=False)
        weir.sql(f"CREATE STREAM a FROM '{root}.*.heat';"
                 f"CREATE STREAM b FROM '{root}.>' WITH (start = '2');"
                 "CREATE MATERIALIZED VIEW va AS SELECT _topic, _offset, n FROM a [ROWS 9];"
                 "CREATE MATERIALIZED VIEW vb AS SELECT min(_offset), count(*) FROM b")
        self.await_rows(weir, "SELECT * FROM va ORDER BY 2",
                        ("plant.a.heat", 1, 1), ("plant.b.heat", 3, 1))
        self.await_rows(weir, "SELECT * FROM vb", (2, 2))
        self.assert_refused(weir, f"CREATE STREAM c (n INT) FROM '{root}s'", "no single JetStream")
        self.assert_no_incident(weir)

    def test_history_that_is_gone_is_an_incident(self):
        self.make_topic()
        weir = self.node()
        weir.sql(f"CREATE STREAM s (n BIGINT) FROM '{self.uri}';"
                 "CREATE MATERIALIZED VIEW v AS SELECT count(*) FROM s")
        self.publish(numbered(1, 3))
        self.await_rows(weir, "SELECT * FROM v", (3,))
        weir.stop()
        self.publish(numbered(4, 10))
        self.broker.api(f"STREAM.PURGE.{self.topic}", seq=8)
        weir.start()
        self.await_incident(weir, "gap", "messages 4 to 7")
        self.await_rows(weir, "SELECT * FROM v", (6,))
        self.broker.api(f"STREAM.DELETE.{self.topic}")
        self.broker.create(self.topic)
        self.publish(numbered(1, 1))
        self.await_incident(weir, "gap", "made anew")
        self.await_rows(weir, "SELECT * FROM v", (7,))

    def test_what_a_limit_for_each_subject_has_removed_is_an_incident(self):
        self.broker.api("STREAM.CREATE.last", name="last", subjects=["last.*"],
                        max_msgs_per_subject=1)
        weir = self.node()
        for subject in ["last.a", "last.b", "last.b"]:
            self.broker.publish(subject, numbered(1, 1))
        weir.sql(f"CREATE STREAM s FROM 'nats://127.0.0.1:{self.broker.port}/last.*';"
                 "CREATE MATERIALIZED VIEW v AS SELECT count(*) FROM s")
        self.await_rows(weir, "SELECT * FROM v", (2,))
        self.assert_no_incident(weir)
        weir.stop()
        self.broker.publish("last.c", numbered(1, 3))
        weir.start()
        self.await_incident(weir, "gap", "messages 4 to 5")

    def test_a_subject_that_no_stream_holds_blocks_nothing(self):
        root = self.broker.create("some", "some.a")
        weir = self.node(is_durable=False)
        weir.sql(f"CREATE STREAM s (k TEXT); CREATE SINK k TO '{root}.{{{{k}}}}' AS TABLE s;"
                 "INSERT INTO s VALUES ('b'), ('a')")
        self.await_incident(weir, "action", "no stream holds")
        self.await_sent(weir)
        self.assertEqual(len(self.broker.take("some")), 1)

    def test_new_rows_after_a_backup_is_restored_are_not_taken_for_repeats(self):
        self.make_topic()
        weir = self.node("--allow-files", "files")
        weir.sql(f"CREATE STREAM s (n BIGINT); CREATE SINK k TO '{self.uri}' AS TABLE s")
        weir = self.go_back_to_a_backup(weir, lambda: weir.insert_numbers("s", 1, 2))
        weir.insert_numbers("s", 3, 5)
        self.assertEqual(len(self.take_until(lambda message: "5" in message.value)), 5)

    def test_a_sink_that_is_edited_goes_on_from_its_place(self):
        self.make_topic()
        self.publish(numbered(1, 1))
        out = self.broker.create(fresh_name())
        weir = self.node()
        weir.stop()
        weir.options.append("script.sql")
        for n in [2, 3]:
            (self.folder / "script.sql").write_text(
                f"CREATE SINK k TO '{out}' AS SELECT n FROM '{self.uri}' WHERE n > -{n}")
            self.publish(numbered(n, n))
            weir.start()
            self.await_rows(weir, "SELECT rows FROM weir_inputs WHERE connection > ''", (n,))
            weir.stop()
        self.assertEqual(len(self.broker.take(out.rpartition("/")[2])), 3)

    def test_a_wrong_password_is_reported_and_not_shown(self):
        with Nats("--user", "ann", "--pass", "right-word") as broker:
            weir = self.node(is_durable=False)
            form = f"CREATE STREAM s (n INT) FROM 'nats://ann:%s@127.0.0.1:{broker.port}/t'"
            self.assertNotIn("wrong-word",
                             self.assert_refused(weir, form % "wrong-word", "cannot log in"))
            self.assert_refused(weir, form % "right-word", "no single JetStream")
