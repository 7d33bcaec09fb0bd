"""The library from memory: beside hand-written loops, and beside itself. README.md has the method.
"""

from collections.abc import Callable

from context import Bench
from figures import at_least, at_most, print_costs

from .trials import Trials

LOOP_TARGET = 1.5
THREADS_TARGET = 1.4
LONG_WINDOW_TARGET = 1.3
ONE_ROW_TARGET_MILLIONS = 1

ROWS_PER_LARGE_EVENT = 2500
LEAST_LARGE_EVENTS = 120  # as many as the dQUOB paper sent

THREADS_QUERIES = {
    "group": "count, min, max and sum by key",
    "range": "count and max by key over [RANGE 10 SECONDS]",
    "slide": "count and sum by key over [RANGE 10 SECONDS SLIDE 2 SECONDS]",
    "join": "two streams of half the rows, each [RANGE 10 SECONDS], joined by key",
}


def compare_with_loop(trials: Trials) -> None:
    weir, loop = trials.compare("weir", "loop")
    print_costs("the loop", loop, f"{trials.rows / loop.wall_seconds:,.0f} events a second")
    print_costs("Weir", weir,
                at_most(weir.wall_seconds / loop.wall_seconds, LOOP_TARGET, "x the time"))


def report_yahoo(bench: Bench) -> None:
    print(f"\nyahoo: views by campaign in windows of 10 seconds, on {bench.rows:,} events")
    compare_with_loop(Trials(bench, "yahoo", bench.rows))


def report_dquob(bench: Bench) -> None:
    print("\ndquob: the data that the latest request asks for, while the latest latency is low")
    large_events = max(bench.rows // ROWS_PER_LARGE_EVENT, LEAST_LARGE_EVENTS)
    print(f"  On {large_events:,} events with the paper's 304,000 bytes each.")
    compare_with_loop(Trials(bench, "dquob-large", large_events))
    print(f"  On {bench.rows:,} events with a grid of 32 bytes.")
    compare_with_loop(Trials(bench, "dquob-small", bench.rows))


def report_threads(bench: Bench) -> None:
    print(f"\nthreads-memory: every change, on {bench.rows:,} rows with 100,000 even keys")
    for name, title in THREADS_QUERIES.items():
        print(f"  {name}: {title}")
        one, two = Trials(bench, f"threads-{name}", bench.rows).compare("one", "two")
        print_costs("1 thread", one)
        print_costs("2 threads", two,
                    at_least(one.wall_seconds / two.wall_seconds, THREADS_TARGET, "x as fast"))


def report_long_window(bench: Bench) -> None:
    print("\nlong-window: count, sum, min and max by key, sliding by a second")
    print(f"  On {bench.rows:,} rows with 100 keys, over six hours.")
    trials = Trials(bench, "long-window", bench.rows)
    changes = {side: trials.check(side, f"{side}-expected") for side in ["short", "long"]}
    print(f"  The answers are as expected: {changes['short']:,} and {changes['long']:,} changes.")
    short, long = (outcome.cost for outcome in trials.measure(changes))
    print_costs("RANGE 10 SECONDS", short)
    print_costs("RANGE 1 HOUR", long,
                at_most(long.wall_seconds / short.wall_seconds, LONG_WINDOW_TARGET, "x the time"))


def report_one_row(bench: Bench) -> None:
    print("\none-row: count and sum by key over [RANGE 1 SECOND], with a commit for each row")
    print(f"  On {bench.rows:,} rows with 1,000 keys.")
    trials = Trials(bench, "one-row", bench.rows)
    changes = trials.check("rate", "expected")
    print(f"  The answer is as expected: {changes:,} changes.")
    rate, latency = trials.measure({"rate": changes, "latency": changes})
    print_costs("Weir", rate.cost, at_least(bench.rows / rate.cost.wall_seconds / 1e6,
                                            ONE_ROW_TARGET_MILLIONS, " million rows a second"))
    print(f"  One row's latency: p50 {latency.median_latency_seconds * 1e6:.2f} µs,"
          f" p99 {latency.p99_latency_seconds * 1e6:.2f} µs.")


PARTS: dict[str, Callable[[Bench], None]] = {
    "yahoo": report_yahoo,
    "dquob": report_dquob,
    "threads-memory": report_threads,
    "long-window": report_long_window,
    "one-row": report_one_row,
}
