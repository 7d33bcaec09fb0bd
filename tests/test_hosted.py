"""Hosted mode against `weir run`, on the host of support/cluster.h, which crashes and rescales.

The scripts are the cases under sql/, and the reference evaluator's random ones. $WEIR_HOSTED_SEEDS
says how many of those each family gives.
"""

import os
import random
import re
import shlex
import shutil
import subprocess
import zlib
from collections import Counter
from pathlib import Path

from command import ROOT, TIMEOUT_SECONDS, WEIR, CommandTest, decode
from test_cases import CASES, DIRECTIVES, read_sections

PROGRAMS = WEIR.parent / "tests"
IS_SLOW = bool(os.environ.get("WEIR_IS_SLOW"))
USUAL_SEEDS = (12 if IS_SLOW else 80) * (10 if os.environ.get("WEIR_IS_FULL") else 1)
SEED_COUNT = int(os.environ.get("WEIR_HOSTED_SEEDS", USUAL_SEEDS))
CASE_STRIDE = 8 if IS_SLOW else 1
REFUSED = 4
STREAM_S = "CREATE STREAM s (t BIGINT, k INT, v INT) TIME BY t FROM 's.csv';"
FAMILIES = ["cql", "views", "models"]

CHANGE = re.compile(r"(?P<time>[^,]*),(?P<sign>-?)(?P<count>\d+)(?P<values>.*)")
FIELD = re.compile(r'(?:^|,)(?:"((?:[^"]|"")*)"|([^,]*))')
FEEDABLE = re.compile(r"^CREATE STREAM (\w+) \([^()]*\) TIME BY t\b[^;]* FROM '(\w+\.csv)';", re.M)


def as_bags(output: str) -> list[tuple[str, Counter]]:
    """The header of each result, and how often it adds or removes each row at each instant."""
    bags = []
    for result in output.removesuffix("\n").split("\n\n"):
        header, *rows = result.split("\n")
        bag = Counter()
        for row in rows:
            change = CHANGE.fullmatch(row) if header.startswith("_time,_diff") else None
            if change:
                bag[change["time"], change["sign"], change["values"]] += int(change["count"])
            else:
                bag[row] += 1
        bags.append((header, bag))
    return bags


def fed_rows(text: str, partition_count: int, chance: random.Random) -> str:
    """A CSV file whose last column is the time, with watermarks that make no row late."""
    rows = [[r"\N" if field[2] == "" else (field[1] or field[2] or "").replace('""', '"')
             for field in FIELD.finditer(line)] for line in text.splitlines()[1:]]
    partitions = [chance.randrange(partition_count) for _ in rows]
    lines = []
    for place, (partition, row) in enumerate(zip(partitions, rows)):
        later = [int(other[-1]) for other in rows[place + 1:]]
        watermark = min([*later, int(row[-1])]) - 1 - chance.randrange(3)
        lines.append("\t".join([str(partition), str(watermark), "+", *row]) + "\n")
    return "".join(lines)


class Hosted(CommandTest):
    def run_in_folder(self, *command: str | Path) -> tuple[int, str, str]:
        done = subprocess.run(command, cwd=self.folder, capture_output=True,
                              stdin=subprocess.DEVNULL, timeout=TIMEOUT_SECONDS)
        return done.returncode, decode(done.stdout), decode(done.stderr)

    def run_hosted(self, sql: str, seed: int, *settings: str) -> tuple[int, str, str]:
        return self.run_in_folder(PROGRAMS / "hosted", sql, str(seed), "emit=auto",
                                  f"batch_rows={[1, 2, 1024][seed % 3]}", *settings)

    def agrees(self, sql: str, seed: int, settings: list[str], options: list[str]) -> bool:
        """False if the script is not for a host."""
        status, expected, errors = self.run_in_folder(WEIR, "run", "-c", sql, *options)
        hosted_status, output, incidents = self.run_hosted(sql, seed, *settings)
        if status in (1, 2) or "has stopped" in errors or hosted_status == REFUSED:
            self.assertIn(hosted_status, (0, 1, REFUSED), incidents)
            return False
        self.assertEqual(hosted_status, 0, incidents)
        self.assertEqual(as_bags(output), as_bags(expected))
        self.assertEqual(incidents != "", status == 3, incidents)
        may_answer_once = "INSERT" in sql.upper()  # and then in the order of the table's rows
        if "ordered_output=true" in settings and not may_answer_once:
            self.assertEqual(output, expected)
        return True

    def test_cases(self):
        agreed = 0
        paths = sorted(CASES.rglob("*.case"))[::CASE_STRIDE]
        for path in paths:
            case = read_sections(path)
            words = shlex.split(case.get("args", "run query.sql"))
            options = dict(zip(words[2::2], words[3::2]))
            if words[:2] != ["run", "query.sql"] or options.keys() - {"--until", "--emit"}:
                continue
            for name in case.keys() - DIRECTIVES:
                self.write(name, case[name])
            seed = zlib.crc32(path.name.encode())
            settings = [f"{name[2:]}={value}" for name, value in options.items()]
            settings += ["ordered_output=true"] * (seed % 2)
            with self.subTest(path=str(path.relative_to(CASES))):
                agreed += "sink" not in case["query.sql"].lower() and self.agrees(
                    case["query.sql"], seed, settings, words[2:])
        self.assertGreater(agreed, len(paths) // 5)

    def feed_streams(self, sql: str, chance: random.Random) -> list[str]:
        """The settings and the rows for a host that feeds whichever streams it can."""
        rows, lists = [], {"fed_inputs": [], "partitioned_inputs": []}
        for name, file in FEEDABLE.findall(sql):
            text = (self.folder / file).read_text()
            if re.fullmatch(r".*,t\n(.*,-?\d+\n)*", text):
                count = chance.choice([1, 3, 6])
                lists["partitioned_inputs" if count > 1 else "fed_inputs"].append(name)
                rows.append(f"feed:{name}={fed_rows(text, count, chance)}")
        return [f"{setting}={','.join(names)}" for setting, names in lists.items()] + rows

    def write_random_script(self, family: str, seed: int) -> str:
        self.run_in_folder(PROGRAMS / "reference", "--family", family, "--seed", str(seed),
                           "--count", "1", "--write", ".")
        return (self.folder / "query.sql").read_text()

    def check_random_script(self, family: str, seed: int) -> Counter:
        sql = self.write_random_script(family, seed)
        chance = random.Random(seed)
        has_until = "TIME BY t" in sql and "TIMESTAMP" not in sql and chance.randrange(4) == 0
        settings = ["until=30"] * has_until
        settings += chance.choice([[], [], ["small_table_bytes=1"], ["disabled_rules=all"]])
        options = [word for setting in settings for word in ["--set", setting]]
        ordering = ["ordered_output=true"] * (seed % 4 == 0)
        if not self.agrees(sql, seed, settings + ordering, options):
            return Counter()
        has_late_rows = "late" in self.run_in_folder(WEIR, "run", "-c", sql, *options)[2]
        feeding = [] if has_late_rows else self.feed_streams(sql, chance)
        is_fed = len(feeding) > 2 and self.agrees(sql, seed, settings + feeding, options)
        return Counter(read=1, fed=int(is_fed))

    def check_sample(self, sample: Path):
        shutil.copytree(sample, self.folder, dirs_exist_ok=True)
        sql = (sample / "script.sql").read_text()
        feeding = [f"feed:{path.stem}={path.read_text()}" for path in sample.glob("*.rows")]
        for seed in range(3):
            self.assertTrue(self.agrees(sql, seed, ["savepoint=savepoint", "partitioned_inputs=s",
                                                    "fed_inputs=r", *feeding], []))

    def test_random_scripts_on_empty_files(self):
        agreed = 0
        for seed in range(1, SEED_COUNT + 1):
            sql = self.write_random_script(FAMILIES[seed % len(FAMILIES)], seed)
            chance = random.Random(seed)
            for path in sorted(self.folder.glob("*.csv")):
                if chance.randrange(4) > 0:
                    path.write_text("".join(path.read_text().splitlines(keepends=True)[:1]))
            with self.subTest(seed=seed):
                agreed += self.agrees(sql, seed, [], [])
        self.assertGreater(agreed, SEED_COUNT // 8)

    def test_a_global_aggregate_of_an_empty_stream(self):
        self.write("s.csv", "t,k,v\n")
        self.assertTrue(self.agrees(STREAM_S + "SELECT count(*) FROM s [RANGE 2]", 1, [], []))

    def test_a_table_that_the_script_fills(self):
        sql = "CREATE TABLE r (v INT); INSERT INTO r VALUES (2), (1); SELECT v FROM r ORDER BY v"
        self.assertTrue(self.agrees(sql, 1, ["ordered_output=true"], []))

    def test_a_materialized_view_hides_its_rows_arrival(self):
        self.write("s.csv", "t,k,v\n1,1,9\n1,1,5\n2,1,0\n")
        head = STREAM_S + "CREATE MATERIALIZED VIEW m AS SELECT * FROM s WHERE v > 0;"
        for query in ["SELECT last(v) FROM m", "SELECT v FROM m ORDER BY k LIMIT 1",
                      "SELECT v, lag(v) OVER (ORDER BY t) FROM m", "SELECT v FROM m [ROWS 1]"]:
            with self.subTest(query):
                self.assertTrue(self.agrees(head + query, 1, [], []))

    def test_ties_that_cannot_show_need_no_order_of_arrival(self):
        chance = random.Random(1)
        rows = [f"{chance.randrange(3)},{chance.randrange(4)},{place // 3}" for place in range(60)]
        self.write("s.csv", "\n".join(["k,v,t", *rows, ""]))
        head = "CREATE STREAM s (k INT, v INT, t BIGINT) TIME BY t FROM 's.csv';"
        fed = fed_rows((self.folder / "s.csv").read_text(), 3, chance)
        ranked = "SELECT * FROM (SELECT {}, {}() OVER (PARTITION BY k ORDER BY v) AS n FROM {})"
        for query, is_hosted in [
                ("SELECT k, v FROM s [RANGE 4] ORDER BY v DESC, k LIMIT 3", True),
                ("SELECT k, v FROM s [RANGE 4] ORDER BY v DESC LIMIT 3", False),
                ("SELECT k, v FROM s [RANGE 4] ORDER BY v FETCH FIRST 3 ROWS WITH TIES", True),
                ("SELECT DISTINCT ON (k) * FROM s ORDER BY k, t DESC, v", True),
                ("SELECT DISTINCT ON (k) * FROM s ORDER BY k, t DESC", False),
                (ranked.format("k, v", "row_number", "s [RANGE 4]") + " WHERE n < 3", True),
                (ranked.format("k, v, t", "row_number", "s [RANGE 4]") + " WHERE n < 3", False),
                (ranked.format("k, v, t", "rank", "s [RANGE 4]") + " WHERE n < 3", True)]:
            with self.subTest(query):
                self.assertEqual(self.agrees(head + query, 1, ["partitioned_inputs=s",
                                                               f"feed:s={fed}"], []), is_hosted)

    def test_strict_names_its_incident_in_any_stage(self):
        self.write("s.csv", "t,k,v\n1,1,0\n")
        for query in ["SELECT 1 / v FROM s", "SELECT 1 / sum(v) FROM s GROUP BY k"]:
            status, _, errors = self.run_hosted(STREAM_S + query, 1, "strict=true")
            self.assertEqual(status, 1)
            self.assertRegex(errors, "error: stopped at the first incident: .*division by zero")

    def check_family(self, family: str):
        agreed = Counter()
        for seed in range(1, SEED_COUNT + 1):
            with self.subTest(seed=seed):
                agreed += self.check_random_script(family, seed)
        self.assertGreater(agreed["read"], SEED_COUNT // 8)
        self.assertTrue(IS_SLOW or agreed["fed"] > SEED_COUNT // 40, agreed)


for family_name in FAMILIES:
    Hosted.add_test(f"random_{family_name}", Hosted.check_family, family_name)
for stored in sorted((ROOT / "tests" / "stored").glob("hosted-*")):
    Hosted.add_test(f"the_sample_of_{stored.name}_opens", Hosted.check_sample, stored)
