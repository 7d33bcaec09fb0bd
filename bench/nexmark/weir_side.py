"""Weir's side: the command line reads files, and the program `push` takes events from memory."""

import re
import tempfile
from dataclasses import dataclass
from pathlib import Path

from commands import Command, Cost, cost_of, median_of, run
from context import Bench
from workloads import quoted

from . import answers
from .suite import Input, home_of, sql_of

DECLARATION = re.compile(r"(?P<shape>CREATE \w+ (?P<name>\w+) [^;]*?)"
                         r" FROM '(?P<file>[^']*)'(?P<options>[^;]*);")


def declarations_for(query: str) -> list[re.Match[str]]:
    schema = sql_of("weir", "schema") + sql_of("weir", "updates_schema")
    return [declaration for declaration in DECLARATION.finditer(schema)
            if re.search(rf"(FROM |JOIN |TUMBLE\(|HOP\(|SESSION\(){declaration['name']}\b", query)]


def script_of(name: str, source: Input) -> str:
    query = sql_of("weir", name)
    return "".join(
        f"{each['shape']} FROM {quoted(source.folder / each['file'])}{each['options']};\n"
        for each in declarations_for(query)) + query


def subscribed(script: str) -> str:
    """On inputs that have no source, a bare SELECT would answer once."""
    return re.sub(r"(?<! AS\n)^SELECT", "SUBSCRIBE SELECT", script, flags=re.MULTILINE)


@dataclass(frozen=True)
class Weir:
    bench: Bench
    is_from_memory: bool

    def command(self, name: str, source: Input, emit: str, output: Path) -> Command:
        query = sql_of("weir", name)
        inputs = declarations_for(query)
        if self.is_from_memory:
            return [str(self.bench.program("bench/nexmark/push")), emit, str(output),
                    "".join(f"{each['shape']};" for each in inputs), subscribed(query),
                    *(word for each in inputs
                      for word in [each["name"], str(source.folder / each["file"])])]
        script = output / f"{name}.sql"
        script.write_text(script_of(name, source))
        return [str(self.bench.program("weir")), "run", str(script), "--threads", "1",
                "--emit", emit]

    def answer(self, name: str, source: Input) -> answers.Answer:
        with tempfile.TemporaryDirectory(dir=home_of(self.bench)) as output:
            printed = run(self.command(name, source, "changes", Path(output))).stdout
            if name == "q10":
                return answers.weir_archive(Path(output))
        answer = answers.weir_answer(printed)
        return answers.totals_by_bidder(answer) if name == "q12" else answer

    def cost_of_one_run(self, name: str, source: Input) -> Cost:
        with tempfile.TemporaryDirectory(dir=home_of(self.bench)) as output:
            command = self.command(name, source, "none", Path(output))
            if self.is_from_memory:
                return Cost(*map(float, run(command).stdout.split()))
            return cost_of(self.bench.program("bench/measure"), command)

    def cost(self, name: str, source: Input) -> Cost:
        return median_of([self.cost_of_one_run(name, source) for _ in range(self.bench.runs)])
