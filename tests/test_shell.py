"""weir shell, on a terminal and on a pipe."""

import os
import signal
import subprocess
import termios
import unittest

from cli_harness import WEIR, CommandLineTest, Reader, take_terminal

PROMPT = "weir> "
UP, TAB, CONTROL_C, CONTROL_D = "\x1b[A", "\t", "\x03", "\x04"


class Session(Reader):
    """A shell on a terminal. Its text is what has come since the last keys were typed."""

    def __init__(self, descriptor: int, process: subprocess.Popen) -> None:
        super().__init__(descriptor)
        self.process = process

    def text(self) -> str:
        return self.received.replace("\r\n", "\n")

    def type(self, keys: str, *awaited: str) -> str:
        self.received = ""
        os.write(self.descriptor, keys.encode())
        for part in awaited:
            self.wait_for_part(part)
        return self.text()

    def run(self, keys: str, ending: str) -> str:
        return self.type(keys + "\r", f"{ending}\n{PROMPT}")


class ShellTest(CommandLineTest):
    def open_shell(self, *arguments: str) -> Session:
        ours, theirs = os.openpty()
        self.addCleanup(os.close, ours)
        termios.tcsetwinsize(theirs, (24, 200))
        environment = self.environment | {"HOME": str(self.folder), "LC_ALL": "C"}
        environment.pop("WEIR_HISTORY", None)
        process = subprocess.Popen([WEIR, *arguments], cwd=self.folder, env=environment,
                                   stdin=theirs, stdout=theirs, stderr=theirs,
                                   start_new_session=True, preexec_fn=take_terminal)
        os.close(theirs)
        self.enterContext(process)
        self.addCleanup(process.kill)
        session = Session(ours, process)
        session.wait_for_part(PROMPT)
        return session


class Terminal(ShellTest):
    def test_statements_take_several_lines_and_errors_end_nothing(self) -> None:
        shell = self.open_shell()
        shell.run("CREATE TABLE t (v TEXT);", "CREATE TABLE")
        shell.type("INSERT INTO t VALUES ('é;\r", "  ... ")
        shell.run("\\q');", "INSERT 1")
        self.assertIn(" 1 | SELECT w FROM t;\n   |        ^\n",
                      shell.type("SELECT w FROM t;\r", "\n" + PROMPT))
        shell.type("DELETE FROM t\r", "  ... ")
        shell.type(CONTROL_C, PROMPT)
        shell.run("TABLE t;", "é;\\n\\q\n(1 row)")
        shell.run("\\x", "hint: \\? lists the commands")
        shell.type("\\q\r")
        self.assert_ends(shell.process)

    def test_history_outlasts_the_shell(self) -> None:
        first = self.open_shell("shell")
        first.run("SELECT 6 *\r7;", "42\n(1 row)")
        first.type(CONTROL_D)
        self.assert_ends(first.process)
        self.assertEqual((self.folder / ".weir_history").stat().st_mode & 0o077, 0)
        self.open_shell().run(UP, "42\n(1 row)")

    def test_tab_completes_keywords_and_names(self) -> None:
        shell = self.open_shell()
        shell.run('CREATE TABLE "Readings" (humidity INT, hue INT); BEGIN;', "BEGIN")
        shell.type("sel" + TAB, "ect")
        shell.type("hu" + TAB, "hue  humidity")
        shell.type("m" + TAB, "idity")
        shell.type("FROM rea" + TAB, "eadings")
        shell.run(";", "humidity\n--------\n(0 rows)")
        self.assertIn("Readings", shell.run("\\d", "(1 row)"))
        self.assertIn("humidity", shell.type('\\d "Readings"\r', "\n" + PROMPT))

    def test_control_c_ends_a_query_and_the_session_goes_on(self) -> None:
        os.mkfifo(self.folder / "feed")
        feed = os.open(self.folder / "feed", os.O_RDWR)
        self.addCleanup(os.close, feed)
        shell = self.open_shell()
        shell.run("CREATE STREAM s (v INT) FROM 'feed' WITH (format = 'csv', header = false);"
                  "CREATE MATERIALIZED VIEW m AS SELECT sum(v) AS total FROM s;",
                  "CREATE MATERIALIZED VIEW")
        shell.type("SUBSCRIBE m;\r", "Ctrl-C ends it")
        os.write(feed, b"4000\n")
        shell.wait_for_part("1 |  4000")
        shell.type(CONTROL_C, PROMPT)

        shell.type("SELECT 1")
        os.write(feed, b"321\nbad\n")
        shell.wait_until(lambda text: "malformed" in text and text.endswith(PROMPT + "SELECT 1"))
        shell.type(" + total AS n FROM m;\r", "4322")
        shell.type(CONTROL_C, "4322\n(1 row)\n" + PROMPT)

        shell.type("SELECT count(*) FROM generate_series(1, 1e15::int8);\r", ";\n")
        shell.type(CONTROL_C, PROMPT)
        shell.run("SELECT 'still here';", "still here\n(1 row)")
        shell.process.send_signal(signal.SIGTERM)
        self.assert_ends(shell.process)


class Pipe(ShellTest):
    def test_only_results_are_printed(self) -> None:
        done = self.weir("shell", input="CREATE TABLE t (v TEXT); COPY t FROM STDIN;\na;\nb\n\\.\n"
                         "TABLE t; -- ;\nSELECT sum(v) FROM 's.csv'")
        self.assertEqual((done.stdout, done.stderr), ("v\na;\nb\n\nsum\n100\n", ""))

    def test_the_first_error_ends_it(self) -> None:
        done = self.weir("shell", input="SELECT 1 AS a; SELEC 2; SELECT 3;", status=1)
        self.assertEqual(done.stdout, "a\n1\n")
        self.assertIn("expected a statement", done.stderr)
        self.weir("shell", input="SELECT 1\0;", status=1)

    def test_sinks_get_their_files_to_the_end(self) -> None:
        done = self.weir("shell", "s.csv",
                         input="CREATE SINK k TO stdout AS SELECT v FROM stdin WHERE v > 20;")
        self.assertEqual(done.stdout, "v\n30\n40\n")


class Folder(ShellTest):
    def test_the_next_shell_has_what_was_committed(self) -> None:
        self.weir("shell", "--data", "state", input=(
            "CREATE STREAM s (v INT); CREATE MATERIALIZED VIEW m AS SELECT sum(v) FROM s;"
            "INSERT INTO s VALUES (1); BEGIN; CREATE TABLE t (a INT); INSERT INTO s VALUES (10);"))
        shell = self.open_shell("--data", "state")
        shell.run("CREATE TABLE t (a INT); INSERT INTO s VALUES (100); TABLE m;", "101\n(1 row)")
        self.assertIn("state", self.weir("shell", "--data", "state", status=1).stderr)
        shell.type(CONTROL_D)
        self.assert_ends(shell.process)
        self.assertEqual(self.weir("--data", "state", "TABLE m").stdout, "sum\n101\n")
        done = self.weir("shell", "--data", "state", input="INSERT INTO s VALUES (5); TABLE m;")
        self.assertEqual(done.stdout, "sum\n106\n")


if __name__ == "__main__":
    unittest.main()
