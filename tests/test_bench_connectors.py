"""The connectors' benchmarks on a tiny input."""

import os
import subprocess
import sys
import unittest

from command import ROOT, TIMEOUT_SECONDS, WEIR
from connector_harness import PEER_FOLDER


@unittest.skipIf(os.environ.get("WEIR_IS_SLOW"), "the benchmarks are only for release")
class Connectors(unittest.TestCase):
    def test_each_connector_has_its_rates(self):
        done = subprocess.run(
            [sys.executable, ROOT / "bench" / "run.py", "--build", WEIR.parent, "--rows", "10000",
             "--runs", "1", "--server-folder", PEER_FOLDER, "connectors"],
            capture_output=True, text=True, timeout=TIMEOUT_SECONDS)
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertEqual(done.stdout.count("rows/s"), 14, done.stdout)
