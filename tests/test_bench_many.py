"""The parts of bench/many on a tiny input: Weir's answers, and that a wrong one is noticed."""

import os
import subprocess
import sys
import unittest

from command import ROOT, TIMEOUT_SECONDS, WEIR, CommandTest


@unittest.skipIf(os.environ.get("WEIR_IS_SLOW"), "the benchmarks are only built for release")
class Many(CommandTest):
    def run_parts(self, name: str, script: str | None = None) -> subprocess.CompletedProcess[str]:
        """A shell script takes Weir's place, and knows the real one as $weir."""
        (self.folder / "bench" / "many").mkdir(parents=True)
        for program in ["bench/measure", "bench/many/generate"]:
            (self.folder / program).symlink_to(WEIR.parent / program)
        weir = self.folder / "weir"
        if script is None:
            weir.symlink_to(WEIR)
        else:
            weir.write_text(f'#!/bin/sh\nweir="{WEIR}"\n{script}\n')
            weir.chmod(0o755)
        return subprocess.run(
            [sys.executable, str(ROOT / "bench" / "run.py"), "--build", str(self.folder),
             "--runs", "1", "--rows", "10000", name],
            capture_output=True, text=True, timeout=TIMEOUT_SECONDS, check=False)

    def assert_noticed(self, name: str, option: str, edit: str) -> None:
        done = self.run_parts(name, f'case "$*" in *{option}*) "$weir" "$@" | sed "{edit}";;'
                                    ' *) "$weir" "$@";; esac')
        self.assertEqual(done.returncode, 1)
        self.assertIn("the answers differ", done.stderr)

    def test_every_part_gives_the_right_answers(self) -> None:
        done = self.run_parts("many")
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        self.assertEqual(done.stdout.count("  The answers"), 11)

    def test_one_wrong_change_fails_the_run(self) -> None:
        self.assert_noticed("shared", "sharing=never", "2s/$/1/")

    def test_wrong_last_contents_fail_the_run(self) -> None:
        self.assert_noticed("ranges", "final", "2s/$/1/")
