"""Running programs, and measuring what they cost."""

import shlex
import statistics
import subprocess
from dataclasses import dataclass
from pathlib import Path

Command = list[str]


class BenchmarkError(Exception):
    """A reason to stop, in words for the person who is running the benchmarks."""


@dataclass(frozen=True)
class Cost:
    wall_seconds: float
    cpu_seconds: float
    peak_bytes: float


def run(command: Command, output: int = subprocess.PIPE) -> subprocess.CompletedProcess[str]:
    """Any status but 0 is a failure, so a run of Weir with an incident is one too."""
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=output,
                              stderr=subprocess.PIPE, text=True, errors="replace", check=False)
    except OSError as error:
        raise BenchmarkError(f"cannot run {command[0]}: {error.strerror}") from error
    if done.returncode != 0:
        raise BenchmarkError(f"{shlex.join(command)}\n"
                             f"ended with status {done.returncode}:\n{done.stderr.rstrip()}")
    return done


def run_into(path: Path, command: Command) -> None:
    """The file appears only once it is complete."""
    partial = path.with_suffix(".partial")
    try:
        with partial.open("wb") as file:
            run(command, file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def cost_of(measure: Path, command: Command) -> Cost:
    wall, cpu, peak = run([str(measure), *command]).stdout.split()
    return Cost(float(wall), float(cpu), float(peak))


def median_of(costs: list[Cost]) -> Cost:
    return Cost(statistics.median(cost.wall_seconds for cost in costs),
                statistics.median(cost.cpu_seconds for cost in costs),
                statistics.median(cost.peak_bytes for cost in costs))


def median_costs(measure: Path, commands: list[Command], runs: int) -> list[Cost]:
    """The commands take turns, so that a busy spell on the machine slows them all alike."""
    rounds = [[cost_of(measure, command) for command in commands] for _ in range(runs)]
    return [median_of(list(costs)) for costs in zip(*rounds)]
