"""librdkafka's mock cluster, in this process, as a broker. It keeps about 5 MB of a partition."""

import ctypes
import json
import subprocess
from collections.abc import Sequence
from typing import Self

from brokers import TIMEOUT_SECONDS, Message
from commands import BenchmarkError

PRODUCER = 0
BROKER_ID = 1


class Kafka:
    name = "Kafka"

    def __enter__(self) -> Self:
        self.library = library = ctypes.CDLL("librdkafka.so.1")
        for function in ["conf_new", "new", "mock_cluster_new"]:
            getattr(library, f"rd_kafka_{function}").restype = ctypes.c_void_p
        library.rd_kafka_mock_cluster_bootstraps.restype = ctypes.c_char_p
        settings = ctypes.c_void_p(library.rd_kafka_conf_new())
        library.rd_kafka_conf_set(settings, b"log_level", b"0", None, ctypes.c_size_t(0))
        self.handle = ctypes.c_void_p(
            library.rd_kafka_new(PRODUCER, settings, None, ctypes.c_size_t(0)))
        self.cluster = ctypes.c_void_p(library.rd_kafka_mock_cluster_new(self.handle, 1))
        self.address = str(library.rd_kafka_mock_cluster_bootstraps(self.cluster).decode())
        self.taken: dict[str, int] = {}
        return self

    def __exit__(self, *exception: object) -> None:
        self.library.rd_kafka_mock_cluster_destroy(self.cluster)
        self.library.rd_kafka_destroy(self.handle)

    def stop(self) -> None:
        self.library.rd_kafka_mock_broker_set_down(self.cluster, BROKER_ID)

    def start(self) -> None:
        self.library.rd_kafka_mock_broker_set_up(self.cluster, BROKER_ID)

    def create(self, topic: str, partitions: int = 1) -> str:
        self.library.rd_kafka_mock_topic_create(self.cluster, topic.encode(), partitions, 1)
        return f"kafka://{self.address}/{topic}"

    def kcat(self, topic: str, *options: str, lines: str = "") -> str:
        done = subprocess.run(["kcat", "-q", "-b", self.address, "-t", topic, *options],
                              input=lines, capture_output=True, text=True, check=False,
                              timeout=TIMEOUT_SECONDS)
        if done.returncode != 0:
            raise BenchmarkError(f"kcat has failed: {done.stderr}")
        return done.stdout

    def publish(self, topic: str, values: Sequence[str], partition: int = 0) -> None:
        """A key may stand before a value, with a | between. Without a value it is a tombstone."""
        self.kcat(topic, "-P", "-Z", "-K|", "-p", str(partition), lines="\n".join(values) + "\n")

    def take(self, topic: str) -> list[Message]:
        """Of its first partition."""
        lines = self.kcat(topic, "-C", "-J", "-e", "-p", "0", "-X", "fetch.wait.max.ms=10", "-o",
                          str(self.taken.get(topic, "beginning")))
        messages = []
        for fields in map(json.loads, lines.splitlines()):
            headers = fields.get("headers", [])
            messages.append(Message(fields["payload"], fields["key"],
                                    dict(zip(headers[::2], headers[1::2]))))
            self.taken[topic] = fields["offset"] + 1
        return messages
