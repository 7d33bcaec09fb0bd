"""`weir run --data`: resuming, edited scripts, backups, damage, and the stored samples."""

import random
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
        self.write("in.csv", "t,k,v\n" + records(0, 30000))
        self.write("script.sql", STREAM + SINKS)
        self.weir("run", "script.sql")
        whole = self.outputs()
        sink = self.folder / "changes.jsonl"
        sink.unlink()
        for fraction, stop in [(0.1, signal.SIGKILL), (0.4, signal.SIGINT), (0.7, signal.SIGKILL)]:
            command = [WEIR, "run", "script.sql", "--data", "data", "--batch-rows", "7",
                       "--set", "checkpoint_bytes=100kB"]
            with subprocess.Popen(command, cwd=self.folder, stderr=subprocess.DEVNULL) as process:
                wait_until(lambda: sink.exists() and sink.stat().st_size > fraction * len(whole[1]))
                process.send_signal(stop)
        for _ in range(2):
            self.run_script(STREAM + SINKS)
            self.assertTrue(self.outputs() == whole)

    def test_a_file_that_has_grown_is_read_on(self):
        self.write("in.csv", "t,k,v\n" + records(0, 100))
        self.run_script(STREAM + SINKS)
        self.append("in.csv", records(100, 100))
        self.run_script(STREAM + SINKS)
        resumed = self.outputs()
        self.weir("run", "script.sql")
        self.assertEqual(resumed, self.outputs())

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
        script = "CREATE TABLE t (x INT); INSERT INTO t VALUES (1); INSERT INTO t VALUES (1);"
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
            ALTER STREAM s ADD y INT; INSERT INTO s VALUES (5); DROP TABLE gone; TABLE v"""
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

    def test_a_folder_has_one_process_and_a_backup_opens(self):
        self.write("files/empty", "")
        with Server("--allow-files", self.folder / "files", data=self.folder / "data") as server:
            server.sql("CREATE STREAM s (x INT); CREATE MATERIALIZED VIEW v AS SELECT sum(x) FROM s")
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

    def check_sample(self, sample):
        shutil.copytree(sample, self.folder, dirs_exist_ok=True)
        self.append("in.csv", (sample / "more.csv").read_text())
        output, _ = self.weir("run", "script.sql", "--data", "data", "--emit", "none")
        self.assertEqual(output + self.sql((sample / "check.sql").read_text()),
                         (sample / "expected.txt").read_text())
        self.assertEqual((self.folder / "out.csv").read_text(),
                         (sample / "expected.csv").read_text())


for stored in sorted((ROOT / "tests" / "stored").glob("*/")):
    DataFolder.add_test(f"the_sample_of_{stored.name}_opens", DataFolder.check_sample, stored)
