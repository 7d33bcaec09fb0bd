"""Files large enough to be parsed in many pieces give one answer with any number of threads."""

import json
import os
import random
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

from command import CommandTest

RECORD_COUNT = 60_000
THREAD_COUNTS = ["2", "4"] if os.environ.get("WEIR_IS_SLOW") else ["1", "2", "4"]
COLUMNS = "t BIGINT, k TEXT, v INTEGER, note TEXT"

# Wherever a piece is cut, some of these look like the start of a record or the end of a quote.
NOTES = [
    "plain",
    'she said "no",\nand left',
    "\n\n",
    "1,a,2,looks like a record\n3,b,4,and another\n",
    '{"t": 1}\n',
    '"',
    "naïve, \\ and " + "long " * 40,
]


@dataclass(frozen=True)
class Record:
    t: int
    k: str
    v: int | str
    note: str


@dataclass
class Sample:
    text: str = ""
    accepted: list[Record] = field(default_factory=list)
    rejected: list[str] = field(default_factory=list)
    first_rejected_line: int = 0


def csv_field(text: str) -> str:
    if any(special in text for special in ',"\n'):
        return '"' + text.replace('"', '""') + '"'
    return text


def as_csv(record: Record) -> str:
    return f"{record.t},{record.k},{record.v},{csv_field(record.note)}\n"


def as_json_line(record: Record) -> str:
    return json.dumps(vars(record), ensure_ascii=False) + "\n"


def make_sample(header: str, render: Callable[[Record], str], bad_share: float) -> Sample:
    chance = random.Random(1)
    sample = Sample()
    lines = [header]
    for index in range(RECORD_COUNT):
        is_late = index > 100 and chance.random() < bad_share
        is_malformed = index > 100 and chance.random() < bad_share
        record = Record(t=index // 3 - (20 if is_late else 0), k=f"key{chance.randrange(50)}",
                        v="many" if is_malformed else chance.randrange(1000),
                        note=chance.choice(NOTES))
        if not is_late and not is_malformed:
            sample.accepted.append(record)
        else:
            if not sample.rejected:
                sample.first_rejected_line = "".join(lines).count("\n") + 1
            sample.rejected.append(render(record))
        lines.append(render(record))
    sample.text = "".join(lines)
    return sample


class Threads(CommandTest):
    def run_alike(self, *arguments: str, status: int = 0) -> tuple[str, str, str]:
        """Standard output, standard error and the rejected records, which must not vary."""
        outcomes = []
        for threads in THREAD_COUNTS:
            self.write("rejects", "")
            streams = self.weir(*arguments, "--threads", threads, "--rejects", "rejects",
                                status=status)
            outcomes.append((*streams, (self.folder / "rejects").read_text()))
        for outcome in outcomes[1:]:
            for text, first_text in zip(outcome, outcomes[0]):
                self.assert_same_text(text, first_text)
        return outcomes[0]

    def assert_same_text(self, actual: str, expected: str) -> None:
        if actual != expected:
            self.assert_same_items(actual.split("\n"), expected.split("\n"))

    def check_every_record(self, name: str, sample: Sample) -> None:
        self.write(name, sample.text)
        script = f"CREATE STREAM s ({COLUMNS}) TIME BY t FROM '{name}'; SELECT * FROM s"
        output, errors, rejects = self.run_alike("run", "-c", script, status=3)

        rows = "".join(f"{record.t},{as_csv(record)}" for record in sample.accepted)
        self.assert_same_text(output, f"_time,t,k,v,note\n{rows}")
        self.assert_same_text(rejects, "".join(sample.rejected))
        self.assertIn(f"{name}:{sample.first_rejected_line}", errors)

    def test_csv_with_bad_records(self) -> None:
        self.check_every_record("s.csv", make_sample("t,k,v,note\n", as_csv, 0.002))

    def test_json_lines_with_bad_records(self) -> None:
        self.check_every_record("s.jsonl", make_sample("", as_json_line, 0.002))

    def test_window_that_skips_the_quoted_column(self) -> None:
        sample = make_sample("t,k,v,note\n", as_csv, 0.002)
        self.write("s.csv", sample.text)
        script = (f"CREATE STREAM s ({COLUMNS}) TIME BY t FROM 's.csv';"
                  "SELECT RSTREAM(sum(v) AS total) FROM s [RANGE 100 SLIDE 100]")
        output, _, _ = self.run_alike("run", "-c", script, status=3)

        totals = Counter()
        for record in sample.accepted:
            totals[(record.t + 99) // 100 * 100] += record.v
        rows = "".join(f"{boundary},{total}\n" for boundary, total in totals.items())
        self.assert_same_text(output, f"_time,total\n{rows}")

    def test_inferred_type_that_changes_in_the_last_record(self) -> None:
        sample = make_sample("t,k,v,note\n", as_csv, 0)
        self.write("s.csv", sample.text + "0,key0,0.5,last\n")
        output, _, _ = self.run_alike("SELECT count(*), sum(v) FROM stdin", "s.csv")

        total = sum(record.v for record in sample.accepted) + 0.5
        self.assertEqual(output, f"count,sum\n{RECORD_COUNT + 1},{total}\n")
