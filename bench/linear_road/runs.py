"""One run of the driver, and what it measured."""

import json
import re
from dataclasses import dataclass
from pathlib import Path

from commands import run

SCRIPT = Path(__file__).with_name("linear_road.sql")
DEADLINE_SECONDS = 5
WARM_UP_SECONDS = 120  # as in traffic.h


@dataclass(frozen=True)
class Span:
    title: str
    first_second: int
    end_second: int

    @property
    def warm_up_seconds(self) -> int:
        return WARM_UP_SECONDS if self.first_second else 0

    @property
    def measured_seconds(self) -> int:
        return self.end_second - self.first_second - self.warm_up_seconds


WHOLE = Span("the whole three hours", 0, 10_800)
PEAK = Span("the last 2 minutes ONLY, after a warm-up", 10_560, 10_800)


@dataclass(frozen=True)
class Outcome:
    expressways: int
    span: Span

    reports: int
    tolls: int
    alerts: int
    balances: int
    spendings: int
    wall_seconds: float
    cpu_seconds: float
    slowest_seconds: float
    warm_up_slowest_seconds: float
    worst_delay_seconds: float
    p99_delay_seconds: float
    load_seconds: float
    loaded_bytes: int
    peak_bytes: int
    harness_bytes: int

    @property
    def busy_share(self) -> float:
        return self.wall_seconds / self.span.measured_seconds

    @property
    def longest_pause_seconds(self) -> float:
        """A table that grows in the warm-up would grow at some second of a whole run too."""
        return max(self.slowest_seconds, self.warm_up_slowest_seconds)

    @property
    def keeps_deadline(self) -> bool:
        """An answer can wait a second for its instant to close, and then for a pause."""
        return (self.worst_delay_seconds <= DEADLINE_SECONDS and self.busy_share <= 1
                and 1 + self.warm_up_slowest_seconds <= DEADLINE_SECONDS)


def memory_budget_bytes() -> int:
    """A tenth is left over, since the driver looks at its size only once a simulated second."""
    found = re.search(r"^MemAvailable:\s*(\d+) kB", Path("/proc/meminfo").read_text(), re.MULTILINE)
    assert found is not None
    return int(found[1]) * 1024 * 9 // 10


@dataclass(frozen=True)
class Driver:
    program: Path
    threads: int
    budget_bytes: int

    def run(self, expressways: int, span: Span) -> Outcome | None:
        """None if it outgrew the budget. A wrong answer is an error."""
        figures = json.loads(run([
            str(self.program), "--expressways", str(expressways), "--threads", str(self.threads),
            "--from", str(span.first_second), "--until", str(span.end_second),
            "--megabytes", str(self.budget_bytes // 1_000_000), str(SCRIPT)]).stdout)
        return None if figures is None else Outcome(expressways, span, **figures)
