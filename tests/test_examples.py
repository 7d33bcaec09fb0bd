"""Runs each script under examples/papers/, and compares its output with the .out file beside it.

A script that is meant to have an incident says "exit status 3" in a comment.
"""

from pathlib import Path

from command import ROOT, CommandTest
from test_cases import SETTINGS, WITHOUT_RULES, with_sorted_rows

PAPERS = ROOT / "examples" / "papers"
SCRIPTS = sorted(PAPERS.rglob("*.sql"))


def results_of(output: str) -> list[str]:
    """The rows of one instant may come in any order. A result without times is taken as it is."""
    results = output.removesuffix("\n").split("\n\n")
    return [with_sorted_rows(result) if result.startswith("_time,") else result
            for result in results]


class Examples(CommandTest):
    def check_script(self, script: Path) -> None:
        expected = script.with_suffix(".out")
        self.assertTrue(expected.exists(), f"{script.relative_to(ROOT)} has no {expected.name}")
        status = 3 if "exit status 3" in script.read_text() else 0
        for settings in [*SETTINGS, WITHOUT_RULES]:
            output, _errors = self.weir("run", str(script), *settings.split(), status=status)
            self.assertEqual(results_of(output), results_of(expected.read_text()), settings)

    def test_each_output_has_a_script(self) -> None:
        outputs = {output.with_suffix(".sql") for output in PAPERS.rglob("*.out")}
        self.assertEqual(outputs - set(SCRIPTS), set())

    def test_the_manual_links_to_each_script(self) -> None:
        page = (ROOT / "docs" / "papers.md").read_text()
        self.assertNotEqual(SCRIPTS, [])
        for script in SCRIPTS:
            self.assertIn(f"(../{script.relative_to(ROOT)})", page)


for script_path in SCRIPTS:
    script_name = "/".join(script_path.relative_to(PAPERS).with_suffix("").parts)
    Examples.add_test(script_name, Examples.check_script, script_path)
