"""Other people's test data, which is read where it lies and is not part of the repository."""

import csv
import gzip
import io
import json
import re
import unittest
from collections import Counter, defaultdict
from datetime import datetime, timedelta
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

from command import ROOT, CommandTest, variants_to_run
from tcpdump import TcpdumpTest

SUITES = ROOT.parent / "shared" / "suites"
STANFORD = SUITES / "stanford-stream"
SPECTRUM = SUITES / "csv-spectrum"
SENSORS = SUITES / "nab-sensors"
JSON_TEXTS = SUITES / "json"
DEBEZIUM = SUITES / "debezium"
CAPTURES = SUITES / "pcap"


def read_csv(text: str) -> list[list[str]]:
    return list(csv.reader(io.StringIO(text, newline="")))


def read_compressed_lines(path: Path) -> list[str]:
    return gzip.decompress(path.read_bytes()).decode().splitlines()


def without_zeros(changes: Counter) -> list[tuple]:
    return sorted(change for change in changes.items() if change[1] != 0)


class StanfordStream(CommandTest):
    """The scripts of the first CQL system. Each time's net changes must be the same."""

    TYPES = {"integer": "INTEGER", "float": "REAL", "byte": "TEXT", "char": "TEXT"}

    # That system does not close the last instant when its input ends.
    UNFLUSHED = {"test4": ["[9999]:+:9999, 9999"]}

    @staticmethod
    def parse_registration(text: str) -> tuple[str, str, dict[str, str]]:
        kind, name, columns = re.fullmatch(r"register (\w+) (\w+) \((.*)\)", text).groups()
        return kind, name, dict(re.findall(r"(\w+) ([a-z]+)", columns))

    def translate_input(self, registration: str, source: str) -> str:
        kind, name, columns = self.parse_registration(registration)
        _types, *records = read_compressed_lines(STANFORD / "data" / f"{Path(source).name}.gz")
        hidden = ["_time"] if kind == "stream" else ["_time", "_op"]
        self.write(f"{name}.csv", "\n".join([",".join([*hidden, *columns]), *records, ""]))

        definitions = ", ".join(f"{column} {self.TYPES[columns[column]]}" for column in columns)
        keyword = "STREAM" if kind == "stream" else "TABLE"
        return f"CREATE {keyword} {name} (_time BIGINT, {definitions}) FROM '{name}.csv'"

    def translate(self, script: str) -> str:
        statements = []
        latest = {}
        for command, text in re.findall(r"^(\w+) *: *(.*?);? *$", script, re.MULTILINE):
            latest[command] = text
            if command == "source":
                statements.append(self.translate_input(latest["table"], text))
            elif command == "vtable":
                _, name, columns = self.parse_registration(text)
                names = ", ".join(columns)
                statements.append(f"CREATE VIEW {name} ({names}) AS {latest['vquery']}")
            elif command == "query":
                statements.append(text)
        return ";\n".join(statements)

    def expected_changes(self, name: str) -> list[tuple]:
        changes = Counter()
        lines = read_compressed_lines(STANFORD / "sample-out" / f"{name}.gz")
        for line in lines + self.UNFLUSHED.get(name, []):
            time, sign, values = re.fullmatch(r"\[(\d+)\]:([-+]):(.*)", line).groups()
            changes[int(time), *values.split(", ")] += int(f"{sign}1")
        return without_zeros(changes)

    def check_script(self, script: Path) -> None:
        self.write("query.sql", self.translate(script.read_text()))
        output, _ = self.weir("run", "query.sql")

        header, *rows = read_csv(output)
        changes = Counter()
        for time, *values in rows:
            diff = int(values.pop(0)) if header[1] == "_diff" else 1
            changes[int(time), *values] += diff
        self.assert_same_items(without_zeros(changes), self.expected_changes(script.name))


class CsvSpectrum(CommandTest):
    def prepare(self, path: Path) -> list[dict[str, str]]:
        """Writes s.csv and returns its records. A checkout may have turned CRLF into LF."""
        ending = "\r\n" if path.stem.endswith("_crlf") else "\n"
        self.write("s.csv", path.read_text().replace("\n", ending))
        return json.loads((SPECTRUM / "json" / f"{path.stem}.json").read_text())

    def check_file(self, path: Path) -> None:
        expected = self.prepare(path)
        columns = ", ".join(f'"{name}" TEXT' for name in expected[0])
        self.write("query.sql", f"CREATE STREAM s ({columns}) FROM 's.csv'; SELECT * FROM s;")
        output, _ = self.weir("run", "query.sql", "--format", "jsonl")
        self.assertEqual([json.loads(line) for line in output.splitlines()], expected)

    def check_inferred_file(self, path: Path) -> None:
        """Types may be inferred, but the header is found and no record is lost or split."""
        expected = self.prepare(path)
        output, _ = self.weir("SELECT * FROM stdin", "s.csv")
        header, *rows = read_csv(output)
        self.assertEqual(header, list(expected[0]))
        self.assertEqual(len(rows), len(expected))


class NabSensors(CommandTest):
    QUERY = "SELECT ISTREAM(avg(value)) FROM stdin [RANGE 1 HOUR]"
    RANGE = timedelta(hours=1)

    def exact_windows(self, readings: list[list[str]]) -> list[tuple[datetime, Fraction, int]]:
        """The sum and the count at each instant where a reading enters or leaves."""
        steps = defaultdict(list)
        for time, value in readings:
            steps[datetime.fromisoformat(time)].append((Fraction(float(value)), 1))
            steps[datetime.fromisoformat(time) + self.RANGE].append((Fraction(float(value)), -1))

        last = max(steps) - self.RANGE
        windows = []
        total, count = Fraction(0), 0
        for instant in sorted(instant for instant in steps if instant <= last):
            total += sum(value * sign for value, sign in steps[instant])
            count += sum(sign for _, sign in steps[instant])
            windows.append((instant, total, count))
        return windows

    def new_means(self, readings: list[list[str]], are_integers: bool) -> list[tuple]:
        means = []
        for instant, total, count in self.exact_windows(readings):
            mean = None
            if count > 0:
                mean = total / count if are_integers else float(total) / count
            if not means or mean != means[-1][1]:
                means.append((instant, mean))
        return means

    def check_file(self, path: Path) -> None:
        _header, *readings = read_csv(path.read_text())
        are_integers = all(value.isdigit() for _, value in readings)
        expected = self.new_means(readings, are_integers)

        output, _ = self.weir(self.QUERY, str(path))
        header, *rows = read_csv(output)
        self.assertEqual(header, ["_time", "avg"])
        self.assert_same_items([datetime.fromisoformat(time) for time, _ in rows],
                               [instant for instant, _ in expected])
        for (time, text), (_, mean) in zip(rows, expected):
            if mean is None:
                self.assertEqual(text, "", time)
            elif are_integers:
                self.assertLess(abs(Fraction(text) - mean), Fraction(1, 10**10), time)
            else:
                self.assertEqual(float(text), mean, time)


class Debezium(CommandTest):
    """Each log has whole old rows, so a table needs no key to follow it."""

    @staticmethod
    def changes_in(path: Path) -> list[dict]:
        changes = []
        for line in path.read_text().splitlines():
            event = json.loads(line)
            event = event.get("payload", event)
            signs = ("-U", "+U") if event["op"] == "u" else ("-D", "+I")
            changes += [row | {"_op": sign}
                        for row, sign in zip([event["before"], event["after"]], signs) if row]
        return changes

    def rows_of(self, script: str) -> list[dict]:
        output, _ = self.weir("run", "-c", script, "--format", "jsonl")
        return [json.loads(line) for line in output.splitlines()]

    def check_stream(self, path: Path) -> None:
        rows = self.rows_of(f"CREATE STREAM s FROM '{path}'; SELECT * FROM s")
        self.assertEqual(rows, self.changes_in(path))

    def check_table(self, path: Path) -> None:
        expected = []
        for row in self.changes_in(path):
            if row.pop("_op").startswith("+"):
                expected.append(row)
            else:
                expected.remove(row)
        rows = self.rows_of(f"CREATE TABLE t FROM '{path}' WITH (format = 'debezium'); "
                            "SELECT * FROM t")
        self.assertCountEqual(rows, expected)


class JsonTexts(CommandTest):
    """Texts that every JSON parser must accept. PostgreSQL refuses only \\u0000."""

    def print_as_jsonb(self, value: object) -> str:
        if isinstance(value, dict):
            keys = sorted(value, key=lambda key: (len(key.encode()), key.encode()))
            members = [f"{self.print_as_jsonb(key)}: {self.print_as_jsonb(value[key])}"
                       for key in keys]
            return "{" + ", ".join(members) + "}"
        if isinstance(value, list):
            return "[" + ", ".join(map(self.print_as_jsonb, value)) + "]"
        if isinstance(value, Decimal):
            return format(value.normalize() + 0, "f")
        return json.dumps(value, ensure_ascii=False)

    def check_file(self, path: Path) -> None:
        text = path.read_bytes().decode()
        self.write("query.sql", "SELECT '" + text.replace("'", "''") + "'::jsonb AS value")
        expected = self.print_as_jsonb(json.loads(text, parse_float=Decimal, parse_int=Decimal))
        if "\\u0000" in expected.replace("\\\\", ""):
            _, errors = self.weir("run", "query.sql", status=1)
            self.assertIn("jsonb cannot hold the character \\u0000", errors)
        else:
            output, _ = self.weir("run", "query.sql")
            self.assertEqual(read_csv(output), [["value"], [expected]])

    def check_source(self, path: Path) -> None:
        """As a file: an array's elements are the rows, and any other value is one."""
        value = json.loads(path.read_bytes(), parse_float=Decimal, parse_int=Decimal)
        rows = [self.print_as_jsonb(item) if item is not None else ""
                for item in (value if isinstance(value, list) else [value])]
        script = f"CREATE STREAM s (j JSONB) FROM '{path}'; SELECT 1, j FROM s"
        if any("\\u0000" in row.replace("\\\\", "") for row in rows):
            self.assertIn("has a NUL character", self.weir("run", "-c", script, status=3)[1])
            return
        self.assertEqual([j for _, j in read_csv(self.weir("run", "-c", script)[0])[1:]], rows)
        output, _ = self.weir(f"SELECT * FROM '{path}'", "--format", "jsonl")
        self.assertEqual(output.count("\n"), len(rows))


class Captures(TcpdumpTest):
    """Real traffic from tcpdump's own tests."""


def add_suite(tests: type[CommandTest], folder: Path, pattern: str, *checks: str) -> None:
    def skip(_test: CommandTest) -> None:
        raise unittest.SkipTest(f"{folder} is absent")

    paths = sorted(folder.glob(pattern))
    if not paths:
        tests.add_test("suite", skip)
    for path in paths:
        for check in variants_to_run(list(checks), path.name):
            name = f"{check.removeprefix('check_')}_{path.stem}"
            tests.add_test(name, getattr(tests, check), path)


add_suite(StanfordStream, STANFORD, "scripts/test*", "check_script")
add_suite(CsvSpectrum, SPECTRUM, "csvs/*.csv", "check_file", "check_inferred_file")
add_suite(NabSensors, SENSORS, "*/*.csv", "check_file")
add_suite(Debezium, DEBEZIUM, "*/debezium*", "check_stream", "check_table")
add_suite(JsonTexts, JSON_TEXTS, "*.json", "check_file", "check_source")
add_suite(Captures, CAPTURES, "*.pcap", "check_capture")
