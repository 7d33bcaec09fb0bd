"""What a part has measured: printed as a table, and kept as JSON."""

import json
import statistics
from dataclasses import asdict, dataclass
from pathlib import Path

from commands import Cost

LEAST_FILES_TARGET = 10
MEAN_FILES_TARGET = 20
MEAN_MEMORY_TARGET = 10
PEAK_TARGET = 5

HEADING = (f"  {'':8}{'Weir':>27}{'Flink':>27}{'Flink over Weir':>20}\n"
           f"  {'':8}{'   wall s    CPU s  peak MB' * 2}{'CPU':>11}{'peak':>9}{'rows checked':>15}")


def cells_of(cost: Cost) -> str:
    return f"{cost.wall_seconds:9.3f}{cost.cpu_seconds:9.3f}{cost.peak_bytes / 1e6:9.1f}"


@dataclass(frozen=True)
class Result:
    name: str
    weir: Cost
    flink: Cost | None
    checked_rows: int

    def line(self) -> str:
        beside = f"{'Flink cannot run it':>27}{'':20}"
        if self.flink is not None:
            beside = (f"{cells_of(self.flink)}"
                      f"{self.flink.cpu_seconds / self.weir.cpu_seconds:10.1f}x"
                      f"{self.flink.peak_bytes / self.weir.peak_bytes:8.1f}x")
        return f"  {self.name:8}{cells_of(self.weir)}{beside}{self.checked_rows:15,}"


def speed_ratios(results: list[Result]) -> dict[str, float]:
    """Weir's events per CPU second, over Flink's."""
    return {each.name: each.flink.cpu_seconds / each.weir.cpu_seconds
            for each in results if each.flink is not None}


def mean_peak_ratio(results: list[Result]) -> float:
    return statistics.geometric_mean(each.flink.peak_bytes / each.weir.peak_bytes
                                     for each in results if each.flink is not None)


def save(path: Path, events: int, results: list[Result]) -> None:
    figures = {"events": events, "results": [asdict(each) for each in results]}
    path.write_text(json.dumps(figures, indent=1) + "\n")


def load(path: Path, events: int) -> list[Result]:
    """Nothing, unless the part has been run on that many events."""
    figures = json.loads(path.read_text()) if path.exists() else {}
    if figures.get("events") != events:
        return []
    return [Result(each["name"], Cost(**each["weir"]),
                   Cost(**each["flink"]) if each["flink"] else None, each["checked_rows"])
            for each in figures["results"]]
