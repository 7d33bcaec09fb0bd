"""The command line while it runs: live pipes, signals, failing output and terminals."""

import os
import re
import signal
import subprocess
import time
from pathlib import Path

from cli_harness import (DEADLINE_SECONDS, FILE_STREAM, MANY_ROWS, PIPE_STREAM, TOTALS,
                         CommandLineTest)

# Two rows so far apart that there is no end to the ticks between them.
ENDLESS_ROWS = "t,k,v\n1,a,10\n4000000000000000000,a,20\n"
ENDLESS_QUERY = "RSTREAM(SELECT count(*) AS n FROM s [RANGE 2]);"


class LivePipes(CommandLineTest):
    def test_each_row_is_answered_at_once(self):
        answers = {
            "csv": ["total\n1\n", "3\n"],
            "jsonl": ['{"total":1}\n', '{"total":3}\n'],
            "table": ["total\n-----\n    1\n", "    3\n"],
        }
        for name, (first, second) in answers.items():
            with self.subTest(name):
                process, output = self.start_live(
                    "SELECT ISTREAM(sum(v) AS total) FROM stdin [ROWS 2]", "--format", name)
                process.stdin.write(b'{"v":1}\n')
                output.wait_for(first)
                process.stdin.write(b'{"v":2}\n')
                output.wait_for(first + second)
                process.stdin.close()
                self.assertEqual(output.read_to_end(), first + second)
                self.assert_ends(process)

    def test_two_inputs_cannot_share_a_pipe(self):
        os.mkfifo(self.folder / "fifo")
        os.link(self.folder / "fifo", self.folder / "link")
        sql = """CREATE STREAM a (v INTEGER) FROM '{}'; CREATE STREAM b (v INTEGER) FROM '{}';
            CREATE STREAM c (v INTEGER) FROM 'missing.csv'"""
        for first, second, *files in (["fifo", "fifo"], ["fifo", "link"], ["stdin", "/dev/stdin"],
                                      ["/dev/fd/0", "stdin"], ["stdin", "fifo", "s.csv", "fifo"]):
            with self.subTest(first=first, second=second):
                done = self.script(sql.format(first, second), *files, input="", status=1)
                self.assertIn('already feeds "a"', done.stderr)
                self.assertIn("can read FROM a", done.stderr)

    def test_two_inputs_can_share_what_reading_does_not_use_up(self):
        sql = """CREATE STREAM a (v INTEGER) FROM '{0}'; CREATE STREAM b (v INTEGER) FROM '{0}';
            SELECT count(*) FROM (TABLE a UNION ALL TABLE b)"""
        for name, count in (("s.csv", 8), ("/dev/null", 0)):
            done = self.script(sql.format(name), "--emit", "final")
            self.assertEqual(done.stdout, f"count\n{count}\n")

    def test_window_expires_while_the_pipe_is_silent(self):
        process, output = self.start_live(
            PIPE_STREAM + "SELECT DSTREAM(k) FROM s [RANGE 200 MILLISECONDS]")
        process.stdin.write(b"a,1\n")
        output.wait_for("k\na\n")
        self.assertIsNone(process.poll())

    def test_a_file_does_not_wait_for_a_pipe_that_comes_before_it(self):
        (self.folder / "e.csv").write_text("n\n1\n2\n")
        process, output = self.start_live(
            PIPE_STREAM + "SELECT v FROM s; SELECT sum(n) AS total FROM 'e.csv'")
        output.wait_for("total\n3\n")
        self.assertIsNone(process.poll())

    def test_a_view_of_a_finished_table_still_follows_the_wall_clock(self):
        process, output = self.start_live(
            PIPE_STREAM + "CREATE TABLE x (ts TIMESTAMPTZ); INSERT INTO x VALUES (now());"
            "CREATE MATERIALIZED VIEW m AS SELECT 'gone' AS k FROM x"
            "  WHERE ts < now() - INTERVAL '200 ms';"
            "SELECT ISTREAM(k) FROM (SELECT k FROM m UNION ALL SELECT k FROM s) both_of_them")
        output.wait_for("k\ngone\n")
        self.assertIsNone(process.poll())

    def test_a_stream_waits_for_a_table_that_it_reads_through_a_view(self):
        self.write("e.csv", "t,k\n1,a\n2,a\n")
        process, output = self.start_live(
            "CREATE TABLE names (k TEXT, name TEXT) FROM stdin;"
            "CREATE STREAM e (t BIGINT, k TEXT) TIME BY t FROM 'e.csv';"
            "CREATE MATERIALIZED VIEW m AS SELECT * FROM names;"
            "SELECT ISTREAM(t, name) FROM e [NOW] JOIN m USING (k)")
        time.sleep(0.3)
        process.stdin.write(b"k,name\na,Ann\n")
        process.stdin.close()
        self.assertEqual(output.read_to_end(), "_time,t,name\n1,1,Ann\n2,2,Ann\n")

    def test_a_type_guessed_from_a_pipe_never_cuts_a_value_short(self):
        for first, later in [("2024-01-01", "2024-01-02 13:45:00"),
                             ("2024-01-01 10:00:00", "2024-01-01 13:45:00+05")]:
            with self.subTest(later):
                process, output = self.start_live("SELECT ts FROM stdin")
                process.stdin.write(f"ts\n{first}\n".encode())
                output.wait_for(f"ts\n{first}\n")
                process.stdin.write(f"{later}\n".encode())
                process.stdin.close()
                self.assertEqual(output.read_to_end(), f"ts\n{first}\n")
                self.assert_ends(process, 3)

    def test_signal_ends_the_input_and_prints_what_is_known(self):
        for number in [signal.SIGINT, signal.SIGTERM]:
            with self.subTest(number):
                process, output = self.start_live(PIPE_STREAM + "SELECT v FROM s;" + TOTALS,
                                                  "--emit", "final")
                process.stdin.write(b"a,1\na,2\n")
                output.wait_for("v\n1\n2\n")
                process.send_signal(number)
                self.assertEqual(output.read_to_end(), "v\n1\n2\n\nk,total\na,3\n")
                self.assert_ends(process)

    def test_signal_interrupts_the_wait_for_a_schema(self):
        process = self.start("SELECT 1 AS n; SELECT * FROM stdin", "--emit", "none")
        self.wait_until_it_catches_signals(process)
        process.send_signal(signal.SIGINT)
        self.assert_ends(process, 1)

    def wait_until_it_catches_signals(self, process):
        deadline = time.monotonic() + DEADLINE_SECONDS
        while time.monotonic() < deadline:
            status = Path(f"/proc/{process.pid}/status").read_text()
            if int(re.search(r"SigCgt:\s*(\w+)", status)[1], 16) & 1 << (signal.SIGTERM - 1):
                return
            time.sleep(0.01)
        self.fail("it never caught signals")

    def test_second_signal_interrupts_endless_work(self):
        self.write("s.csv", ENDLESS_ROWS)
        process, output = self.start_live(FILE_STREAM + ENDLESS_QUERY)
        output.wait_for_part("\n1000,0\n")
        process.send_signal(signal.SIGINT)
        process.send_signal(signal.SIGTERM)
        self.assertTrue(output.read_to_end().endswith(",0\n"))
        self.assertIn(process.wait(DEADLINE_SECONDS), [1, 3])


class FailingOutput(CommandLineTest):
    def assert_ends_quietly(self, process):
        process.stdout.close()
        self.assert_ends(process)
        self.assertEqual(process.stderr.read(), b"")

    def test_closed_pipe_under_endless_output(self):
        self.write("s.csv", ENDLESS_ROWS)
        process, output = self.start_live(FILE_STREAM + ENDLESS_QUERY)
        output.wait_for_part("_time,n\n1,1\n")
        self.assert_ends_quietly(process)

    def test_closed_pipe_while_the_input_is_silent(self):
        process, output = self.start_live(PIPE_STREAM + "SELECT v FROM s")
        process.stdin.write(b"a,1\n")
        output.wait_for("v\n1\n")
        self.assert_ends_quietly(process)

    def test_closed_pipe_before_any_input(self):
        self.assert_ends_quietly(self.start("SELECT * FROM stdin"))

    def test_closed_pipe_while_endless_input_gives_no_output(self):
        feeder = self.enterContext(subprocess.Popen(["yes", "a,1"], stdout=subprocess.PIPE))
        self.addCleanup(feeder.kill)
        self.assert_ends_quietly(
            self.start(PIPE_STREAM + "SELECT v FROM s WHERE v > 1", stdin=feeder.stdout))

    def test_full_disk(self):
        self.write("s.csv", ENDLESS_ROWS)
        for arguments in (["--help"], ["SELECT 1"], ["run", "-c", FILE_STREAM + ENDLESS_QUERY]):
            with self.subTest(arguments), open("/dev/full", "wb") as full:
                said = self.weir(*arguments, stdout=full, status=1).stderr
                self.assertEqual(said, "error: cannot write to standard output: "
                                       "No space left on device\n")

    def test_results_never_go_to_a_file_that_took_the_place_of_standard_output(self):
        done = self.weir("SELECT 1", "--rejects", "rejects", preexec_fn=lambda: os.close(1),
                         status=1)
        self.assertIn("cannot write to standard output", done.stderr)
        self.assertEqual(self.read("rejects"), "")

    def test_nonblocking_pipe_loses_nothing(self):
        self.write("many.csv", MANY_ROWS)
        done = self.weir("SELECT n FROM 'many.csv'", preexec_fn=lambda: os.set_blocking(1, False))
        self.assertTrue(done.stdout == MANY_ROWS)


class Terminals(CommandLineTest):
    HEADER = "k | total\n--+------\n"
    # A range keeps the state bounded, so that there is no notice about it.
    LIVE_TOTALS = PIPE_STREAM + TOTALS.replace("FROM s", "FROM s [RANGE 1 DAY]")

    def test_short_run_prints_a_plain_table(self):
        process, terminal = self.start_on_terminal("SELECT 'a' AS k, 80 AS total")
        terminal.read_to_end()
        self.assertEqual(terminal.received, "k | total\r\n--+------\r\na |    80\r\n")
        self.assert_ends(process)

    def test_relation_is_redrawn_in_place(self):
        process, terminal = self.start_on_terminal(self.LIVE_TOTALS)
        process.stdin.write(b"b,1\n")
        terminal.wait_for(self.HEADER + "b |     1")
        process.stdin.write(b"a,5\nb,2\n")
        terminal.wait_for(self.HEADER + "a |     5\nb |     3")
        process.stdin.close()
        self.assertEqual(terminal.read_to_end(), self.HEADER + "a |     5\nb |     3")
        self.assert_ends(process)

    def test_rows_leave_the_table_while_the_pipe_is_silent(self):
        process, terminal = self.start_on_terminal(
            PIPE_STREAM + "SELECT k FROM s [RANGE 1 DAY] EXCEPT "
            "SELECT k FROM s [RANGE 200 MILLISECONDS]")
        process.stdin.write(b"a,1\n")
        terminal.wait_for("k\n-\na")
        process.stdin.write(b"b,1\n")
        terminal.wait_until(lambda text: sorted(text.split()) == ["-", "a", "b", "k"])

    def test_table_is_clipped_until_the_end(self):
        process, terminal = self.start_on_terminal(self.LIVE_TOTALS, height=7, width=20)
        process.stdin.write(b"".join(b"%02d,1\n" % key for key in range(30)))
        terminal.wait_for("k  | total\n---+------\n"
                          "00 |     1\n01 |     1\n02 |     1\n(27 more rows)")
        process.stdin.write(b"0" * 30 + b",1\n")
        terminal.wait_for_part("\n" + "0" * 18 + "…\n")
        process.stdin.close()
        text = terminal.read_to_end()
        self.assertNotRegex(text, "…|more rows")
        self.assertEqual((text.count("total"), text.count("|")), (1, 32))

    def test_incidents_and_streams_scroll_above_the_table(self):
        process, terminal = self.start_on_terminal(
            self.LIVE_TOTALS + "SELECT v FROM s WHERE v > 5", width=200)
        process.stdin.write(b"a,1\n")
        terminal.wait_for(self.HEADER + "a |     1")
        process.stdin.write(b"a,bad\na,9\n")
        terminal.wait_until(lambda text: text.endswith("v\n-\n9\n\n" + self.HEADER + "a |    10"))
        self.assertRegex(terminal.text(), r"\Astdin:2: malformed: ")
        self.assertEqual(terminal.text().count("total"), 1)

    def test_control_c_leaves_the_table_once(self):
        process, terminal = self.start_on_terminal(self.LIVE_TOTALS)
        process.stdin.write(b"a,1\n")
        terminal.wait_for(self.HEADER + "a |     1")
        terminal.type("\x03")
        self.assertEqual(terminal.read_to_end().replace("^C", ""), self.HEADER + "a |     1")
        self.assert_ends(process)

    def test_typed_rows_stay_above_the_table(self):
        process, terminal = self.start_on_terminal(self.LIVE_TOTALS, is_typed=True)
        terminal.type("a,1\n")
        terminal.wait_until(lambda text: text.endswith(self.HEADER + "a |     1"))
        terminal.type("a,2\n")
        terminal.wait_until(lambda text: text.endswith(self.HEADER + "a |     3"))
        terminal.type("\x04")
        self.assertEqual(terminal.read_to_end(), "a,1\na,2\n" + self.HEADER + "a |     3")
        self.assert_ends(process)

    def test_changes_scroll_if_asked_for_or_if_the_terminal_cannot_redraw(self):
        for name, arguments in [("xterm", ["--emit", "changes"]), ("xterm", ["--format", "csv"]),
                                ("dumb", [])]:
            with self.subTest(name=name, arguments=arguments):
                self.environment["TERM"] = name
                process, terminal = self.start_on_terminal(self.LIVE_TOTALS, *arguments)
                process.stdin.write(b"a,1\n")
                terminal.wait_for_part("_diff")
                self.assertNotIn("\x1b", terminal.received)

    def test_progress_shows_on_a_slow_file_and_is_erased(self):
        self.write("slow.csv", "text\n" + ("x" * 999 + "\n") * 30_000)
        process, terminal = self.start_on_terminal("SELECT text FROM 'slow.csv'",
                                                   stdout=subprocess.PIPE)
        # Weir waits for its output to be read, which makes the file slow on any machine.
        process.stdout.read(1)
        time.sleep(0.6)
        while process.stdout.read(1 << 20):
            pass
        self.assertEqual(terminal.read_to_end(), "")
        self.assertRegex(terminal.received, r"\[[# ]+\] +\d+% of 30\.0 MB, reading .*slow\.csv")
        self.assert_ends(process)
