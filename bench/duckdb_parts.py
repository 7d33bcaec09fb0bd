"""The command line on files, beside DuckDB."""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import workloads
from commands import BenchmarkError, run, run_into
from context import Bench
from figures import at_least, print_costs
from workloads import Workload, quoted

START_UP_RUNS = 21
CSV_THREADS_TARGET = 1.6


@dataclass(frozen=True)
class Query:
    make_workload: Callable[[Path], Workload]
    kind: str = "bids"  # of the data that it reads
    is_json: bool = False
    peer_target: float | None = None
    threads_target: float | None = CSV_THREADS_TARGET


QUERIES = {
    "filter": Query(workloads.filter_workload, peer_target=3.5),
    "group": Query(workloads.group_workload, peer_target=3.5),
    "hop": Query(workloads.hop_workload, peer_target=3.5),
    "range": Query(workloads.range_workload),
    "group-json": Query(workloads.group_workload, is_json=True, peer_target=2, threads_target=None),
    "one-liner": Query(workloads.one_liner_workload, "readings", threads_target=None),
}


def as_json_lines(bench: Bench, bids: Path) -> Path:
    path = bids.with_suffix(".jsonl")
    if not path.exists() or path.stat().st_mtime < bids.stat().st_mtime:
        unfinished = path.with_suffix(".partial")
        run(bench.duckdb.command(
            f"COPY (FROM {workloads.peer_bids(bids)}) TO {quoted(unfinished)} (FORMAT json)"))
        unfinished.replace(path)
    return path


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


def report_query(name: str, bench: Bench) -> None:
    query = QUERIES[name]
    data = bench.data(query.kind, bench.rows)
    if query.is_json:
        data = as_json_lines(bench, data)
    workload = query.make_workload(data)
    print(f"\n{name}: {workload.title}")
    print(f"  On {bench.rows:,} {query.kind} in {'JSON Lines' if query.is_json else 'CSV'},"
          f" {data.stat().st_size / 1e6:,.0f} MB.")
    check(bench, workload)

    peer_queries = {"1 thread": workload.peer_query, **workload.other_peer_queries}
    one_thread, two_threads, *peer_costs = bench.costs([
        bench.timed_weir(workload, "--threads", "1"),
        bench.timed_weir(workload, "--threads", "2"),
        *map(bench.duckdb.timed_command, peer_queries.values()),
    ])
    print_costs("Weir, 1 thread", one_thread)
    print_costs("Weir, 2 threads", two_threads,
                at_least(one_thread.wall_seconds / two_threads.wall_seconds, query.threads_target,
                         "x as fast as 1"))
    if workload.other_peer_queries:
        unprinted, = bench.costs([bench.weir(workload, "--emit", "none", "--threads", "1")])
        print_costs("Weir, not printing", unprinted)
    for label, cost in zip(peer_queries, peer_costs):
        ratio = cost.wall_seconds / one_thread.wall_seconds
        print_costs(f"DuckDB, {label}", cost,
                    "Weir on 1 is " + at_least(ratio, query.peer_target, "x as fast"))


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


PARTS: dict[str, Callable[[Bench], None]] = {
    **{name: partial(report_query, name) for name in QUERIES},
    "memory": report_memory,
    "start-up": report_start_up,
}
