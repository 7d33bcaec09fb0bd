"""Measures Weir on generated data, beside DuckDB or PostgreSQL, and fails if an answer is wrong."""

import argparse
import os
import platform
import re
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import linear_road
import loops
import nexmark
import server_parts
import workloads
from commands import BenchmarkError, Command, Cost, run, run_into
from context import Bench
from servers import Postgres
from workloads import Workload, quoted

# Each with the data that it reads.
WORKLOADS: dict[str, tuple[Callable[[Path], Workload], str]] = {
    "filter": (workloads.filter_workload, "bids"),
    "group": (workloads.group_workload, "bids"),
    "hop": (workloads.hop_workload, "bids"),
    "range": (workloads.range_workload, "bids"),
    "one-liner": (workloads.one_liner_workload, "readings"),
}
BESIDE_DUCKDB = [*WORKLOADS, "memory", "start-up"]
PARTS = {**nexmark.PARTS, **loops.PARTS, **linear_road.PARTS}
NAMES = [*BESIDE_DUCKDB, *PARTS, "changes", "modes", *server_parts.PARTS]
QUICK_ROWS = 100_000
START_UP_RUNS = 21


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


def report_server(bench: Bench, name: str) -> None:
    scale = server_parts.QUICK if bench.is_quick else server_parts.FULL
    server_parts.PARTS[name](
        server_parts.Setting(bench.program, bench.data, bench.server_folder, scale, bench.runs))


def processor_name() -> str:
    found = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return found[1] if found else platform.machine()


def report(bench: Bench, names: list[str]) -> None:
    weir_version = run([str(bench.program("weir")), "--version"]).stdout.split()[1]
    engines = [f"Weir {weir_version}"]
    if set(names) & set(BESIDE_DUCKDB):
        engines.append(f"DuckDB {bench.duckdb.version()}")
    if set(names) & set(server_parts.PARTS):
        engines.append(f"PostgreSQL {Postgres.version()}")
    print(f"{' and '.join(engines)},"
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
        elif name in PARTS:
            PARTS[name](bench)
        elif name in server_parts.PARTS:
            report_server(bench, name)
        else:
            report_workload(bench, name)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"),
                        help="the build folder, which also keeps the data (default: build)")
    parser.add_argument("--rows", type=int, default=5_000_000, help="default: 5000000")
    parser.add_argument("--runs", type=int, default=3, help="default: 3")
    parser.add_argument("--server-folder", type=Path, default=Path("/var/tmp"),
                        help="where the servers keep their data; any user must be able to enter it"
                             " (default: /var/tmp)")
    parser.add_argument("--quick", action="store_true",
                        help="one run on small inputs, to try the benchmarks out")
    parser.add_argument("names", nargs="*", default=NAMES, metavar="NAME",
                        help=f"any of: {', '.join(NAMES)}; or server, for all its parts"
                             " (default: all)")
    arguments = parser.parse_args()
    arguments.names = [part for name in arguments.names
                       for part in (server_parts.PARTS if name == "server" else [name])]
    if arguments.quick:
        arguments.rows, arguments.runs = QUICK_ROWS, 1
    if not set(arguments.names) <= set(NAMES):
        parser.error(f"the benchmarks are: {', '.join(NAMES)}")
    if arguments.rows < 10_000:
        parser.error("--rows must be at least 10000")
    if not arguments.server_folder.is_dir():
        parser.error(f"there is no folder {arguments.server_folder}")
    if arguments.runs < 1:
        parser.error("--runs must be at least 1")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    bench = Bench(arguments.build.resolve(), arguments.rows, arguments.runs,
                  arguments.server_folder.resolve(), arguments.quick)
    try:
        report(bench, arguments.names)
    except BenchmarkError as error:
        sys.stdout.flush()
        print(f"error: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
