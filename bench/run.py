"""Measures Weir on generated data, mostly beside DuckDB, and fails if an answer is wrong."""

import argparse
import os
import platform
import re
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import workloads
from commands import BenchmarkError, Command, Cost, median_costs, run, run_into
from peer import DuckDB, find_duckdb
from workloads import Workload, quoted

# Each with the data that it reads.
WORKLOADS: dict[str, tuple[Callable[[Path], Workload], str]] = {
    "filter": (workloads.filter_workload, "bids"),
    "group": (workloads.group_workload, "bids"),
    "hop": (workloads.hop_workload, "bids"),
    "range": (workloads.range_workload, "bids"),
    "one-liner": (workloads.one_liner_workload, "readings"),
}
NAMES = [*WORKLOADS, "memory", "start-up", "changes", "modes"]
START_UP_RUNS = 21


@dataclass(frozen=True)
class Bench:
    build: Path
    rows: int
    runs: int

    @cached_property
    def duckdb(self) -> DuckDB:
        return find_duckdb(self.build / "bench" / "duckdb")

    def program(self, name: str) -> Path:
        path = self.build / name
        if not path.is_file():
            raise BenchmarkError(f"{path} has not been built; `make bench` builds it")
        return path

    def data(self, kind: str, rows: int) -> Path:
        generator = self.program(f"bench/generate_{kind}")
        path = self.build / "bench" / f"{kind}-{rows}.csv"
        if not path.exists() or path.stat().st_mtime < generator.stat().st_mtime:
            run_into(path, [str(generator), str(rows)])
        return path

    def weir(self, workload: Workload, *options: str) -> Command:
        return [str(self.program("weir")), *workload.weir_arguments, *options]

    def timed_weir(self, workload: Workload, *options: str) -> Command:
        emit = "none" if workload.counts_changes else "changes"
        return self.weir(workload, "--emit", emit, *options)

    def costs(self, commands: list[Command], least_runs: int = 1) -> list[Cost]:
        return median_costs(self.program("bench/measure"), commands, max(self.runs, least_runs))


def compare_answers(bench: Bench, workload: Workload) -> tuple[int, int]:
    """Returns the number of rows in Weir's answer and in DuckDB's."""
    with tempfile.TemporaryDirectory(dir=bench.build / "bench") as folder:
        answer = Path(folder, "answer.csv")
        run_into(answer, bench.weir(workload, "--emit", "changes"))
        weir_rows, peer_rows, *differences = bench.duckdb.lines_of(f"""
            SET temp_directory = {quoted(Path(folder))};
            CREATE TABLE weir AS FROM read_csv({quoted(answer)}, header = true);
            CREATE TABLE peer AS {workload.peer_query};
            SELECT count(*) FROM weir;
            SELECT count(*) FROM peer;
            FROM ({workload.comparison}) LIMIT 5;""")
    if differences:
        raise BenchmarkError("the answers differ, for example in\n" + "\n".join(differences))
    return int(weir_rows), int(peer_rows)


def check(bench: Bench, workload: Workload) -> None:
    """This also brings the input into the page cache for the timed runs."""
    weir_rows, peer_rows = compare_answers(bench, workload)
    if workload.counts_changes:
        said = run(bench.timed_weir(workload, "--threads", "1")).stderr
        if f"{weir_rows} changes" not in said.splitlines():
            raise BenchmarkError(f"Weir printed {weir_rows} changes, but --emit none said:\n{said}")
    print(f"  The answers agree: {weir_rows:,} rows from Weir, {peer_rows:,} from DuckDB.")


def print_costs(label: str, cost: Cost, remark: str = "") -> None:
    print(f"  {label:22} {cost.wall_seconds:8.3f} s wall {cost.cpu_seconds:8.3f} s CPU"
          f" {cost.peak_bytes / 1e6:8.1f} MB   {remark}".rstrip())


def report_workload(bench: Bench, name: str) -> None:
    make_workload, kind = WORKLOADS[name]
    data = bench.data(kind, bench.rows)
    workload = make_workload(data)
    print(f"\n{name}: {workload.title}")
    print(f"  On {bench.rows:,} {kind}, {data.stat().st_size / 1e6:,.0f} MB.")
    check(bench, workload)

    peer_queries = {"1 thread": workload.peer_query, **workload.other_peer_queries}
    one_thread, two_threads, *peer_costs = bench.costs([
        bench.timed_weir(workload, "--threads", "1"),
        bench.timed_weir(workload, "--threads", "2"),
        *map(bench.duckdb.timed_command, peer_queries.values()),
    ])
    print_costs("Weir, 1 thread", one_thread)
    print_costs("Weir, 2 threads", two_threads)
    if workload.other_peer_queries:
        unprinted, = bench.costs([bench.weir(workload, "--emit", "none", "--threads", "1")])
        print_costs("Weir, not printing", unprinted)
    for label, cost in zip(peer_queries, peer_costs):
        print_costs(f"DuckDB, {label}", cost,
                    f"Weir is {cost.wall_seconds / one_thread.wall_seconds:.2f}x as fast"
                    f" ({cost.wall_seconds / two_threads.wall_seconds:.2f}x on 2)")


def report_memory(bench: Bench) -> None:
    print("\nmemory: the range query on one thread, and on ten times the input")
    sizes = [bench.rows // 10, bench.rows]
    queries = [workloads.range_workload(bench.data("bids", rows)) for rows in sizes]
    small, large = bench.costs([bench.timed_weir(query, "--threads", "1") for query in queries])
    print_costs(f"{sizes[0]:,} bids", small)
    print_costs(f"{sizes[1]:,} bids", large,
                f"{large.peak_bytes / small.peak_bytes:.2f}x the memory")


def report_start_up(bench: Bench) -> None:
    print("\nstart-up: the one-liner on ten rows, with the default threads")
    workload = workloads.one_liner_workload(bench.data("readings", 10))
    costs = bench.costs([bench.weir(workload), bench.duckdb.timed_command(workload.peer_query)],
                        START_UP_RUNS)
    for label, cost in zip(["Weir", "DuckDB"], costs):
        print(f"  {label:22} {cost.wall_seconds * 1e3:7.1f} ms wall"
              f" {cost.cpu_seconds * 1e3:7.1f} ms CPU {cost.peak_bytes / 1e6:8.1f} MB")


def report_changes(bench: Bench) -> None:
    print("\nchanges: one updated row, committed and brought into a materialized view", flush=True)
    run([str(bench.program("bench/changes")), str(bench.runs)], sys.stdout.fileno())


def report_modes(bench: Bench) -> None:
    print("\nmodes: a stream joined to a changing table, early and late in its life", flush=True)
    run([str(bench.program("bench/modes")), str(bench.runs)], sys.stdout.fileno())


def processor_name() -> str:
    found = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return found[1] if found else platform.machine()


def report(bench: Bench, names: list[str]) -> None:
    weir_version = run([str(bench.program("weir")), "--version"]).stdout.split()[1]
    stands_alone = set(names) <= {"changes", "modes"}
    peer = "" if stands_alone else f" and DuckDB {bench.duckdb.version()}"
    print(f"Weir {weir_version}{peer},"
          f" on {len(os.sched_getaffinity(0))} cores of {processor_name()}.")
    print(f"Each figure is the median of {bench.runs} or more runs.")
    for name in names:
        if name == "memory":
            report_memory(bench)
        elif name == "start-up":
            report_start_up(bench)
        elif name == "changes":
            report_changes(bench)
        elif name == "modes":
            report_modes(bench)
        else:
            report_workload(bench, name)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"),
                        help="the build folder, which also keeps the data (default: build)")
    parser.add_argument("--rows", type=int, default=5_000_000, help="default: 5000000")
    parser.add_argument("--runs", type=int, default=3, help="default: 3")
    parser.add_argument("names", nargs="*", default=NAMES, metavar="NAME",
                        help=f"any of: {', '.join(NAMES)} (default: all)")
    arguments = parser.parse_args()
    if not set(arguments.names) <= set(NAMES):
        parser.error(f"the benchmarks are: {', '.join(NAMES)}")
    if arguments.rows < 10_000:
        parser.error("--rows must be at least 10000")
    if arguments.runs < 1:
        parser.error("--runs must be at least 1")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    build = arguments.build.resolve()
    try:
        report(Bench(build, arguments.rows, arguments.runs), arguments.names)
    except BenchmarkError as error:
        sys.stdout.flush()
        print(f"error: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
