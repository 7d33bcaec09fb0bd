"""Many queries at once, and plans that adapt: Weir beside itself. README.md has the method."""

from collections.abc import Callable
from functools import partial

from context import Bench

from . import adapting, sharing
from .scripts import Scripts, scripts_for

REPORTS = {
    "filters": sharing.report_filters,
    "register": sharing.report_register,
    "ranges": sharing.report_ranges,
    "shared": sharing.report_shared,
    "adapt": adapting.report_adapt,
}


def run_part(report: Callable[[Scripts], None], bench: Bench) -> None:
    with scripts_for(bench) as scripts:
        report(scripts)


PARTS: dict[str, Callable[[Bench], None]] = {
    name: partial(run_part, report) for name, report in REPORTS.items()
}
