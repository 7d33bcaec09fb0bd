"""The command line: its arguments, and what it prints."""

import json

from cli_harness import FILE_STREAM, MANY_ROWS, PIPE_STREAM, ROWS, TOTALS, CommandLineTest


class Arguments(CommandLineTest):
    def test_help_names_every_option(self):
        done = self.weir("--help")
        for option in ["--format", "--emit", "--time", "--lateness", "--until", "--strict",
                       "--rejects", "--threads", "--batch-rows", "--memory", "--set", "--version"]:
            self.assertIn(option, done.stdout)
        self.assertEqual(self.weir("run", "-h").stdout, done.stdout)

    def test_version(self):
        self.assertRegex(self.weir("--version").stdout, r"\Aweir \d+\.\d+\.\d+\n\Z")

    def test_options_stand_anywhere_in_either_form(self):
        query = "SELECT sum(v) AS total FROM stdin"
        for arguments in (["--format", "jsonl", query, "s.csv"],
                          [query, "--format=jsonl", "s.csv"],
                          [query, "s.csv", "--format", "csv", "--format", "jsonl"],
                          ["--format=jsonl", "run", "s.csv", "-c", query]):
            with self.subTest(arguments):
                self.assertEqual(json.loads(self.weir(*arguments).stdout), {"total": 100})

    def test_two_dashes_end_the_options(self):
        self.write("--strict", ROWS)
        done = self.weir("--", "SELECT count(*) AS n FROM stdin", "--strict")
        self.assertEqual(done.stdout, "n\n4\n")

    def test_query_may_open_with_a_comment(self):
        for comment in ["-- a comment", "--strict", "--x=1", "--"]:
            with self.subTest(comment):
                self.assertEqual(self.weir(f"{comment}\nSELECT 1 AS n").stdout, "n\n1\n")

    def test_files_are_read_one_after_another(self):
        self.write("more.csv", "t,k,v\n6,c,50\n")
        done = self.weir("SELECT v FROM stdin", "more.csv", "s.csv")
        self.assertEqual(done.stdout, "v\n50\n10\n20\n30\n40\n")

    def test_lone_dash_is_standard_input(self):
        done = self.weir("SELECT v FROM stdin", "-", input=ROWS)
        self.assertEqual(done.stdout, "v\n10\n20\n30\n40\n")

    def test_usage_errors(self):
        mistakes = [
            ([], "no query"),
            (["run"], "needs a script"),
            (["totals.sql"], "weir run totals.sql"),
            (["-c", "SELECT 1"], "belongs to weir run"),
            (["run", "-c", "SELECT 1", "-c", "SELECT 2"], "twice"),
            (["shell", "--rejects", "r"], "the shell does not take --rejects"),
            (["--strict", "serve"], "serve must come before its options"),
        ]
        for arguments, words in mistakes:
            with self.subTest(arguments):
                done = self.weir(*arguments, status=2)
                self.assertIn(words, done.stderr)
                self.assertEqual(done.stdout, "")

    def test_bad_options_are_usage_errors(self):
        mistakes = [
            (["--colour"], 'unknown option "--colour"'),
            (["--format"], "--format needs a value"),
            (["--format", "xml"], 'table, csv or jsonl, not "xml"'),
            (["--emit=all"], 'changes, final or none, not "all"'),
            (["--strict=yes"], "--strict takes no value"),
            (["--threads", "0"], "--threads"),
            (["--threads", "many"], "--threads"),
            (["--batch-rows", "100000"], "--batch-rows"),
            (["--memory", "plenty"], "--memory"),
            (["--lateness", "a while"], "--lateness"),
            (["--until", "tea time"], "--until"),
            (["--set", "strict"], "name=value"),
            (["--set", "colour=red"], "colour"),
            (["--data="], "--data takes a folder"),
            (["--with", "dmy"], "date_order=dmy"),
        ]
        for arguments, words in mistakes:
            with self.subTest(arguments):
                done = self.weir("SELECT 1", *arguments, status=2)
                self.assertIn(words, done.stderr)
                self.assertEqual(done.stdout, "")

    def test_missing_input_is_an_error(self):
        self.assertIn("absent.csv", self.weir("SELECT * FROM stdin", "absent.csv", status=1).stderr)


class Scripts(CommandLineTest):
    def test_paths_are_relative_to_the_script(self):
        self.write("job/s.csv", "t,k,v\n1,z,7\n")
        self.write("job/totals.sql", FILE_STREAM + "SELECT k FROM s")
        self.assertEqual(self.weir("run", "job/totals.sql").stdout, "_time,k\n1,z\n")

    def test_files_on_the_command_line_are_not(self):
        self.write("job/s.csv", "t,k,v\n1,z,7\n")
        self.write("job/count.sql", "SELECT count(*) AS n FROM stdin")
        self.assertEqual(self.weir("run", "job/count.sql", "s.csv").stdout, "n\n4\n")

    def test_script_through_a_pipe_starts_from_the_working_directory(self):
        done = self.weir("run", "/dev/stdin", input="SELECT count(*) AS n FROM 's.csv'")
        self.assertEqual(done.stdout, "n\n4\n")

    def test_error_names_the_script_and_follows_earlier_results(self):
        self.write("job/bad.sql", "SELECT 1 AS n;\nSELECT nonsense;\nSELECT 2 AS n;\n")
        done = self.weir("run", "job/bad.sql", status=1)
        self.assertEqual(done.stdout, "n\n1\n")
        self.assertIn("job/bad.sql:2:8", done.stderr)
        self.assertIn("^", done.stderr)

    def test_failed_script_prints_no_answer_for_input_that_it_never_read(self):
        done = self.script("SELECT count(*) FROM 's.csv'; SELECT 1 AS n; SELECT nonsense", status=1)
        self.assertEqual(done.stdout, "n\n1\n")

    def test_failed_query_prints_no_header(self):
        self.assertEqual(self.weir("SELECT 1 / 0 AS n", status=1).stdout, "")

    def test_byte_order_mark_is_skipped(self):
        self.write("marked.sql", "\ufeffSELECT 1 AS n")
        self.assertEqual(self.weir("run", "marked.sql").stdout, "n\n1\n")

    def test_empty_script_does_nothing(self):
        self.write("empty.sql", "")
        self.assertEqual(self.weir("run", "empty.sql").stdout, "")

    def test_unreadable_scripts(self):
        self.write("zero.sql", "SELECT 1;\0SELECT 2")
        for name, words in [("absent.sql", "No such file"), (".", "Is a directory"),
                            ("zero.sql", "zero byte")]:
            with self.subTest(name):
                self.assertIn(words, self.weir("run", name, status=1).stderr)


class Settings(CommandLineTest):
    WINDOW = FILE_STREAM + "SELECT v FROM s [RANGE 3] WHERE k = 'a'"
    CHANGES = "_time,_diff,v\n1,1,10\n2,1,30\n4,-1,10\n5,-1,30\n5,1,40\n"

    def test_event_time_gives_changes_by_default(self):
        self.assertEqual(self.script(self.WINDOW).stdout, self.CHANGES)

    def test_emit_final(self):
        self.assertEqual(self.script(self.WINDOW, "--emit", "final").stdout, "v\n40\n")

    def test_emit_changes_on_a_file_without_time(self):
        done = self.weir("SELECT max(v) AS top FROM stdin", "s.csv", "--emit", "changes")
        self.assertRegex(done.stdout, r"(?s)\A_time,_diff,top\n.*,-1,30\n[^\n]*,1,40\n\Z")

    def test_emit_none_prints_only_the_count(self):
        done = self.script(self.WINDOW, "--emit", "none")
        self.assertEqual((done.stdout, done.stderr), ("", "5 changes\n"))

    def test_until(self):
        self.assertEqual(self.script(self.WINDOW, "--until", "10").stdout,
                         self.CHANGES + "8,-1,40\n")

    def test_settings_that_change_no_answer(self):
        done = self.script(self.WINDOW, "--threads", "3", "--batch-rows", "1", "--memory", "1GB",
                           "--set", "disabled_rules=all", "--set=constant_hash=true")
        self.assertEqual(done.stdout, self.CHANGES)

    def test_set_reaches_the_engine(self):
        done = self.weir("SELECT nonsense", "--set", "script_name=a=b", status=1)
        self.assertIn("a=b:1:8", done.stderr)

    def test_time_and_lateness(self):
        arguments = ["SELECT ISTREAM(t) FROM stdin [RANGE 10]", "--time", "t"]
        unsorted = "t\n1\n4\n3\n"
        self.assertEqual(self.weir(*arguments, input=unsorted, status=3).stdout,
                         "_time,t\n1,1\n4,4\n")
        self.assertEqual(self.weir(*arguments, "--lateness", "2", input=unsorted).stdout,
                         "_time,t\n1,1\n3,3\n4,4\n")

    def test_memory_limit_stops_a_query(self):
        self.write("many.csv", "n\n" + "".join(f"{n}\n" for n in range(600_000)))
        done = self.weir("SELECT count(DISTINCT n) FROM stdin", "many.csv", "--memory", "4MB",
                         status=3)
        self.assertIn("1 stopped", done.stderr)


class Formats(CommandLineTest):
    def table(self, sql, *arguments):
        return self.script(sql, "--format", "table", *arguments).stdout

    def test_header_without_rows(self):
        query = "SELECT k, v FROM 's.csv' WHERE v < 0"
        self.assertEqual(self.script(query).stdout, "k,v\n")
        self.assertEqual(self.table(query), "k | v\n--+--\n")
        self.assertEqual(self.script(query, "--format", "jsonl").stdout, "")

    def test_json_lines(self):
        done = self.script(FILE_STREAM + "SELECT k FROM s WHERE v > 20", "--format", "jsonl")
        self.assertEqual([json.loads(line) for line in done.stdout.splitlines()],
                         [{"_time": 2, "k": "a"}, {"_time": 5, "k": "a"}])

    def test_table_aligns_by_display_width(self):
        self.write("s.csv", 'name,n,note\n日本語,5,x\ne\u0301,12345,\nplain,,""\n')
        self.assertEqual(self.table("SELECT * FROM 's.csv'"),
                         "name   |     n | note\n"
                         "-------+-------+-----\n"
                         "日本語 |     5 | x\n"
                         "e\u0301      | 12345 | NULL\n"
                         "plain  |  NULL |\n")

    def test_table_spells_out_control_characters(self):
        self.write("s.csv", 'n,text\n1,"\x1b[2J\r\n\t\x7f\x9b\u202e"\n')
        lines = self.table("SELECT text AS \"a\ab\", n FROM 's.csv'").splitlines()
        self.assertEqual(lines[0].split(), [r"a\x07b", "|", "n"])
        self.assertEqual(lines[2], r"\x1b[2J\r\n\t\x7f\u009b\u202e | 1")
        self.assertEqual(len({len(line) for line in lines}), 1)

    def test_table_neither_cuts_a_long_value_nor_pads_to_it(self):
        self.write("s.csv", f"text,n\n{'x' * 500},1\ny,2\n")
        lines = self.table("SELECT * FROM 's.csv'").splitlines()
        self.assertEqual(lines[2:], ["x" * 500 + " | 1", "y".ljust(80) + " | 2"])

    def test_long_table_repeats_its_header_when_it_widens(self):
        self.write("s.csv", "n\n" + "1\n" * 100_000 + "1000\n")
        text = self.table("SELECT n FROM 's.csv'")
        self.assertRegex(text, r"\An\n-\n(1\n)+   n\n----\n(   1\n)*1000\n\Z")
        self.assertEqual(text.count("1\n"), 100_000)

    def test_plan_is_plain_lines_in_every_format(self):
        sql = FILE_STREAM + "EXPLAIN SELECT k, count(*), max(v) FROM s [RANGE 3] GROUP BY k"
        plans = {self.script(sql, "--format", name).stdout for name in ["csv", "jsonl", "table"]}
        self.assertEqual(len(plans), 1)
        self.assertRegex(plans.pop(), r"(?i)aggregate")


class SeveralResults(CommandLineTest):
    TWICE = "CREATE STREAM m (n BIGINT) FROM 'many.csv'; SELECT n FROM m; SELECT n FROM m;"

    def test_results_keep_the_order_of_their_statements(self):
        done = self.script(FILE_STREAM + "SELECT 0 AS a; SELECT k FROM s WHERE v > 20;"
                           "SELECT 1 AS b; SELECT v FROM s WHERE v < 0;"
                           "SELECT v FROM s WHERE v < 30;", "--batch-rows", "1")
        self.assertEqual(done.stdout,
                         "a\n0\n\n_time,k\n2,a\n5,a\n\nb\n1\n\n_time,v\n\n_time,v\n1,10\n2,20\n")

    def test_long_result_waits_in_a_file_that_leaves_no_trace(self):
        self.write("many.csv", MANY_ROWS)
        (self.folder / "spool").mkdir()
        self.environment["TMPDIR"] = str(self.folder / "spool")
        self.assertTrue(self.script(self.TWICE).stdout == MANY_ROWS + "\n" + MANY_ROWS)
        self.assertEqual(list((self.folder / "spool").iterdir()), [])

    def test_nowhere_to_wait_is_an_error(self):
        self.write("many.csv", MANY_ROWS)
        self.environment["TMPDIR"] = str(self.folder / "absent")
        self.assertIn("temporary file", self.script(self.TWICE, status=1).stderr)

    def test_live_results_take_turns_in_blocks(self):
        process, output = self.start_live(
            PIPE_STREAM + "SELECT k FROM s WHERE v < 10; SELECT v FROM s WHERE v >= 10;"
            "SELECT k, v FROM s WHERE v < 0")
        expected = ""
        for row, answer in [(b"a,10\n", "v\n10\n"), (b"b,1\n", "\nk\nb\n"), (b"c,2\n", "c\n"),
                            (b"d,20\n", "\nv\n20\n")]:
            process.stdin.write(row)
            expected += answer
            output.wait_for(expected)
        process.stdin.close()
        self.assertEqual(output.read_to_end(), expected + "\nk,v\n")
        self.assert_ends(process)


class Incidents(CommandLineTest):
    QUERY = FILE_STREAM + "SELECT v FROM s"
    SPOILED = 't,k,v\n2,a,10\n3,"two\nlines",twenty\r\n1,late,30\n4,a,40\n5,b,last'

    def test_incidents_are_shown_and_then_counted(self):
        self.write("s.csv", self.SPOILED)
        done = self.script(self.QUERY, status=3)
        self.assertEqual(done.stdout, "_time,v\n2,10\n4,40\n")
        self.assertRegex(done.stderr, r"s.csv:3: malformed: .*twenty")
        self.assertRegex(done.stderr, r"s.csv:5: late: .*\nhint: ")
        self.assertTrue(done.stderr.endswith("3 incidents: 2 malformed, 1 late\n"), done.stderr)

    def test_only_the_first_of_each_kind_are_shown(self):
        self.write("s.csv", "t,k,v\n2,a,1\n" + "3,a,bad\n" * 500 + "1,a,1\n")
        said = self.script(self.QUERY, status=3).stderr
        self.assertEqual(said.count(": malformed: "), 10)
        self.assertIn("s.csv:503: late: ", said)
        self.assertRegex(said, r"501 incidents: (500 malformed, 1 late|1 late, 500 malformed)\n"
                               r"hint: --rejects")

    def test_standard_error_is_harmless(self):
        self.write("\x1b[2J.csv", "v\n1\n\x1b]0;title\a\u202e\n")
        runs = [
            self.script("CREATE STREAM e (v INT) FROM '\x1b[2J.csv'; SELECT * FROM e", status=3),
            self.weir('SELECT "\x1b[2J\u202e"', status=1),
            self.weir("--\x1b[2J", status=2),
        ]
        for done in runs:
            self.assertIn(r"\x1b[2j", done.stderr.lower())
            self.assertTrue(done.stderr.replace("\n", "").isprintable(), done.stderr)

    def test_strict_stops_after_printing_what_was_known(self):
        self.write("s.csv", "t,k,v\n1,a,10\n2,a,20\n3,a,bad\n4,a,40\n5,a,worse\n")
        done = self.script(self.QUERY, "--strict", status=1)
        self.assertEqual(done.stdout, "_time,v\n1,10\n2,20\n")
        self.assertIn("s.csv:4", done.stderr)
        self.assertNotIn("worse", done.stderr)
        done = self.script(FILE_STREAM + TOTALS, "--strict", "--emit", "final", status=1)
        self.assertEqual(done.stdout, "k,total\na,30\n")

    def test_strict_passes_clean_input(self):
        self.assertEqual(self.script(self.QUERY, "--strict").stderr, "")

    def test_rejects_keeps_each_record_whole(self):
        self.write("s.csv", self.SPOILED)
        self.write("rejects", "from an earlier run\n" * 10)
        self.script(self.QUERY, "--rejects", "rejects", status=3)
        self.assertRegex(self.read("rejects"),
                         r'\A3,"two\nlines",twenty\r?\n1,late,30\n5,b,last\n\Z')

    def test_rejects_is_written_while_a_pipe_is_open(self):
        process, output = self.start_live(PIPE_STREAM + "SELECT v FROM s", "--rejects", "rejects")
        process.stdin.write(b"a,bad\na,1\n")
        output.wait_for("v\n1\n")
        process.stdin.write(b"a,2\n")
        output.wait_for("v\n1\n2\n")
        self.assertEqual(self.read("rejects"), "a,bad\n")

    def test_rejects_never_overwrites_an_input(self):
        script = "-- don't lose it\nSELECT * FROM '../s.csv'"
        self.write("job/query.sql", script)
        (self.folder / "link").symlink_to("s.csv")
        for arguments in (["SELECT * FROM stdin", "s.csv", "--rejects", "./s.csv"],
                          ["SELECT * FROM 's.csv'", "--rejects", "link"],
                          ["SELECT * FROM '*.csv'", "--rejects", "s.csv"],
                          ["run", "job/query.sql", "--rejects", "s.csv"],
                          ["run", "job/query.sql", "--rejects", "job/query.sql"]):
            with self.subTest(arguments):
                self.assertIn("would overwrite", self.weir(*arguments, status=2).stderr)
        with open(self.folder / "s.csv", "rb") as file:
            self.weir("SELECT * FROM stdin", "--rejects", "s.csv", stdin=file, status=2)
        self.assertEqual((self.read("s.csv"), self.read("job/query.sql")), (ROWS, script))

    def test_rejects_that_cannot_be_written_is_an_error(self):
        self.write("s.csv", self.SPOILED)
        for path, words in [("/dev/full", "No space left"), ("absent/rejects", "No such file")]:
            with self.subTest(path):
                done = self.script(self.QUERY, "--rejects", path, status=1)
                self.assertIn(f'"{path}": {words}', done.stderr)
