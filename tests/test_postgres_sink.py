"""Sinks that write into a real PostgreSQL."""

from connector_harness import ConnectorTest, Postgres


class PostgresSink(ConnectorTest):
    @classmethod
    def setUpClass(cls):
        cls.pg = cls.enterClassContext(Postgres())

    def setUp(self):
        super().setUp()
        self.pg.sql("DROP SCHEMA public CASCADE", "CREATE SCHEMA public")
        self.weir = self.node("--allow-files", "files")
        self.weir.sql("CREATE STREAM s (n BIGINT)")

    def sink(self, name, options, query):
        return f"CREATE SINK {name} TO '{self.pg.uri}' WITH (table = '{name}'{options}) AS {query};"

    def await_answer(self, sql, expected):
        self.await_value(lambda: self.pg.sql(sql).split(), expected, lambda: self.weir.log)

    def test_each_row_is_written_once_through_crashes_of_both(self):
        weir = self.weir
        weir.sql(self.sink("log", ", create = true", "SELECT n FROM s")
                 + self.sink("totals", ", create = true, key = 'k'",
                             "SELECT n % 2 AS k, count(*) FROM s GROUP BY 1"))
        for step in range(6):
            weir.insert_numbers("s", step * 20_000 + 1, (step + 1) * 20_000)
            if step in (2, 3):
                self.pg.crash()
            if step != 2:
                weir.crash_and_start()
            if step in (2, 3):
                self.pg.start()
        self.await_sent(weir)
        self.await_answer("SELECT count(*), count(DISTINCT n) FROM log", ["120000|120000"])
        self.await_answer("SELECT * FROM totals ORDER BY k", ["0|60000", "1|60000"])
        self.assert_no_incident(weir)
        weir.sql("DROP SINK log; DROP SINK totals")
        self.await_answer("SELECT count(*) FROM weir_positions", ["0"])

    def test_a_position_is_not_doubted_after_an_ordinary_restart(self):
        self.pg.sql("CREATE TABLE t (n bigint)")
        self.weir.sql(f"CREATE STREAM t FROM '{self.pg.uri}?table=t';"
                      + self.sink("log", ", create = true", "TABLE t"))
        for count, end in enumerate([self.weir.kill, self.weir.stop, self.weir.kill], 1):
            self.pg.sql("INSERT INTO t VALUES (1)")
            self.await_answer("SELECT count(*) FROM log", [str(count)])
            end()
            self.weir.start()
            self.await_rows(self.weir, "SELECT connection FROM weir_views", ("connected",))
        self.assert_no_incident(self.weir)
        self.weir.sql("DROP STREAM t CASCADE")

    def test_changes_go_by_the_tables_key_or_into_a_log(self):
        self.pg.sql('CREATE TABLE top (n int PRIMARY KEY, "a b" text, extra int DEFAULT 7)',
                    "CREATE TABLE log (_diff int, n int)")
        self.weir.sql(self.sink("top", "", "SELECT n, chr(39) || '; --' AS \"a b\" FROM s [ROWS 2]")
                      + self.sink("log", "", "SELECT n FROM s [ROWS 2]"))
        for n in range(1, 4):
            self.weir.insert_numbers("s", n, n)
        self.await_answer("SELECT * FROM top ORDER BY n", ["2|';", "--|7", "3|';", "--|7"])
        self.await_answer("SELECT * FROM log ORDER BY 1, 2", ["-1|1", "1|1", "1|2", "1|3"])

    def test_a_row_that_the_table_refuses_is_an_incident(self):
        self.pg.sql("CREATE TABLE picky (n int CHECK (n <> 77))")
        self.weir.sql(self.sink("picky", "", "SELECT n FROM s"))
        self.weir.insert_numbers("s", 1, 100)
        self.await_answer("SELECT count(*) FROM picky", ["99"])
        self.assertIn("77", self.await_incident(self.weir, "action", "check constraint")[2])

    def test_a_refused_update_deletes_nothing(self):
        self.pg.sql("CREATE TABLE o (k int UNIQUE, r int CHECK (r < 10), note text)")
        self.weir.sql("CREATE TABLE t (k INTEGER, r INTEGER);"
                      "INSERT INTO t VALUES (1, 1), (2, 2), (3, 3), (NULL, 4);"
                      + self.sink("o", ", key = 'k'", "TABLE t"))
        self.await_incident(self.weir, "action", "key must not be NULL")
        self.pg.sql("UPDATE o SET note = 'kept'")
        self.weir.sql("UPDATE t SET r = r + 7")
        self.await_answer("SELECT * FROM o ORDER BY k", ["1|8|kept", "2|9|kept", "3|3|kept"])

    def test_a_key_that_may_not_be_unique_gets_a_notice(self):
        for name, query in [("a", "SELECT n, count(*) FROM s GROUP BY n"),
                            ("b", "SELECT n FROM s [ROWS 5]")]:
            answer = self.weir.request("POST", "/v1/sql",
                                       self.sink(name, ", key = 'n', create = true", query))
            self.assertEqual("is unique" in answer.text, name == "b", answer.text)

    def test_new_rows_after_a_backup_is_restored_are_not_taken_for_repeats(self):
        self.weir.sql(self.sink("log", ", create = true", "TABLE s"))
        weir = self.go_back_to_a_backup(self.weir, lambda: self.weir.insert_numbers("s", 1, 2))
        weir.insert_numbers("s", 3, 5)
        self.await_answer("SELECT count(*) FROM log", ["5"])
        self.await_incident(weir, "action", "later rows")

    def test_mistakes_are_reported_at_create(self):
        self.pg.sql("CREATE TABLE t (n int)")
        for name, options, query, words in [
            ("absent", "", "SELECT n FROM s", "CREATE TABLE absent (n bigint)"),
            ("t", "", "SELECT n AS m FROM s", "has no column"),
            ("t", "", "SELECT max(n) AS n FROM s", "nothing says how to find them"),
            ("t", ", key = 'n'", "SELECT n FROM s", "unique index"),
        ]:
            self.assert_refused(self.weir, self.sink(name, options, query), words)
