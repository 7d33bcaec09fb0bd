"""Pushing Arrow batches from Python, beside the same from C.

Both sides hold the same batches in memory before the clock starts, and push them, one call to a
batch, into a materialized view. Only that loop is timed. In Python it includes pyarrow's export of
each batch. Then both read the view, and the answers must be the same.
"""

import importlib.util
import shutil
import statistics
import sys
from collections.abc import Callable
from pathlib import Path

from commands import BenchmarkError, Command, run
from context import Bench
from figures import at_most

PROGRAM = "bench/python_push/push"
TARGET = 1.2
BATCH_ROWS = [65_536, 8192, 512]

# A run is over in milliseconds, so one disturbance would weigh too much among three.
LEAST_RUNS = 7

STREAM = "CREATE STREAM bids (at timestamp, auction bigint, bidder bigint, price bigint) TIME BY at"
READ = "SELECT * FROM answer ORDER BY 1"
QUERIES = {
    "window": "SELECT auction, count(*), max(price) FROM bids [RANGE 10 SECONDS] GROUP BY auction",
    "filter": "SELECT count(*), sum(price), max(bidder) FROM bids WHERE auction % 123 = 0",
}


def python_with_pyarrow(folder: Path) -> str:
    if importlib.util.find_spec("pyarrow") is not None:
        return sys.executable
    python = folder / "bin" / "python"
    if not python.exists():
        micromamba = shutil.which("micromamba")
        if micromamba is None:
            raise BenchmarkError("this benchmark needs pyarrow. Run it in a Python that has that, "
                                 "or install micromamba so that it can be fetched")
        print(f"Installing pyarrow in {folder} with micromamba.", flush=True)
        run([micromamba, "create", "--yes", "--quiet", "--prefix", str(folder),
             "--override-channels", "--channel", "conda-forge", "python=3.11", "pyarrow-core"])
    return str(python)


def median_seconds(sides: list[Command], runs: int) -> list[float]:
    """The sides take turns, so that a busy spell on the machine slows both alike."""
    rounds = [[run(side).stdout.partition("\n") for side in sides] for _ in range(runs)]
    answers = {answer for outputs in rounds for _, _, answer in outputs}
    if len(answers) != 1 or "" in answers:
        raise BenchmarkError("the answers differ, or are empty. They begin:\n"
                             + "\n".join(repr(answer[:200]) for answer in answers))
    return [statistics.median(float(seconds) for seconds, _, _ in side) for side in zip(*rounds)]


def report(bench: Bench) -> None:
    package_folder = bench.program("python/weir/_native.abi3.so").parents[1]
    python = python_with_pyarrow(bench.build / "bench" / "pyarrow")
    version = run([python, "-c", "import pyarrow; print(pyarrow.__version__)"]).stdout.strip()
    bids = bench.generated(f"arrow-bids-{bench.rows}.bin", PROGRAM, str(bench.rows))
    runs = bench.runs if bench.is_quick else max(bench.runs, LEAST_RUNS)

    print(f"\npython: {bench.rows:,} bids of four columns, pushed as batches of pyarrow {version}")
    print(f"  {'query':8} {'batch rows':>10} {'C':>11} {'Python':>11} {'more a batch':>13}   ratio")
    for name, query in QUERIES.items():
        for batch_rows in BATCH_ROWS:
            setup = f"{STREAM}; CREATE MATERIALIZED VIEW answer AS {query}"
            shared = [str(batch_rows), setup, READ]
            c_seconds, python_seconds = median_seconds([
                [str(bench.program(PROGRAM)), str(bench.rows), *shared],
                [python, str(Path(__file__).with_name("push.py")), str(package_folder), str(bids),
                 *shared],
            ], runs)
            extra_seconds = (python_seconds - c_seconds) / -(-bench.rows // batch_rows)
            print(f"  {name:8} {batch_rows:10,} {c_seconds * 1e3:8.1f} ms"
                  f" {python_seconds * 1e3:8.1f} ms {extra_seconds * 1e6:10.1f} µs  "
                  f" {at_most(python_seconds / c_seconds, TARGET, ' times')}", flush=True)
    print("  The answers were the same in every run.")


PARTS: dict[str, Callable[[Bench], None]] = {"python": report}
