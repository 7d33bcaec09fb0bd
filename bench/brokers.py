"""Real brokers on loopback, behind one interface. The connectors' tests use them too."""

import json
import shutil
import signal
import socket
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

from commands import BenchmarkError, Command, run
from servers import HOST, Daemon

TIMEOUT_SECONDS = 60


@dataclass(frozen=True)
class Message:
    value: str | None  # None for a tombstone
    key: str | None = None
    headers: dict[str, str] = field(default_factory=dict)


class Broker(Protocol):
    def create(self, topic: str) -> str:
        """From now on the topic's messages are kept for `take`. Gives its URI."""

    def publish(self, topic: str, values: Sequence[str]) -> None:
        """Returns once the broker has them all."""

    def take(self, topic: str) -> list[Message]:
        """Some of those that it has not given before, in order; none if there are none now."""

    def stop(self) -> None:
        ...

    def start(self) -> object:
        ...


def system_program(name: str) -> str:
    found = shutil.which(name) or shutil.which(name, path="/usr/sbin")
    if found is None:
        raise BenchmarkError(f"{name} is missing; `make test` and `make bench` install it")
    return found


class Mosquitto(Daemon):
    name = "Mosquitto"
    ready_words = " running"
    stop_signal = signal.SIGTERM
    crash_signal = signal.SIGKILL

    def __init__(self, parent: Path, *settings: str) -> None:
        super().__init__(parent)
        self.settings = settings
        self.give_up_root()

    def command(self) -> Command:
        settings = [f"listener {self.port} {HOST}", "allow_anonymous true", "persistence true",
                    f"persistence_location {self.folder}/", "max_queued_messages 0",
                    "max_inflight_messages 1000", "set_tcp_nodelay true", *self.settings]
        path = self.folder / "mosquitto.conf"
        path.write_text("\n".join(settings) + "\n")
        path.chmod(0o644)
        return [system_program("mosquitto"), "-c", str(path)]

    def client(self, program: str, topic: str, *options: str) -> Command:
        return [program, "-h", HOST, "-p", str(self.port), "-V", "5", "-q", "1", "-t", topic,
                "--nodelay", *options]

    def reader(self, topic: str, *options: str) -> Command:
        return self.client("mosquitto_sub", topic, "-i", f"reader-{topic}", "-c", *options)

    def create(self, topic: str) -> str:
        run(self.reader(topic, "-E"))
        return f"mqtt://{HOST}:{self.port}/{topic}"

    def publish(self, topic: str, values: Sequence[str]) -> None:
        """The client numbers its messages in 16 bits, and may leave early if that wraps."""
        for start in range(0, len(values), 50_000):
            subprocess.run(self.client("mosquitto_pub", topic, "-l"), check=True, text=True,
                           input="\n".join(values[start:start + 50_000]) + "\n",
                           timeout=TIMEOUT_SECONDS)

    def take(self, topic: str) -> list[Message]:
        done = subprocess.run(self.reader(topic, "-W", "1", "-F", "%j"), check=False, text=True,
                              capture_output=True)
        messages = []
        for line in done.stdout.splitlines():
            fields = json.loads(line)
            headers = fields.get("properties", {}).get("user-properties", {})
            messages.append(Message(fields["payload"] or None, headers.get("weir-key"), headers))
        return messages


class NatsClient:
    """Just enough of the protocol to publish, and to ask JetStream."""

    def __init__(self, port: int) -> None:
        self.socket = socket.create_connection((HOST, port), TIMEOUT_SECONDS)
        self.reader = self.socket.makefile("rb")
        self.socket.sendall(b'CONNECT {"verbose":false,"headers":true}\r\nSUB answers 1\r\n')

    def close(self) -> None:
        self.reader.close()
        self.socket.close()

    def send(self, subject: str, values: Sequence[str]) -> None:
        """Only the last is answered."""
        bodies = [value.encode() for value in values]
        self.socket.sendall(b"".join(
            b"PUB %s %s%d\r\n%s\r\n" % (subject.encode(), b"answers " * (place == len(bodies)),
                                        len(body), body) for place, body in enumerate(bodies, 1)))

    def receive(self) -> tuple[list[str], str]:
        """The lines of a message's head, and its body."""
        while not (words := self.reader.readline().split())[0].endswith(b"MSG"):
            if words[0] == b"PING":
                self.socket.sendall(b"PONG\r\n")
        data = self.reader.read(int(words[-1]) + 2)[:-2]
        head_length = int(words[-2]) if words[0] == b"HMSG" else 0
        return data[:head_length].decode().strip().splitlines(), data[head_length:].decode()

    def ask(self, subject: str, *values: str) -> None:
        self.send(subject, values)
        answer = json.loads(self.receive()[1])
        if "error" in answer:
            raise BenchmarkError(f"NATS refused {subject}: {answer['error']}")


class Nats(Daemon):
    name = "NATS"
    ready_words = "Server is ready"
    stop_signal = signal.SIGINT
    crash_signal = signal.SIGKILL

    def __init__(self, parent: Path, *options: str) -> None:
        super().__init__(parent)
        self.options = options

    def command(self) -> Command:
        return [system_program("nats-server"), "-a", HOST, "-p", str(self.port), "-js", "-sd",
                str(self.data), *self.options]

    def api(self, request: str, **fields: Any) -> None:
        client = NatsClient(self.port)
        try:
            client.ask(f"$JS.API.{request}", json.dumps(fields) if fields else "")
        finally:
            client.close()

    def create(self, topic: str, *subjects: str) -> str:
        self.api(f"STREAM.CREATE.{topic}", name=topic, subjects=subjects or [topic])
        self.api(f"CONSUMER.DURABLE.CREATE.{topic}.reader", stream_name=topic,
                 config={"durable_name": "reader", "ack_policy": "none"})
        return f"nats://{HOST}:{self.port}/{topic}"

    def publish(self, topic: str, values: Sequence[str]) -> None:
        client = NatsClient(self.port)
        try:
            for start in range(0, len(values), 5000):
                client.ask(topic, *values[start:start + 5000])
        finally:
            client.close()

    def take(self, topic: str) -> list[Message]:
        client = NatsClient(self.port)
        messages: list[Message] = []
        most = 5000
        try:
            client.send(f"$JS.API.CONSUMER.MSG.NEXT.{topic}.reader",
                        [json.dumps({"batch": most, "no_wait": True})])
            while len(messages) < most:
                head, body = client.receive()
                if head and head[0] != "NATS/1.0":
                    break
                headers = dict(line.split(": ", 1) for line in head[1:])
                messages.append(Message(body or None, headers.get("weir-key"), headers))
        finally:
            client.close()
        return messages
