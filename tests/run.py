"""Runs the test programs that `make test` has built, and counts their cases.

A crash, a timeout, a sanitizer's report and a program that ran no case are failures too.
"""

import argparse
import contextlib
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

TESTS = Path(__file__).resolve().parent
WEB = TESTS.parent / "web"
SUITES = TESTS.parent.parent / "shared" / "suites"
TIMEOUT_SECONDS = 300
FUZZ_SECONDS = 1
REFERENCE_FAMILIES = ["cql", "views", "models", "sharing"]

# One more than two cores can run, since many jobs wait for a timer or a disk.
JOBS_AT_ONCE = 3

# Watching for pointers into frames that have returned can double the time of a job. It is left to
# the tests that take many paths a few times, and spared those that take the same ones over again.
REPETITIVE = re.compile("reference|sqllogictest,|risingwave|test_(accumulators|allocation_failure"
                        "|bounded_state|parser_limits|recovery|sorted_rows|threads)")


@dataclass(frozen=True)
class Counts:
    passed: int = 0
    failed: int = 0
    skipped: int = 0

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(self.passed + other.passed, self.failed + other.failed,
                      self.skipped + other.skipped)

    def __str__(self) -> str:
        text = f"{self.passed} passed, {self.failed} failed"
        return f"{text}, {self.skipped} skipped" if self.skipped else text


@dataclass(frozen=True)
class Build:
    name: str
    folder: Path
    test_pattern: str
    random_counts: tuple[int, int, int, int]  # of seeds, for each of REFERENCE_FAMILIES
    suite_stride: int | None  # one query in so many of sqllogictest is run; None: no suite is
    sweep_stride: int  # one allocation in so many is made to fail
    is_full: bool = False

    @property
    def timeout_seconds(self) -> int:
        return TIMEOUT_SECONDS * (4 if self.is_full else 1)


@dataclass(frozen=True)
class Job:
    name: str
    build: Build
    command: list[str]
    count: Callable[[str], Counts] | None  # None: the whole program is one case
    suite: Path | None = None  # the folder of other people's tests that it needs


def count_cmocka(output: str) -> Counts:
    started = len(re.findall(r"\[ RUN +\]", output))
    passed = len(re.findall(r"\[ +OK \]", output))
    skipped = sum(int(count) for count in re.findall(r"\[ +SKIPPED \] (\d+) test", output))
    return Counts(passed, started - passed - skipped, skipped)


def count_unittest(output: str) -> Counts:
    summary = re.search(r"^Ran (\d+) tests? in .*\n\n(.*)", output, re.MULTILINE)
    if summary is None:
        return Counts()
    figures = {name: int(count) for name, count in re.findall(r"(\w[\w ]*)=(\d+)", summary[2])}
    failed = figures.get("failures", 0) + figures.get("errors", 0)
    skipped = figures.get("skipped", 0)
    return Counts(max(int(summary[1]) - failed - skipped, 0), failed, skipped)


def count_playwright(output: str) -> Counts:
    figures = {name: int(count) for count, name in re.findall(r"^  (\d+) (\w+)", output, re.M)}
    return Counts(figures.get("passed", 0), figures.get("failed", 0), figures.get("skipped", 0))


def console_jobs_for(build: Build) -> list[Job]:
    """The routes that the console uses are tested under the sanitizers without a browser."""
    command = [shutil.which("npm") or "npm", "--prefix", str(WEB), "--silent", "test"]
    return [Job("console", build, command, count_playwright)] if build.name == "release" else []


def suite_jobs_for(build: Build) -> list[Job]:
    def job(name: str, folder: str, pattern: str, *options: str) -> Job:
        command = [str(build.folder / "tests" / "sqllogictest"), *options,
                   "--failures", str(TESTS / "sqllogictest" / "failures.txt"),
                   *map(str, sorted((SUITES / folder).rglob(pattern)))]
        return Job(name, build, command, None, SUITES / folder)

    if build.suite_stride is None:
        return []
    sample = ["--every", str(build.suite_stride)]
    server = ["--server", str(build.folder / "weir")]
    return [
        job("sqllogictest, views", "sqllogictest", "*.test", "--views", *sample),
        job("sqllogictest, wire", "sqllogictest", "*.test", *server, *sample),
        job("risingwave", "risingwave", "*.slt"),
    ]


def reference_job(build: Build, family: str, count: int) -> Job:
    command = [str(build.folder / "tests" / "reference"), "--family", family, "--count", str(count)]
    return Job(f"reference, {family}", build, command, None)


def fuzz_jobs_for(build: Build) -> list[Job]:
    def job(target: str) -> Job:
        command = [sys.executable, str(TESTS / "fuzz" / "run.py"), "--build", str(build.folder),
                   "--brief", "--seconds", str(FUZZ_SECONDS), target]
        return Job(f"fuzz, {target}", build, command, None)

    sources = sorted(TESTS.glob("fuzz/fuzz_*.c")) if build.name == "asan" else []
    return [job(source.stem.removeprefix("fuzz_")) for source in sources]


def jobs_for(build: Build) -> list[Job]:
    jobs = [reference_job(build, family, count)
            for family, count in zip(REFERENCE_FAMILIES, build.random_counts, strict=True)]
    jobs += console_jobs_for(build) + suite_jobs_for(build)
    for module in sorted(TESTS.glob(f"{build.test_pattern}.py")):
        command = [sys.executable, "-m", "unittest", "discover", "-s", str(TESTS), "-p",
                   module.name]
        jobs.append(Job(module.name, build, command, count_unittest))
    for source in sorted(TESTS.glob(f"unit/{build.test_pattern}.c")):
        program = build.folder / "tests" / source.stem
        jobs.append(Job(source.name, build, [str(program)], count_cmocka))
    return jobs + fuzz_jobs_for(build)


def environment_for(job: Job, reports: Path) -> dict[str, str]:
    """Reports go to files, so that one is seen even if a test expects its program to fail."""
    options = f"log_path={reports}/report:exitcode=86"
    asan_options = [options, "allocator_may_return_null=1", "quarantine_size_mb=16",
                    f"detect_stack_use_after_return={int(not REPETITIVE.match(job.name))}",
                    "malloc_context_size=10", os.environ.get("ASAN_OPTIONS", "")]
    return os.environ | {
        "WEIR_BUILD": str(job.build.folder),
        "WEIR_IS_SLOW": "" if job.build.name == "release" else "1",
        "WEIR_IS_FULL": "1" if job.build.is_full else "",
        "WEIR_SWEEP_STRIDE": str(job.build.sweep_stride),
        "CMOCKA_MESSAGE_OUTPUT": "STDOUT",
        "ASAN_OPTIONS": ":".join(asan_options),
        "UBSAN_OPTIONS": f"{options}:print_stacktrace=1",
        "TSAN_OPTIONS": f"{options}:halt_on_error=1",
    }


def kill_group(process: subprocess.Popen[bytes]) -> None:
    with contextlib.suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)


def execute(command: list[str], environment: dict[str, str],
            timeout_seconds: int) -> tuple[str, str | None, float]:
    """The command's output, what was wrong with the way it ended, and its processor time."""
    if not Path(command[0]).exists():
        return "", f"{command[0]} has not been built", 0
    with tempfile.TemporaryFile("w+", errors="replace") as output:
        process = subprocess.Popen(command, cwd=TESTS.parent, env=environment,
                                   stdin=subprocess.DEVNULL, stdout=output, stderr=output,
                                   start_new_session=True)
        deadline = time.monotonic() + timeout_seconds
        timer = threading.Timer(timeout_seconds, kill_group, [process])
        timer.start()
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        timer.cancel()
        kill_group(process)

        problem = f"it ended with status {process.returncode}" if process.returncode else None
        if time.monotonic() >= deadline:
            problem = f"it was stopped after {timeout_seconds} seconds"
        output.seek(0)
        return output.read(), problem, usage.ru_utime + usage.ru_stime


def run(job: Job) -> Counts:
    if job.suite is not None and not job.suite.is_dir():
        print(f"skip {job.build.name:7} {job.name:32} {job.suite} is absent\n", end="", flush=True)
        return Counts(skipped=1)

    start = time.monotonic()
    with tempfile.TemporaryDirectory() as folder:
        environment = environment_for(job, Path(folder))
        output, problem, cpu_seconds = execute(job.command, environment, job.build.timeout_seconds)
        reports = [path.read_text(errors="replace") for path in sorted(Path(folder).iterdir())]

    if reports:
        problem = "a sanitizer reported:\n" + "\n".join(reports[:3])
    counts = job.count(output) if job.count else Counts(passed=int(problem is None))
    if problem is None and counts == Counts():
        problem = "it ran no test"
    if problem is not None and counts.failed == 0:
        counts += Counts(failed=1)

    verdict = "FAIL" if counts.failed else "ok"
    line = (f"{verdict:4} {job.build.name:7} {job.name:32} {counts.passed + counts.failed:5} run"
            f" {time.monotonic() - start:6.1f} s {cpu_seconds:6.1f} s of CPU")
    if counts.skipped:
        line += f" (skipped: {counts.skipped})"
    if counts.failed:
        line += f"\n{output}{problem or ''}\n"
    elif job.suite is not None:
        line += f"\n     {output.splitlines()[-1]}"
    print(f"{line}\n", end="", flush=True)
    return counts


def builds_in(folder: Path, is_full: bool) -> list[Build]:
    if is_full:
        return [
            Build("asan", folder / "asan", "test_*", (60, 50, 50, 50), 20, 1, is_full),
            Build("tsan", folder / "tsan", "test*_threads", (20, 15, 15, 15), None, 1, is_full),
            Build("release", folder, "test_*", (300, 500, 400, 400), 1, 1, is_full),
        ]
    return [
        Build("asan", folder / "asan", "test_*", (60, 50, 50, 8), 101, 7),
        Build("tsan", folder / "tsan", "test*_threads", (10, 8, 8, 3), None, 1),
        Build("release", folder, "test_*", (200, 350, 300, 55), 7, 1),
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="run only what matches all of these: asan parser")
    parser.add_argument("--build", type=Path, default=TESTS.parent / "build")
    parser.add_argument("--full", action="store_true",
                        help="run more of sqllogictest, of the sweeps, of the random queries "
                             "and of the tests on Flink")
    arguments = parser.parse_args()

    builds = builds_in(arguments.build.resolve(), arguments.full)
    jobs = [job for build in builds for job in jobs_for(build)
            if all(word in f"{build.name} {job.name}" for word in arguments.words)]
    if not jobs:
        parser.error("no test matches")

    with ThreadPoolExecutor(max_workers=JOBS_AT_ONCE) as pool:
        total = sum(pool.map(run, jobs), Counts())
    print(total)
    return 1 if total.failed else 0


if __name__ == "__main__":
    sys.exit(main())
