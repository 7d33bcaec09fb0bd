"""Sinks and rules that send rows to files and to standard output, from the command line."""

import os
import resource
import shutil
import signal
import time

from cli_harness import (DEADLINE_SECONDS, FILE_STREAM, MANY_ROWS, PIPE_STREAM, ROWS,
                         CommandLineTest, Reader)

TOTALS = "SELECT k, sum(v) AS total FROM s GROUP BY k"
ALERT = "CREATE RULE high IF SELECT k, v FROM s [PARTITION BY k ROWS 1] WHERE v > 15 PER (k)"


class SinkTest(CommandLineTest):
    def files(self, name: str) -> dict[str, str]:
        top = self.folder / name
        return {str(path.relative_to(top)): path.read_text()
                for path in top.rglob("*") if path.is_file()}

    def wait_for_file(self, name: str, expected: str) -> None:
        deadline = time.monotonic() + DEADLINE_SECONDS
        while not (self.folder / name).exists() or self.read(name) != expected:
            self.assertLess(time.monotonic(), deadline, f"{name} never held {expected!r}")
            time.sleep(0.01)


class Files(SinkTest):
    def test_a_file_has_what_would_be_printed(self) -> None:
        for query in (TOTALS, "SELECT k, v FROM s", "SELECT k FROM s WHERE v < 0"):
            for name in ("csv", "jsonl"):
                with self.subTest(query=query, format=name):
                    printed = self.script(FILE_STREAM + query, "--format", name).stdout
                    done = self.script(f"{FILE_STREAM} CREATE SINK k TO 'o.{name}' AS {query}")
                    self.assertEqual((done.stdout, done.stderr), ("", ""))
                    self.assertEqual(self.read(f"o.{name}"), printed)

    def test_emit_is_ignored(self) -> None:
        changes = self.script(FILE_STREAM + TOTALS).stdout
        for emit in ("final", "none"):
            done = self.script(f"""{FILE_STREAM} CREATE SINK a TO 'o.csv' AS {TOTALS};
                CREATE SINK b TO stdout AS {TOTALS}""", "--emit", emit)
            self.assertEqual((self.read("o.csv"), done.stdout, done.stderr), (changes, changes, ""))

    def test_changes_can_be_read_back(self) -> None:
        for name in ("o.csv", "o.tsv", "o.jsonl"):
            self.script(f"{FILE_STREAM} CREATE SINK k TO '{name}' AS {TOTALS}")
            done = self.script(f"""CREATE TABLE t (k TEXT, total BIGINT) FROM '{name}';
                SELECT * FROM t ORDER BY k""")
            self.assertEqual(done.stdout, "k,total\na,80\nb,20\n")

    def test_paths_are_relative_to_the_script(self) -> None:
        self.write("job/run.sql", "CREATE SINK k TO 'o.csv' AS SELECT v FROM '../s.csv'")
        self.weir("run", "job/run.sql")
        self.assertEqual(self.read("job/o.csv"), "v\n10\n20\n30\n40\n")

    def test_split_files_do_not_depend_on_batches(self) -> None:
        self.write("s.csv", "t,k,v\n" + "".join(f"{n // 3},k{n % 5},{n}\n" for n in range(3000)))
        sql = f"""{FILE_STREAM} CREATE SINK k TO 'out/o.csv'
            WITH (partition_by = 'k', roll = 400, roll_rows = 150, roll_size = '2kB') AS {TOTALS}"""
        runs = []
        for batch_rows in ("1", "7", "1024"):
            self.script(sql, "--batch-rows", batch_rows)
            runs.append(self.files("out"))
            shutil.rmtree(self.folder / "out")
        self.assertEqual(runs[1:], runs[:-1])
        self.assertEqual(max(text.count("\n") for text in runs[0].values()), 151)
        self.assertIn(max(map(len, runs[0].values())), range(2030, 2049))
        written = [line for text in runs[0].values() for line in text.splitlines()[1:]]
        printed = self.script(FILE_STREAM + TOTALS).stdout.splitlines()[1:]
        self.assertEqual(sorted(written), sorted(printed))

    def test_rolling_names_its_clock(self) -> None:
        self.write("e.csv", "ts\n2024-03-01 10:59:59\n2024-03-01 11:00:00\n")
        sql = "CREATE SINK k TO 'o.csv' WITH (roll = '1 hour') AS SELECT * FROM 'e.csv'"
        self.assertEqual(self.script(sql, "--time", "ts").stderr, "")
        self.assertEqual(sorted(path.name for path in self.folder.glob("o-*")),
                         ["o-2024-03-01T10-00-00.csv", "o-2024-03-01T11-00-00.csv"])
        self.assertIn("rolls by the system clock", self.script(sql).stderr)

    def test_more_rows_than_may_wait(self) -> None:
        self.write("n.csv", MANY_ROWS)
        self.script("""CREATE SINK k TO 'out/o.csv' WITH (partition_by = 'p', header = false)
            AS SELECT n % 500 AS p, n, 'some words to fill the row' AS words FROM 'n.csv'""")
        files = self.files("out")
        self.assertEqual(len(files), 500)
        for part in range(500):
            rows = "".join(f"{part},{n},some words to fill the row\n"
                           for n in range(part, 400_000, 500))
            self.assertTrue(files[f"p={part}/o.csv"] == rows, part)

    def test_a_zero_byte_in_a_partition(self) -> None:
        self.script(r"""CREATE SINK k TO 'out/o.csv' WITH (partition_by = 'b')
            AS SELECT '\x002f'::bytea AS b FROM 's.csv'""")
        self.assertEqual(list(self.files("out")), ["b=%5Cx002f/o.csv"])

    def test_live_rows_are_written_at_once(self) -> None:
        process = self.start(PIPE_STREAM + """CREATE SINK a TO 'o.csv' AS SELECT k FROM s;
            CREATE SINK b TO 'o.jsonl' WITH (partition_by = 'k') AS SELECT k FROM s""")
        self.wait_for_file("o.csv", "k\n")
        process.stdin.write(b"a,1\n")
        self.wait_for_file("o.csv", "k\na\n")
        self.wait_for_file("k=a/o.jsonl", '{"k":"a"}\n')
        process.send_signal(signal.SIGINT)
        self.assert_ends(process)


class Sharing(SinkTest):
    def test_both_actions_of_an_alert(self) -> None:
        self.write("s.csv", "t,k,v\n1,a,20\n2,a,10\n3,a,30\n")
        expected = "_time,k,v\n1,a,20\n2,a,20\n3,a,30\n"
        self.script(f"{FILE_STREAM} {ALERT} THEN SEND TO 'o.csv' ON CLEAR SEND TO './o.csv'")
        self.assertEqual(self.read("o.csv"), expected)
        done = self.script(f"{FILE_STREAM} {ALERT} THEN SEND TO stdout ON CLEAR SEND TO stdout")
        self.assertEqual(done.stdout, expected)

    def test_a_replacement_keeps_the_file(self) -> None:
        sql = """CREATE STREAM s (v INTEGER);
            CREATE RULE r IF SELECT v FROM s THEN SEND TO 'o.csv';
            INSERT INTO s VALUES (1);
            CREATE OR REPLACE RULE r IF SELECT v * 10 AS {} FROM s THEN SEND TO 'o.csv';
            INSERT INTO s VALUES (2);"""
        self.script(sql.format("v"))
        self.assertEqual(self.read("o.csv"), "v\n1\n20\n")
        self.assertIn("with other columns", self.script(sql.format("w"), status=1).stderr)
        self.assertEqual(self.read("o.csv"), "v\n1\n")


class StandardOutput(SinkTest):
    def test_a_format_of_its_own_comes_first(self) -> None:
        done = self.script(FILE_STREAM + """
            CREATE SINK a TO stdout WITH (format = 'tsv') AS SELECT k FROM s WHERE v = 10;
            CREATE SINK b TO 'stdout' AS SELECT k FROM s WHERE v = 20""", "--format", "jsonl")
        self.assertEqual(done.stdout, '_time\tk\n1\ta\n\n{"_time":2,"k":"b"}\n')

    def test_live_alerts_do_not_wait_for_each_other(self) -> None:
        process, output = self.start_live(PIPE_STREAM + """
            CREATE RULE a IF SELECT k FROM s WHERE v = 1 THEN SEND TO stdout;
            CREATE RULE b IF SELECT k FROM s WHERE v = 2 THEN SEND TO stdout;
            CREATE RULE c IF SELECT v FROM s WHERE v = 3 THEN SEND TO stdout""")
        expected = ""
        for row, printed in ((b"c,3\n", "v\n3\n"), (b"b,2\n", "\nk\nb\n"), (b"a,1\n", "a\n")):
            process.stdin.write(row)
            expected += printed
            output.wait_for(expected)

    def test_an_idle_timeout_lets_an_alert_fire_without_another_row(self) -> None:
        process, output = self.start_live("""
            CREATE STREAM s (t TIMESTAMP, k TEXT) TIME BY t IDLE TIMEOUT 100 MILLISECONDS
                FROM stdin;
            CREATE RULE r IF SELECT k FROM s [RANGE 1 HOUR] PER (k) THEN SEND TO stdout""")
        process.stdin.write(b"t,k\n2024-01-01 00:00:00,a\n")
        output.wait_for("_time,k\n2024-01-01 00:00:00,a\n")

    def test_an_alert_that_keeps_every_key_says_why(self) -> None:
        done = self.script(PIPE_STREAM + """
            CREATE RULE r IF SELECT v FROM s PER (v) THEN SEND TO stdout""", input="a,1\n")
        self.assertIn("PER keeps", done.stderr)

    def test_a_redirected_output_is_not_emptied(self) -> None:
        with self.write("log", "before\n").open("a") as log:
            self.script("CREATE SINK k TO 'log' AS SELECT v FROM 's.csv' WHERE v = 10", stdout=log)
        self.assertEqual(self.read("log"), "before\nv\n10\n")


class Failures(SinkTest):
    def test_a_source_is_never_overwritten(self) -> None:
        self.write("other.csv", ROWS)
        for sql, *files in (
            [FILE_STREAM + "CREATE SINK k TO './s.csv' AS SELECT * FROM s"],
            ["CREATE SINK k TO 's.csv' AS SELECT * FROM 's.csv'"],
            ["CREATE SINK k TO 's.csv' AS SELECT * FROM stdin", "other.csv", "s.csv"],
            ["CREATE SINK k TO 's.csv' AS SELECT * FROM 'other.csv'; SELECT * FROM 's.csv'"],
            ["CREATE SINK k TO 's.csv' AS SELECT * FROM 'other.csv';" + FILE_STREAM],
        ):
            with self.subTest(sql):
                done = self.script(sql, *files, status=1)
                self.assertIn("both a source and a target", done.stderr)
                self.assertTrue(done.stderr.startswith("error: "), done.stderr)
                self.assertEqual(self.read("s.csv"), ROWS)

    def test_redirected_input_and_the_script_are_never_overwritten(self) -> None:
        with (self.folder / "s.csv").open() as rows:
            self.script("CREATE SINK k TO 's.csv' AS SELECT * FROM stdin", stdin=rows, status=1)
        self.assertEqual(self.read("s.csv"), ROWS)
        self.write("run.sql", "CREATE SINK k TO 'run.sql' AS SELECT * FROM 's.csv'")
        self.assertIn("the script itself", self.weir("run", "run.sql", status=1).stderr)

    def test_rejects_need_a_file_of_their_own(self) -> None:
        done = self.script(f"{FILE_STREAM} CREATE SINK k TO 'o.csv' AS {TOTALS}",
                           "--rejects", "o.csv", status=2)
        self.assertIn("--rejects would overwrite", done.stderr)

    def test_no_two_columns_have_one_name(self) -> None:
        cases = {
            "SINK a TO 'o.csv' AS SELECT k, k FROM s": 'the sink has two columns named "k"',
            "RULE a IF SELECT k, k FROM s THEN SEND TO 'o.csv'": "the rule has two columns",
            "SINK a TO 'o.csv' AS SELECT _time, k FROM s": 'two columns named "_time"',
            "SINK a TO 'o.csv' AS SELECT v AS _diff FROM s [ROWS 1]": 'two columns named "_diff"',
            """SINK a TO 'o.csv' AS SELECT v AS "_Time" FROM s""": "leave it out",
            "RULE a IF SELECT _time FROM s THEN SEND TO 'o.csv'": "another name with AS",
        }
        for sql, message in cases.items():
            with self.subTest(sql):
                self.assertIn(message, self.script(f"{FILE_STREAM} CREATE {sql}", status=1).stderr)
                self.assertFalse((self.folder / "o.csv").exists())

    def test_a_query_may_make_the_columns_that_the_target_does_not(self) -> None:
        self.script("""CREATE SINK a TO 'o.csv' AS
            SELECT t AS _time, 1 AS _diff, k FROM 's.csv' WHERE v = 20""")
        self.assertEqual(self.read("o.csv"), "_time,_diff,k\n2,1,b\n")

    def test_a_sink_is_not_replaced(self) -> None:
        sink = "CREATE OR REPLACE SINK a TO 'o.csv' AS SELECT k FROM s;"
        self.assertIn("only a rule can", self.script(FILE_STREAM + 2 * sink, status=1).stderr)

    def test_more_sinks_than_descriptors(self) -> None:
        sinks = "".join(f"CREATE SINK k{n} TO '{n}.csv' AS TABLE s;" for n in range(40))
        done = self.script(FILE_STREAM + sinks, status=1,
                           preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (30, 30)))
        self.assertIn("ulimit -n", done.stderr)

    def test_a_missing_folder(self) -> None:
        done = self.script("CREATE SINK k TO 'no/o.csv' AS SELECT * FROM 's.csv'", status=1)
        for words in ('could not write to "no/o.csv"', ":1:18", "make its folder first"):
            self.assertIn(words, done.stderr)

    def test_a_full_disk_stops_nothing_else(self) -> None:
        sql = f"{FILE_STREAM} CREATE SINK k TO '/dev/full' AS {TOTALS}; {TOTALS}"
        done = self.script(sql, status=3)
        self.assertEqual(done.stdout, self.script(FILE_STREAM + TOTALS).stdout)
        for words in (":1: ", "No space left on device", "free some space"):
            self.assertIn(words, done.stderr)
        self.script(sql, "--strict", status=1)

    def test_a_fifo_gets_every_row(self) -> None:
        self.write("n.csv", MANY_ROWS)
        os.mkfifo(self.folder / "pipe")
        process = self.start("CREATE SINK k TO 'pipe' AS SELECT n FROM 'n.csv'")
        with (self.folder / "pipe").open() as pipe:
            self.assertTrue(Reader(pipe.fileno()).read_to_end() == MANY_ROWS)
        self.assert_ends(process)

    def test_a_fifo_whose_reader_goes(self) -> None:
        self.write("n.csv", MANY_ROWS)
        os.mkfifo(self.folder / "pipe")
        process = self.start("CREATE SINK k TO 'pipe' AS SELECT n FROM 'n.csv'")
        (self.folder / "pipe").open().close()
        self.assert_ends(process, 3)
        self.assertIn(b"nothing is reading it", process.stderr.read())
