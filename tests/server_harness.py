"""A real `weir serve` on free loopback ports, and small clients for it.

    with Server("--memory", "64MB", data=folder / "data") as server:
        server.sql("CREATE TABLE t (k INTEGER PRIMARY KEY)")
        server.kill()
        server.start()
        assert server.psql("SELECT count(*) FROM t") == "0\\n"
"""

import http.client
import json
import os
import re
import signal
import socket
import ssl
import struct
import subprocess
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from command import WEIR

DEADLINE_SECONDS = 60
HOST = "127.0.0.1"
FREE_PORTS = ("--listen", f"{HOST}:0", "--http", f"{HOST}:0")


def wait_until(holds: Callable[[], object], what: str = "a condition") -> None:
    deadline = time.monotonic() + DEADLINE_SECONDS
    while not holds():
        if time.monotonic() > deadline:
            raise AssertionError(f"gave up waiting for {what}")
        time.sleep(0.01)


def clean_environment() -> dict[str, str]:
    """Without the secrets and settings of whoever runs the tests."""
    unwanted = re.compile(r"PG.*|WEIR_(READ_)?(PASSWORD|TOKEN)")
    return {name: value for name, value in os.environ.items() if not unwanted.fullmatch(name)}


@dataclass
class Response:
    status: int
    headers: http.client.HTTPMessage
    text: str

    def json(self) -> Any:
        return json.loads(self.text)


class Events:
    """A stream of server-sent events, as pairs of name and data. A row's name is "row"."""

    def __init__(self, connection: http.client.HTTPConnection) -> None:
        self.connection = connection
        self.response = connection.getresponse()
        assert self.response.status == 200, self.response.read()

    def __iter__(self) -> Iterator[tuple[str, Any]]:
        name = "row"
        while line := self.response.readline().decode():
            if line.startswith(":"):
                yield "comment", line[1:].strip()
            elif line.startswith("event: "):
                name = line.removeprefix("event: ").strip()
            elif line.startswith("data: "):
                yield name, json.loads(line.removeprefix("data: "))
                name = "row"

    def next(self) -> tuple[str, Any]:
        return next(event for event in self if event[0] != "comment")

    def rows_until(self, last: str) -> tuple[list[Any], Any]:
        """The rows before the event of that name, and its data."""
        rows = []
        for name, data in self:
            if name == last:
                return rows, data
            assert name != "error", data
            if name == "row":
                rows.append(data)
        raise AssertionError(f"the events ended without {last}")

    def close(self) -> None:
        self.response.close()
        self.connection.close()


class Session:
    """Simple queries over the PostgreSQL protocol, without a password. Sending does not wait."""

    def __init__(self, port: int) -> None:
        self.socket = socket.create_connection((HOST, port), DEADLINE_SECONDS)
        self.reader = self.socket.makefile("rb")
        body = struct.pack("!I", 3 << 16) + b"user\0weir\0\0"
        self.socket.sendall(struct.pack("!I", len(body) + 4) + body)
        self.rows: list[list[str | None]] = []
        self.error: dict[str, str] = {}
        self.receive()

    def send(self, *queries: str) -> None:
        bodies = [query.encode() + b"\0" for query in queries]
        self.socket.sendall(b"".join(b"Q" + struct.pack("!I", len(b) + 4) + b for b in bodies))

    def take_row(self, body: bytes) -> None:
        row: list[str | None] = []
        offset = 2
        while offset < len(body):
            length, = struct.unpack_from("!i", body, offset)
            row.append(None if length < 0 else body[offset + 4:offset + 4 + length].decode())
            offset += 4 + max(length, 0)
        self.rows.append(row)

    def receive(self) -> str:
        """Reads one answer into `rows` and `error`, or up to the end. Gives any SQLSTATE."""
        self.rows, self.error = [], {}
        while head := self.reader.read(5):
            body = self.reader.read(struct.unpack("!I", head[1:])[0] - 4)
            if head[:1] == b"Z":
                break
            if head[:1] == b"D":
                self.take_row(body)
            elif head[:1] == b"E":
                self.error = {part[0]: part[1:] for part in body.decode().split("\0") if part}
        else:
            self.error = self.error or {"C": "closed"}
        return self.error.get("C", "")

    def query(self, sql: str) -> list[list[str | None]]:
        self.send(sql)
        assert self.receive() == "", self.error
        return self.rows

    def close(self) -> None:
        self.reader.close()
        self.socket.close()


class Server:
    """Starts with `with` or `start`. Each start picks new ports. `log` is its standard error."""

    def __init__(self, *options: str | Path, data: Path | None = None, folder: Path | None = None,
                 environment: Mapping[str, str] | None = None) -> None:
        self.options = [*FREE_PORTS, *options, *(["--data", data] if data else [])]
        self.folder = folder
        self.environment = {**clean_environment(), **(environment or {})}
        self.headers: dict[str, str] = {}  # of every HTTP request
        self.tls: ssl.SSLContext | None = None  # for every HTTP request
        self.port = 0
        self.http_port = 0
        self.log = ""
        self.is_running = False

    def __enter__(self) -> "Server":
        return self.start()

    def __exit__(self, *exception: object) -> None:
        if self.is_running:
            self.stop()

    def read_log(self, is_ready: threading.Event) -> None:
        assert self.process.stderr is not None
        with self.process.stderr as lines:
            for line in lines:
                self.log += line
                if line.startswith("weir is ready"):
                    is_ready.set()
        is_ready.set()

    def start(self, stdout: Any = subprocess.DEVNULL) -> "Server":
        self.log = ""
        self.process = subprocess.Popen(
            [WEIR, "serve", *self.options], cwd=self.folder, env=self.environment,
            stdin=subprocess.DEVNULL, stdout=stdout, stderr=subprocess.PIPE, errors="replace")
        self.is_running = True
        is_ready = threading.Event()
        self.log_reader = threading.Thread(target=self.read_log, args=[is_ready], daemon=True)
        self.log_reader.start()
        is_ready.wait(DEADLINE_SECONDS)
        line = re.search(r"^weir is ready.*", self.log, re.MULTILINE)
        if line is None:
            self.kill()
            raise AssertionError(f"the server did not start:\n{self.log}")
        ports = dict(re.findall(r"(postgres|http)s?://\S+:(\d+)", line[0]))
        self.port, self.http_port = int(ports.get("postgres", 0)), int(ports.get("http", 0))
        return self

    def wait(self) -> int:
        """For the process to end. Gives its exit status."""
        try:
            return self.process.wait(DEADLINE_SECONDS)
        finally:
            self.process.kill()
            self.log_reader.join()
            self.is_running = False

    def stop(self) -> None:
        """Sends SIGTERM, and checks that the server ends well."""
        self.process.send_signal(signal.SIGTERM)
        status = self.wait()
        assert status == 0, f"the server ended with {status}:\n{self.log}"

    def kill(self) -> None:
        """kill -9."""
        self.process.kill()
        self.wait()

    def restart(self) -> None:
        self.stop()
        self.start()

    def wait_for_log(self, part: str) -> None:
        wait_until(lambda: part in self.log, f"{part!r} in the log")

    @property
    def url(self) -> str:
        """For libpq and the drivers."""
        return f"postgresql://weir@{HOST}:{self.port}/weir"

    def session(self) -> Session:
        return Session(self.port)

    def psql(self, sql: str) -> str:
        """The bare rows, with | between their values."""
        done = subprocess.run(["psql", "-XAtq", "-v", "ON_ERROR_STOP=1", self.url, "-c", sql],
                              env=clean_environment(), capture_output=True, text=True,
                              timeout=DEADLINE_SECONDS)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def http(self) -> http.client.HTTPConnection:
        if self.tls is None:
            return http.client.HTTPConnection(HOST, self.http_port, timeout=DEADLINE_SECONDS)
        return http.client.HTTPSConnection(HOST, self.http_port, timeout=DEADLINE_SECONDS,
                                           context=self.tls)

    def request(self, method: str, path: str, body: str | bytes | None = None,
                headers: Mapping[str, str] | None = None) -> Response:
        connection = self.http()
        try:
            connection.request(method, path, body.encode() if isinstance(body, str) else body,
                               {**self.headers, **(headers or {})})
            response = connection.getresponse()
            return Response(response.status, response.headers, response.read().decode())
        finally:
            connection.close()

    def sql(self, sql: str, *parameters: object) -> list[dict[str, Any]]:
        """Runs statements over HTTP, and gives the rows of the last."""
        body = json.dumps({"sql": sql, "params": parameters}) if parameters else sql
        response = self.request("POST", "/v1/sql", body)
        assert response.status == 200, response.text
        return response.json()["results"][-1].get("rows", [])

    def subscribe(self, name: str) -> Events:
        connection = self.http()
        connection.request("GET", f"/v1/subscribe/{name}", headers=self.headers)
        return Events(connection)

    def watch(self, sql: str, query: str = "") -> Events:
        connection = self.http()
        connection.request("POST", f"/v1/watch{query}", sql.encode(), self.headers)
        return Events(connection)

    def metrics(self) -> dict[str, float]:
        """By name, with the labels as they are written."""
        response = self.request("GET", "/metrics")
        assert response.status == 200, response.text
        samples = [line.rpartition(" ") for line in response.text.splitlines() if line[0] != "#"]
        return {name: float(value) for name, _, value in samples}
