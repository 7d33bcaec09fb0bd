"""The benchmarks' Flink cluster, for the tests."""

import os
import sys
from unittest import mock

from command import ROOT, WEIR

with mock.patch.object(sys, "path", [str(ROOT / "bench"), *sys.path]):
    from flink_cluster import Cluster, flink_home, wait_for

__all__ = ["JAR", "Cluster", "can_run_flink", "flink_home", "wait_for"]

JAR = WEIR.parent / "weir-flink.jar"


def can_run_flink() -> bool:
    """A JVM cannot load a library that has a sanitizer."""
    return JAR.exists() and not os.environ.get("WEIR_IS_SLOW")
