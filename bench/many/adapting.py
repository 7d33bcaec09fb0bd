"""A plan that adapts, beside every fixed order, on data whose selectivities flip half-way."""

import re
import shutil
import statistics
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import permutations

from commands import BenchmarkError, Command, Cost, cost_of, median_of, run
from figures import print_costs

from .scripts import Scripts, timed

FILTER_TARGET = 1.2
JOIN_TARGET = 1.5
STEADY_TARGET_PERCENT = 3
STEADY_PAIRS = 31

HALVES = ["first", "second"]
FIXED = ["adaptation=never", "disabled_rules=join_order"]
ADAPTIVE = ["disabled_rules=join_order"]


@dataclass(frozen=True)
class Workload:
    title: str
    kinds: list[str]
    row_divisor: int
    queries: dict[str, str]  # one query in each of its orders, by the order's name
    target: float


def filter_orders(kind: str, conditions: dict[str, str]) -> dict[str, str]:
    return {" ".join(order): f"SELECT count(*) FROM {kind} [RANGE 1 SECOND]"
                             f" WHERE {' AND '.join(conditions[name] for name in order)}"
            for order in permutations(conditions)}


def join_orders() -> dict[str, str]:
    joins = {"lefts": "JOIN lefts [RANGE 1 SECOND] AS l ON p.a = l.a",
             "rights": "JOIN rights [RANGE 1 SECOND] AS r ON p.b = r.b"}
    return {" ".join(order): "SELECT count(*), sum(p.a + p.b) FROM pairs [RANGE 1 SECOND] AS p "
                             + " ".join(joins[name] for name in order)
            for order in permutations(joins)}


PATTERNS = {
    "user": r"message ~ 'user[0-9]+@[a-z]+\.org'",
    "path": "message ILIKE '%/shop/items/%'",
    "status": "message ~ 'with status 5[0-9]+ after'",
}
WORKLOADS = [
    Workload("two regular expressions and an ILIKE", ["messages"], 5,
             filter_orders("messages", PATTERNS), FILTER_TARGET),
    Workload("three comparisons of integers", ["numbers"], 1,
             filter_orders("numbers", {name: f"{name} < 500" for name in "abc"}), FILTER_TARGET),
    Workload("a join of three windows", ["pairs", "lefts", "rights"], 5, join_orders(),
             JOIN_TARGET),
]


def command_for(scripts: Scripts, workload: Workload, order: str, part: str,
                settings: list[str]) -> Command:
    rows = scripts.bench.rows // workload.row_divisor
    streams = [scripts.stream(kind, rows, part) for kind in workload.kinds]
    return scripts.command([*streams, workload.queries[order]], *settings)


def in_sequence(costs: Iterable[Cost]) -> Cost:
    first, second = costs
    return Cost(first.wall_seconds + second.wall_seconds, first.cpu_seconds + second.cpu_seconds,
                max(first.peak_bytes, second.peak_bytes))


def rank_orders(scripts: Scripts, workload: Workload, part: str) -> list[str]:
    """From the fastest to the slowest."""
    costs = scripts.costs([command_for(scripts, workload, order, part, FIXED)
                           for order in workload.queries])
    seconds = {order: cost.cpu_seconds for order, cost in zip(workload.queries, costs)}
    return sorted(seconds, key=seconds.__getitem__)


def report_flip(scripts: Scripts, workload: Workload, best: list[str]) -> None:
    """The orders are timed afresh, so the luck that made one the fastest is not counted."""
    ranked = rank_orders(scripts, workload, "whole")
    worst = command_for(scripts, workload, ranked[-1], "whole", FIXED)
    adaptive = command_for(scripts, workload, ranked[-1], "whole", ADAPTIVE)
    single = command_for(scripts, workload, ranked[0], "whole", FIXED)
    changes = scripts.check_agreement(single, worst, adaptive)
    print(f"  The answers agree: {changes:,} changes."
          f" The best orders are ({best[0]}), then ({best[1]}); the worst is ({ranked[-1]}).")

    halves = [command_for(scripts, workload, order, half, FIXED)
              for order, half in zip(best, HALVES)]
    *half_costs, single_cost, worst_cost, cost = scripts.costs([*halves, single, worst, adaptive])
    ideal = in_sequence(half_costs)
    print_costs("best for each half", ideal)
    for name, fixed in [("best fixed order", single_cost), ("worst fixed order", worst_cost)]:
        print_costs(name, fixed, f"{fixed.wall_seconds / ideal.wall_seconds:.2f}x the time")
    print_costs("adaptive", cost, scripts.verdict(cost.wall_seconds / ideal.wall_seconds,
                                                  workload.target, "x the time"))


def count_instructions(command: Command) -> int:
    """Valgrind's count needs no hardware counter, and a busy machine does not change it."""
    said = run(["valgrind", "--tool=cachegrind", "--cache-sim=no",
                "--cachegrind-out-file=/dev/null", *command]).stderr
    found = re.search(r"I +refs: +([\d,]+)", said)
    if found is None:
        raise BenchmarkError(f"Valgrind gave no count of instructions:\n{said}")
    return int(found[1].replace(",", ""))


def report_instructions(commands: list[Command]) -> None:
    if shutil.which("valgrind") is None:
        print("  Instructions are not counted, since valgrind is not installed.")
        return
    fixed, adaptive = (count_instructions(timed(command)) for command in commands)
    print(f"  Instructions: {fixed:,} and {adaptive:,}, which is {adaptive / fixed - 1:.2%} more.")


def report_steady(scripts: Scripts, workload: Workload, order: str) -> None:
    """The two sides run in pairs, and take turns to go first."""
    commands = [command_for(scripts, workload, order, "first", settings)
                for settings in [FIXED, ADAPTIVE]]
    scripts.check_agreement(*commands)
    measure = scripts.bench.program("bench/measure")
    sides: list[list[Cost]] = [[], []]
    for pair in range(max(scripts.bench.runs, STEADY_PAIRS if scripts.is_full_size else 2)):
        for side in [pair % 2, 1 - pair % 2]:
            sides[side].append(cost_of(measure, timed(commands[side])))

    percents = [100 * (adaptive.cpu_seconds / fixed.cpu_seconds - 1)
                for fixed, adaptive in zip(*sides)]
    low, middle, high = statistics.quantiles(percents, method="inclusive")
    print_costs("steady, best order", median_of(sides[0]))
    print_costs("steady, adaptive", median_of(sides[1]),
                scripts.verdict(middle, STEADY_TARGET_PERCENT, "% more CPU"))
    print(f"  The middle half of {len(percents)} pairs lies from {low:.1f}% to {high:.1f}%.")
    if scripts.is_full_size:
        report_instructions(commands)


def report_adapt(scripts: Scripts) -> None:
    print("\nadapt: selectivities that flip half-way, and that stay as they are")
    for workload in WORKLOADS:
        rows = scripts.bench.rows // workload.row_divisor * len(workload.kinds)
        print(f"  {workload.title}, on {rows:,} rows")
        best = [rank_orders(scripts, workload, half)[0] for half in HALVES]
        report_flip(scripts, workload, best)
        report_steady(scripts, workload, best[0])
