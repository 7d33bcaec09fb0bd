"""Linear Road: one whole run, and a search for the highest L. README.md has the method."""

import os
from collections.abc import Callable

from commands import BenchmarkError
from context import Bench

from .runs import DEADLINE_SECONDS, PEAK, WHOLE, Driver, Outcome, Span, memory_budget_bytes

TARGET_EXPRESSWAYS = 100
WHOLE_EXPRESSWAYS = 8
PROBE_EXPRESSWAYS = 12
QUICK_SPAN = Span("the first 5 minutes ONLY", 0, 300)

# A run near the limit takes minutes, so the search aims straight at it, and settles for near.
MOST_ATTEMPTS = 3
LEAST_GAIN = 1.15
RETREAT = 0.85


def setting(name: str, least: int) -> int | None:
    text = os.environ.get(f"LINEAR_ROAD_{name}")
    if text is None:
        return None
    if not text.isdecimal() or int(text) < least:
        raise BenchmarkError(f"LINEAR_ROAD_{name} must be a whole number, at least {least}")
    return int(text)


def print_outcome(outcome: Outcome) -> None:
    print(f"    All answers are right. For {outcome.reports:,} reports: {outcome.tolls:,} tolls,"
          f" {outcome.alerts:,} alerts, {outcome.balances:,} balances,"
          f" {outcome.spendings:,} spendings.")
    print(f"    Delay: worst {outcome.worst_delay_seconds:.3f} s,"
          f" p99 {outcome.p99_delay_seconds:.3f} s. The deadline of {DEADLINE_SECONDS} s"
          f" {'holds' if outcome.keeps_deadline else 'is MISSED'}.")
    print(f"    Engine: {outcome.wall_seconds:.1f} s wall, {outcome.cpu_seconds:.1f} s CPU,"
          f" busy {outcome.busy_share:.1%} of real time, {outcome.peak_bytes / 1e6:,.0f} MB at peak"
          f" ({outcome.loaded_bytes / 1e6:,.0f} MB once the history was in,"
          f" after {outcome.load_seconds:.1f} s).")
    if outcome.span.warm_up_seconds:
        print(f"    The warm-up's slowest second took {outcome.warm_up_slowest_seconds:.3f} s.")


def report_run(driver: Driver, expressways: int, span: Span) -> Outcome | None:
    print(f"  L = {expressways}, {span.title}", flush=True)
    outcome = driver.run(expressways, span)
    if outcome is None:
        print(f"    It did not fit in {driver.budget_bytes / 1e9:.1f} GB.")
    else:
        print_outcome(outcome)
    return outcome


def projected_limit(driver: Driver, outcome: Outcome) -> tuple[int, str]:
    """The L at which memory or time would nearly run out, if both grow in proportion."""
    growth, resource = min(
        (0.95 * driver.budget_bytes / (outcome.peak_bytes + outcome.harness_bytes), "memory"),
        (0.9 / outcome.busy_share, "time"),
        (0.9 * (DEADLINE_SECONDS - 1) / outcome.longest_pause_seconds, "time"))
    return int(outcome.expressways * growth), resource


def search(driver: Driver) -> Outcome | None:
    """The run at peak load with the highest L that kept the deadline."""
    best = None
    expressways = PROBE_EXPRESSWAYS
    ceiling = None
    for _ in range(1 + MOST_ATTEMPTS):
        outcome = report_run(driver, expressways, PEAK)
        if outcome is not None and outcome.keeps_deadline:
            best = outcome
        else:
            ceiling = int(expressways * RETREAT)
        if outcome is not None:
            expressways, _ = projected_limit(driver, outcome)
        if ceiling is not None:
            expressways = min(expressways, ceiling)
        if expressways < (best.expressways * LEAST_GAIN if best else 1):
            break
    return best


def print_summary(driver: Driver, whole: Outcome | None, peak: Outcome | None) -> None:
    if whole is not None and whole.span == WHOLE and whole.keeps_deadline:
        print(f"  Kept the deadline for the whole three hours: L = {whole.expressways}.")
    if peak is not None and peak.keeps_deadline:
        verdict = "met" if peak.expressways > TARGET_EXPRESSWAYS else "MISSED"
        limit, resource = projected_limit(driver, peak)
        print(f"  Kept it at peak load, NOT run in full: L = {peak.expressways}"
              f" ({verdict}: past {TARGET_EXPRESSWAYS}), in {peak.peak_bytes / 1e9:.1f} GB."
              f" By projection, {resource} runs short first, near L = {limit}.")


def report(bench: Bench) -> None:
    threads = setting("THREADS", 1) or 1
    whole_size = setting("WHOLE", 0)
    peak_size = setting("PEAK", 0)
    if whole_size is None:
        whole_size = 2 if bench.is_quick else WHOLE_EXPRESSWAYS
    if peak_size is None and bench.is_quick:
        peak_size = 1

    print(f"\nlinear-road: L expressways, with threads = {threads}. Each figure is from one run.")
    driver = Driver(bench.program("bench/linear_road/drive"), threads, memory_budget_bytes())
    whole = peak = None
    if whole_size:
        whole = report_run(driver, whole_size, QUICK_SPAN if bench.is_quick else WHOLE)
    if peak_size is None:
        peak = search(driver)
    elif peak_size:
        peak = report_run(driver, peak_size, PEAK)
    print_summary(driver, whole, peak)


PARTS: dict[str, Callable[[Bench], None]] = {"linear-road": report}
