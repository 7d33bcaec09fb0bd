"""Runs the fuzzers of an ASan build, each from its seeds, for some seconds."""

import argparse
import csv
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

FUZZ = Path(__file__).resolve().parent
ROOT = FUZZ.parent.parent
TARGETS = sorted(source.stem.removeprefix("fuzz_") for source in FUZZ.glob("fuzz_*.c"))
OPTIONS = ["-max_len=4096", "-timeout=30", "-entropic_scale_per_exec_time=1", "-verbosity=0",
           "-print_funcs=0", "-print_final_stats=1"]

HEADING = re.compile(r"^-- (\S+) --\n", re.MULTILINE)
HUGE_TEXT = re.compile(r"repeat\([^)]*\d{6}")  # takes as long as hundreds of other seeds
SOURCE = re.compile(r"(CREATE (?:STREAM|TABLE) (\w+) \([^;]*?)\s+FROM '([^']+\.csv)'[^;]*;")


def cases() -> Iterator[dict[str, str]]:
    for path in sorted((ROOT / "tests" / "sql").rglob("*.case")):
        _description, *parts = HEADING.split(path.read_bytes().decode("latin-1"))
        yield dict(zip(parts[::2], parts[1::2]))


def insertion(name: str, text: str) -> str:
    def literal(field: str) -> str:
        return "'" + field.replace("'", "''") + "'" if field else "NULL"

    header, *records = list(csv.reader(text.splitlines())) or [[]]
    kept = [index for index, column in enumerate(header) if column not in ("_op", "_diff")]
    rows = [",".join(literal(record[index]) for index in kept)
            for record in records if len(record) == len(header)]
    columns = ",".join(header[index] for index in kept)
    return f"INSERT INTO {name} ({columns}) VALUES ({'),('.join(rows)});\n"


def without_files(case: dict[str, str]) -> str:
    """The case's script, with the rows of its CSV files inserted at the end."""
    script = case["query.sql"]
    insertions = [insertion(name, case.get(file, "")) for _, name, file in SOURCE.findall(script)]
    return SOURCE.sub(r"\1;", script) + "".join(insertions)


def seeds_from_cases(target: str) -> list[str]:
    if target == "sql":
        scripts = [without_files(case) for case in cases() if "query.sql" in case]
        return [script for script in scripts if not HUGE_TEXT.search(script)]
    suffix = {"csv": ".csv", "json": ".jsonl"}.get(target)
    if suffix is None:
        return []
    return [text for case in cases() for name, text in case.items() if name.endswith(suffix)]


def fuzz(target: str, build: Path, seconds: int, is_brief: bool) -> bool:
    """What a long run learns is kept in the build for the next. A brief one starts afresh."""
    results = build / "fuzz" / target
    (results / "corpus").mkdir(parents=True, exist_ok=True)
    seeds = seeds_from_cases(target)
    with tempfile.TemporaryDirectory() as folder:
        for number, seed in enumerate(seeds[::10] if is_brief else seeds):
            Path(folder, str(number)).write_bytes(seed.encode("latin-1"))
        start = ["-seed=1"] if is_brief else [str(results / "corpus")]
        command = [str(build / "tests" / f"fuzz_{target}"), *OPTIONS, f"-max_total_time={seconds}",
                   f"-artifact_prefix={results}/", *start, folder,
                   *map(str, FUZZ.glob(f"seeds/{target}"))]
        print(f"fuzzing {target} for {seconds} seconds", flush=True)
        done = subprocess.run(command, cwd=results, stdin=subprocess.DEVNULL, check=False)
    return done.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", help=f"any of: {' '.join(TARGETS)}; default all")
    parser.add_argument("--build", type=Path, default=ROOT / "build" / "asan")
    parser.add_argument("--seconds", type=int, default=300, help="for each target")
    parser.add_argument("--brief", action="store_true", help="use few seeds, and a fixed sequence")
    arguments = parser.parse_args()
    if unknown := set(arguments.targets) - set(TARGETS):
        parser.error(f"there is no target {min(unknown)}; there are: {' '.join(TARGETS)}")

    verdicts = [fuzz(target, arguments.build.resolve(), arguments.seconds, arguments.brief)
                for target in arguments.targets or TARGETS]
    print(f"{verdicts.count(True)} passed, {verdicts.count(False)} failed")
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
