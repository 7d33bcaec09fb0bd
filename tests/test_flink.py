"""Scripts on a real Flink cluster against `weir run`, through a kill and a change of scale.

`make test` runs the first case; `make test-flink` runs all.
"""

import csv
import os
import random
import re
import shutil
import tempfile
import unittest
from collections import Counter
from collections.abc import Iterable
from datetime import datetime, timedelta, timezone
from pathlib import Path

from command import ROOT, WEIR, CommandTest
from flink_harness import JAR, Cluster, can_run_flink, flink_home, wait_for

SOURCES = ROOT / "tests" / "flink"
START = datetime(2030, 1, 1)
RESULTS = ["query", "query2", "query3", "query4", "query5"]

SETTINGS = {
    "execution.checkpointing.interval": "300ms",
    "restart-strategy.type": "fixed-delay",
    "restart-strategy.fixed-delay.attempts": "50",
    "restart-strategy.fixed-delay.delay": "500ms",
    "heartbeat.interval": "500ms",
    "taskmanager.network.memory.buffer-debloat.enabled": "true",
    "taskmanager.network.memory.buffer-debloat.target": "100ms",
    "env.java.opts.taskmanager": "-XX:TieredStopAtLevel=1",
    "metrics.fetcher.update-interval": "100ms",
    "web.refresh-interval": "100ms",
}

# Batches of one row make the job last through many checkpoints.
SLOWLY = ["--batch-rows", "1"]

in_full = unittest.skipUnless(os.environ.get("WEIR_IS_FULL"), "`make test-flink` runs it")


def net_changes(header: str, lines: Iterable[str]) -> Counter:
    """By time and row."""
    has_diff = header.startswith("_time,_diff,")
    changes = Counter()
    for line in lines:
        time, *diff, row = line.split(",", 1 + has_diff)
        changes[time, row] += int(diff[0]) if has_diff else 1
    return changes


def in_milliseconds(changes: Counter) -> Counter:
    def since_1970(time: str) -> int:
        return round(datetime.fromisoformat(time).replace(tzinfo=timezone.utc).timestamp() * 1000)

    return Counter({(str(since_1970(time)), row): count for (time, row), count in changes.items()})


def finished_files(folder: Path) -> list[Path]:
    return sorted(folder.glob("part-*"))


@unittest.skipUnless(can_run_flink(), "Flink is not installed, or the build has a sanitizer")
class Flink(CommandTest):
    @classmethod
    def setUpClass(cls):
        folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        settings = SETTINGS | {"execution.checkpointing.dir": (folder / "checkpoints").as_uri()}
        cls.cluster = cls.enterClassContext(Cluster(flink_home(WEIR.parent), folder, settings))

    def setUp(self):
        super().setUp()
        self.script = Path(shutil.copy(SOURCES / "auction.sql", self.folder))
        self.output = self.folder / "output"
        if len(self.cluster.task_managers) < 2:
            self.cluster.add_task_manager()
            wait_for("a new TaskManager", lambda: self.cluster.count_task_managers() == 2)

    def write_auction(self, bid_count: int, has_faults: bool) -> None:
        """Instants have several rows, and bids are out of order."""
        chance = random.Random(bid_count)

        def at(milliseconds: int) -> str:
            return (START + timedelta(milliseconds=milliseconds)).isoformat(" ", "milliseconds")

        bids = [f"{at(20 * (place // 2 - chance.randrange(40)))},{chance.randrange(300)},"
                f"bidder number {chance.randrange(50)},{chance.randrange(10_000)}"
                for place in range(bid_count)]
        for place in range(1000, bid_count, 5000) if has_faults else []:
            bids[place] = f"{at(0)},1,too late,1"
            bids[place + 1] = bids[place + 1].rsplit(",", 1)[0] + ",priceless"
        visits = [f"{at(40 * place)},{chance.randrange(300)},country {chance.randrange(20)}"
                  for place in range(bid_count // 4)]
        items = [f"{at(100 * max(place - 300, 0))},{place % 300},{chance.randrange(9)},"
                 f"{chance.randrange(99)}" for place in range(bid_count // 10)]
        self.write("bids.csv", "\n".join(["ts,item,bidder,price", *bids, ""]))
        self.write("visits.csv", "\n".join(["ts,item,country", *visits, ""]))
        self.write("items.csv", "\n".join(["_time,item,category,fee", *items, ""]))

    def expected_changes(self, status: int) -> dict[str, Counter]:
        printed, _ = self.weir("run", str(self.script), status=status)
        results = [result.splitlines() for result in printed.split("\n\n")]
        return {name: net_changes(lines[0], lines[1:])
                for name, lines in zip(RESULTS, results, strict=True)}

    def written_changes(self, name: str, header: str | None = None) -> Counter:
        """The files have a header of their own, unless one is given."""
        changes = Counter()
        for path in finished_files(self.output / name):
            lines = path.read_text().splitlines()
            changes.update(net_changes(header or lines.pop(0), lines))
        return changes

    def assert_same_changes(self, name: str, found: Counter, expected: Counter) -> None:
        self.assertGreater(len(expected), 1000)
        wrong = [(key, found[key], expected[key]) for key in found.keys() | expected.keys()
                 if found[key] != expected[key]]
        self.assertEqual(sorted(wrong)[:5], [], f"{name} differs in {len(wrong)} changes")

    def check_output(self) -> None:
        for name, expected in self.expected_changes(status=3).items():
            self.assert_same_changes(name, self.written_changes(name), expected)

    def await_middle(self, job: str) -> None:
        """Until each result has committed files, so that a checkpoint has state of all."""
        def has_come() -> bool:
            self.assertNotIn(self.cluster.state_of(job), ["FINISHED", "FAILED"],
                             self.cluster.failures_of(job))
            return all(finished_files(self.output / name) for name in RESULTS)

        wait_for("the first output", has_come)

    def tasks_of(self, job: str) -> list[list[dict]]:
        return [self.cluster.ask(f"jobs/{job}/vertices/{vertex['id']}")["subtasks"]
                for vertex in self.cluster.ask(f"jobs/{job}")["vertices"]]

    def kill_in_middle(self, job: str) -> None:
        self.await_middle(job)
        self.cluster.kill_task_manager()
        self.cluster.await_end(job)
        self.assertGreater(self.cluster.ask(f"jobs/{job}/checkpoints")["counts"]["restored"], 0)

    def rescale_in_middle(self, *command: str | Path) -> None:
        job = self.cluster.submit("-p", "2", *command)
        self.await_middle(job)
        savepoint = self.cluster.stop_with_savepoint(job)
        before = {name: len(finished_files(self.output / name)) for name in RESULTS}
        job = self.cluster.submit("-p", "3", "-s", savepoint, *command)
        self.cluster.await_end(job)
        self.assertEqual({len(tasks) for tasks in self.tasks_of(job)}, {1, 3})
        for name in RESULTS:
            self.assertGreater(len(finished_files(self.output / name)), before[name], name)

    def test_a_task_manager_is_killed(self):
        self.write_auction(60_000, has_faults=True)
        self.kill_in_middle(self.cluster.submit(JAR, self.script, "--output", self.output, *SLOWLY))
        self.check_output()
        incidents = Counter((row["kind"], row["position"], row["record"])
                            for path in finished_files(self.output / "_incidents")
                            for row in csv.DictReader(path.read_text().splitlines()))
        self.assertIn(("late", "bids.csv:1002", "2030-01-01 00:00:00.000,1,too late,1"), incidents)
        self.assertEqual(list(incidents.values()), [len(RESULTS)] * 24)

    @in_full
    def test_two_task_managers_share_the_work(self):
        self.write_auction(60_000, has_faults=True)
        job = self.cluster.submit(JAR, self.script, "--output", self.output,
                                  "--set", "small_table_bytes=1")
        self.cluster.await_end(job)
        self.check_output()
        places = {task["taskmanager-id"] for tasks in self.tasks_of(job) for task in tasks}
        self.assertEqual(len(places), 2)

    @in_full
    def test_two_tasks_become_three(self):
        self.write_auction(100_000, has_faults=True)
        self.rescale_in_middle(JAR, self.script, "--output", self.output, *SLOWLY)
        self.check_output()

    @in_full
    def test_a_savepoint_of_another_query_is_refused(self):
        self.write_auction(100_000, has_faults=False)
        command = [JAR, self.script, "--output", self.output, *SLOWLY]
        job = self.cluster.submit(*command)
        self.await_middle(job)
        savepoint = self.cluster.stop_with_savepoint(job)
        self.script.write_text(self.script.read_text().replace("RANGE 5", "RANGE 6"))
        self.assertIn('the saved state of "query" belongs to another plan',
                      self.await_failure(self.cluster.submit("-s", savepoint, *command)))

    # ---- DataStreams ----

    def java_job(self, name: str) -> list[str | Path]:
        return self.cluster.jar_with(JAR, SOURCES / f"{name}.java", self.folder)

    def fed_job(self) -> list[str | Path]:
        self.write_auction(20_000, has_faults=False)
        return [*self.java_job("FedJob"), self.script, self.folder / "bids.csv", self.output]

    def check_fed_output(self) -> None:
        for name, expected in self.expected_changes(status=0).items():
            found = self.written_changes(name, header="_time,_diff,")
            self.assert_same_changes(name, found, in_milliseconds(expected))

    @in_full
    def test_a_fed_job_is_killed(self):
        self.kill_in_middle(self.cluster.submit(*self.fed_job()))
        self.check_fed_output()

    @in_full
    def test_a_fed_job_is_rescaled(self):
        self.rescale_in_middle(*self.fed_job())
        self.check_fed_output()

    @in_full
    def test_the_library(self):
        done = self.cluster.flink("run", *self.java_job("LibraryChecks"))
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertEqual(dict(re.findall(r"^check ([\w ]+): (.*)", done.stdout, re.M)), {
            "types": "[+I[4, true, -2, 3, 4, 1.50, 0.25, -1.0E300, é😀, [0, -1], 1969-12-31, "
                     "1969-01-02T03:04:05.000006, 2030-01-01T00:00:00.500Z, 1 day, "
                     '{"a": [1]}, 2, -1.50, 15000000000000000.00], '
                     "+I[5, null, null, null, 5" + ", null" * 13 + "]]",
            "changing table": "[+I[1, 1, 10], +I[2, -1, 10], +I[2, 1, 30], +I[3, -1, 30], "
                              "+I[3, 1, 25], +I[4, -1, 25], +I[4, 1, 5]]",
            "loaded table": "[+I[new]]",
            "incidents": "[expression division by zero at time 5 null, late its time, 4, is not "
                         'after the host\'s watermark, 5 {"t":4,"v":1}, malformed column "v": '
                         'invalid input syntax for type integer: "many" {"t":6,"v":"many"}]',
            "one order": "[query]",
            "partitions": '0A000 error: the answer depends on the order in which the rows of "s" '
                          "arrive, and they come in partitions",
            "missing field": '22023 error: the DataStream for "s" has no field for column "v"; '
                             "it has t, w",
            "unread field": "[+I[3]]",
            "table": '[+I[7, a"b, 2]]',
            "changelog": "[+I[1, 2], +I[2, 1]]",
            "no type": "[+I[1, 7], +I[2, 8]]",
            "one name": '22023 error: the job has another script with the name "weir"',
            "unknown input": '42P01 error: the host names "r", but the script declares no such '
                             "stream or table",
            "unaligned": "0A000 error: Weir needs checkpoints that are aligned and exactly once",
            "batch": "0A000 error: Weir needs its packets in their order, which Flink's batch "
                     "mode does not keep",
        })

    # ---- The terminal, and faults ----

    def await_failure(self, job: str) -> str:
        wait_for("the job to fail", lambda: self.cluster.state_of(job) == "FAILED")
        self.assertEqual(self.cluster.count_task_managers(), 2)
        return self.cluster.failures_of(job)

    @in_full
    def test_it_prints_what_weir_run_does(self):
        self.write_auction(3000, has_faults=True)
        expected, _ = self.weir("run", str(self.script), "--format", "jsonl", status=3)
        done = self.cluster.flink("run", JAR, self.script, "--format", "jsonl")
        self.assert_same_items(done.stdout.splitlines()[1:], expected.splitlines())
        self.assertIn('malformed: bids.csv:1003: column "price"', done.stderr)

    @in_full
    def test_it_counts_each_result_and_warns_of_old_files(self):
        self.write("s.csv", "t\n1\n2\n")
        self.write("two.sql", "CREATE STREAM s (t BIGINT) TIME BY t FROM 's.csv';"
                              "SELECT t FROM s; SELECT t FROM s WHERE t > 1")
        command = ["run", JAR, self.folder / "two.sql"]
        done = self.cluster.flink(*command, "--emit", "none")
        self.assertEqual(done.stdout.splitlines()[1:], [])
        self.assertIn("query: 2 changes\nquery2: 1 changes\n", done.stderr)
        for is_repeated in [False, True]:
            done = self.cluster.flink(*command, "--output", self.output)
            self.assertEqual("has files already" in done.stderr, is_repeated, done.stderr)

    @in_full
    def test_an_error_in_sql_submits_nothing(self):
        self.write("bad.sql",
                   "CREATE STREAM s (t BIGINT) TIME BY t FROM 'bad.sql';\nSELECT v FROM s;")
        jobs = self.cluster.ask("jobs")["jobs"]
        done = self.cluster.flink("run", JAR, self.folder / "bad.sql")
        self.assertEqual(done.returncode, 1)
        self.assertRegex(done.stderr, r'column "v" does not exist\n +--> .*bad.sql:2:8')
        self.assertEqual(len(self.cluster.ask("jobs")["jobs"]), len(jobs))

    @in_full
    def test_an_engine_error_fails_only_its_job(self):
        self.write_auction(3000, has_faults=True)
        job = self.cluster.submit(JAR, self.script, "--output", self.output, "--strict")
        self.assertIn("stopped at the first incident: bids.csv:1002", self.await_failure(job))
        job = self.cluster.submit(JAR, self.script, "--output", self.output, "--memory", "1KB")
        self.assertIn("the memory limit of 1024 bytes", self.await_failure(job))

    @in_full
    def test_a_deep_plan_does_not_overflow_the_stack(self):
        self.write("s.csv", "t\n1\n")
        head = "CREATE STREAM s (t BIGINT) TIME BY t FROM 's.csv'; SELECT t FROM s"
        self.write("deep.sql", head + " UNION SELECT t FROM s" * 990)
        done = self.cluster.flink("run", JAR, self.folder / "deep.sql")
        self.assertIn("the plan is more than 2000 operators deep", done.stderr)
        self.write("deep.sql", head + " UNION SELECT t FROM s" * 190)
        done = self.cluster.flink("run", JAR, self.folder / "deep.sql")
        self.assertEqual(done.stdout.splitlines()[1:], ["_time,t", "1,1"])

    @in_full
    def test_incidents_are_in_the_metrics(self):
        self.write_auction(200_000, has_faults=True)
        job = self.cluster.submit(JAR, self.script, "--output", self.output, *SLOWLY)
        self.addCleanup(self.cluster.flink, "cancel", job)
        reader = next(vertex["id"] for vertex in self.cluster.ask(f"jobs/{job}")["vertices"]
                      if "weir query.1" in vertex["name"])
        path = f"jobs/{job}/vertices/{reader}/metrics?get=0.weir_query_1_output.weir.late"
        wait_for("the metric",
                 lambda: any(int(each["value"]) > 0 for each in self.cluster.ask(path)))
