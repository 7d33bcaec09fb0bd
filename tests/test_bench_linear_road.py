"""Linear Road on a few minutes of traffic: Weir's answers, and that wrong ones are noticed."""

import os
import subprocess
import sys
import unittest

from command import ROOT, TIMEOUT_SECONDS, WEIR, CommandTest

DRIVE = WEIR.parent / "bench" / "linear_road" / "drive"
SCRIPT = ROOT / "bench" / "linear_road" / "linear_road.sql"

# By then the road has jams, and an accident.
BUSY_MINUTES = ["--from", "2400", "--until", "2640"]


@unittest.skipIf(os.environ.get("WEIR_IS_SLOW"), "the benchmarks are only built for release")
class LinearRoad(CommandTest):
    def run_program(self, *command: object) -> subprocess.CompletedProcess[str]:
        return subprocess.run([str(word) for word in command], capture_output=True, text=True,
                              timeout=TIMEOUT_SECONDS, check=False)

    def assert_noticed(self, right: str, wrong: str, message: str) -> None:
        sql = SCRIPT.read_text()
        self.assertEqual(sql.count(right), 1)
        self.write("wrong.sql", sql.replace(right, wrong))
        done = self.run_program(DRIVE, *BUSY_MINUTES, self.folder / "wrong.sql")
        self.assertEqual(done.returncode, 1)
        self.assertIn(message, done.stderr)

    def test_the_answers_are_right_from_the_start(self) -> None:
        done = self.run_program("env", "LINEAR_ROAD_PEAK=0", sys.executable,
                                ROOT / "bench" / "run.py", "--build", WEIR.parent, "--quick",
                                "linear-road")
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        self.assertIn("All answers are right", done.stdout)

    def test_the_answers_are_right_on_a_busy_road(self) -> None:
        done = self.run_program(DRIVE, *BUSY_MINUTES, SCRIPT)
        self.assertEqual((done.returncode, done.stderr), (0, ""))

    def test_a_wrong_toll_is_noticed(self) -> None:
        self.assert_noticed("THEN 2 *", "THEN 3 *", "wrong toll notification")

    def test_a_missing_alert_is_noticed(self) -> None:
        self.assert_noticed("JOIN warnings(ACTUAL) USING (segment)\n  WHERE",
                            "JOIN warnings(ACTUAL) USING (segment) WHERE vehicle % 2 = 0 AND",
                            "missing accident alert")

    def test_a_wrong_balance_is_noticed(self) -> None:
        self.assert_noticed("ended.toll > 0", "ended.toll < 0", "wrong account balance")

    def test_a_wrong_day_is_noticed(self) -> None:
        self.assert_noticed("day::INT - 1", "69 - day::INT", "wrong daily spending")

    def test_a_run_gives_up_past_its_memory(self) -> None:
        done = self.run_program(DRIVE, "--megabytes", 1, SCRIPT)
        self.assertEqual((done.returncode, done.stdout), (0, "null\n"))
