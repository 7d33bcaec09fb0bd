"""What every benchmark is given: the build, the size of the run, and the ways to measure."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from commands import BenchmarkError, Command, Cost, median_costs, run_into
from peer import DuckDB, find_duckdb
from workloads import Workload


@dataclass(frozen=True)
class Bench:
    build: Path
    rows: int
    runs: int
    server_folder: Path
    is_quick: bool

    @cached_property
    def duckdb(self) -> DuckDB:
        return find_duckdb(self.build / "bench" / "duckdb")

    def program(self, name: str) -> Path:
        path = self.build / name
        if not path.is_file():
            raise BenchmarkError(f"{path} has not been built; `make bench` builds it")
        return path

    def data(self, kind: str, rows: int) -> Path:
        return self.generated(f"{kind}-{rows}.csv", f"bench/generate_{kind}", str(rows))

    def generated(self, name: str, program: str, *arguments: str) -> Path:
        """A file with the program's output, which is kept until the program is rebuilt."""
        generator = self.program(program)
        path = self.build / "bench" / name
        if not path.exists() or path.stat().st_mtime < generator.stat().st_mtime:
            run_into(path, [str(generator), *arguments])
        return path

    def weir(self, workload: Workload, *options: str) -> Command:
        return [str(self.program("weir")), *workload.weir_arguments, *options]

    def timed_weir(self, workload: Workload, *options: str) -> Command:
        emit = "none" if workload.counts_changes else "changes"
        return self.weir(workload, "--emit", emit, *options)

    def costs(self, commands: list[Command], least_runs: int = 1) -> list[Cost]:
        return median_costs(self.program("bench/measure"), commands, max(self.runs, least_runs))
