"""The Nexmark benchmark, beside Flink. README.md has the method."""

from collections.abc import Callable

from context import Bench

from . import cluster, parts

PARTS: dict[str, Callable[[Bench], None]] = {
    "nexmark-files": parts.report_files,
    "nexmark-memory": parts.report_memory,
    "nexmark-updates": parts.report_updates,
    "nexmark-growth": parts.report_growth,
    "nexmark-cluster": cluster.report_cluster,
}
