"""Scripts for the command line: their inputs, their answers and their costs."""

import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from commands import BenchmarkError, Command, Cost, run, run_into
from context import Bench
from figures import at_most
from workloads import quoted

# With fewer rows than this there are fewer queries too, and no target applies.
FULL_SIZE_ROWS = 5_000_000

COLUMNS = {
    "events": "sensor INTEGER, level INTEGER, value DOUBLE PRECISION",
    "numbers": "a INTEGER, b INTEGER, c INTEGER",
    "messages": "message TEXT",
    "pairs": "a INTEGER, b INTEGER",
    "lefts": "a INTEGER",
    "rights": "b INTEGER",
}


@dataclass(frozen=True)
class Answer:
    """The net changes of a script's queries at each instant, whatever their order."""
    digest: int
    line_count: int


def digest_changes(lines: Iterable[str]) -> Answer:
    digest = line_count = query = 0
    for line in lines:
        if line.startswith("_time,"):
            query += 1
        elif line != "\n":
            time, weight, row = line.split(",", 2)
            digest += int(weight) * hash(f"{query},{time},{row}")
            line_count += 1
    return Answer(digest, line_count)


@dataclass
class Scripts:
    bench: Bench
    folder: Path
    script_count: int = 0

    @property
    def is_full_size(self) -> bool:
        return self.bench.rows >= FULL_SIZE_ROWS

    def scaled(self, full_count: int) -> int:
        """A number of queries, cut down on a small input."""
        return max(min(full_count, full_count * self.bench.rows * 5 // FULL_SIZE_ROWS), 3)

    def verdict(self, figure: float, target: float, unit: str) -> str:
        return at_most(figure, target, unit) if self.is_full_size else f"{figure:.2f}{unit}"

    def data(self, kind: str, rows: int, part: str = "whole") -> Path:
        return self.bench.generated(f"{kind}-{rows}-{part}.csv", "bench/many/generate",
                                    kind, str(rows), part)

    def stream(self, kind: str, rows: int, part: str = "whole") -> str:
        return (f"CREATE STREAM {kind} (ts TIMESTAMP, {COLUMNS[kind]}) TIME BY ts"
                f" FROM {quoted(self.data(kind, rows, part))}")

    def command(self, statements: list[str], *settings: str) -> Command:
        self.script_count += 1
        path = self.folder / f"{self.script_count}.sql"
        path.write_text("".join(f"{statement};\n" for statement in statements))
        options = [word for setting in settings for word in ["--set", setting]]
        return [str(self.bench.program("weir")), "run", str(path), "--threads", "1", *options]

    def answer(self, command: Command) -> Answer:
        path = self.folder / "answer.csv"
        run_into(path, [*command, "--emit", "changes"])
        with path.open() as lines:
            return digest_changes(lines)

    def check_agreement(self, command: Command, *others: Command) -> int:
        """Returns the number of changes."""
        expected = self.answer(command)
        if expected.line_count == 0:
            raise BenchmarkError(f"there is no answer to compare from {' '.join(command)}")
        for other in others:
            if self.answer(other).digest != expected.digest:
                raise BenchmarkError("the answers differ between\n"
                                     f"{' '.join(command)}\n{' '.join(other)}")
        return expected.line_count

    def costs(self, commands: list[Command]) -> list[Cost]:
        return self.bench.costs([timed(command) for command in commands])


def timed(command: Command) -> Command:
    return [*command, "--emit", "none"]


def check_last_contents(command: Command, expected: list[str]) -> None:
    """Each query has one row, and its first column is a count."""
    lines = run([*command, "--emit", "final"]).stdout.splitlines()
    found = [line for line in lines if line and not line.startswith("count,")]
    if len(found) != len(expected):
        raise BenchmarkError(f"the answers differ: {len(found)} rows instead of {len(expected)}")
    for number, (row, expected_row) in enumerate(zip(found, expected), 1):
        if row != expected_row:
            raise BenchmarkError(f"the answers differ: query {number} ends with {row}"
                                 f" instead of {expected_row}")


@contextmanager
def scripts_for(bench: Bench) -> Iterator[Scripts]:
    """The scripts are kept after a failure, since its message names them."""
    folder = Path(tempfile.mkdtemp(prefix="many-", dir=bench.build / "bench"))
    yield Scripts(bench, folder)
    shutil.rmtree(folder)
