"""Flink's side: finding it, compiling the driver, running a query, and keeping the outcome."""

import hashlib
import json
import os
import platform
import tempfile
from collections import Counter
from dataclasses import astuple, dataclass
from functools import cached_property
from pathlib import Path
from string import Template

from commands import BenchmarkError, Cost, median_of, run
from context import Bench
from flink_cluster import OPEN_PACKAGES, flink_home

from . import answers
from .suite import HERE, Input, home_of, sql_of

JAVA_SOURCES = [HERE / "Driver.java", HERE / "PreparedTables.java"]

# Memory that is never touched is not resident, so the old generation counts only as it fills.
JVM_OPTIONS = [
    "-XX:+UseSerialGC", "-Xms3g", "-Xmx3g", "-Xmn128m", "-XX:-UseDynamicNumberOfCompilerThreads",
    "-XX:MetaspaceSize=256m", "-XX:MarkSweepDeadRatio=0",
    *OPEN_PACKAGES,
]

SETTINGS = {
    "parallelism.default": "1",
    "pipeline.object-reuse": "true",
    "state.backend.type": "hashmap",
    "table.optimizer.agg-phase-strategy": "ONE_PHASE",
    "table.local-time-zone": "UTC",
    "rest.address": "127.0.0.1",
    "rest.bind-address": "127.0.0.1",
    "rest.bind-port": "0",
    "jobmanager.bind-host": "127.0.0.1",
    "taskmanager.bind-host": "127.0.0.1",
}


@dataclass(frozen=True)
class Outcome:
    cost: Cost
    answer: answers.Answer


def machine() -> list[str]:
    processors = [line for line in Path("/proc/cpuinfo").read_text().splitlines()
                  if line.startswith("model name")]
    return [platform.node(), *processors, str(os.sched_getaffinity(0)),
            run(["java", "-version"]).stderr]


@dataclass(frozen=True)
class Flink:
    bench: Bench
    is_from_memory: bool
    may_reuse: bool = False

    @cached_property
    def jars(self) -> Path:
        return Path(os.environ.get("FLINK_LIB") or flink_home(self.bench.build) / "lib")

    def version(self) -> str:
        for jar in self.jars.glob("flink-dist-*.jar"):
            return jar.stem.removeprefix("flink-dist-")
        raise BenchmarkError(f"{self.jars} is not Flink's lib folder: it has no flink-dist jar")

    @cached_property
    def class_path(self) -> str:
        classes = home_of(self.bench) / "classes"
        services = classes / "META-INF" / "services"
        services.mkdir(parents=True, exist_ok=True)
        (services / "org.apache.flink.table.factories.Factory").write_text("PreparedTables\n")
        run(["javac", "-proc:none", "-cp", f"{self.jars}/*", "-d", str(classes),
             *map(str, JAVA_SOURCES)])
        return f"{classes}:{self.jars}/*"

    def script(self, name: str, source: Input, output: Path) -> str:
        """The driver tells an INSERT by its first word, so the comments go."""
        lines = (sql_of("flink", "schema") + sql_of("flink", name)).splitlines(keepends=True)
        sql = "".join(line for line in lines if not line.startswith("--"))
        return Template(sql).safe_substitute(
            connector="prepared" if self.is_from_memory else "filesystem",
            input=str(source.folder).replace("'", "''"), output=str(output).replace("'", "''"))

    def measure(self, name: str, checked: Input, timed: Input) -> Outcome:
        """Each query has a JVM of its own, which no other has filled or compiled for."""
        with tempfile.TemporaryDirectory(dir=home_of(self.bench)) as temporary:
            folder = Path(temporary)
            (folder / "checked.sql").write_text(self.script(name, checked, folder / "checked"))
            (folder / "timed.sql").write_text(self.script(name, timed, folder / "timed"))
            printed = run(["java", *JVM_OPTIONS, f"-Djava.io.tmpdir={folder}",
                           "-cp", self.class_path, "Driver", str(folder / "checked.sql"),
                           str(folder / "answer"), str(folder / "timed.sql"), str(self.bench.runs),
                           *(f"{key}={value}" for key, value in SETTINGS.items())]).stdout
            costs = [Cost(*map(float, line.split()[1:])) for line in printed.splitlines()
                     if line.startswith("cost ")]
            if name == "q10":
                return Outcome(median_of(costs), answers.flink_archive(folder / "checked"))
            changes = (folder / "answer").read_text().splitlines()
        # In q9, Flink 2.2 gives an auction's new winner without taking back the old one.
        add_up = answers.latest_by_key if name == "q9" else answers.net_of
        return Outcome(median_of(costs), add_up(changes))

    def kept_path(self, name: str, checked: Input, timed: Input) -> Path:
        """Its name follows from all that can change the outcome."""
        causes = [checked.digest, timed.digest, self.script(name, timed, Path()), self.bench.runs,
                  JVM_OPTIONS, SETTINGS, [path.read_text() for path in JAVA_SOURCES],
                  self.version(), machine()]
        key = hashlib.sha256(json.dumps(causes).encode()).hexdigest()[:16]
        return home_of(self.bench) / "flink-outcomes" / f"{name}-{key}.json"

    def outcome(self, name: str, checked: Input, timed: Input) -> Outcome:
        path = self.kept_path(name, checked, timed)
        if self.may_reuse and path.exists():
            cost, answer = json.loads(path.read_text())
            return Outcome(Cost(*cost), Counter(answer))
        outcome = self.measure(name, checked, timed)
        path.parent.mkdir(exist_ok=True)
        partial = path.with_suffix(".partial")
        partial.write_text(json.dumps([astuple(outcome.cost), outcome.answer]))
        partial.replace(path)
        return outcome
