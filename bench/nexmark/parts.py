"""The four parts: from files, from memory, with updates, and at ten times the input."""

import json
import os
import statistics
from dataclasses import asdict

from context import Bench
from figures import at_least, at_most, print_costs

from . import answers, chart, results, suite
from .flink import Flink
from .results import Result
from .suite import Input
from .weir_side import Weir

ROWS_PER_EVENT = 5
LEAST_CHECKED_EVENTS = 20_000

# How much more memory ten times the input may take, and still count as flat.
FLAT_TARGET = 1.2


def events_of(bench: Bench) -> int:
    return bench.rows // ROWS_PER_EVENT


def compare(weir: Weir, flink: Flink, name: str, checked: Input, timed: Input) -> Result:
    if name == "q6":
        flink_cost, expected = None, answers.q6_answer(weir.bench.duckdb, checked)
    else:
        outcome = flink.outcome(name, checked, timed)
        flink_cost = outcome.cost
        expected = answers.bids_by_bidder(checked) if name == "q12" else outcome.answer
    answers.require_same(name, weir.answer(name, checked), expected)
    return Result(name, weir.cost(name, timed), flink_cost, expected.total())


def measure(bench: Bench, part: str, title: str, names: list[str]) -> list[Result]:
    events = events_of(bench)
    has_changes = part == "updates"
    timed = suite.generated(bench, events, has_changes)
    checked = suite.generated(bench, max(events // 10, LEAST_CHECKED_EVENTS), has_changes)
    weir = Weir(bench, is_from_memory=part == "memory")
    flink = Flink(bench, weir.is_from_memory, may_reuse=os.environ.get("NEXMARK_REUSE") == "1")
    print(f"\nnexmark-{part}: {title}, beside Flink {flink.version()}")
    print(f"  On {events:,} events, {timed.megabytes():,.0f} MB."
          f" The answers are compared on {checked.events:,}.")
    if flink.may_reuse:
        print("  Flink's figures and answers are those of an earlier run, where there was one.")
    print(results.HEADING, flush=True)

    measured = []
    for name in names:
        measured.append(compare(weir, flink, name, checked, timed))
        print(measured[-1].line(), flush=True)
    results.save(suite.home_of(bench) / f"{part}.json", events, measured)
    return measured


def print_speed(measured: list[Result], least_target: int | None, mean_target: int) -> None:
    ratios = results.speed_ratios(measured)
    worst = min(ratios, key=lambda name: ratios[name])
    mean = statistics.geometric_mean(ratios.values())
    print(f"  Events per CPU second, over Flink's, in {len(ratios)} queries:")
    print(f"    the least, {worst}: {at_least(ratios[worst], least_target, 'x')}")
    print(f"    the geometric mean: {at_least(mean, mean_target, 'x')}")


def draw_chart(bench: Bench) -> None:
    home = suite.home_of(bench)
    files, memory = (results.speed_ratios(results.load(home / f"{part}.json", events_of(bench)))
                     for part in ["files", "memory"])
    (home / "nexmark.svg").write_text(chart.svg_of(files, memory))
    print(f"  The chart is {home / 'nexmark.svg'}.")


def report_files(bench: Bench) -> None:
    measured = measure(bench, "files", "the queries from CSV files", suite.chosen_queries())
    if results.speed_ratios(measured):
        print_speed(measured, results.LEAST_FILES_TARGET, results.MEAN_FILES_TARGET)
        print("  Flink's peak memory over Weir's, in the geometric mean:"
              f" {at_least(results.mean_peak_ratio(measured), results.PEAK_TARGET, 'x')}")
        draw_chart(bench)


def report_memory(bench: Bench) -> None:
    measured = measure(bench, "memory", "the queries from memory", suite.chosen_queries())
    if results.speed_ratios(measured):
        print_speed(measured, None, results.MEAN_MEMORY_TARGET)
        print("  Each peak includes the prepared events.")
        draw_chart(bench)


def report_updates(bench: Bench) -> None:
    measure(bench, "updates", "a join and an aggregate over a changelog of bids", ["updates"])


def report_growth(bench: Bench) -> None:
    print("\nnexmark-growth: the windowed queries from files, and on ten times the input")
    sources = [suite.generated(bench, events_of(bench) * times) for times in [1, 10]]
    weir = Weir(bench, is_from_memory=False)
    figures = {}
    for name in suite.chosen_queries():
        if name in suite.WINDOWED:
            small, large = (weir.cost(name, source) for source in sources)
            print_costs(f"{name}, {sources[0].events:,} events", small)
            print_costs(f"{name}, {sources[1].events:,} events", large,
                        at_most(large.peak_bytes / small.peak_bytes, FLAT_TARGET, "x the memory"))
            figures[name] = {sources[0].events: asdict(small), sources[1].events: asdict(large)}
    (suite.home_of(bench) / "growth.json").write_text(json.dumps(figures, indent=1) + "\n")
