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
        if "ordered_output=true" in settings:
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

    def check_random_script(self, family: str, seed: int) -> Counter:
        self.run_in_folder(PROGRAMS / "reference", "--family", family, "--seed", str(seed),
                           "--count", "1", "--write", ".")
        sql = (self.folder / "query.sql").read_text()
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

    def check_family(self, family: str):
        agreed = Counter()
        for seed in range(1, SEED_COUNT + 1):
            with self.subTest(seed=seed):
                agreed += self.check_random_script(family, seed)
        self.assertGreater(agreed["read"], SEED_COUNT // 8)
        self.assertTrue(IS_SLOW or agreed["fed"] > SEED_COUNT // 40, agreed)


for family_name in ["cql", "views", "models"]:
    Hosted.add_test(f"random_{family_name}", Hosted.check_family, family_name)
for stored in sorted((ROOT / "tests" / "stored").glob("hosted-*")):
    Hosted.add_test(f"the_sample_of_{stored.name}_opens", Hosted.check_sample, stored)
