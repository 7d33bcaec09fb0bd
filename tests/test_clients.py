"""psql, psycopg, node-postgres and the JDBC driver against one server, under TLS and SCRAM."""

import os
import signal
import subprocess
import tempfile
import unittest
from pathlib import Path

from command import ROOT, TIMEOUT_SECONDS, WEIR
from server_harness import HOST, Server, clean_environment
from wire_harness import make_certificate

CLIENTS = ROOT / "tests" / "clients"
DEBIAN_PYTHON = "/usr/bin/python3"
JDBC_DRIVER = "/usr/share/java/postgresql.jar"
IS_SLOW = bool(os.environ.get("WEIR_IS_SLOW"))

# SASLprep changes its no-break space, soft hyphen, ligature and combining accent.
READ_PASSWORD = "a\u00a0b\u00adc\ufb01e\u0301"

SCHEMA = """
CREATE TABLE stock (id INTEGER PRIMARY KEY, name TEXT NOT NULL, price NUMERIC(8, 2) DEFAULT 1);
CREATE INDEX stock_name ON stock (name);
CREATE VIEW cheap AS SELECT name FROM stock WHERE price < 2;
CREATE MATERIALIZED VIEW total AS SELECT count(*) AS n FROM stock;
CREATE STREAM sales (id INTEGER);
"""


class Clients(unittest.TestCase):
    maxDiff = None

    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        certificate, key = make_certificate(cls.folder)
        (cls.folder / "schema.sql").write_text(SCHEMA)
        server = cls.enterClassContext(Server(
            cls.folder / "schema.sql", "--tls-cert", certificate, "--tls-key", key,
            environment={"WEIR_PASSWORD": "pen", "WEIR_READ_PASSWORD": READ_PASSWORD}))
        cls.environment = clean_environment() | {
            "PGHOST": HOST, "PGPORT": str(server.port), "PGUSER": "ann", "PGDATABASE": "weir",
            "PGPASSWORD": "pen", "PGSSLMODE": "verify-full", "PGSSLROOTCERT": str(certificate),
            "PGCHANNELBINDING": "require", "NODE_EXTRA_CA_CERTS": str(certificate),
            "NODE_PATH": str(WEIR.parent / "clients" / "node_modules"), "LC_ALL": "C.UTF-8",
        }

    def run_client(self, *command, status=0, stdin="", **environment):
        done = subprocess.run(command, cwd=self.folder, env=self.environment | environment,
                              input=stdin, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                              text=True, timeout=TIMEOUT_SECONDS)
        self.assertEqual(done.returncode, status, done.stdout)
        return done.stdout

    def psql(self, script, **options):
        return self.run_client("psql", "-XAw", "-v", "ON_ERROR_STOP=1", stdin=script, **options)

    def test_psycopg(self):
        self.assertRegex(self.run_client(DEBIAN_PYTHON, CLIENTS / "test_psycopg.py"), r"Ran \d\d ")

    @unittest.skipIf(IS_SLOW, "the release build is enough")
    def test_node(self):
        self.assertRegex(self.run_client("node", CLIENTS / "test_node.js"), "pass [1-9]")

    @unittest.skipIf(IS_SLOW, "the release build is enough")
    def test_jdbc(self):
        output = self.run_client("java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-cp",
                                 JDBC_DRIVER, CLIENTS / "TestJdbc.java")
        self.assertRegex(output, r"[1-9]\d* passed, 0 failed")

    def test_psql_lists_objects(self):
        output = self.psql("\\t\n" + "".join(f"\\echo {command[1:]}\n{command}\n" for command in [
            r"\dt sto*", r"\dv", r"\dm", r"\di sto*"]))
        self.assertEqual(output.splitlines()[1:], [
            "dt sto*", "public|stock|table|ann", "dv", "public|cheap|view|ann",
            "dm", "public|total|materialized view|ann",
            "di sto*", "public|stock_name|index|ann|stock", "public|stock_pkey|index|ann|stock"])
        output = self.psql("\\d\n\\d+\n\\l\n\\dn\n\\du\n\\df\n")
        for part in ["public|sales|", "public|stock|table|", "\nweir|", "|UTF8|"]:
            self.assertIn(part, output)

    def test_psql_describes_objects(self):
        self.assertEqual(self.psql("\\d stock\n").splitlines()[:5], [
            'Table "public.stock"', "Column|Type|Collation|Nullable|Default",
            "id|integer||not null|", "name|text||not null|", "price|numeric(8,2)|||1"])
        output = self.run_client("psql", "-Xw", "-v", "ON_ERROR_STOP=1", stdin=(
            "\\d+ stock\n\\d+ cheap\n\\d+ total\n\\d sales\nSELECT 1.5::real AS x \\gdesc\n"))
        for part in ['"stock_pkey" PRIMARY KEY', '"stock_name" ', "WHERE price < 2", "count(*)",
                     '"public.sales"', "| real"]:
            self.assertIn(part, output)

    def test_psql_copies_in_a_transaction(self):
        rows = "1,\"a,b\",2.50\n2,c,\n"
        (self.folder / "in.csv").write_text(rows)
        output = self.psql("BEGIN;\n\\copy stock FROM in.csv CSV\nCOPY stock FROM STDIN;\n"
                           "3\td\t\\N\n\\.\n"
                           "\\copy (SELECT * FROM stock ORDER BY id) TO out.csv CSV\n"
                           "ROLLBACK;\nSELECT n, n = 0 AS none FROM total;\n")
        self.assertEqual(output, "BEGIN\nCOPY 2\nCOPY 1\nCOPY 3\nROLLBACK\nn|none\n0|t\n(1 row)\n")
        self.assertEqual((self.folder / "out.csv").read_text(), rows + "3,d,\n")

    def test_psql_shows_where_an_error_is(self):
        self.assertIn("LINE 2: 'é', nowhere FROM stock;\n             ^\n",
                      self.psql("SELECT\n'é', nowhere FROM stock;", status=3))

    def test_psql_subscribes_until_ctrl_c(self):
        command = ["stdbuf", "-oL", "psql", "-Xw", "-c", "COPY (SUBSCRIBE total) TO STDOUT"]
        with subprocess.Popen(command, env=self.environment, stdout=subprocess.PIPE,
                              stderr=subprocess.PIPE, text=True) as psql:
            self.addCleanup(psql.kill)
            self.assertRegex(psql.stdout.readline(), r"\t1\t0\n")
            psql.send_signal(signal.SIGINT)
            self.assertIn("canceling statement", psql.communicate(timeout=TIMEOUT_SECONDS)[1])

    def test_psql_passwords(self):
        self.assertIn("authentication failed", self.psql("", status=2, PGPASSWORD="wrong"))
        output = self.psql("SELECT n FROM total;\nDELETE FROM stock;\n", status=3,
                           PGPASSWORD=READ_PASSWORD)
        self.assertRegex(output, r"(?s)\(1 row\).*read.only")
