"""weir serve: secrets, roles, TLS, web pages, and the folders that clients may reach."""

import base64
import os
import socket
import ssl
import struct
import subprocess
import tempfile
import unittest
from pathlib import Path
from unittest import mock

from command import CommandTest
from server_harness import DEADLINE_SECONDS, FREE_PORTS, HOST, Server, clean_environment

SSL_REQUEST = struct.pack("!II", 8, 80877103)


def bearer(token: str) -> dict[str, str]:
    return {"Authorization": f"Bearer {token}"}


def basic(password: str) -> dict[str, str]:
    return {"Authorization": "Basic " + base64.b64encode(f"anyone:{password}".encode()).decode()}


class RefusalTest(CommandTest):
    """Each of these ends before it has opened a socket."""

    def refusal(self, *options: str, **environment: str) -> str:
        with mock.patch.dict(os.environ, {**clean_environment(), **environment}, clear=True):
            return self.weir("serve", *FREE_PORTS, *options, status=2)[1]

    def test_beyond_loopback_a_secret_is_needed(self) -> None:
        self.assertIn("WEIR_PASSWORD", self.refusal("--listen", "0.0.0.0:0"))
        self.assertIn("WEIR_PASSWORD", self.refusal("--listen", "[::]:0", WEIR_TOKEN="t"))
        self.assertIn("WEIR_TOKEN", self.refusal("--http", "0.0.0.0:0"))

    def test_secrets_that_protect_nothing(self) -> None:
        self.write("empty", "\n")
        self.assertIn("WEIR_PASSWORD is empty", self.refusal(WEIR_PASSWORD=""))
        self.assertIn("must hold one line", self.refusal("--token-file", "empty"))
        self.assertIn("cannot read", self.refusal("--password-file", "missing"))
        errors = self.refusal(WEIR_TOKEN="hunter2", WEIR_READ_TOKEN="hunter2")
        self.assertIn("are the same", errors)
        self.assertNotIn("hunter2", errors)

    def test_clients_may_not_reach_what_the_server_trusts(self) -> None:
        self.write("shared/token", "t")
        (self.folder / "link").symlink_to("shared")
        for options in (["--data", "link/new/data"], ["--data", "."], ["--plugins", "shared"],
                        ["--token-file", "shared/token"]):
            self.assertIn("would let clients", self.refusal("--allow-files", "shared", *options))

    def test_a_certificate_that_is_none(self) -> None:
        self.write("text", "hello")
        _, errors = self.weir("serve", *FREE_PORTS, "--tls-cert", "text", "--tls-key", "text",
                              status=1)
        self.assertIn('cannot use "text" as the TLS certificate', errors)

    def test_by_default_clients_reach_no_file(self) -> None:
        self.write("rows.csv", "k\n1\n")
        with Server(folder=self.folder) as server:
            for sql in ("SELECT * FROM 'rows.csv'", "COPY (SELECT 1) TO 'out.csv'",
                        "CREATE FUNCTION f(int) RETURNS int AS './f.so', 'f' LANGUAGE C"):
                self.assertEqual(server.request("POST", "/v1/sql", sql).status, 403, sql)
        self.assertFalse((self.folder / "out.csv").exists())


class GuardedServerTest(unittest.TestCase):
    folder: Path
    server: Server

    @classmethod
    def setUpClass(cls) -> None:
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
                        "ec_paramgen_curve:P-256", "-nodes", "-subj", "/CN=localhost", "-addext",
                        f"subjectAltName=IP:{HOST}", "-keyout", "key.pem", "-out", "cert.pem"],
                       cwd=cls.folder, check=True, capture_output=True)
        (cls.folder / "token").write_text("write-token\n")
        (cls.folder / "shared").mkdir()
        cls.server = cls.enterClassContext(Server(
            "--tls-cert", "cert.pem", "--tls-key", "key.pem", "--token-file", "token",
            "--allow-host", "weir.example", "--allow-origin", "https://app.example",
            "--allow-files", "shared", folder=cls.folder,
            environment={"WEIR_PASSWORD": "write:pw", "WEIR_READ_PASSWORD": "read-pw",
                         "WEIR_READ_TOKEN": "read-token"}))
        cls.server.tls = ssl.create_default_context(cafile=cls.folder / "cert.pem")
        cls.server.headers = bearer("write-token")
        cls.server.sql("CREATE TABLE t (k INTEGER)")

    def status(self, sql: str = "SELECT 1", headers: dict[str, str] | None = None) -> int:
        return self.server.request("POST", "/v1/sql", sql, headers).status

    def psql(self, password: str, sql: str) -> str:
        environment = {**clean_environment(), "PGPASSWORD": password, "PGSSLMODE": "verify-full",
                       "PGSSLROOTCERT": str(self.folder / "cert.pem")}
        return subprocess.run(["psql", "-XAtw", self.server.url, "-c", sql], env=environment,
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True,
                              timeout=DEADLINE_SECONDS).stdout

    def test_only_the_whole_secret_will_do(self) -> None:
        for headers in (bearer("write-toke"), bearer("write-token2"), bearer(""), basic(""),
                        basic("write:pw\0"), basic("write-token"), {"Authorization": "Basic !"},
                        {"Authorization": ""}):
            self.assertEqual(self.status(headers=headers), 401, headers)
        for path, status in (("/metrics", 401), ("/v1/subscribe/t", 401), ("/healthz", 200)):
            self.assertEqual(self.server.request("GET", path, None, bearer("x")).status, status)
        self.assertEqual(self.status("DELETE FROM t", basic("write:pw")), 200)

    def test_a_reader_cannot_write(self) -> None:
        for headers in (bearer("read-token"), basic("read-pw")):
            self.assertEqual(self.status("SELECT * FROM t", headers), 200)
            self.assertEqual(self.server.request("GET", "/metrics", None, headers).status, 200)
            response = self.server.request("POST", "/v1/ingest/t", "k\n1\n", headers)
            self.assertEqual(response.status, 403)
            for sql in ("INSERT INTO t VALUES (1)", "DROP TABLE t", "COPY t TO 't.csv'",
                        "BEGIN READ WRITE; DROP TABLE t"):
                self.assertEqual(self.status(sql, headers), 403, sql)

    def test_postgres_clients_get_tls_and_the_same_roles(self) -> None:
        self.assertEqual(self.psql("write:pw", "DELETE FROM t"), "DELETE 0\n")
        self.assertIn("read-only", self.psql("read-pw", "DELETE FROM t"))
        self.assertIn("FATAL", self.psql("write-token", "SELECT 1"))

    def test_tls_carries_much_in_both_directions(self) -> None:
        text = "0123456789" * 200_000
        self.assertEqual(self.server.sql(f"SELECT '{text}' AS v"), [{"v": text}])

    def test_what_is_not_tls_gets_no_answer(self) -> None:
        plain = b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n"
        for port, sent in ((self.server.http_port, plain), (self.server.port, SSL_REQUEST + plain)):
            with socket.create_connection((HOST, port), DEADLINE_SECONDS) as connection:
                connection.sendall(sent)
                self.assertNotIn(connection.recv(1), (b"H", b"S"))

    def test_a_name_that_was_not_allowed(self) -> None:
        for host, status in (("localhost:1", 200), ("[::1]:1", 200), ("WEIR.example:443", 200),
                             ("other.example", 403), ("localhost.other.example", 403),
                             ("127.0.0.1.other.example", 403)):
            self.assertEqual(self.status(headers={"Host": host}), status, host)

    def test_pages_of_other_sites(self) -> None:
        own = f"https://{HOST}:{self.server.http_port}"
        for headers, status in (({"Origin": own}, 200), ({"Origin": "null"}, 403),
                                ({"Origin": f"https://{HOST}:1"}, 403),
                                ({"Origin": "https://app.example.other"}, 403),
                                ({"Sec-Fetch-Site": "cross-site"}, 403)):
            self.assertEqual(self.status(headers=headers), status, headers)
        allowed = {"Origin": "https://app.example", "Authorization": ""}
        for method, status in (("OPTIONS", 204), ("POST", 401)):
            response = self.server.request(method, "/v1/sql", None, allowed)
            self.assertEqual((response.status, response.headers["Access-Control-Allow-Origin"]),
                             (status, "https://app.example"))

    def test_files_only_in_the_shared_folder(self) -> None:
        self.assertEqual(self.status(f"COPY (SELECT 1) TO '{self.folder}/shared/one.csv'"), 200)
        self.assertEqual((self.folder / "shared" / "one.csv").read_text(), "1\n")
        self.assertEqual(self.status(f"COPY t FROM '{self.folder}/shared/../token'"), 403)

    def test_secrets_leave_the_environment(self) -> None:
        self.assertNotIn(b"read-pw", Path(f"/proc/{self.server.process.pid}/environ").read_bytes())
        self.assertNotRegex(self.server.log, "-token|pw")
