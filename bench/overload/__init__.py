"""A pipe at twice the rate that a query can take, shed and not. README.md has the method."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable
from statistics import median

from commands import BenchmarkError
from context import Bench
from figures import at_most

from .offer import Outcome, offer

OVERLOAD = 2
MEMORY_GROWTH_TARGET = 1.25
PERIODS = 10
WAIT = "on_overload = 'wait'"


def rate_taken(outcome: Outcome) -> float:
    """Over the second half of the answers, so that starting up does not lower it."""
    times = outcome.answer_seconds
    middle = bisect_left(times, times[len(times) // 2]) - 1
    if middle < 0:
        raise BenchmarkError("too few rows were answered to tell their rate")
    return (len(times) - 1 - middle) / (times[-1] - times[middle])


def sustainable_rate(bench: Bench, seconds: float) -> float:
    outcome = offer(bench.program("weir"), WAIT, float("inf"), seconds)
    return rate_taken(outcome)


def delay_figures(outcome: Outcome, rate: float, half: int) -> list[float]:
    """The median, the 99th percentile and the worst, over the first or second half of the rows."""
    delays = sorted(seconds - number / rate
                    for number, seconds in zip(outcome.kept, outcome.answer_seconds)
                    if 2 * number // outcome.sent == half)
    return [delays[len(delays) // 2], delays[len(delays) * 99 // 100], delays[-1]]


def shed_shares(outcome: Outcome) -> list[float]:
    kept = Counter(PERIODS * number // outcome.sent for number in outcome.kept)
    return [max(0, 1 - kept[period] * PERIODS / outcome.sent) for period in range(PERIODS)]


def medians(runs: list[list[float]]) -> list[float]:
    return [median(figures) for figures in zip(*runs)]


def print_side(title: str, runs: list[Outcome], rate: float, max_delay: float | None) -> None:
    print(f"  {title}")
    for half, name in enumerate(["first", "second"]):
        p50, p99, worst = medians([delay_figures(outcome, rate, half) for outcome in runs])
        shown = f"{worst:.2f} s" if max_delay is None else at_most(worst, max_delay, " s")
        print(f"    delay, {name + ' half:':12} p50 {p50:.2f} s, p99 {p99:.2f} s, worst {shown}")
    peak = median(outcome.peak_bytes for outcome in runs)
    growth = median(outcome.peak_bytes / outcome.half_time_bytes for outcome in runs)
    print(f"    peak memory:        {peak / 1e6:.1f} MB,"
          f" {at_most(growth, MEMORY_GROWTH_TARGET, 'x that at half time')}")
    print(f"    the sender's lag:   {median(o.worst_lag_seconds for o in runs):.2f} s at worst")
    print(f"    shed:               {median(o.shed / o.sent for o in runs):.1%}", flush=True)
    if max_delay is not None:
        shares = medians([shed_shares(outcome) for outcome in runs])
        print(f"    in each tenth:      {' '.join(f'{share:.0%}' for share in shares)}")


def report_overload(bench: Bench) -> None:
    seconds, max_delay = (1.0, 0.25) if bench.is_quick else (8.0, 1.0)
    print(f"\noverload: a costly query on one thread, offered {OVERLOAD} times what it can take"
          f" for {seconds:g} s")
    sustainable = median(sustainable_rate(bench, seconds / 2) for _ in range(bench.runs))
    rate = OVERLOAD * sustainable
    print(f"  It takes {sustainable:,.0f} rows a second, and is offered {rate:,.0f}.", flush=True)

    weir = bench.program("weir")
    shed = f"on_overload = 'shed', max_delay = '{max_delay * 1000:.0f} milliseconds'"
    rounds = [[offer(weir, options, rate, seconds) for options in (shed, WAIT)]
              for _ in range(bench.runs)]
    print("  The answers are right, and each row was either answered or reported as shed.")
    overload = median(rate / rate_taken(outcomes[1]) for outcomes in rounds)
    print(f"  That was {overload:.2f} times what the waiting source then took.")
    print_side(shed, [outcomes[0] for outcomes in rounds], rate, max_delay)
    print_side(WAIT, [outcomes[1] for outcomes in rounds], rate, None)


PARTS: dict[str, Callable[[Bench], None]] = {"overload": report_overload}
