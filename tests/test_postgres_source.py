"""Tables and streams that follow a real PostgreSQL."""

import re
import subprocess
import time

from command import ROOT
from connector_harness import ConnectorTest, Postgres, free_port, postgres_program

SLOTS = "SELECT count(*) FROM pg_replication_slots"


class PostgresSource(ConnectorTest):
    @classmethod
    def setUpClass(cls):
        cls.pg = cls.enterClassContext(Postgres())

    def setUp(self):
        super().setUp()
        self.await_value(lambda: self.pg.sql(f"{SLOTS} WHERE active"), "0\n")
        self.pg.sql("SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots",
                    "DROP SCHEMA public CASCADE", "CREATE SCHEMA public")

    def source(self, table):
        return f"FROM '{self.pg.uri}' WITH (table = '{table}')"

    def follow(self, definition, rows, **keywords):
        self.pg.sql(f"CREATE TABLE t ({definition})", f"INSERT INTO t VALUES {rows}")
        self.weir = self.node(**keywords)
        self.weir.sql(f"CREATE TABLE t {self.source('t')}")
        self.await_same()

    def await_same(self, sql="SELECT * FROM t ORDER BY 1"):
        self.await_value(lambda: self.weir.psql(sql), self.pg.sql(sql), lambda: self.weir.log)

    def change(self, *statements):
        for statement in statements:
            self.pg.sql(statement)
            self.await_same()

    def test_balances_never_show_apart_under_pgbench(self):
        pgbench = [postgres_program("pgbench"), self.pg.url]
        subprocess.run([*pgbench, "-iq"], check=True, capture_output=True)
        self.pg.sql("DELETE FROM pgbench_accounts WHERE aid > 5000",
                    "ALTER TABLE pgbench_history REPLICA IDENTITY FULL")
        script = subprocess.run([pgbench[0], "--show-script=tpcb-like"], check=True, text=True,
                                capture_output=True).stderr.replace("100000", "5000")
        (self.folder / "transfer.sql").write_text(script)

        def start_transfers():
            process = subprocess.Popen([*pgbench, "-nc2", "-R", "1500", "-T", "60", "-f",
                                        self.folder / "transfer.sql"], stdout=subprocess.DEVNULL,
                                       stderr=subprocess.DEVNULL)
            self.addCleanup(process.wait)
            self.addCleanup(process.kill)
            return process

        def await_progress():
            count = int(self.pg.sql("SELECT count(*) + 200 FROM pgbench_history"))
            self.await_rows(weir, f"SELECT count(*) > {count} FROM pgbench_history", (True,))

        sums = {"accounts": "abalance", "tellers": "tbalance", "branches": "bbalance",
                "history": "delta"}
        query = "SELECT " + ", ".join(
            f"(SELECT coalesce(sum({column}), 0) FROM pgbench_{table}) AS {table}"
            for table, column in sums.items())
        transfers = start_transfers()
        self.weir = weir = self.node("--allow-files", "files")
        for table in sums:
            weir.sql(f"CREATE TABLE pgbench_{table} {self.source(f'pgbench_{table}')}")
        weir.sql(f"CREATE MATERIALIZED VIEW balances AS {query};"
                 "CREATE SINK seen TO 'seen.csv' AS ISTREAM(SELECT * FROM balances)")
        for _ in range(2):
            await_progress()
            weir.crash_and_start()
        await_progress()
        self.pg.crash()
        self.pg.start()
        transfers = start_transfers()
        await_progress()
        transfers.kill()
        self.await_value(lambda: weir.psql("SELECT * FROM balances") == self.pg.sql(query), True)
        self.assert_no_incident(weir)
        self.assertEqual(self.pg.sql(SLOTS), "1\n")
        weir.stop()
        lines = (self.folder / "files" / "seen.csv").read_text().splitlines()
        seen = [line.split(",")[-4:] for line in lines]
        self.assertGreater(len(seen), 600)
        self.assertEqual([row for row in seen[1:] if len(set(row)) > 1], [])

    def check_example(self, name):
        """Its tables, and the statements that change them, go to PostgreSQL."""
        path = ROOT / "examples" / "papers" / "buza" / name
        text = re.sub("--.*", "", path.with_suffix(".sql").read_text())
        tables = re.findall(r"CREATE TABLE (\w+)", text)
        self.weir = self.node()
        answers = []
        for statement in text.split(";")[:-1]:
            table = re.match(r"\s*(CREATE TABLE|INSERT INTO|UPDATE) (\w+)", statement)
            if table is None or table[2] not in tables:
                answers += self.weir.psql(statement).replace("|", ",").split()
                continue
            self.pg.sql(statement, f"ALTER TABLE {table[2]} REPLICA IDENTITY FULL")
            if table[1] == "CREATE TABLE":
                self.weir.sql(f"CREATE TABLE {table[2]} {self.source(table[2])}")
            self.await_same(f"SELECT * FROM {table[2]} ORDER BY 1")
        expected = re.findall(r"^\d.*", path.with_suffix(".out").read_text(), re.MULTILINE)
        self.assertEqual(len(expected), 3)
        self.assertEqual(answers, expected)

    def test_buzas_retroactive_example(self):
        self.check_example("retroactive")

    def test_buzas_actual_example(self):
        self.check_example("actual")

    def test_types_and_every_kind_of_change(self):
        self.follow("k int PRIMARY KEY, a text, b numeric(8, 2), c timestamptz, d jsonb, e bytea,"
                    " f boolean, g int[], h uuid, i float8, j date, l interval, m inet",
                    r"""(1, E'a\tb\\', 1.5, '2020-01-02 03:04:05.6Z', '{"a": [1]}', '\x00ff', true,
                         '{1,NULL}', gen_random_uuid(), 0.1, '2020-02-29', '1 day', '10.0.0.1')""")
        self.change("INSERT INTO t SELECT 2, a, b, c, d, e, f, g, h, i, j, l, m FROM t",
                    "INSERT INTO t (k) VALUES (3)", "UPDATE t SET k = k + 10, b = b * 2",
                    "DELETE FROM t WHERE k = 12", "TRUNCATE t; INSERT INTO t (k) VALUES (4)",
                    "INSERT INTO t (k) VALUES (5); TRUNCATE t")
        self.assert_no_incident(self.weir)
        self.assert_refused(self.weir, "INSERT INTO t (k) VALUES (1)", "source")

    def test_a_large_value_that_is_not_sent_again_is_kept(self):
        large = "(SELECT string_agg(md5(n::text), '') FROM generate_series(1, 2000) n)"
        self.follow("k int PRIMARY KEY, n int, v text", f"(1, 0, {large})")
        self.change("UPDATE t SET n = 1", "UPDATE t SET k = 2",
                    f"INSERT INTO t VALUES (3, 0, {large} || 'x'); UPDATE t SET n = n + 1;"
                    "UPDATE t SET k = k + 10")
        self.weir.kill()
        self.pg.sql("UPDATE t SET n = 7", "UPDATE t SET n = 8")
        self.weir.start()
        self.change("ALTER TABLE t REPLICA IDENTITY FULL; UPDATE t SET n = 9")
        self.assert_no_incident(self.weir)

    def test_schema_changes(self):
        self.follow("k int PRIMARY KEY, v int", "(1, 1)")
        self.pg.sql("ALTER TABLE t ADD w int DEFAULT 5", "INSERT INTO t VALUES (2, 2, 2)")
        self.await_same("SELECT k, v FROM t ORDER BY k")
        self.assert_no_incident(self.weir)
        self.pg.sql("ALTER TABLE t ALTER v TYPE bigint USING v * 10", "UPDATE t SET w = 0")
        self.await_incident(self.weir, "schema", "has been altered")
        self.await_same("SELECT k, v FROM t ORDER BY k")
        self.pg.sql("ALTER TABLE t DROP v", "INSERT INTO t VALUES (3, 3)")
        self.await_incident(self.weir, "schema", "no longer has v")
        self.await_rows(self.weir, "SELECT count(*), count(v) FROM t", (3, 0))
        self.pg.sql("DROP TABLE t")
        self.await_state(self.weir, "t", "suspended")
        self.pg.sql("CREATE TABLE t (k int PRIMARY KEY, v int); INSERT INTO t VALUES (9, 9)")
        self.await_same()

    def test_the_slot_follows_what_is_durable_and_goes_with_the_last_table(self):
        self.follow("k int PRIMARY KEY", "(1)")
        self.weir.sql(f"CREATE STREAM s {self.source('t')};"
                      "CREATE MATERIALIZED VIEW v AS SELECT sum(k) FROM s")
        self.await_rows(self.weir, "SELECT * FROM v", (1,))
        before = self.pg.sql("SELECT pg_current_wal_lsn()").strip()
        self.change("INSERT INTO t VALUES (2)", "DELETE FROM t")
        self.await_value(lambda: self.pg.sql(f"{SLOTS} WHERE confirmed_flush_lsn > '{before}'"),
                         "1\n")
        self.weir.sql("DROP TABLE t")
        self.weir.crash_and_start()
        self.pg.sql("INSERT INTO t VALUES (4)")
        self.await_rows(self.weir, "SELECT * FROM v", (7,))
        self.weir.sql("DROP STREAM s CASCADE")
        self.assertEqual(self.pg.sql(SLOTS), "0\n")

    def test_a_slot_that_is_gone_is_an_incident_and_a_reload(self):
        self.follow("k int PRIMARY KEY", "(1), (2)")
        self.weir.stop()
        self.await_value(lambda: self.pg.sql(f"{SLOTS} WHERE active"), "0\n")
        self.pg.sql("SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots",
                    "UPDATE t SET k = 3 WHERE k = 1")
        self.weir.start()
        self.await_incident(self.weir, "gap", "the slot is gone")
        self.await_same()

    def test_without_a_folder_nothing_stays_behind(self):
        publications = self.pg.sql("SELECT count(*) FROM pg_publication")
        self.follow("k int PRIMARY KEY", "(1)", is_durable=False)
        self.pg.stop()
        self.await_state(self.weir, "t", "reconnecting")
        self.pg.start()
        self.change("INSERT INTO t VALUES (2)")
        self.await_incident(self.weir, "gap", "without a data folder")
        self.weir.stop()
        self.await_value(lambda: self.pg.sql(SLOTS), "0\n")
        self.assertEqual(self.pg.sql("SELECT count(*) FROM pg_publication"), publications)

    def test_a_clean_shutdown_of_the_database_is_not_held_up(self):
        self.follow("k int PRIMARY KEY", "(1)")
        self.pg.sql("CREATE TABLE other AS SELECT 1")
        started = time.monotonic()
        self.pg.stop()
        self.assertLess(time.monotonic() - started, 20)
        self.pg.start()
        self.change("INSERT INTO t VALUES (2)")
        self.assert_no_incident(self.weir)

    def test_a_table_is_followed_after_a_restart_before_any_client_comes(self):
        self.follow("k int PRIMARY KEY", "(1)")
        self.weir.stop()
        self.await_value(lambda: self.pg.sql(f"{SLOTS} WHERE active"), "0\n")
        self.weir.start()
        self.await_value(lambda: self.pg.sql(f"{SLOTS} WHERE active"), "1\n")

    def test_a_column_that_was_away_for_a_while_is_loaded_again(self):
        self.follow("k int PRIMARY KEY, v int", "(1, 1)")
        self.change("ALTER TABLE t RENAME v TO w; UPDATE t SET w = 2; ALTER TABLE t RENAME w TO v")
        self.await_incident(self.weir, "schema", "has been altered")

    def test_a_table_can_be_read_in_the_request_that_creates_it(self):
        self.pg.sql("CREATE TABLE t (k int PRIMARY KEY); INSERT INTO t VALUES (1)")
        weir = self.node()
        self.assertEqual(weir.psql(f"CREATE TABLE t {self.source('t')}; TABLE t"), "1\n")
        weir.psql(f"DROP TABLE t; BEGIN; CREATE TABLE t {self.source('t')}; TABLE t; ROLLBACK")
        self.await_value(lambda: self.pg.sql(SLOTS), "0\n")

    def test_a_user_with_few_rights(self):
        self.pg.sql("CREATE TABLE t (k int PRIMARY KEY); CREATE TABLE part (k int PRIMARY KEY, v"
                    " int); CREATE TABLE hidden (k int PRIMARY KEY); INSERT INTO t VALUES (1);"
                    "ALTER TABLE hidden ENABLE ROW LEVEL SECURITY; CREATE ROLE few LOGIN"
                    " REPLICATION; GRANT USAGE ON SCHEMA public TO few; GRANT SELECT ON t, hidden"
                    " TO few; GRANT SELECT (k) ON part TO few; CREATE PUBLICATION p FOR ALL TABLES")
        self.addCleanup(self.pg.sql, "DROP PUBLICATION p")
        self.weir = self.node()
        uri = self.pg.uri.replace("bench", "few")
        form = f"CREATE TABLE {{0}} FROM '{uri}?table={{0}}&publication=p'"
        self.assert_refused(self.weir, f"CREATE TABLE t FROM '{uri}?table=t'", "may not publish")
        self.assert_refused(self.weir, form.format("hidden"), "row-level security")
        self.weir.sql(f"{form.format('t')}; {form.format('part')}")
        self.await_state(self.weir, "part", "suspended")
        self.change("INSERT INTO t VALUES (2)")

    def test_somebody_elses_slot_is_left_alone(self):
        self.pg.sql("CREATE TABLE t (k int PRIMARY KEY)",
                    "SELECT pg_create_logical_replication_slot('theirs', 'pgoutput')")
        self.assert_refused(self.node(), f"CREATE TABLE t FROM '{self.pg.uri}?table=t&slot=theirs'",
                            "already has a slot")
        self.assertEqual(self.pg.sql(SLOTS), "1\n")

    def test_a_partition_that_is_truncated_loses_its_rows(self):
        self.pg.sql("CREATE TABLE t (k int PRIMARY KEY) PARTITION BY LIST (k);"
                    "CREATE TABLE a PARTITION OF t FOR VALUES IN (1);"
                    "CREATE TABLE b PARTITION OF t DEFAULT; INSERT INTO t VALUES (1)")
        self.weir = self.node()
        self.weir.sql(f"CREATE TABLE t {self.source('t')}")
        self.change("INSERT INTO t VALUES (2)", "TRUNCATE b")

    def test_what_is_left_out_gets_a_notice(self):
        self.pg.sql("CREATE TABLE t (k int PRIMARY KEY, _diff int, g int GENERATED ALWAYS AS (k)"
                    " STORED); CREATE TABLE heir () INHERITS (t)")
        text = self.node().request("POST", "/v1/sql", f"CREATE TABLE t {self.source('t')}").text
        for words in ["no table can have", "a generated one", "inherit from it"]:
            self.assertIn(words, text)

    def test_mistakes_are_reported_at_create(self):
        self.pg.sql("CREATE TABLE t (k int PRIMARY KEY); CREATE TABLE bag (k int);"
                    "CREATE VIEW v AS SELECT 1; DROP ROLE IF EXISTS guarded;"
                    "CREATE ROLE guarded SUPERUSER LOGIN PASSWORD 'right/word@'")
        weir = self.node(environment={"WORD": "right/word@"})
        guarded = self.pg.uri.replace("bench", "guarded:%s") + "?table=t"
        for source, words in [
            (self.source("absent"), "has no table absent"), (self.source("bag"), "no primary key"),
            (self.source("v"), "not a table"), (f"FROM '{self.pg.uri}'", "names no table"),
            (f"FROM '{self.pg.uri}?tabel=t'", "has no option"),
            (f"(x INTEGER) {self.source('t')}", "has no column"),
            (f"FROM 'postgres://127.0.0.1:{free_port()}/db?table=t'", "cannot connect"),
            (f"FROM '{guarded % 'wrong-word'}'", "password authentication failed"),
            (f"FROM '{guarded % '${UNSET}'}'", "UNSET is not set"),
        ]:
            text = self.assert_refused(weir, f"CREATE TABLE t {source}", words)
            self.assertNotIn("wrong-word", text)
        self.assertEqual(self.pg.sql(SLOTS), "0\n")
        weir.sql(f"CREATE TABLE t FROM '{guarded % '${WORD}'}'")
        self.await_state(weir, "t", "connected")
        self.assertNotIn("right/word", str(weir.sql("SELECT * FROM weir_inputs")))
        weir.sql("DROP TABLE t")
