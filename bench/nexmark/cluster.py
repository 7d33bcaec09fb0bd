"""Weir inside Flink beside Flink SQL, on one cluster. README.md has the method."""

import os
import shutil
import statistics
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from context import Bench
from figures import at_least
from flink_cluster import Cluster, flink_home

from . import answers, suite
from .flink import Flink
from .suite import Input
from .weir_side import script_of

QUERIES = ["q4", "q5", "q17"]
TARGET = 3
CHECKED_EVENTS = 100_000

SETTINGS = {
    "pipeline.object-reuse": "true",
    "state.backend.type": "hashmap",
    "table.local-time-zone": "UTC",
    "env.java.opts.taskmanager": "-Xmn128m -XX:-UseDynamicNumberOfCompilerThreads",
}

FLINK_SQL = "Flink SQL"
WEIR_READING = "Weir, reading the files"
WEIR_FED = "Weir, fed by Flink's reader"
READER_ALONE = "that reader alone"


def cpu_seconds(cluster: Cluster) -> float:
    """Of the TaskManagers, less their JIT compilers, which a long job would not keep busy."""
    def ticks_of(folder: Path) -> int:
        return sum(map(int, (folder / "stat").read_text().rsplit(")", 1)[1].split()[11:13]))

    def is_compiler(thread: Path) -> bool:
        try:
            return "CompilerThre" in (thread / "comm").read_text()
        except OSError:
            return False

    ticks = 0
    for process in cluster.task_managers:
        folder = Path(f"/proc/{process.pid}")
        ticks += ticks_of(folder) - sum(map(ticks_of, filter(is_compiler, folder.glob("task/*"))))
    return ticks / os.sysconf("SC_CLK_TCK")


@dataclass(frozen=True)
class Contest:
    bench: Bench
    cluster: Cluster
    driver: list[str | Path]

    @property
    def answer_folder(self) -> Path:
        return self.cluster.folder / "answer"

    def command(self, side: str, name: str, source: Input, keeps_answer: bool) -> list[str | Path]:
        flink_sql, weir_sql = self.cluster.folder / "flink.sql", self.cluster.folder / "weir.sql"
        flink_sql.write_text(Flink(self.bench, is_from_memory=False).script(name, source, Path()))
        weir_sql.write_text(script_of(name, source))
        if side == WEIR_READING:
            return [self.bench.program("weir-flink.jar"), weir_sql, "--output", self.answer_folder,
                    "--emit", "changes" if keeps_answer else "none"]
        if side == READER_ALONE:
            return [*self.driver, flink_sql, "none", weir_sql]
        return [*self.driver, flink_sql, self.answer_folder if keeps_answer else "-",
                *([weir_sql] if side == WEIR_FED else [])]

    def answer(self, side: str, name: str, source: Input) -> answers.Answer:
        shutil.rmtree(self.answer_folder, ignore_errors=True)
        self.cluster.await_end(self.cluster.submit(*self.command(side, name, source, True)))
        texts = [path.read_text() for path in self.answer_folder.glob("*/part-*")]
        if side != WEIR_READING:
            return answers.net_of("".join(texts).splitlines())
        header = texts[0].splitlines(keepends=True)[0]
        return answers.weir_answer(header + "".join(text.removeprefix(header) for text in texts))

    def cost(self, side: str, name: str, source: Input) -> tuple[float, float]:
        """Wall and CPU seconds."""
        command = self.command(side, name, source, False)
        before = cpu_seconds(self.cluster)
        job = self.cluster.submit(*command)
        self.cluster.await_end(job)
        spent = cpu_seconds(self.cluster) - before
        return self.cluster.ask(f"jobs/{job}")["duration"] / 1000, spent

    def report(self, name: str, checked: Input, timed: Input) -> None:
        expected: answers.Answer = Counter()
        flink_seconds = 0.0
        for side in [FLINK_SQL, WEIR_READING, WEIR_FED, READER_ALONE]:
            if side != READER_ALONE:
                answer = self.answer(side, name, checked)
                expected = expected or answer
                answers.require_same(name, answer, expected)
            _warming, *costs = (self.cost(side, name, timed) for _ in range(1 + self.bench.runs))
            wall = statistics.median(seconds for seconds, _ in costs)
            cpu = statistics.median(seconds for _, seconds in costs)
            flink_seconds = flink_seconds or cpu
            ratio = at_least(flink_seconds / cpu, TARGET if side == WEIR_READING else None, "x")
            print(f"  {name:5}{side:28}{wall:8.2f} s wall{cpu:8.2f} s CPU"
                  f"{timed.events / cpu:12,.0f} events a CPU second   {ratio}", flush=True)


def report_cluster(bench: Bench) -> None:
    timed = suite.generated(bench, bench.rows // 2)
    checked = suite.generated(bench, min(CHECKED_EVENTS, timed.events))
    print("\nnexmark-cluster: a JobManager and two TaskManagers, with a parallelism of 2")
    print(f"  On {timed.events:,} events, {timed.megabytes():,.0f} MB."
          f" The answers are compared on {checked.events:,}.", flush=True)
    with (tempfile.TemporaryDirectory(dir=suite.home_of(bench)) as folder,
          Cluster(flink_home(bench.build), Path(folder), SETTINGS) as cluster):
        driver = cluster.jar_with(bench.program("weir-flink.jar"), suite.HERE / "ClusterJob.java",
                                  Path(folder))
        for name in suite.chosen_queries():
            if name in QUERIES:
                Contest(bench, cluster, driver).report(name, checked, timed)
