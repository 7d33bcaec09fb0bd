"""Runs each .case file under sql/. README.md describes the format."""

import itertools
import re
import shlex
from decimal import Decimal
from pathlib import Path

from command import ROOT, CommandTest, decode, variants_to_run

CASES = ROOT / "tests" / "sql"
DIRECTIVES = {"args", "stdin", "exit", "stdout", "stderr", "free"}
FREEDOMS = {"order", "number form"}

SETTINGS = [
    "",
    "--batch-rows 1 --set reload_state=true",
    "--batch-rows 3 --threads 2 --set constant_hash=true",
]
WITHOUT_RULES = "--set disabled_rules=all"

HEADING = re.compile(r"^-- (\S+) --\n", re.MULTILINE)
NUMBER_FIELD = re.compile(r"(?<![^,\n])-?\d+(\.\d+)?(e[-+]?\d+)?(?![^,\n])")


def read_sections(path: Path) -> dict[str, str]:
    _description, *parts = HEADING.split(decode(path.read_bytes()))
    return dict(zip(parts[::2], parts[1::2]))


def with_plain_numbers(output: str) -> str:
    def plain(number: re.Match) -> str:
        text = f"{Decimal(number[0]):f}"
        return text.rstrip("0").rstrip(".") if "." in text else text

    return NUMBER_FIELD.sub(plain, output)


def with_sorted_rows(result: str) -> str:
    """Rows move only within an instant, and removals stay apart from additions."""
    header, *rows = result.split("\n")
    names = header.split(",")

    def fixed_part(row: str) -> tuple[str, bool]:
        time, _, rest = row.partition(",")
        is_removal = names[:2] == ["_time", "_diff"] and rest.startswith("-")
        return (time if names[0] == "_time" else "", is_removal)

    groups = [sorted(group) for _, group in itertools.groupby(rows, fixed_part)]
    return "\n".join([header, *itertools.chain(*groups)])


def canonical(output: str, freedoms: set[str]) -> str:
    if "number form" in freedoms:
        output = with_plain_numbers(output)
    if "order" in freedoms:
        results = output.removesuffix("\n").split("\n\n")
        output = "\n\n".join(with_sorted_rows(result) for result in results)
    return output


class Cases(CommandTest):
    def check_run(self, case: dict[str, str], settings: str) -> None:
        freedoms = set(case.get("free", "").splitlines())
        self.assertLessEqual(freedoms, FREEDOMS)
        for name in case.keys() - DIRECTIVES:
            self.write(name, case[name])

        arguments = shlex.split(case.get("args", "run query.sql")) + settings.split()
        output, errors = self.weir(*arguments, stdin=case.get("stdin", ""),
                                   status=int(case.get("exit", "0")))
        self.assertEqual(canonical(output, freedoms), canonical(case["stdout"], freedoms))
        for words in case.get("stderr", "").splitlines():
            self.assertIn(words, errors)

    def check_case(self, path: Path) -> None:
        case = read_sections(path)
        shows_plan = any("EXPLAIN" in text for text in case.values())
        variants = SETTINGS if shows_plan else [*SETTINGS, WITHOUT_RULES]
        for settings in variants_to_run(variants, path.name):
            try:
                self.check_run(case, settings)
            except AssertionError as failure:
                raise AssertionError(f"{path.relative_to(ROOT)} {settings}\n{failure}") from None


for case_path in sorted(CASES.rglob("*.case")):
    case_name = "/".join(case_path.relative_to(CASES).with_suffix("").parts)
    Cases.add_test(case_name, Cases.check_case, case_path)
