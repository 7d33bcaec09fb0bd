"""The workloads of bench/loops on small inputs: Weir's answers, and that a wrong one is noticed."""

import os
import shutil
import subprocess
import sys
import unittest

from command import ROOT, TIMEOUT_SECONDS, WEIR, CommandTest

TRIAL = WEIR.parent / "bench" / "loops" / "trial"


@unittest.skipIf(os.environ.get("WEIR_IS_SLOW"), "the benchmarks are only built for release")
class Loops(CommandTest):
    def setUp(self) -> None:
        super().setUp()
        self.program = self.folder / "bench" / "loops" / "trial"
        self.program.parent.mkdir(parents=True)
        shutil.copy(TRIAL, self.program)
        (self.folder / "weir").symlink_to(WEIR)

    def run_parts(self, names: list[str], rows: int) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            [sys.executable, str(ROOT / "bench" / "run.py"), "--build", str(self.folder),
             "--runs", "1", "--rows", str(rows), *names],
            capture_output=True, text=True, timeout=TIMEOUT_SECONDS, check=False)

    def assert_passes(self, names: list[str], rows: int, check_count: int) -> None:
        done = self.run_parts(names, rows)
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        self.assertEqual(done.stdout.count("  The answer"), check_count)

    def assert_fails_with(self, script: str, message: str) -> None:
        """The shell script takes the program's place, and knows the real one as $trial."""
        self.program.write_text(f'#!/bin/sh\ntrial="{TRIAL}"\n{script}\n')
        done = self.run_parts(["one-row"], 10_000)
        self.assertEqual(done.returncode, 1)
        self.assertIn(message, done.stderr)

    def test_yahoo_agrees_with_its_loop_over_two_windows(self) -> None:
        self.assert_passes(["yahoo"], 110_000, 1)

    def test_the_other_parts_give_the_right_answers(self) -> None:
        self.assert_passes(["dquob", "threads-memory", "long-window", "one-row"], 11_000, 8)

    def test_one_wrong_value_fails_the_run(self) -> None:
        self.assert_fails_with('"$trial" "$@" && sed -i "9s/ $/0 /" "$2/rate"',
                               "the answers differ")

    def test_a_timed_run_with_another_count_of_rows_fails(self) -> None:
        self.assert_fails_with('[ "$1" = --answers ] || set -- one-row 9999 rate latency\n'
                               '"$trial" "$@"', "rows when timed")
