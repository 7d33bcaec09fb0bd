"""Measures Weir on generated data, beside its peers, and fails if an answer is wrong."""

import argparse
import os
import platform
import re
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import connector_parts
import duckdb_parts
import linear_road
import loops
import many
import nexmark
import overload
import python_push
import server_parts
from commands import BenchmarkError, run
from context import Bench
from servers import Postgres

QUICK_ROWS = 100_000

# Programs that print their own figures, each with its title.
PROGRAMS = {
    "changes": "one updated row, committed and brought into a materialized view",
    "modes": "a stream joined to a changing table, early and late in its life",
}


def report_program(name: str, bench: Bench) -> None:
    print(f"\n{name}: {PROGRAMS[name]}", flush=True)
    run([str(bench.program(f"bench/{name}")), str(bench.runs)], sys.stdout.fileno())


def report_server(name: str, bench: Bench) -> None:
    scale = server_parts.QUICK if bench.is_quick else server_parts.FULL
    server_parts.PARTS[name](
        server_parts.Setting(bench.program, bench.data, bench.server_folder, scale, bench.runs))


FAMILIES: dict[str, dict[str, Callable[[Bench], None]]] = {
    "duckdb": duckdb_parts.PARTS,
    "nexmark": nexmark.PARTS,
    "loops": loops.PARTS,
    "many": many.PARTS,
    "overload": overload.PARTS,
    "linear-road": linear_road.PARTS,
    "python": python_push.PARTS,
    "connectors": connector_parts.PARTS,
    "tables": {name: partial(report_program, name) for name in PROGRAMS},
    "server": {name: partial(report_server, name) for name in server_parts.PARTS},
}
PARTS = {name: part for family in FAMILIES.values() for name, part in family.items()}


def processor_name() -> str:
    found = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return found[1] if found else platform.machine()


def report(bench: Bench, names: list[str]) -> None:
    weir_version = run([str(bench.program("weir")), "--version"]).stdout.split()[1]
    engines = [f"Weir {weir_version}"]
    if set(names) & set(duckdb_parts.PARTS):
        engines.append(f"DuckDB {bench.duckdb.version()}")
    if set(names) & set(server_parts.PARTS):
        engines.append(f"PostgreSQL {Postgres.version()}")
    print(f"{' and '.join(engines)},"
          f" on {len(os.sched_getaffinity(0))} cores of {processor_name()}.")
    print(f"Each figure is the median of {bench.runs} or more runs.")
    for name in names:
        PARTS[name](bench)


def list_of_names() -> str:
    return "families, and their parts:\n" + "\n".join(
        f"  {name:12} {' '.join(parts)}" for name, parts in FAMILIES.items())


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, epilog=list_of_names(),
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--build", type=Path, default=Path("build"),
                        help="the build folder, which also keeps the data (default: build)")
    parser.add_argument("--rows", type=int, default=5_000_000, help="default: 5000000")
    parser.add_argument("--runs", type=int, default=3, help="default: 3")
    parser.add_argument("--server-folder", type=Path, default=Path("/var/tmp"),
                        help="where the servers keep their data; any user must be able to enter it"
                             " (default: /var/tmp)")
    parser.add_argument("--quick", action="store_true",
                        help="one run on small inputs, to try the benchmarks out")
    parser.add_argument("names", nargs="*", default=list(FAMILIES), metavar="NAME",
                        help="a part, or a family for all its parts (default: all)")
    arguments = parser.parse_args()
    arguments.names = [part for name in arguments.names for part in FAMILIES.get(name, [name])]
    if arguments.quick:
        arguments.rows, arguments.runs = QUICK_ROWS, 1
    for name in arguments.names:
        if name not in PARTS:
            parser.error(f"there is no benchmark {name}. These are the {list_of_names()}")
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
