"""What the tests of PostgreSQL's protocol share."""

import subprocess
import unittest
from pathlib import Path

from server_harness import Server
from wire_client import Client, query


def make_certificate(folder: Path) -> tuple[Path, Path]:
    """One for this machine that signs itself, and its key."""
    certificate, key = folder / "certificate.pem", folder / "key.pem"
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
                    "ec_paramgen_curve:P-256", "-nodes", "-subj", "/CN=localhost", "-addext",
                    "subjectAltName=IP:127.0.0.1,DNS:localhost", "-out", certificate, "-keyout",
                    key], check=True, capture_output=True)
    return certificate, key


class WireTest(unittest.TestCase):
    """A class shares a server. Each test has a client, and a table t with the keys 1, 2 and 3."""

    maxDiff = None
    options: tuple[str, ...] = ()

    @classmethod
    def setUpClass(cls) -> None:
        cls.server = cls.enterClassContext(Server(*cls.options))

    def setUp(self) -> None:
        self.client = self.connect()
        answer = self.client.ask(query(
            "DROP TABLE IF EXISTS t; CREATE TABLE t (k INTEGER PRIMARY KEY, v TEXT);"
            "INSERT INTO t VALUES (1, 'a'), (2, 'b'), (3, 'c')"))
        self.assertIn("C INSERT 0 3 | Z I", answer)

    def open(self) -> Client:
        client = Client(self.server.port)
        self.addCleanup(client.close)
        return client

    def connect(self, **parameters: str) -> Client:
        client = self.open()
        self.assertEqual(client.log_in(**parameters), "Z I", client.report)
        return client

    def check(self, messages: bytes, expected: str, last: str = "Z") -> None:
        self.assertEqual(self.client.ask(messages, last=last), expected, self.client.report)

    def check_keys(self, *keys: int) -> None:
        self.client.send(query("SELECT k FROM t ORDER BY k"))
        self.assertEqual(self.client.until("Z")[1:-2], [f"D {key}" for key in keys])
