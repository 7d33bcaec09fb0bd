"""MQTT as a source and a target, against Mosquitto."""

import subprocess

from broker_promises import BrokerPromises
from connector_harness import ConnectorTest, Mosquitto, numbered
from wire_harness import make_certificate


class MqttTest(BrokerPromises, ConnectorTest):
    source_repeats = True

    @classmethod
    def setUpClass(cls):
        cls.broker = cls.enterClassContext(Mosquitto())

    def position_of(self, place):
        return f"{self.topic}, message {place + 1}"

    def test_wildcards_and_topics_from_rows(self):
        weir = self.node(is_durable=False)
        root = f"mqtt://127.0.0.1:{self.broker.port}/house"
        weir.sql(f"CREATE STREAM one (c INTEGER) FROM '{root}/+/heat' WITH (version = '3.1.1');"
                 f"CREATE STREAM every (c INTEGER) FROM '{root}/#';"
                 "CREATE MATERIALIZED VIEW a AS SELECT _topic, c FROM one [ROWS 9];"
                 "CREATE MATERIALIZED VIEW b AS SELECT count(*) FROM every;"
                 "CREATE STREAM s (room TEXT, c INTEGER);"
                 f"CREATE SINK k TO '{root}/{{{{room}}}}/heat' AS SELECT * FROM s;"
                 "INSERT INTO s VALUES ('hall', 19), ('a/#', 20)")
        self.broker.publish("house/door", ['{"c": 1}'])
        self.await_rows(weir, "SELECT * FROM b", (3,))
        self.await_rows(weir, "SELECT * FROM a ORDER BY c",
                        ("house/hall/heat", 19), ("house/a%2F%23/heat", 20))
        self.assert_refused(weir, f"CREATE STREAM bad (c INT) FROM '{root}/#/x'", "not the last")

    def test_a_lost_session_is_an_incident(self):
        with Mosquitto("persistence false") as broker:
            weir = self.node()
            weir.sql(f"CREATE STREAM s (n BIGINT) FROM '{broker.create('t')}';"
                     "CREATE MATERIALIZED VIEW v AS SELECT count(*) FROM s")
            broker.stop()
            broker.start()
            self.await_incident(weir, "gap", "has not kept")
            self.await_state(weir, "s", "connected")
            broker.publish("t", numbered(1, 2))
            self.await_rows(weir, "SELECT * FROM v", (2,))

    def test_a_message_that_the_broker_will_not_take_blocks_nothing(self):
        with Mosquitto("max_packet_size 1000") as broker:
            weir = self.node(is_durable=False)
            uri = broker.create("t")
            weir.sql(f"CREATE STREAM back (v TEXT) FROM '{uri}'; CREATE STREAM s (v TEXT);"
                     "CREATE MATERIALIZED VIEW v AS SELECT DISTINCT v FROM back;"
                     f"CREATE SINK k TO '{uri}?version=3.1.1' AS TABLE s;"
                     "INSERT INTO s VALUES ('a'), (repeat('x', 2000)), ('b')")
            self.await_rows(weir, "SELECT * FROM v ORDER BY v", ("a",), ("b",))
            self.await_incident(weir, "action", "has refused message 2")

    def test_a_session_of_the_users_gives_only_the_topic_that_is_named(self):
        root = f"mqtt://127.0.0.1:{self.broker.port}"
        weir = self.node(is_durable=False)
        weir.sql(f"CREATE STREAM s (n INT) FROM '{root}/old?client_id=me'")
        weir.sql(f"DROP STREAM s; CREATE STREAM s (n INT) FROM '{root}/new?client_id=me';"
                 "CREATE MATERIALIZED VIEW v AS SELECT sum(n) FROM s")
        self.broker.publish("old", numbered(1, 1))
        self.broker.publish("new", numbered(2, 2))
        self.await_rows(weir, "SELECT * FROM v", (2,))

    def test_passwords_and_certificates(self):
        certificate, key = make_certificate(self.folder)
        passwords = self.folder / "passwords"
        subprocess.run(["mosquitto_passwd", "-c", "-b", passwords, "ann", "right-word"],
                       check=True)
        for path in [self.folder, key, passwords]:
            path.chmod(0o755)
        with Mosquitto(f"certfile {certificate}", f"keyfile {key}",
                       f"password_file {passwords}") as broker:
            (self.folder / "files" / "ca.pem").write_bytes(certificate.read_bytes())
            weir = self.node("--allow-files", "files", is_durable=False,
                             environment={"WORD": "right-word"})
            form = f"CREATE STREAM s (n INT) FROM 'mqtt://ann:%s@127.0.0.1:{broker.port}/t?%s'"
            self.assert_refused(weir, form % ("${WORD}", "tls=true"), "cannot connect")
            text = self.assert_refused(weir, form % ("wrong-word", "ca_file=ca.pem"),
                                       "cannot log in")
            self.assertNotIn("wrong-word", text)
            weir.sql(form % ("${WORD}", "ca_file=ca.pem"))
            self.assertNotIn("right-word", str(weir.sql("SELECT * FROM weir_inputs")) + weir.log)
