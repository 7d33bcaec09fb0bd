"""Running the sides of a workload through the program `trial`, and comparing their answers."""

import filecmp
import itertools
import statistics
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from commands import BenchmarkError, Cost, median_of, run
from context import Bench

SHOWN_BYTES = 120


@dataclass(frozen=True)
class Outcome:
    cost: Cost
    answer_rows: int
    median_latency_seconds: float
    p99_latency_seconds: float


def parse_outcome(line: str) -> Outcome:
    wall, cpu, peak, rows, median, p99 = line.split()
    return Outcome(Cost(float(wall), float(cpu), float(peak)), int(rows), float(median), float(p99))


def median_outcome(outcomes: list[Outcome]) -> Outcome:
    return Outcome(median_of([outcome.cost for outcome in outcomes]), outcomes[0].answer_rows,
                   statistics.median(outcome.median_latency_seconds for outcome in outcomes),
                   statistics.median(outcome.p99_latency_seconds for outcome in outcomes))


def in_one_order(lines: Iterable[bytes]) -> Iterator[bytes]:
    """A line starts with its instant, within which the order is free."""
    for _, instant in itertools.groupby(lines, lambda line: line.partition(b" ")[0]):
        yield from sorted(instant)


def require_same_answers(one: Path, other: Path) -> None:
    if filecmp.cmp(one, other, shallow=False):
        return
    with one.open("rb") as ones, other.open("rb") as others:
        for lines in itertools.zip_longest(in_one_order(ones), in_one_order(others),
                                           fillvalue=b"no more rows"):
            if lines[0] != lines[1]:
                shown = [f"{path.name}: {line[:SHOWN_BYTES].decode(errors='replace').rstrip()}"
                         for path, line in zip([one, other], lines)]
                raise BenchmarkError("the answers differ, first in\n" + "\n".join(shown))


@dataclass(frozen=True)
class Trials:
    bench: Bench
    workload: str
    rows: int

    def run(self, sides: list[str], *options: str) -> list[Outcome]:
        program = str(self.bench.program("bench/loops/trial"))
        printed = run([program, *options, self.workload, str(self.rows), *sides]).stdout
        return [parse_outcome(line) for line in printed.splitlines()]

    def check(self, side: str, other_side: str) -> int:
        """Returns the number of rows in the answer that they share."""
        with tempfile.TemporaryDirectory(dir=self.bench.build / "bench") as folder:
            outcome, _ = self.run([side, other_side], "--answers", folder)
            require_same_answers(Path(folder, side), Path(folder, other_side))
        if outcome.answer_rows == 0:
            raise BenchmarkError(f"{self.workload} has an empty answer; give it more rows")
        return outcome.answer_rows

    def measure(self, checked_rows: dict[str, int]) -> list[Outcome]:
        """Times these sides in turns. Each run must give as many rows as its side's check did."""
        sides = list(checked_rows) * self.bench.runs
        outcomes = self.run(sides)
        for side, outcome in zip(sides, outcomes, strict=True):
            if outcome.answer_rows != checked_rows[side]:
                raise BenchmarkError(f"{self.workload}, {side}: {outcome.answer_rows} rows when"
                                     f" timed, but {checked_rows[side]} when checked")
        side_count = len(checked_rows)
        return [median_outcome(outcomes[first::side_count]) for first in range(side_count)]

    def compare(self, side: str, other_side: str) -> list[Cost]:
        """Checks two sides against each other, and then times them."""
        rows = self.check(side, other_side)
        print(f"  The answers agree: {rows:,} rows.")
        return [outcome.cost for outcome in self.measure({side: rows, other_side: rows})]
