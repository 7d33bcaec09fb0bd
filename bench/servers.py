"""Weir's server and PostgreSQL, each durable, on a free loopback port and in a fresh folder."""

import contextlib
import itertools
import os
import pwd
import re
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self

from commands import BenchmarkError, Command, run

HOST = "127.0.0.1"
PATIENCE_SECONDS = 600
PORTS_IN_BLOCK = 200


def own_ports() -> Iterator[int]:
    """A block that this process claims by a socket's name, below those that the system hands out.

    So nothing takes a server's port while that restarts.
    """
    for first in range(20_000, 32_000, PORTS_IN_BLOCK):
        with socket.socket(socket.AF_UNIX) as claim:
            try:
                claim.bind(f"\0weir-ports-{first}")
            except OSError:
                continue
            yield from itertools.cycle(range(first, first + PORTS_IN_BLOCK))


PORTS = own_ports()


def free_port() -> int:
    for port in itertools.islice(PORTS, PORTS_IN_BLOCK):
        with socket.socket() as probe, contextlib.suppress(OSError):
            probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            probe.bind((HOST, port))
            return port
    raise BenchmarkError("no port is free")


def postgres_program(name: str) -> str:
    """Debian keeps them off the path, in a folder for each version."""
    found = sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"),
                   key=lambda path: float(path.parts[-3]))
    program = str(found[-1]) if found else shutil.which(name)
    if program is None:
        raise BenchmarkError(f"PostgreSQL's {name} is missing; `make bench` installs it")
    return program


class Daemon(ABC):
    """`with` makes its folder and starts it, and in the end kills it and removes the folder."""

    name: str
    ready_words: str
    stop_signal: signal.Signals
    crash_signal: signal.Signals

    def __init__(self, parent: Path) -> None:
        self.parent = parent
        self.port = 0
        self.identity: dict[str, Any] = {}  # arguments of Popen
        self.process: subprocess.Popen[bytes] | None = None

    @abstractmethod
    def command(self) -> Command:
        ...

    def prepare_folder(self) -> None:
        pass

    def give_up_root(self) -> None:
        if os.geteuid() == 0:
            account = pwd.getpwnam("nobody")
            self.identity = {"user": account.pw_uid, "group": account.pw_gid, "extra_groups": []}

    def __enter__(self) -> Self:
        self.folder = Path(tempfile.mkdtemp(prefix="weir-bench-", dir=self.parent))
        if self.identity:
            os.chown(self.folder, self.identity["user"], self.identity["group"])
        self.data = self.folder / "data"
        try:
            self.prepare_folder()
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *exception: object) -> None:
        self.crash()
        shutil.rmtree(self.folder)
        self.settle_disk()

    def settle_disk(self) -> None:
        """Or what is measured next would pay for these writes."""
        os.sync()

    def start(self) -> float:
        """Returns the seconds until it took connections. It keeps its port."""
        self.port = self.port or free_port()
        log = self.folder / "log"
        started = time.monotonic()
        with log.open("wb") as file:
            self.process = subprocess.Popen(
                self.command(), cwd=self.folder, stdin=subprocess.DEVNULL, stdout=file, stderr=file,
                **self.identity)
        while self.ready_words not in log.read_text(errors="replace"):
            if self.process.poll() is not None or time.monotonic() - started > PATIENCE_SECONDS:
                raise BenchmarkError(f"{self.name} did not start (status {self.process.poll()}):\n"
                                     + log.read_text(errors="replace"))
            time.sleep(0.002)
        return time.monotonic() - started

    def end(self, how: signal.Signals) -> int:
        if self.process is None:
            return 0
        self.process.send_signal(how)
        return self.process.wait(PATIENCE_SECONDS)

    def stop(self) -> None:
        if self.end(self.stop_signal) != 0:
            raise BenchmarkError(f"{self.name} did not stop cleanly")

    def crash(self) -> None:
        self.end(self.crash_signal)


class Server(Daemon):
    """One that speaks PostgreSQL's protocol."""

    @property
    def url(self) -> str:
        return f"postgresql://bench@{HOST}:{self.port}/postgres?sslmode=disable"

    def sql(self, *statements: str) -> str:
        """Each is a transaction of its own. Returns the bare rows."""
        options = [word for statement in statements for word in ("-c", statement)]
        return run([postgres_program("psql"), "-XAtq", "-v", "ON_ERROR_STOP=1", *options,
                    self.url]).stdout

    def resident_bytes(self) -> int:
        """Of all its processes. Pages that they share count once."""
        assert self.process is not None
        pid = self.process.pid
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        measure = "Pss" if children else "Rss"
        rollups = "".join(Path(f"/proc/{each}/smaps_rollup").read_text()
                          for each in [pid, *children])
        return 1024 * sum(map(int, re.findall(rf"^{measure}: *(\d+)", rollups, re.MULTILINE)))


class Weir(Server):
    name = "Weir"
    ready_words = "weir is ready"
    stop_signal = signal.SIGTERM
    crash_signal = signal.SIGKILL

    def __init__(self, parent: Path, program: Path, is_durable: bool = True) -> None:
        super().__init__(parent)
        self.program = program
        self.is_durable = is_durable

    def command(self) -> Command:
        return [str(self.program), "serve", *(["--data", str(self.data)] * self.is_durable),
                "--listen", f"{HOST}:{self.port}", "--http", f"{HOST}:0"]

    @property
    def http_url(self) -> str:
        return str(re.findall(r"http://\S+", (self.folder / "log").read_text())[0])


class Postgres(Server):
    name = "PostgreSQL"
    ready_words = "ready to accept connections"
    stop_signal = signal.SIGINT
    crash_signal = signal.SIGQUIT  # as abrupt as kill -9, but it reaches all the processes

    # With the defaults, checkpoints would interrupt a load.
    TUNING = ["shared_buffers=1GB", "max_wal_size=4GB"]

    def __init__(self, parent: Path, is_tuned: bool) -> None:
        super().__init__(parent)
        self.tuning = self.TUNING if is_tuned else []
        self.give_up_root()

    @staticmethod
    def version() -> str:
        return run([postgres_program("postgres"), "--version"]).stdout.split()[2]

    def prepare_folder(self) -> None:
        done = subprocess.run(
            [postgres_program("initdb"), "--auth=trust", "--username=bench", "--encoding=UTF8",
             "--locale=C", "--no-sync", str(self.data)],
            cwd=self.folder, capture_output=True, text=True, check=False, **self.identity)
        if done.returncode != 0:
            raise BenchmarkError(f"initdb failed in {self.folder}:\n{done.stderr.rstrip()}")
        self.settle_disk()

    def command(self) -> Command:
        settings = [f"listen_addresses={HOST}", f"port={self.port}", "unix_socket_directories=",
                    "fsync=on", "synchronous_commit=on", "timezone=UTC", *self.tuning]
        return [postgres_program("postgres"), "-D", str(self.data),
                *(word for setting in settings for word in ("-c", setting))]
