"""`weir run --data`: resuming, edited scripts, backups, damage, and the stored samples."""

import random
import resource
import shutil
import signal
import subprocess

from command import ROOT, WEIR, CommandTest
from server_harness import Server, wait_until

STREAM = "CREATE STREAM s (t BIGINT, k INT, v INT) TIME BY t LATENESS 3 FROM 'in.csv';\n"
SINKS = """
    CREATE SINK rows TO 'rows.csv' AS SELECT k, v FROM s WHERE v < 30;
    CREATE SINK changes TO 'changes.jsonl' AS SELECT k, sum(v) FROM s [RANGE 20] GROUP BY k;
    CREATE SINK windows TO 'windows.csv' AS
        SELECT window_end, count(*) FROM TUMBLE(s, t, 7) GROUP BY window_end EMIT ON WINDOW CLOSE;
"""
OUTPUTS = ["rows.csv", "changes.jsonl", "windows.csv"]


def records(first, count):
    draws = (random.Random(row).randrange for row in range(first, first + count))
    return "".join(f"{(first + row) // 3 + draw(3)},{draw(9)},{draw(100)}\n"
                   for row, draw in enumerate(draws))


class DataFolder(CommandTest):
    def run_script(self, script, *options, **arguments):
        self.write("script.sql", script)
        return self.weir("run", "script.sql", "--data", "data", *options, **arguments)

    def sql(self, text, data="data", **arguments):
        return self.weir("run", "-c", text, "--data", data, **arguments)[0]

    def outputs(self):
        return [(self.folder / name).read_text() for name in OUTPUTS]

    def append(self, name, text):
        with open(self.folder / name, "a") as file:
            file.write(text)

    def test_a_killed_run_goes_on_and_its_sinks_get_each_row_once(self):
        self.write("in.csv", "t,k,v\n" + records(0, 60000))
        self.write("script.sql", STREAM + SINKS)
        self.weir("run", "script.sql")
        whole = self.outputs()
        sink = self.folder / "changes.jsonl"
        sink.unlink()
        for fraction, stop in [(0.1, signal.SIGKILL), (0.4, signal.SIGINT), (0.7, signal.SIGKILL)]:
            command = [WEIR, "run", "script.sql", "--data", "data", "--batch-rows", "50",
                       "--set", "checkpoint_bytes=100kB"]
            with subprocess.Popen(command, cwd=self.folder, stderr=subprocess.DEVNULL) as process:
                wait_until(lambda: sink.exists() and sink.stat().st_size > fraction * len(whole[1]))
                process.send_signal(stop)
        for _ in range(2):
            self.run_script(STREAM + SINKS)
            self.assertTrue(self.outputs() == whole)

    def test_the_stamps_of_system_time_survive_a_kill(self):
        script = ("CREATE STREAM s (k INT) FROM 'in.csv'; CREATE SINK k TO 'out.csv'"
                  " WITH (append = true) AS SELECT k, count(*) FROM s GROUP BY k")
        self.write("in.csv", "".join(f"{row}\n" for row in range(100000)))
        self.write("script.sql", script)
        sink = self.folder / "out.csv"
        with subprocess.Popen([WEIR, "run", "script.sql", "--data", "data"], cwd=self.folder,
                              stderr=subprocess.DEVNULL) as process:
            wait_until(lambda: sink.exists() and sink.stat().st_size > 1000)
            process.kill()
        before = sink.read_bytes()
        self.run_script(script)
        self.assertTrue(sink.read_bytes().startswith(before))
        self.assertEqual(sink.read_bytes().count(b"\n"), 100001)

    def test_a_command_ends_nothing_that_a_server_has_left_open(self):
        self.write("script.sql", """
            CREATE STREAM s (t INT) TIME BY t; INSERT INTO s VALUES (1);
            CREATE TABLE large (x INT); INSERT INTO large SELECT generate_series(1, 9000);
            CREATE SINK k TO 'k.csv' AS
                SELECT count(*) FROM TUMBLE(s, t, 10) GROUP BY window_end EMIT ON WINDOW CLOSE""")
        with Server("script.sql", data="data", folder=self.folder) as server:
            server.sql("INSERT INTO s VALUES (2)")
        self.sql("INSERT INTO s VALUES (3)")
        self.assertEqual((self.folder / "k.csv").read_text(), "_time,count\n")
        errors = self.weir("SELECT 1", "--data", "data", "--memory", "64kB", status=1)[1]
        self.assertIn("the folder's state takes", errors)

    def test_a_file_that_has_grown_is_read_on(self):
        self.write("in.csv", "t,k,v\n" + records(0, 100))
        self.run_script(STREAM + SINKS)
        self.append("in.csv", records(100, 100))
        self.run_script(STREAM + SINKS)
        resumed = self.outputs()
        self.weir("run", "script.sql")
        self.assertEqual(resumed, self.outputs())

    def test_a_small_file_beside_a_large_one_may_grow_too(self):
        script = ("CREATE STREAM a (t INT) TIME BY t FROM 'a.csv';"
                  "CREATE TABLE b (t INT, p INT PRIMARY KEY) TIME BY t FROM 'b.csv';"
                  "SELECT count(*) FROM a JOIN b(ACTUAL) ON a.t % 2 = b.p % 2")
        self.write("a.csv", "".join(f"{row}\n" for row in range(1, 70001)))
        self.write("b.csv", "1,1\n")
        self.assertEqual(self.run_script(script, "--emit", "final")[0], "count\n35000\n")
        self.append("a.csv", "70001\n70002\n")
        self.append("b.csv", "70001,2\n")
        self.assertEqual(self.run_script(script, "--emit", "final")[0], "count\n35002\n")

    def test_nothing_is_written_into_the_folder(self):
        self.sql("CREATE TABLE t (a INT); INSERT INTO t VALUES (1)")
        self.sql("COPY t TO 'data/manifest'", status=1)
        self.assertEqual(self.sql("TABLE t"), "a\n1\n")

    def test_a_file_that_was_replaced_is_an_error(self):
        self.write("in.csv", "t,k,v\n" + records(0, 100))
        self.run_script(STREAM + SINKS)
        self.write("in.csv", "t,k,v\n" + records(100, 200))
        self.assertIn("in.csv", self.run_script(STREAM + SINKS, status=1)[1])

    def test_a_query_keeps_its_state_from_one_pipe_to_the_next(self):
        query = ["SELECT k, count(*) FROM stdin GROUP BY k", "--data", "data", "--emit", "final"]
        self.assertEqual(self.weir(*query, stdin="k\na\nb\n")[0], "k,count\na,1\nb,1\n")
        self.assertEqual(self.weir(*query, stdin="k\nb\n")[0], "k,count\na,1\nb,2\n")

    def test_an_inferred_file_keeps_its_types_and_its_time(self):
        self.write("in.csv", "at;n\n2024-03-01 10:00:00;1\n2024-03-01 10:00:30;2\n")
        query = ["SELECT ISTREAM(sum(n)) FROM stdin [RANGE 1 MINUTE]", "in.csv", "--data", "data"]
        self.weir(*query)
        self.append("in.csv", "2024-03-01 10:00:40;4\n")
        self.assertEqual(self.weir(*query)[0],
                         "_time,sum\n2024-03-01 10:00:30,3\n2024-03-01 10:00:40,7\n")

    def test_an_edited_script_keeps_what_did_not_change(self):
        script = (STREAM + "CREATE MATERIALIZED VIEW a AS SELECT count(*) FROM s;"
                  "CREATE MATERIALIZED VIEW b AS SELECT {} FROM s; TABLE a; TABLE b")
        self.write("in.csv", "t,k,v\n1,1,10\n2,1,20\n9,1,30\n")
        self.run_script(script.format("sum(v)"), "--emit", "final")
        self.append("in.csv", "10,1,5\n")
        edited = "-- a comment\n" + script.format("max(k) AS m").replace("SELECT", "select")
        output, errors = self.run_script(edited, "--emit", "final")
        self.assertEqual(output, "count\n4\n\nm\n1\n")
        self.assertIn('"b" has changed', errors)
        self.assertNotIn('"a"', errors)

    def test_the_writes_of_a_script_run_once_and_others_each_time(self):
        script = ("CREATE TABLE t (x INT); INSERT INTO t VALUES (1);"
                  "PREPARE again AS INSERT INTO t VALUES (1); EXECUTE again;")
        self.run_script(script)
        self.assertIn("2 statements", self.run_script(script)[1])
        self.run_script(script + "BEGIN; INSERT INTO t VALUES (2); COMMIT;")
        self.run_script(script + "BEGIN; INSERT INTO t VALUES (2); COMMIT;")
        self.sql("INSERT INTO t VALUES (3)")
        self.assertEqual(self.sql("INSERT INTO t VALUES (3); TABLE t ORDER BY x"),
                         "x\n1\n1\n2\n3\n3\n")

    def test_a_script_that_replaces_and_drops_its_own_objects_can_be_run_again(self):
        script = """
            CREATE STREAM s (x INT); CREATE TABLE gone (x INT); INSERT INTO gone VALUES (1);
            CREATE MATERIALIZED VIEW v AS SELECT count(*) AS n FROM s;
            CREATE OR REPLACE MATERIALIZED VIEW v AS SELECT sum(x) AS n FROM s WITH RESET;
            BEGIN; CREATE TABLE t (x TEXT); ROLLBACK; CREATE TABLE t (x INT);
            CREATE MATERIALIZED VIEW with_it AS TABLE gone; CREATE TABLE too (x INT);
            ALTER STREAM s ADD y INT; INSERT INTO s VALUES (5); DROP TABLE too, gone CASCADE;
            TABLE v"""
        for _ in range(2):
            self.assertEqual(self.run_script(script)[0], "n\n5\n")

    def test_an_edit_adds_columns_but_never_costs_rows(self):
        script = "CREATE TABLE t (k INT{}, PRIMARY KEY (k)); INSERT INTO t VALUES (1); TABLE t"
        self.run_script(script.format(""))
        for _ in range(2):
            self.assertEqual(self.run_script(script.format(", v INT DEFAULT 7"))[0], "k,v\n1,7\n")
        changed = script.format(", w TEXT")
        self.assertIn("DROP TABLE t CASCADE", self.run_script(changed, status=1)[1])
        self.assertEqual(self.run_script("DROP TABLE t CASCADE;" + changed)[0], "k,w\n1,\n")

    def test_a_script_can_go_back_to_an_earlier_version(self):
        for kind in ["INT", "TEXT", "INT"]:
            self.run_script(f"DROP TABLE IF EXISTS t; CREATE TABLE t (a {kind})")
        script = "CREATE TABLE u (a INT); TRUNCATE u; INSERT INTO u VALUES {}; TABLE u ORDER BY a"
        for rows, shown in [("(1)", "a\n1\n"), ("(1), (2)", "a\n1\n2\n"), ("(1)", "a\n1\n")]:
            self.assertEqual(self.run_script(script.format(rows))[0], shown)

    def test_a_script_takes_a_file_again_only_if_it_has_changed(self):
        script = ("CREATE TABLE t (a INT); COPY t FROM 'new.csv'; DROP TABLE IF EXISTS u;"
                  "CREATE TABLE u (a INT) FROM 'new.csv'; SELECT sum(a) FROM t; TABLE u")
        for text, total in [("1\n", 1), ("1\n", 1), ("2\n", 3), ("4\n", 7)]:
            self.write("new.csv", text)
            self.assertEqual(self.run_script(script)[0], f"sum\n{total}\n\na\n{text}")

    def test_a_finished_file_may_go_or_give_way_to_the_next(self):
        query = ["SELECT sum(a) FROM stdin", "--data", "data"]
        self.write("monday.csv", "a\n1\n2\n")
        self.write("tuesday.csv", "a\n4\n")
        for name, total in [("monday.csv", 3), ("tuesday.csv", 7), ("tuesday.csv", 7)]:
            self.assertEqual(self.weir(*query, name)[0], f"sum\n{total}\n")
        self.assertEqual(self.weir(*query, "--emit", "final", stdin="a\n8\n")[0], "sum\n15\n")
        self.run_script("CREATE STREAM s FROM 'monday.csv';"
                        "CREATE MATERIALIZED VIEW v AS SELECT count(*) FROM s")
        (self.folder / "monday.csv").unlink()
        self.assertEqual(self.sql("TABLE v"), "count\n2\n")

    def test_what_the_end_wrote_is_taken_back_from_every_kind_of_file(self):
        script = STREAM + "".join(
            f"CREATE SINK {name} TO '{name}.csv' WITH ({option}) AS SELECT count(*) AS c"
            " FROM TUMBLE(s, t, 10) GROUP BY window_end EMIT ON WINDOW CLOSE;"
            for name, option in [("added", "append = true"), ("parted", "partition_by = 'c'")])
        self.write("added.csv", "_time,c\n0,9\n")
        self.write("in.csv", "t,k,v\n1,1,1\n")
        self.run_script(script)
        self.append("in.csv", "2,1,1\n")
        for _ in range(2):
            self.run_script(script)
            self.assertEqual((self.folder / "added.csv").read_text(), "_time,c\n0,9\n10,2\n")
            self.assertEqual([path.parent.name for path in self.folder.glob("*/parted.csv")],
                             ["c=2"])

    def test_an_edited_sink_loses_no_row(self):
        script = "CREATE STREAM s (a INT) FROM 'in.csv'; CREATE SINK k TO 'out.csv' AS SELECT {}"
        self.write("in.csv", "1\n")
        self.run_script(script.format("a FROM s"))
        self.run_script(script.format("typo FROM s"), status=1)
        self.assertIn("other columns", self.run_script(script.format("a, a b FROM s"), status=1)[1])
        self.append("in.csv", "2\n3\n")
        self.run_script(script.format("a FROM s WHERE a > 2"))
        self.assertEqual((self.folder / "out.csv").read_text(), "a\n1\n3\n")

    def test_a_sink_that_cannot_be_opened_holds_nothing_else_back(self):
        self.write("out/k.csv", "")
        self.sql("CREATE STREAM s (a INT); CREATE SINK k TO 'out/k.csv' AS TABLE s")
        self.sql("INSERT INTO s VALUES (1)")
        (self.folder / "out").rename(self.folder / "away")
        self.sql("INSERT INTO s VALUES (2)", status=3)
        (self.folder / "away").rename(self.folder / "out")
        self.sql("INSERT INTO s VALUES (3)")
        self.assertEqual((self.folder / "out/k.csv").read_text(), "a\n1\n3\n")

    def test_the_next_run_completes_a_sink_whose_disk_was_full(self):
        script = ("CREATE STREAM s (a INT) FROM 'in.csv'; CREATE SINK k TO 'out.csv'"
                  " WITH (append = true) AS SELECT a, repeat('x', 2000) AS x FROM s")
        self.write("in.csv", "".join(f"{row}\n" for row in range(2000)))
        self.write("script.sql", script)
        limited = subprocess.run(
            [WEIR, "run", "script.sql", "--data", "data"], cwd=self.folder, capture_output=True,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2 << 20, 2 << 20)))
        self.assertEqual(limited.returncode, 3, limited.stderr)
        self.run_script(script)
        lines = (self.folder / "out.csv").read_text().splitlines()[1:]
        self.assert_same_items([int(line.split(",")[0]) for line in lines], list(range(2000)))

    def test_looking_at_a_folder_changes_nothing(self):
        script = ("CREATE STREAM s (a INT) FROM 'in.csv';"
                  "CREATE MATERIALIZED VIEW v AS SELECT count(*) FROM s; SELECT sum(a) FROM s")
        self.write("in.csv", "1\n2\n")
        self.run_script(script)
        self.sql("TABLE v")
        self.weir("shell", "--data", "data", stdin="TABLE v;")
        self.assertIn("--emit final", self.run_script(script, "--emit", "changes", status=1)[1])
        self.append("in.csv", "4\n")
        self.assertEqual(self.run_script(script)[0], "sum\n7\n")

    def test_an_edit_may_add_a_field_of_a_source_and_materialize_a_view(self):
        script = ("CREATE STREAM s (a INT{}) RETAIN 9 ROWS FROM 'in.jsonl';"
                  "CREATE {} VIEW v AS SELECT * FROM s; TABLE v")
        self.write("in.jsonl", '{"a": 1}\n')
        self.run_script(script.format("", ""))
        self.append("in.jsonl", '{"a": 2, "b": 3}\n')
        self.assertEqual(self.run_script(script.format(", b INT", "MATERIALIZED"))[0],
                         "a,b\n1,\n2,3\n")

    def test_strict_stops_at_the_same_row_until_that_is_mended(self):
        script = "CREATE STREAM s (a INT) TIME BY a FROM 'in.csv'; SELECT count(*) FROM s"
        self.write("in.csv", "5\n1\n7\n")
        for _ in range(2):
            errors = self.run_script(script, "--strict", "--emit", "final", status=1)[1]
            self.assertIn("in.csv:2", errors)
        self.write("in.csv", "5\n6\n7\n")
        self.assertEqual(self.run_script(script, "--strict", "--emit", "final")[0], "count\n3\n")

    def test_rejects_of_earlier_runs_stay(self):
        self.write("in.csv", "1\nx\n2\n")
        script = "CREATE STREAM s (a INT) FROM 'in.csv'; TABLE s"
        self.run_script(script, "--rejects", "rejects", status=3)
        self.run_script(script, "--rejects", "rejects")
        self.assertEqual((self.folder / "rejects").read_text(), "x\n")

    def test_a_recovery_leaves_alone_the_files_that_are_no_longer_its_own(self):
        self.write("files/in.csv", "at,a\n2024-01-01 00:00:00,1\n2024-01-01 00:00:05,2\n")
        with Server("--allow-files", "files", data="data", folder=self.folder) as server:
            session = server.session()
            session.query("CREATE STREAM s (a INT); CREATE SINK gone TO 'gone.csv' AS TABLE s;"
                          "CREATE SINK live TO 'live.csv' AS TABLE s")
            session.query("INSERT INTO s VALUES (1); DROP SINK gone; BACKUP TO 'copy'")
            session.query("COPY (SELECT 42) TO 'gone.csv'; INSERT INTO s VALUES (2)")
            self.sql("SELECT 1", data="files/copy")

            session.query("CREATE STREAM timed FROM 'in.csv'")
            session.query("DECLARE c CURSOR WITH HOLD FOR"
                          " SUBSCRIBE SELECT count(*) FROM timed [RANGE 1 SECOND]")
            session.query("FETCH 1 c")
            session.query("CREATE MATERIALIZED VIEW v AS SELECT a FROM timed [RANGE 2 SECONDS]")
            session.close()
            server.kill()
            server.start()
        self.assertEqual((self.folder / "files/gone.csv").read_text(), "42\n")
        self.assertEqual((self.folder / "files/live.csv").read_text(), "a\n1\n2\n")

    def test_a_folder_has_one_process_and_a_backup_opens(self):
        self.write("files/empty", "")
        with Server("--allow-files", self.folder / "files", data=self.folder / "data") as server:
            server.sql("CREATE STREAM s (x INT);"
                       "CREATE MATERIALIZED VIEW v AS SELECT sum(x) FROM s")
            server.sql("INSERT INTO s VALUES (1); CHECKPOINT; INSERT INTO s VALUES (2)")
            server.psql("BACKUP TO 'copy'")
            server.sql("INSERT INTO s VALUES (4)")
            errors = self.weir("run", "-c", "TABLE v", "--data", "data", status=1)[1]
            self.assertIn(str(server.process.pid), errors)
        self.assertEqual(self.sql("INSERT INTO s VALUES (8); TABLE v", data="files/copy"),
                         "sum\n11\n")
        self.assertEqual(self.sql("TABLE v"), "sum\n7\n")

    def test_damage_is_named_and_never_served(self):
        self.sql("CREATE TABLE t (x TEXT); INSERT INTO t VALUES ('precious')")
        [path] = [path for path in (self.folder / "data").iterdir()
                  if b"precious" in path.read_bytes()]
        path.write_bytes(path.read_bytes().replace(b"precious", b"previous"))
        output, errors = self.weir("run", "-c", "TABLE t", "--data", "data", status=1)
        self.assertEqual(output, "")
        self.assertIn(path.name, errors)

    def test_stored_incidents_open_with_or_without_their_hints(self):
        for version, hints in [(4, ["", ""]), (5, ["LATENESS 9 would have been enough",
                                                   "LATENESS 8 would have been enough"])]:
            data = f"data-{version}"
            shutil.copytree(ROOT / f"tests/stored/version-{version}/incidents", self.folder / data)
            self.sql("INSERT INTO s VALUES (4); CHECKPOINT", data=data, status=3)
            self.assertEqual(
                self.sql("SELECT _seq, _hint FROM weir_incidents", data=data),
                f"_seq,_hint\n1,{hints[0]}\n2,{hints[1]}\n3,LATENESS 7 would have been enough\n")
            self.assertEqual(
                self.sql("INSERT INTO idle VALUES (1); TABLE trouble; TABLE waiting", data=data),
                "kind,n,last\nlate,3,3\n\nn,last\n3,3\n")

    def test_a_stored_plan_without_a_correction_goes_on_until_it_is_replaced(self):
        shutil.copytree(ROOT / "tests/stored/version-5/padded-windows", self.folder / "data")
        self.assertEqual(self.sql("INSERT INTO q VALUES (1, 3); TABLE counts"),
                         "window_end,count\n5,1\n,2\n")
        self.sql("DROP MATERIALIZED VIEW counts; CREATE MATERIALIZED VIEW counts AS "
                 "SELECT window_end, count(*) FROM TUMBLE(pairs, t, 5) GROUP BY 1")
        rows = "INSERT INTO p VALUES (6, 4); INSERT INTO q VALUES (6, 4), (6, 5);"
        self.assertEqual(self.sql(rows + "TABLE counts"), "window_end,count\n10,1\n")

    def check_sample(self, sample):
        shutil.copytree(sample, self.folder, dirs_exist_ok=True)
        self.append("in.csv", (sample / "more.csv").read_text())
        self.assertNotIn("has changed", self.weir("run", "script.sql", "--data", "data")[1])
        output, _ = self.weir("run", "check.sql", "--data", "data", "--emit", "final")
        self.assertEqual(output, (sample / "expected.txt").read_text())
        self.assertEqual((self.folder / "out.csv").read_text(),
                         (sample / "expected.csv").read_text())


for stored in sorted((ROOT / "tests" / "stored").glob("version-*")):
    DataFolder.add_test(f"the_sample_of_{stored.name}_opens", DataFolder.check_sample, stored)
