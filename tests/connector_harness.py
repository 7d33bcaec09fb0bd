"""What the tests of connectors share: real peers, and Weir servers that can be killed."""

import itertools
import json
import sys
import tempfile
import time
import unittest
from pathlib import Path

from command import ROOT
from server_harness import DEADLINE_SECONDS, HOST, Server

sys.path.insert(0, str(ROOT / "bench"))

import brokers  # noqa: E402
import kafka_mock  # noqa: E402
import meter  # noqa: E402
import servers  # noqa: E402

# Any user can enter it, and PostgreSQL does not run as root.
PEER_FOLDER = Path("/tmp")
NUMBERS = itertools.count(1)

Kafka = kafka_mock.Kafka
Meter = meter.Meter
free_port = servers.free_port
postgres_program = servers.postgres_program


class Unmeasured:
    def settle_disk(self):
        pass


class Mosquitto(Unmeasured, brokers.Mosquitto):
    def __init__(self, *settings):
        super().__init__(PEER_FOLDER, *settings)


class Nats(Unmeasured, brokers.Nats):
    def __init__(self, *options):
        super().__init__(PEER_FOLDER, *options)


class Postgres(Unmeasured, servers.Postgres):
    """The user `guarded` needs a password."""

    def __init__(self):
        super().__init__(PEER_FOLDER, False)
        self.tuning = ["wal_level=logical", "fsync=off", "max_replication_slots=20",
                       "max_wal_senders=20", "shared_buffers=16MB"]

    def prepare_folder(self):
        super().prepare_folder()
        rules = self.data / "pg_hba.conf"
        rules.write_text(f"host all guarded {HOST}/32 scram-sha-256\n{rules.read_text()}")

    @property
    def uri(self):
        return f"postgres://bench@{HOST}:{self.port}/postgres"


def fresh_name(stem="topic"):
    return f"{stem}{next(NUMBERS)}"


def numbered(first, last):
    return [json.dumps({"n": n}) for n in range(first, last + 1)]


class Node(Server):
    """It comes back on the same port, so that another can read it."""

    def __init__(self, *options, **keywords):
        super().__init__(*options, "--listen", f"{HOST}:{free_port()}", **keywords)

    def crash_and_start(self):
        self.kill()
        self.start()

    def uri(self, name):
        return f"weir://{HOST}:{self.port}/{name}"

    def rows(self, sql):
        return [tuple(row.values()) for row in self.sql(sql)]

    def refusal(self, sql):
        response = self.request("POST", "/v1/sql", sql)
        assert response.status != 200, f"it has run: {sql}"
        return response.text

    def insert_numbers(self, name, first, last):
        self.sql(f"INSERT INTO {name} SELECT * FROM generate_series({first}, {last})")


class ConnectorTest(unittest.TestCase):
    maxDiff = 4000

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (self.folder / "files").mkdir()

    def node(self, *options, is_durable=True, **keywords):
        data = self.folder / fresh_name("data") if is_durable else None
        return self.enterContext(Node(*options, data=data, folder=self.folder, **keywords))

    def go_back_to_a_backup(self, node, then):
        """`then` runs after it is taken. Gives a node that has started from it."""
        node.sql("BACKUP TO 'backup'")
        then()
        self.await_sent(node)
        node.stop()
        return self.enterContext(Node(data=self.folder / "files" / "backup"))

    def await_value(self, find, expected, remark=lambda: ""):
        deadline = time.monotonic() + DEADLINE_SECONDS / 3
        while (found := find()) != expected and time.monotonic() < deadline:
            time.sleep(0.01)
        self.assertEqual(found, expected, remark())

    def await_rows(self, node, sql, *expected):
        self.await_value(lambda: node.rows(sql), list(expected), lambda: f"{sql}\n{node.log}")

    def await_state(self, node, name, state):
        self.await_rows(node, f"SELECT connection FROM weir_inputs WHERE name = '{name}'", (state,))

    def await_sent(self, node):
        self.await_rows(node, "SELECT sum(unsent_messages) FROM weir_views", (0,))

    def await_incident(self, node, kind, words):
        """Gives the first such: its position, message and record."""
        sql = (f"SELECT position, message, record FROM weir_incidents WHERE kind = '{kind}'"
               f" AND message LIKE '%{words}%'")
        self.await_value(lambda: node.rows(sql) != [], True, lambda: f"{sql}\n{node.log}")
        return node.rows(sql)[0]

    def assert_no_incident(self, node):
        self.assertEqual(node.rows("SELECT kind, message FROM weir_incidents"), [])

    def assert_refused(self, node, sql, *parts):
        text = node.refusal(sql)
        for part in parts:
            self.assertIn(part, text)
        return text
