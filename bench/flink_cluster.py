"""A Flink cluster on loopback, started by Flink's own scripts, for the tests and the benchmarks."""

import json
import os
import shutil
import subprocess
import time
import urllib.request
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self, TypeVar

from commands import BenchmarkError, run
from servers import HOST, free_port

ROOT = Path(__file__).resolve().parent.parent
PATIENCE_SECONDS = 180
SLOTS = 2

OPEN_PACKAGES = [f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in [
    "java.lang", "java.lang.reflect", "java.net", "java.io", "java.nio", "sun.nio.ch", "java.text",
    "java.time", "java.util", "java.util.concurrent", "java.util.concurrent.atomic"]]

# For a JVM that lives too briefly to gain from its optimising compiler.
QUICK_START = "-XX:TieredStopAtLevel=1"

LOGGING = """\
rootLogger.level = WARN
rootLogger.appenderRef.errors.ref = Errors
appender.errors.name = Errors
appender.errors.type = CONSOLE
appender.errors.target = SYSTEM_ERR
appender.errors.layout.type = PatternLayout
appender.errors.layout.pattern = %d %p %c %m%n
"""

Found = TypeVar("Found")


def flink_home(build: Path) -> Path:
    """$FLINK_HOME, or else a folder in the build, where Flink is installed if need be."""
    home = Path(os.environ.get("FLINK_HOME") or build / "flink").resolve()
    run([str(ROOT / "scripts" / "flink.sh"), str(home)])
    return home


def wait_for(what: str, find: Callable[[], Found | None]) -> Found:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (found := find()):
        if time.monotonic() > deadline:
            raise BenchmarkError(f"waited in vain for {what}")
        time.sleep(0.1)
    return found


class Cluster:
    """A JobManager and two TaskManagers. Their files and logs are in `folder`."""

    def __init__(self, home: Path, folder: Path, settings: dict[str, str]) -> None:
        self.home = home
        self.folder = folder
        self.port = free_port()
        self.job_manager: subprocess.Popen[bytes] | None = None
        self.task_managers: list[subprocess.Popen[bytes]] = []
        self.environment = os.environ | {"FLINK_HOME": str(home), "FLINK_CONF_DIR": str(folder),
                                         "FLINK_LOG_DIR": str(folder), "FLINK_PID_DIR": str(folder)}
        all_settings = {
            "env.java.opts.all": " ".join([*OPEN_PACKAGES, "-XX:+UseSerialGC",
                                           f"-Djava.io.tmpdir={folder}"]),
            "env.java.opts.client": QUICK_START,
            "env.java.opts.jobmanager": QUICK_START,
            "env.pid.dir": str(folder),
            **{key: HOST for key in ["jobmanager.bind-host", "jobmanager.rpc.address",
                                     "taskmanager.bind-host", "taskmanager.host", "rest.address",
                                     "rest.bind-address"]},
            "rest.port": str(self.port),
            "jobmanager.rpc.port": str(free_port()),
            "jobmanager.memory.process.size": "1200m",
            "taskmanager.memory.process.size": "4g",
            "taskmanager.memory.managed.size": "256m",
            "taskmanager.numberOfTaskSlots": str(SLOTS),
            "taskmanager.load-balance.mode": "SLOTS",
            "parallelism.default": "2",
        } | settings
        (folder / "config.yaml").write_text("".join(
            f"{key}: {value}\n" for key, value in all_settings.items()))
        for name in ["console", "cli"]:
            (folder / f"log4j-{name}.properties").write_text(LOGGING)

    def start(self, script: str) -> subprocess.Popen[bytes]:
        with (self.folder / f"{script}.log").open("ab") as log:
            return subprocess.Popen([self.home / "bin" / f"{script}.sh", "start-foreground"],
                                    env=self.environment, cwd=self.folder,
                                    stdin=subprocess.DEVNULL, stdout=log, stderr=log)

    def add_task_manager(self) -> None:
        self.task_managers.append(self.start("taskmanager"))

    def kill_task_manager(self) -> None:
        killed = self.task_managers.pop(0)
        killed.kill()
        killed.wait()

    def count_task_managers(self) -> int:
        if any(process.poll() is not None for process in self.processes()):
            raise BenchmarkError(f"one of Flink's processes has ended:\n{self.logs()}")
        try:
            return int(self.ask("overview")["taskmanagers"])
        except OSError:
            return 0

    def __enter__(self) -> Self:
        try:
            self.job_manager = self.start("jobmanager")
            self.add_task_manager()
            self.add_task_manager()
            wait_for("Flink to start", lambda: self.count_task_managers() == 2)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        for process in self.processes():
            process.kill()
            process.wait()

    def processes(self) -> list[subprocess.Popen[bytes]]:
        return [*filter(None, [self.job_manager]), *self.task_managers]

    def logs(self) -> str:
        return "".join(path.read_text(errors="replace")[-3000:]
                       for path in sorted(self.folder.glob("*manager.log")))

    def ask(self, path: str, body: dict[str, Any] | None = None) -> Any:
        """Flink's REST interface. With a body, it is a POST."""
        request = urllib.request.Request(f"http://{HOST}:{self.port}/{path}",
                                         None if body is None else json.dumps(body).encode())
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(request, timeout=PATIENCE_SECONDS) as response:
            return json.load(response)

    def flink(self, *arguments: str | Path) -> subprocess.CompletedProcess[str]:
        """Flink's command line."""
        return subprocess.run([self.home / "bin" / "flink", *arguments], env=self.environment,
                              stdin=subprocess.DEVNULL, capture_output=True, text=True,
                              timeout=10 * PATIENCE_SECONDS, check=False)

    def submit(self, *arguments: str | Path) -> str:
        """Takes what follows `flink run`, and gives the job's id."""
        done = self.flink("run", "--detached", *arguments)
        if done.returncode != 0:
            raise BenchmarkError(f"flink run has failed:\n{done.stdout}{done.stderr}")
        return done.stdout.split("JobID ")[1].split()[0]

    def jar_with(self, weir_jar: Path, source: Path, folder: Path) -> list[str | Path]:
        """Makes a jar as a user would, with Weir's classes inside, and gives what runs it."""
        classes = folder / "classes"
        run(["javac", "-proc:none", "-encoding", "UTF-8", "-d", str(classes), "-cp",
             f"{weir_jar}:{self.home}/lib/*", str(source)])
        jar = shutil.copy(weir_jar, folder)
        run(["jar", "--update", "--file", jar, "-C", str(classes), "."])
        return ["-c", source.stem, jar]

    def state_of(self, job: str) -> str:
        return str(self.ask(f"jobs/{job}/status")["status"])

    def failures_of(self, job: str) -> str:
        entries = self.ask(f"jobs/{job}/exceptions")["exceptionHistory"]["entries"]
        return "\n".join(entry["stacktrace"] for entry in entries)

    def await_end(self, job: str) -> None:
        while (state := self.state_of(job)) not in ["FINISHED", "FAILED", "CANCELED"]:
            time.sleep(0.25)
        if state != "FINISHED":
            raise BenchmarkError(f"the job has ended as {state}:\n{self.failures_of(job)}")

    def stop_with_savepoint(self, job: str) -> str:
        """Gives the savepoint's path."""
        asked = self.ask(f"jobs/{job}/stop", {"targetDirectory": str(self.folder / "savepoints")})
        path = f"jobs/{job}/savepoints/{asked['request-id']}"
        wait_for("a savepoint", lambda: bool(self.ask(path).get("operation")))
        outcome = self.ask(path)["operation"]
        if "location" not in outcome:
            raise BenchmarkError(f"the savepoint has failed: {outcome}")
        return str(outcome["location"])
