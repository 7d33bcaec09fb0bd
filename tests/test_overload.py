"""Overload on real pipes. unit/test_shedding.c checks delays and shares, on a simulated clock."""

import os
import re
import select
import signal
import subprocess
import sys
import unittest

from cli_harness import DEADLINE_SECONDS, WEIR, CommandLineTest, Reader
from command import ROOT
from server_harness import Server, wait_until

SHED = "on_overload = 'shed', max_delay = '20 milliseconds'"
COSTLY = "md5(repeat(n::text, 4000)) <> ''"
FLOOD_ROWS = 50_000  # seconds of work for the costly condition, against a delay of milliseconds
FLOOD = "".join(f"{n}\n" for n in range(FLOOD_ROWS))

# The declaration, what the error points at, and parts of its message and of its hint.
REFUSALS = [
    ("STREAM s (n INT) FROM stdin WITH (on_overload = 'drop')",
     "'drop'", "not a value for on_overload", "'wait' or 'shed'"),
    ("STREAM s (n INT) FROM stdin WITH (max_delay = '1 second')",
     "max_delay", "this one waits", "add on_overload"),
    ("STREAM s (n INT) FROM stdin WITH (on_overload = 'wait', max_delay = '1 second')",
     "max_delay", "this one waits", "add on_overload"),
    *((f"STREAM s (n INT) FROM stdin WITH (on_overload = 'shed', max_delay = {value})",
       value, "not a value for max_delay", "with its unit")
      for value in ["'soon'", "5", "'0 seconds'", "'-1 second'", "'unbounded'", "'2 hours'"]),
    *((declaration, "'shed'", "a changelog cannot be shed", "leave on_overload out")
      for declaration in [
          "TABLE s (n INT) FROM stdin WITH (on_overload = 'shed')",
          "TABLE s (n INT) FROM 's.csv' WITH (on_overload = 'shed')",
          "TABLE s (t INT) TIME BY t FROM stdin WITH (snapshots = true, on_overload = 'shed')",
          "STREAM s (n INT) FROM stdin WITH (format = 'debezium', on_overload = 'shed')"]),
    ("STREAM s (_op TEXT) FROM stdin WITH (on_overload = 'shed')",
     "_op", "a changelog cannot be shed", "leave on_overload out"),
    ("STREAM s FROM stdin WITH (on_overload = 'shed')",
     "stdin", "the column _diff", "leave on_overload out"),
    ("STREAM s (t INT) TIME BY t INTERVAL EVENTS FROM stdin WITH (on_overload = 'shed')",
     "'shed'", "interval events cannot be shed", "leave on_overload out"),
]


def stream(options=SHED, source="stdin"):
    return f"CREATE STREAM s (n BIGINT) FROM {source} WITH (header = false, {options});"


def shed_total(messages):
    return int(re.search(r"^s: (\d+) rows shed in all \(\d+\.\d%\)$", messages, re.MULTILINE)[1])


def reported_total(messages):
    return sum(map(int, re.findall(r"^s: shed: (\d+) of \d+ rows", messages, re.MULTILINE)))


class Refusals(CommandLineTest):
    def test_each_has_its_place_cause_and_cure(self):
        for declaration, place, cause, cure in REFUSALS:
            with self.subTest(declaration):
                sql = f"CREATE {declaration}"
                report = self.script(sql, input="_diff,n\n1,1\n", status=1).stderr
                self.assertRegex(report, f"error: .*{cause}")
                self.assertRegex(report, f"hint: .*{cure}")
                self.assertIn(f":1:{sql.index(place) + 1}\n", report)

    def test_a_column_added_later_cannot_make_it_a_changelog(self):
        done = self.script(stream() + "ALTER STREAM s ADD COLUMN _op TEXT; SELECT * FROM s",
                           input="1,+\n", status=1)
        self.assertIn("a changelog cannot be shed", done.stderr)

    def test_change_events_that_are_only_detected_are_not_read(self):
        done = self.script("CREATE STREAM s (n INT) FROM stdin WITH (on_overload = 'shed');"
                           "SELECT n FROM s",
                           input='{"op":"c","before":null,"after":{"n":1}}\n', status=1)
        self.assertIn("Debezium's change events", done.stderr)


class Shedding(CommandLineTest):
    def test_rows_kept_and_rows_reported_add_up(self):
        done = self.script(stream() + f"SELECT n FROM s WHERE {COSTLY}", "--rejects", "rejects",
                           input=FLOOD + "oops\n", status=3)
        kept = [int(line) for line in done.stdout.split()[1:]]
        self.assertEqual(kept, sorted(set(kept)))
        self.assertEqual(len(kept) + shed_total(done.stderr), FLOOD_ROWS)
        self.assertIn(f"stdin:{FLOOD_ROWS + 1}: malformed", done.stderr)
        self.assertEqual(self.read("rejects"), "oops\n")

    def test_a_late_row_is_reported_with_its_own_record(self):
        done = self.script("CREATE STREAM s TIME BY t FROM stdin WITH (on_overload = 'shed',"
                           " max_delay = '1 hour'); SELECT t FROM s", "--rejects", "rejects",
                           input="t,k\n1,a\n5,b\n6,c\n2,a late one with a long text\n7,d\n",
                           status=3)
        self.assertEqual(done.stdout, "_time,t\n1,1\n5,5\n6,6\n7,7\n")
        self.assertIn("stdin:5: late", done.stderr)
        self.assertEqual(self.read("rejects"), "2,a late one with a long text\n")

    def test_a_file_is_never_shed(self):
        self.write("rows.csv", "1\n" * 1500)
        sql = (stream("on_overload = 'shed', max_delay = '1 millisecond'")
               + f"SELECT count(*) FROM s WHERE {COSTLY}")
        done = self.script(sql, "--emit", "final", "rows.csv")
        self.assertEqual(done.stdout, "count\n1500\n")
        self.assertIn("reads a file, which can wait", done.stderr)

        before_a_pipe = self.script(sql, "--emit", "final", "rows.csv", "/dev/stdin", input="")
        self.assertEqual(before_a_pipe.stdout, "count\n1500\n")

    def test_an_interrupted_run_still_gives_its_total(self):
        process = self.start(stream() + f"SELECT count(*) FROM s WHERE {COSTLY}", "--emit", "final")
        messages = Reader(process.stderr.fileno())
        os.write(process.stdin.fileno(), FLOOD.encode())
        messages.wait_for_part("s: shed: ")
        process.send_signal(signal.SIGINT)
        self.assertGreater(shed_total(messages.read_to_end()), 0)
        self.assert_ends(process, 3)

    def test_a_folder_replays_the_same_sample(self):
        totals = "CREATE MATERIALIZED VIEW totals AS SELECT count(*), sum(n) FROM s;"
        path = self.folder / "files" / "fifo"
        path.parent.mkdir()
        os.mkfifo(path)
        with Server("--allow-files", path.parent, data=self.folder / "data") as server:
            server.sql(stream(source=f"'{path}'") + totals
                       + f"CREATE MATERIALIZED VIEW costly AS SELECT n FROM s WHERE {COSTLY}")
            with open(path, "w") as fifo:
                fifo.write(FLOOD)
                fifo.flush()
                wait_until(lambda: server.sql("SELECT rows + shed_rows AS n FROM weir_inputs")
                           == [{"n": FLOOD_ROWS}], "every row to be kept or shed")
                answer = server.sql("TABLE totals")
                shed = FLOOD_ROWS - answer[0]["count"]
                self.assertGreater(shed, 0)
                self.assertIn(f'weir_input_shed_rows_total{{input="s"}} {shed}\n',
                              server.request("GET", "/metrics").text)
                wait_until(lambda: reported_total(server.log) == shed, "the last incident")
                incidents = server.sql("SELECT kind, message FROM weir_incidents")
                server.kill()
            server.start()
            self.assertEqual(server.sql("TABLE totals"), answer)
            self.assertEqual(server.sql("SELECT kind, message FROM weir_incidents"), incidents)


class Waiting(CommandLineTest):
    def test_by_default_a_reader_that_stalls_holds_the_sender_up(self):
        """However long the sender tries, only what the buffers hold is taken from it."""
        process = self.start("CREATE STREAM s (k TEXT) FROM stdin WITH (header = false);"
                             "SELECT k FROM s")
        line = b"k" * 4095 + b"\n"
        os.set_blocking(process.stdin.fileno(), False)
        os.write(process.stdin.fileno(), line)
        Reader(process.stdout.fileno()).wait_for("k\n" + line.decode())
        sent = 0
        while select.select([], [process.stdin], [], 0.3)[1]:
            sent += os.write(process.stdin.fileno(), line)
            self.assertLess(sent, 4 << 20)
        rest, messages = process.communicate(timeout=DEADLINE_SECONDS)
        self.assertEqual((len(rest), messages, process.returncode), (sent, b"", 0))


@unittest.skipIf(os.environ.get("WEIR_IS_SLOW"), "the benchmarks are only for release")
class Benchmark(CommandLineTest):
    def offer(self, pipeline):
        """One short exchange of bench/overload, with Weir's answers sent through the pipeline."""
        program = self.write("weir", f'#!/bin/bash\nset -o pipefail\n"{WEIR}" "$@" {pipeline}\n')
        program.chmod(0o755)
        code = f"import overload; overload.offer({str(program)!r}, {SHED!r}, 200_000, 0.05)"
        return subprocess.run([sys.executable, "-B", "-c", code], cwd=ROOT / "bench", text=True,
                              capture_output=True, timeout=DEADLINE_SECONDS, check=False).stderr

    def test_it_accepts_weirs_answers(self):
        self.assertEqual(self.offer(""), "")

    def test_it_notices_a_lost_row_and_a_wrong_one(self):
        self.assertIn("10,000 rows were sent, but", self.offer("| sed 2d"))
        self.assertIn("is wrong", self.offer("| sed '2s/$/0/'"))
