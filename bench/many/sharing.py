"""What many queries cost beside one, and beside the same queries with sharing turned off."""

import shutil
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from commands import Cost, cost_of, median_of
from figures import print_costs
from workloads import quoted

from .scripts import COLUMNS, Scripts, check_last_contents, timed

FILTER_QUERIES = 1000
FILTERS_TARGET = 5
REGISTERED_VIEWS = 10_000
REGISTER_TARGET_SECONDS = 5
RANGE_QUERIES = 100
RANGES_TARGET = 2
SHARED_QUERIES = 20

NEVER = "sharing=never"
LEVELS_IN_A_BAND = 1000
SHORT_INPUT_DIVISOR = 25
REGISTER_CHECK_ROWS = 2000


@dataclass(frozen=True)
class Event:
    sensor: int
    level: int


@dataclass(frozen=True)
class Filters:
    """Query n keeps the rows whose `group_of` is n."""
    condition: Callable[[int], str]
    group_of: Callable[[Event], int]
    range_seconds: int
    slide_seconds: int | None = None

    def window(self) -> str:
        slide = f" SLIDE {self.slide_seconds} SECONDS" if self.slide_seconds else ""
        return f"[RANGE {self.range_seconds} SECONDS{slide}]"

    def queries(self, count: int) -> list[str]:
        return [f"SELECT count(*), sum(level) FROM events {self.window()}"
                f" WHERE {self.condition(number)}" for number in range(count)]

    def last_contents(self, path: Path, rows: int, count: int) -> list[str]:
        held = self.range_seconds * 1000
        if self.slide_seconds:
            held -= -(rows - 1) % (self.slide_seconds * 1000)  # the clock runs on to a boundary
        groups: list[list[int]] = [[] for _ in range(count)]
        for event in last_events(path, held):
            if (number := self.group_of(event)) < count:
                groups[number].append(event.level)
        return [count_and_sum(levels) for levels in groups]


def is_sensor(number: int) -> str:
    return f"sensor = {number}"


def is_in_band(number: int) -> str:
    lowest = number * LEVELS_IN_A_BAND
    return f"level BETWEEN {lowest} AND {lowest + LEVELS_IN_A_BAND - 1}"


EQUALITIES = Filters(is_sensor, lambda event: event.sensor, 60)
FILTERS = [
    EQUALITIES,
    Filters(is_sensor, lambda event: event.sensor, 60, 10),
    Filters(is_in_band, lambda event: event.level // LEVELS_IN_A_BAND, 60),
]


def last_events(path: Path, count: int) -> list[Event]:
    with path.open() as lines:
        next(lines)
        records = (line.split(",") for line in deque(lines, count))
        return [Event(int(fields[1]), int(fields[2])) for fields in records]


def count_and_sum(levels: list[int]) -> str:
    return f"{len(levels)},{sum(levels) if levels else ''}"


def as_views(queries: list[str]) -> list[str]:
    return [f"CREATE MATERIALIZED VIEW v{number} AS {query}"
            for number, query in enumerate(queries)]


def reading_views(numbers: Iterable[int]) -> list[str]:
    return [f"SELECT * FROM v{number}" for number in numbers]


def times(cost: Cost, base: Cost) -> float:
    return cost.wall_seconds / base.wall_seconds


def check_filters(scripts: Scripts, filters: Filters, count: int, short_rows: int) -> None:
    rows = scripts.bench.rows
    queries = filters.queries(count)
    forms = [queries, as_views(queries) + reading_views(range(count))]
    short = scripts.stream("events", short_rows)
    changes = scripts.check_agreement(scripts.command([short, *queries], NEVER),
                                      *(scripts.command([short, *form]) for form in forms))
    expected = filters.last_contents(scripts.data("events", rows), rows, count)
    for form in forms:
        check_last_contents(scripts.command([scripts.stream("events", rows), *form]), expected)
    print(f"  The answers agree: {changes:,} changes on the short input, and the last contents.")


def measure_filters(scripts: Scripts, filters: Filters, count: int, short_rows: int) -> None:
    stream = scripts.stream("events", scripts.bench.rows)
    queries = filters.queries(count)
    forms = {"views": as_views(queries), "queries": queries}
    for name, form in forms.items():
        one, many = scripts.costs([scripts.command([stream, *form[:size]]) for size in [1, count]])
        print_costs(f"1 of the {name}", one)
        print_costs(f"{count:,} {name}", many,
                    scripts.verdict(times(many, one), FILTERS_TARGET, "x the time"))

    short = scripts.stream("events", short_rows)
    for name, form in forms.items():
        shared, apart = scripts.costs([scripts.command([short, *form]),
                                       scripts.command([short, *form], NEVER)])
        print_costs(f"short, {name}", shared)
        print_costs(f"  {NEVER}", apart, f"{times(apart, shared):.2f}x the time")


def report_filters(scripts: Scripts) -> None:
    count = scripts.scaled(FILTER_QUERIES)
    short_rows = scripts.bench.rows // SHORT_INPUT_DIVISOR
    print(f"\nfilters: {count:,} windowed aggregates that differ in a constant, beside one of them")
    print(f"  On {scripts.bench.rows:,} rows of a timestamp and three numbers;"
          f" the short input has {short_rows:,}.")
    for filters in FILTERS:
        print(f"  {filters.queries(2)[1]}")
        check_filters(scripts, filters, count, short_rows)
        measure_filters(scripts, filters, count, short_rows)


def report_register(scripts: Scripts) -> None:
    count = scripts.scaled(REGISTERED_VIEWS)
    print(f"\nregister: {count:,} materialized views that differ in a constant, with no input")
    views = as_views(EQUALITIES.queries(count))
    folder = scripts.folder / "data"
    places: dict[str, list[str]] = {"in memory": [], "with --data": ["--data", str(folder)]}

    sample = range(0, count, max(count // 100, 1))
    contents = EQUALITIES.last_contents(scripts.data("events", REGISTER_CHECK_ROWS),
                                        REGISTER_CHECK_ROWS, count)
    fed = scripts.command([scripts.stream("events", REGISTER_CHECK_ROWS), *views,
                           *reading_views(sample)])
    for options in places.values():
        check_last_contents([*fed, *options], [contents[number] for number in sample])
    print(f"  The answers of {len(sample)} of them are as expected"
          f" after {REGISTER_CHECK_ROWS:,} rows.")

    idle = scripts.command([f"CREATE STREAM events (ts TIMESTAMP, {COLUMNS['events']}) TIME BY ts",
                            *views])
    for name, options in places.items():
        costs = []
        for _ in range(scripts.bench.runs):
            shutil.rmtree(folder, ignore_errors=True)
            costs.append(cost_of(scripts.bench.program("bench/measure"), timed([*idle, *options])))
        cost = median_of(costs)
        print_costs(name, cost, scripts.verdict(cost.wall_seconds, REGISTER_TARGET_SECONDS, " s"))


def report_ranges(scripts: Scripts) -> None:
    count = scripts.scaled(RANGE_QUERIES)
    step = scripts.bench.rows // 5 // count
    lengths = [step * number for number in range(1, count + 1)]
    rows = 2 * lengths[-1]
    print(f"\nranges: count and sum over {count} ranges of different lengths, beside the longest")
    print(f"  On {rows:,} rows. The ranges hold from {lengths[0]:,} to {lengths[-1]:,} of them.")

    stream = scripts.stream("events", rows)
    queries = [f"SELECT count(*), sum(level) FROM events [RANGE {length} MILLISECONDS]"
               for length in lengths]
    commands = [scripts.command([stream, *chosen])
                for chosen in [queries[:1], queries[-1:], queries]]
    levels = [event.level for event in last_events(scripts.data("events", rows), lengths[-1])]
    check_last_contents(commands[-1], [count_and_sum(levels[-length:]) for length in lengths])
    print("  The answers are as expected at the last instant.")

    shortest, longest, every = scripts.costs(commands)
    print_costs("the shortest", shortest)
    print_costs("the longest", longest)
    print_costs(f"all {count}", every, scripts.verdict(every.peak_bytes / longest.peak_bytes,
                                                       RANGES_TARGET, "x the memory"))


def equal_query(number: int) -> str:
    alias = f"e{number}"
    conditions = [f"{alias}.value < 90", f"{alias}.level >= 1000", f"{alias}.sensor <> 7"]
    turn = number % len(conditions)
    return (f"SELECT sensor, count(*), max(level) AS m{number}"
            f" FROM events [RANGE 1 MINUTE] AS {alias}"
            f" WHERE {' AND '.join(conditions[turn:] + conditions[:turn])} GROUP BY sensor")


def join_query(number: int) -> str:
    return ("SELECT count(*), sum(h.sensor) FROM events [RANGE 1 MINUTE] AS e"
            f" JOIN history AS h ON e.level = h.level WHERE e.sensor % {SHARED_QUERIES} = {number}")


def slide_query(number: int) -> str:
    return ("SELECT sensor, count(*), max(level)"
            f" FROM events [RANGE 10 MINUTES SLIDE {10 * (number + 1)} SECONDS] GROUP BY sensor")


def report_shared(scripts: Scripts) -> None:
    count = scripts.scaled(SHARED_QUERIES)
    rows = scripts.bench.rows // 5
    print(f"\nshared: {count} queries that overlap, beside {NEVER}, on {rows:,} rows")
    table = (f"CREATE TABLE history (ts TIMESTAMP, {COLUMNS['events']})"
             f" FROM {quoted(scripts.data('events', rows))}")
    workloads: dict[str, tuple[list[str], Callable[[int], str]]] = {
        "one grouped aggregate, with other aliases and orders of conditions": ([], equal_query),
        f"joins with one table of {rows:,} rows, on one key": ([table], join_query),
        "slides of one grouped aggregate": ([], slide_query),
    }

    for title, (tables, query) in workloads.items():
        print(f"  {title}")
        queries = [query(number) for number in range(count)]
        short = [*tables, scripts.stream("events", rows // 10), *queries]
        changes = scripts.check_agreement(scripts.command(short, NEVER), scripts.command(short))
        print(f"  The answers agree: {changes:,} changes on a tenth of the rows.")

        whole = [*tables, scripts.stream("events", rows), *queries]
        shared, apart = scripts.costs([scripts.command(whole), scripts.command(whole, NEVER)])
        print_costs("Weir", shared)
        print_costs(NEVER, apart, f"{times(apart, shared):.2f}x the time,"
                                  f" {apart.peak_bytes / shared.peak_bytes:.2f}x the memory")
