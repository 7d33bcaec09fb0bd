"""PostgreSQL's protocol at its edges: start-up, passwords, TLS, bad messages and limits."""

import base64
import hashlib
import hmac
import ssl
import struct
import tempfile
import unittest
from pathlib import Path

from server_harness import Server
from wire_client import (COPY_DONE, GSS_REQUEST, SSL_REQUEST, SYNC, VERSION, Client, bind, close,
                         copy_data, describe, execute, message, packet, parse, query, run, sized,
                         startup, text)
from wire_harness import WireTest, make_certificate


class StartUp(WireTest):
    def test_the_greeting(self):
        messages = self.open().ask(startup(user="weir")).split(" | ")
        self.assertEqual([messages[0], *messages[-2:]], ["R 0", "K", "Z I"])
        self.assertLessEqual({"S client_encoding=UTF8", "S DateStyle=ISO, MDY", "S TimeZone=UTC",
                              "S integer_datetimes=on", "S standard_conforming_strings=on"},
                             set(messages))
        self.assertRegex(self.client.variables["server_version"], r"^15\.")

    def test_encryption_is_declined(self):
        client = self.open()
        for request in [GSS_REQUEST, SSL_REQUEST]:
            client.send(packet(request))
            self.assertEqual(client.input.read(1), b"N")
        self.assertEqual(client.log_in(), "Z I")

    def test_a_later_version_is_negotiated_down(self):
        client = self.open()
        client.send(startup(VERSION + 2, user="a", **{"_pq_.x": "1"}))
        self.assertEqual(client.receive(), "v")
        self.assertEqual(client.body, struct.pack("!II", VERSION, 1) + b"_pq_.x\0")
        self.assertEqual(client.until("Z")[-1], "Z I")

    def test_parameters_and_options(self):
        self.client = self.connect(user="ann", database="shop", extra_float_digits="2", options=(
            r" -c application_name=a\ b\\ -cextra_float_digits=3 --statement-timeout=5min"))
        self.assertEqual(self.client.variables["application_name"], "a b\\")
        answer = self.client.ask(query("SELECT current_user, current_database();"
                                       "SHOW extra_float_digits; SHOW statement_timeout"))
        self.assertRegex(answer, r"D ann,shop \|.*D 2 \|.*D 5min \|")

    def test_another_time_zone_is_a_warning(self):
        answer = self.open().ask(startup(user="weir", TimeZone="Asia/Tokyo"))
        self.assertRegex(answer, r"N 0A000 .* S TimeZone=UTC .* Z I$")

    def test_bad_openings(self):
        for opening, code in [
                (b"GET / HTTP/1.1\r\n\r\n", "08P01"), (b"\0\0\0\3", "08P01"),
                (packet(VERSION, b"user\0weir"), "08P01"), (packet(2 << 16), "0A000"),
                (packet(SSL_REQUEST, b"more"), "08P01"), (startup(database="weir"), "28000"),
                (startup(user="a", replication="database"), "0A000"),
                (startup(user="a", nonsense="1"), "42704"),
                (startup(user="a", options="-x"), "42601"),
                (startup(user="a", options="-c"), "42601"),
                (startup(user="a", statement_timeout="soon"), "22023")]:
            with self.subTest(opening):
                self.assertRegex(self.open().ask(opening), rf"^(R 0 \| )?E {code} FATAL \| closed$")


class BadMessages(WireTest):
    options = ("--max-message", "100KB")

    def test_a_bad_header_ends_the_connection(self):
        for header in [b"?\0\0\0\4", b"p\0\0\0\4", b"Q\0\0\0\3", b"Q\xff\xff\xff\xff",
                       b"S\0\1\0\0"]:
            with self.subTest(header):
                self.assertEqual(self.connect().ask(header), "E 08P01 FATAL | closed")

    def test_a_bad_body_is_an_error(self):
        self.check(parse("SELECT $1::text") + SYNC, "1 | Z I")
        whole = [parse("SELECT 1", "s", (23,)), bind("a", formats=(0,), results=(0,)),
                 describe("S"), execute(), close("P")]
        bad = [message(chr(sent[0]), body) for sent in whole
               for body in [sent[5:] + b"\0", *(sent[5:end] for end in range(5, len(sent)))]]
        bad += [describe("X"), close("X"), bind(), bind("a", "b"), bind("a", formats=(0, 0))]
        for sent in bad:
            self.check(sent + execute() + SYNC, "E 08P01 | Z I")
        self.check(bind("a", formats=(2,)) + SYNC, "E 22023 | Z I")
        self.check(bind("a", results=(0, 0)) + execute() + SYNC, "2 | E 08P01 | Z I")
        for sent in [message("Q", b"SELECT 1"), query("SELECT 1\0;"), message("S", b"\0")]:
            self.check(sent, "E 08P01 | Z I")

    def test_text_must_be_utf8(self):
        self.check(query("SELECT '\udcff'"), "E 22021 | Z I")
        for value in [b"\xff", b"a\0b"]:
            for formats in [(0,), (1,)]:
                answer = self.client.ask(parse("INSERT INTO t VALUES (4, $1)"),
                                         bind(value, formats=formats), execute(), SYNC)
                self.assertRegex(answer, r"E 22021 \| Z I$")
        self.check(bind(name="\udcff") + SYNC, "E 26000 | Z I")

    def test_function_calls_are_refused(self):
        self.check(message("F", struct.pack("!IHHH", 1, 0, 0, 0)), "E 0A000 | Z I")

    def test_a_long_message_is_refused_before_it_has_come(self):
        filler = " " * 110000
        long_query = query(f"DELETE FROM t{filler}")
        self.check(long_query[:5], "E 54000 | Z I")
        self.check(long_query[5:] + run("DELETE FROM t") + parse(filler) + parse(filler) + SYNC,
                   "1 | 2 | C DELETE 3 | E 54000 | Z I")
        self.check(query("COPY t FROM STDIN") + copy_data(filler) * 2 + COPY_DONE,
                   "G | E 54000 | Z I")
        self.check_keys(1, 2, 3)

    def check_limit(self, make, limit, answer):
        self.client.send(*(make(f"n{number}") for number in range(limit + 1)), SYNC)
        self.assertEqual(self.client.until("Z"), [answer] * limit + ["E 54000", "Z I"])

    def test_statements_and_portals_have_limits(self):
        self.check_limit(lambda name: parse("", name), 10000, "1")
        self.check(close("S", "n0") + parse("SELECT 1", "n0") + SYNC, "3 | 1 | Z I")
        self.check_limit(lambda name: bind(portal=name, name="n0"), 1000, "2")
        self.check(query("DEALLOCATE ALL"), "C DEALLOCATE ALL | Z I")
        for sent in [parse("", "n" * 1001), bind(portal="n" * 1001)]:
            self.check(parse("") + sent + SYNC, "1 | E 42622 | Z I")


def encode(data: bytes) -> str:
    return base64.b64encode(data).decode()


class Passwords(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        certificate, key = make_certificate(folder)
        cls.tls = ssl.create_default_context(cafile=certificate)
        cls.binding = hashlib.sha256(ssl.PEM_cert_to_DER_cert(certificate.read_text())).digest()
        cls.server = cls.enterClassContext(Server(
            "--tls-cert", certificate, "--tls-key", key,
            environment={"WEIR_PASSWORD": "pen", "WEIR_READ_PASSWORD": "glasses"}))

    def open(self, is_encrypted=False, **parameters):
        """Up to the request for a password."""
        client = Client(self.server.port)
        self.addCleanup(client.close)
        if is_encrypted:
            client.send(packet(SSL_REQUEST))
            self.assertEqual(client.input.read(1), b"S")
            client.encrypt(self.tls)
        self.assertEqual(client.ask(startup(user="ann", **parameters), last="R"), "R 10")
        return client

    def prove(self, client, password, header="n,,", binding=b"", nonce=None):
        """Gives what follows the exchange."""
        mechanism = "SCRAM-SHA-256-PLUS" if binding else "SCRAM-SHA-256"
        answer = client.ask(message("p", text(mechanism) + sized(f"{header}n=,r=abc")), last="R")
        if answer != "R 11":
            return answer
        challenge = client.body[4:].decode()
        parts = dict(part.split("=", 1) for part in challenge.split(","))
        self.assertRegex(parts["r"], "^abc.{24}$")
        salted = hashlib.pbkdf2_hmac("sha256", password.encode(), base64.b64decode(parts["s"]),
                                     int(parts["i"]))
        final = f"c={encode(header.encode() + binding)},r={nonce or parts['r']}"
        signed = f"n=,r=abc,{challenge},{final}".encode()
        key = hmac.digest(salted, b"Client Key", "sha256")
        mask = hmac.digest(hashlib.sha256(key).digest(), signed, "sha256")
        proof = encode(bytes(a ^ b for a, b in zip(key, mask)))
        answer = client.ask(message("p", f"{final},p={proof}".encode()), last="R")
        if answer != "R 12":
            return answer
        signature = hmac.digest(hmac.digest(salted, b"Server Key", "sha256"), signed, "sha256")
        self.assertEqual(client.body[4:].decode(), f"v={encode(signature)}")
        return client.ask()

    def test_the_password_gives_the_role(self):
        for password, answer in [("glasses", "E 25006"), ("pen", "C CREATE TABLE")]:
            client = self.open()
            self.assertEqual(client.body[4:], b"SCRAM-SHA-256\0\0")
            self.assertRegex(self.prove(client, password, "y,,"), "Z I$")
            self.assertEqual(client.ask(query("CREATE TABLE t (k INTEGER)")), f"{answer} | Z I")
        self.assertEqual(self.prove(self.open(), "pencil"), "E 28P01 FATAL | closed")

    def test_a_reader_stays_one(self):
        for parameters in [{"read_only": "false"}, {"options": "--Read-Only=false"},
                           {"options": "-c user=root"}]:
            self.assertEqual(self.prove(self.open(**parameters), "glasses"),
                             "R 0 | E 55P02 FATAL | closed")
        client = self.open()
        self.assertRegex(self.prove(client, "glasses"), "Z I$")
        for start in ["SET read_only = false", "RESET ALL", "DISCARD ALL", "BEGIN READ WRITE"]:
            client.ask(query(start))
            self.assertRegex(client.ask(query("CREATE TABLE u (k INTEGER)")), "^E 25")

    def test_nothing_runs_without_a_proof(self):
        for sent in [query("SELECT 1"), message("p", text("pen")), b"p\0\1\0\0",
                     message("p", text("PLAIN") + sized("n,,n=,r=abc")),
                     *(message("p", text("SCRAM-SHA-256") + sized(first))
                       for first in [None, "", "n,,n=,r=", "n,a=b,n=,r=abc", "n,,m=x,n=,r=abc"])]:
            self.assertEqual(self.open().ask(sent), "E 08P01 FATAL | closed")
        self.assertEqual(self.prove(self.open(), "pen", nonce="abc"), "E 08P01 FATAL | closed")

    def test_channel_binding(self):
        header = "p=tls-server-end-point,,"
        client = self.open(is_encrypted=True)
        self.assertEqual(client.body[4:], b"SCRAM-SHA-256-PLUS\0SCRAM-SHA-256\0\0")
        self.assertRegex(self.prove(client, "pen", header, self.binding), "Z I$")
        for is_encrypted, arguments, code in [(True, [header, bytes(32)], "08P01"),
                                              (True, ["y,,"], "28000"),
                                              (False, [header, self.binding], "08P01")]:
            self.assertEqual(self.prove(self.open(is_encrypted), "pen", *arguments),
                             f"E {code} FATAL | closed")

    def test_no_plain_text_crosses_into_tls(self):
        client = Client(self.server.port)
        self.addCleanup(client.close)
        self.assertEqual(client.ask(packet(SSL_REQUEST), startup(user="ann")),
                         "E 08P01 FATAL | closed")
