"""Nodes that read each other, and the parts of a query that run where the data is."""

import collections
import csv
import random

from connector_harness import ConnectorTest, Meter, free_port

STREAM = "CREATE STREAM s (t BIGINT, k INTEGER, v INTEGER, note TEXT) TIME BY t RETAIN 100000 ROWS"
TALLY = "SELECT count(*), count(DISTINCT t) AS d, sum(v) FROM"

# Each must give the same changes at the same instants on both nodes.
QUERIES = [
    "SELECT k, v FROM s WHERE v < 10 AND note LIKE '%1%'",
    "SELECT k, count(*), avg(v) AS a FROM s [RANGE 20] WHERE v > 50 GROUP BY k",
    "ISTREAM(SELECT k, max(v) FROM s [RANGE 30 SLIDE 10] GROUP BY k HAVING count(*) > 1)",
    "SELECT k, sum(v) FROM s GROUP BY k",
    "SELECT k, v FROM s [ROWS 5] WHERE v > 50",
    "SELECT k, v FROM s [PARTITION BY k ROWS 1] WHERE k < 2",
    "SELECT DISTINCT k FROM s [RANGE 7] WHERE v IN (1, 2, 3) OR note IS NULL",
    "SELECT a.k, b.v FROM s [RANGE 3] a JOIN s [NOW] b USING (k) WHERE a.v < 20 AND b.v > 80",
    "SELECT k, v FROM s [NOW] JOIN (SELECT k, max(v) AS v FROM s [RANGE 9] GROUP BY k) m"
    " USING (k, v)",
    "DSTREAM(SELECT k FROM s [RANGE 4] WHERE v = 5)",
]


def insertion(first, last):
    return (f"INSERT INTO s SELECT n, n % 7, n % 100, md5(n::text)"
            f" FROM generate_series({first}, {last}) n")


def net_changes(path):
    """An instant that is still open may be published in pieces."""
    counts = collections.Counter()
    for row in csv.DictReader(path.read_text().splitlines()):
        weight = int(row.pop("_diff", None) or 1)
        counts[tuple(row.items())] += weight
    return {item for item in counts.items() if item[1] != 0}


class Placement(ConnectorTest):
    def setUp(self):
        super().setUp()
        self.provider = self.node("--allow-files", "files")
        self.provider.sql(STREAM)
        self.consumer = self.node("--allow-files", "files")
        self.uri = self.provider.uri("s")

    def test_a_filter_that_keeps_a_hundredth_sends_at_most_a_fiftieth(self):
        meters = [self.enterContext(Meter(self.provider.port)) for _ in range(2)]
        for name, meter, condition in zip("ab", meters, ["true", "v = 7"]):
            self.consumer.sql(f"CREATE MATERIALIZED VIEW {name} AS SELECT * FROM"
                              f" 'weir://127.0.0.1:{meter.port}/s' [RANGE 99999] WHERE {condition}")
        self.provider.sql(insertion(1, 50_000) + "; HEARTBEAT s AT 50000")
        self.await_rows(self.consumer, "SELECT (SELECT count(*) FROM a), count(*) AS n FROM b",
                        (50_000, 500))
        self.assertLessEqual(meters[1].byte_count, 0.02 * meters[0].byte_count)

    def test_explain_shows_what_is_sent(self):
        self.consumer.sql(f"CREATE STREAM s FROM '{self.uri}'")
        at = f"At weir://127.0.0.1:{self.provider.port}: "
        for query, sent in [
            ("SELECT k FROM s WHERE v > 5", "SELECT t, k, v FROM s WHERE v > 5"),
            ("SELECT k, sum(v) FROM s [RANGE 5] GROUP BY k",) * 2,
        ]:
            self.assertIn(at + sent, self.consumer.psql(f"EXPLAIN {query}"))

    def test_a_split_query_gives_what_the_provider_would_through_restarts(self):
        nodes = {"provider": self.provider, "consumer": self.consumer}
        self.consumer.sql(f"CREATE STREAM s FROM '{self.uri}'")
        for name, node in nodes.items():
            for index, query in enumerate(QUERIES):
                node.sql(f"CREATE SINK k{index} TO '{name}{index}.csv' AS {query}")
        chance = random.Random(1)
        time = 0
        for step in range(6):
            rows = [f"({(time := time + chance.choice([0, 0, 1, 4]))}, {chance.randrange(4)},"
                    f" {chance.randrange(100)}, nullif('{chance.randrange(20)}', '0'))"
                    for _ in range(200)]
            self.provider.sql(f"INSERT INTO s VALUES {', '.join(rows)}")
            (self.consumer if step % 2 else self.provider).crash_and_start()
        self.provider.sql(f"HEARTBEAT s AT {time + 100}")

        for index, query in enumerate(QUERIES):
            with self.subTest(query):
                ours, theirs = (self.folder / "files" / f"{name}{index}.csv" for name in nodes)
                self.await_value(lambda: net_changes(ours) ^ net_changes(theirs), set())
                self.assertGreater(len(net_changes(ours)), 5)
        self.assert_no_incident(self.consumer)

    def test_a_chain_has_no_gap_or_repeat_whichever_node_is_killed(self):
        relay = self.node()
        relay.sql(f"CREATE STREAM r RETAIN 100000 ROWS FROM '{self.uri}';"
                  "CREATE VIEW low AS SELECT t, v FROM r WHERE v < 50")
        self.consumer.sql(f"CREATE STREAM s FROM '{relay.uri('low')}';"
                          f"CREATE MATERIALIZED VIEW v AS {TALLY} s")
        for step, node in enumerate([self.provider, relay, self.consumer] * 2):
            self.provider.sql(insertion(step * 5000 + 1, (step + 1) * 5000))
            node.crash_and_start()
        self.provider.sql("HEARTBEAT s AT 30000")
        self.await_rows(self.consumer, "SELECT * FROM v", (15_000, 15_000, 300 * 1225))
        for node in [relay, self.consumer]:
            self.assert_no_incident(node)

    def test_a_view_and_a_table_are_followed(self):
        self.provider.sql("CREATE TABLE t (k INTEGER PRIMARY KEY, v TEXT);"
                          "INSERT INTO t VALUES (1, 'a'), (2, 'b');"
                          "CREATE MATERIALIZED VIEW m AS SELECT count(*) FROM s [RANGE 10]")
        for name in "tm":
            self.consumer.sql(f"CREATE TABLE {name} FROM '{self.provider.uri(name)}'")
        self.provider.sql(f"UPDATE t SET v = 'c' WHERE k = 1; {insertion(1, 5)}; HEARTBEAT s AT 5")
        self.await_rows(self.consumer, "SELECT * FROM t ORDER BY k", (1, "c"), (2, "b"))
        self.await_rows(self.consumer, "SELECT * FROM m", (5,))
        self.consumer.kill()
        self.provider.sql("DELETE FROM t WHERE k = 2; HEARTBEAT s AT 13")
        self.consumer.start()
        self.await_rows(self.consumer, "SELECT * FROM t", (1, "c"))
        self.await_rows(self.consumer, "SELECT * FROM m", (2,))

    def test_rows_that_are_no_longer_retained_are_an_incident(self):
        self.provider.sql("CREATE STREAM brief (n BIGINT) RETAIN 10 ROWS")
        self.consumer.sql(f"CREATE STREAM s FROM '{self.provider.uri('brief')}';"
                          "CREATE MATERIALIZED VIEW v AS SELECT n FROM s [ROWS 1]")
        self.provider.insert_numbers("brief", 1, 5)
        self.await_rows(self.consumer, "SELECT * FROM v", (5,))
        self.consumer.stop()
        self.provider.restart()
        self.provider.insert_numbers("brief", 6, 100)
        self.consumer.start()
        self.await_incident(self.consumer, "gap", "no longer retains")
        self.await_rows(self.consumer, "SELECT * FROM v", (100,))

    def test_explain_shows_no_password(self):
        self.consumer.sql(f"CREATE STREAM s FROM '{self.uri}' WITH (password = 'hidden-word');"
                          f"CREATE VIEW v AS SELECT * FROM '{self.uri}?password=hidden-word'")
        for query in ["SELECT sum(v) FROM s [RANGE 9]", "SELECT k FROM v"]:
            self.assertNotIn("hidden-word", self.consumer.psql(f"EXPLAIN {query}"))

    def test_a_later_query_sees_a_declared_stream_from_then_on(self):
        self.provider.sql(insertion(1, 2))
        self.consumer.sql(f"CREATE STREAM s FROM '{self.uri}';"
                          "CREATE MATERIALIZED VIEW a AS SELECT count(*) FROM s [RANGE 99]")
        self.await_rows(self.consumer, "SELECT * FROM a", (2,))
        self.await_rows(self.consumer, "SELECT watermark_ticks FROM weir_inputs WHERE name = 's'",
                        (2,))
        self.consumer.sql("CREATE MATERIALIZED VIEW b AS SELECT sum(t) FROM s [RANGE 99];"
                          "CREATE MATERIALIZED VIEW c AS SELECT t FROM s [RANGE 99]")
        self.consumer.crash_and_start()
        self.provider.sql(insertion(4, 4))
        self.await_rows(self.consumer, "SELECT * FROM a, b, c", (3, 4, 4))

    def test_a_replacement_keeps_its_state_or_is_refused(self):
        self.provider.sql("CREATE STREAM brief (t BIGINT, v INTEGER) TIME BY t")
        brief = self.provider.uri("brief")
        self.consumer.sql(f"CREATE STREAM declared FROM '{brief}'")
        form = "CREATE OR REPLACE MATERIALIZED VIEW %s AS SELECT %s FROM %s [RANGE 99] %s"
        views = [("a", "sum(v)", "declared"), ("b", "sum(v)", f"'{brief}'"),
                 ("c", "v", f"'{brief}'"), ("d", "sum(v)", f"'{self.uri}'")]
        for view in views:
            self.consumer.sql(form % (*view, ""))
        self.provider.sql(f"INSERT INTO brief VALUES (1, 1), (2, 2); {insertion(1, 2)}")
        everything = "SELECT a.sum AS a, b.sum AS b, (SELECT sum(v) FROM c) AS c, d.* FROM a, b, d"
        self.await_rows(self.consumer, everything, (3, 3, 3, 3))
        self.await_rows(self.consumer, "SELECT min(watermark_ticks) FROM weir_inputs", (2,))
        for view in views[:2]:
            self.assert_refused(self.consumer, form % (*view, "HAVING sum(v) > 0"), "WITH RESET")
        self.consumer.sql(form % (*views[1], "HAVING sum(v) > 0 WITH RESET"))
        self.consumer.sql(form % (*views[2], "WHERE v > 1"))
        self.consumer.sql(form % (*views[3], "HAVING sum(v) > 0"))
        self.await_rows(self.consumer, "SELECT bool_and(connection = 'connected') FROM weir_inputs",
                        (True,))
        self.provider.sql(f"INSERT INTO brief VALUES (10, 10); {insertion(10, 10)}")
        self.await_rows(self.consumer, everything, (13, 10, 12, 13))
        for end in [self.consumer.kill, self.consumer.stop]:
            end()
            self.consumer.start()
            self.await_rows(self.consumer, everything, (13, 10, 12, 13))

    def test_a_view_that_is_replaced_on_the_provider_takes_effect(self):
        self.provider.sql(f"CREATE VIEW w AS SELECT t, v FROM s; {insertion(1, 1)}")
        self.consumer.sql("CREATE MATERIALIZED VIEW v AS"
                          f" SELECT v FROM '{self.provider.uri('w')}' [ROWS 9]")
        self.await_rows(self.consumer, "SELECT * FROM v", (1,))
        self.provider.sql("CREATE OR REPLACE VIEW w AS SELECT t, v * 100 AS v FROM s")
        self.provider.sql(insertion(2, 2))
        self.await_rows(self.consumer, "SELECT * FROM v ORDER BY v", (1,), (200,))

    def test_an_expression_that_fails_on_the_provider_is_an_incident_here(self):
        self.consumer.sql("CREATE MATERIALIZED VIEW v AS"
                          f" SELECT sum(8 / k) FROM '{self.uri}' [RANGE 9]")
        self.provider.sql(insertion(7, 8))
        self.await_incident(self.consumer, "expression", "on the provider: division by zero")
        self.await_rows(self.consumer, "SELECT * FROM v", (8,))

    def test_an_aggregate_stays_here_if_it_cannot_be_sent(self):
        self.consumer.sql(f"CREATE STREAM s FROM '{self.uri}'")
        query = "SELECT sum(v) FROM s [RANGE 9]"
        self.assertIn("Aggregate", self.consumer.psql(f"BEGIN READ ONLY; EXPLAIN {query}"))
        self.provider.stop()
        self.consumer.sql(f"CREATE MATERIALIZED VIEW v AS {query}")
        self.consumer.crash_and_start()
        self.provider.start()
        self.provider.sql(insertion(1, 2))
        self.await_rows(self.consumer, "SELECT * FROM v", (3,))

    def test_a_window_that_the_provider_does_not_retain_is_kept_here(self):
        self.provider.sql("CREATE STREAM brief (t BIGINT) TIME BY t RETAIN 5")
        self.consumer.sql("CREATE MATERIALIZED VIEW v AS"
                          f" SELECT count(*) FROM '{self.provider.uri('brief')}' [RANGE 999]")
        self.await_rows(self.consumer, "SELECT max(connection) FROM weir_inputs", ("connected",))
        for n in range(1, 10):
            self.provider.insert_numbers("brief", n, n)
            self.await_rows(self.consumer, "SELECT * FROM v", (n,))
        self.consumer.restart()
        self.provider.insert_numbers("brief", 10, 10)
        self.await_rows(self.consumer, "SELECT * FROM v", (10,))
        self.assert_no_incident(self.consumer)

    def test_a_relay_that_only_has_a_view_repeats_nothing(self):
        relay = self.node()
        relay.sql(f"CREATE VIEW r AS SELECT * FROM '{self.uri}'")
        self.consumer.sql("CREATE MATERIALIZED VIEW v AS"
                          f" SELECT t FROM '{relay.uri('r')}' [ROWS 9]")
        self.provider.sql(insertion(1, 3))
        self.await_rows(self.consumer, "SELECT count(*) FROM v", (3,))
        self.consumer.restart()
        self.provider.sql(insertion(4, 4))
        self.await_rows(self.consumer, "SELECT count(*), max(t) FROM v", (4, 4))
        self.await_incident(self.consumer, "gap", "declare that as a stream")

    def test_the_end_of_a_stream_closes_the_last_window(self):
        (self.folder / "files" / "in.csv").write_text("1\n12\n")
        self.provider.sql("CREATE STREAM f (t BIGINT) TIME BY t RETAIN 9 ROWS FROM 'in.csv'")
        self.consumer.sql("CREATE MATERIALIZED VIEW v AS SELECT window_end FROM"
                          f" TUMBLE('{self.provider.uri('f')}', t, 10) GROUP BY 1"
                          " EMIT ON WINDOW CLOSE")
        for _ in range(2):
            self.await_rows(self.consumer, "SELECT count(*) FROM v", (2,))
            self.consumer.crash_and_start()

    def test_mistakes_are_reported_at_create(self):
        guarded = self.node(environment={"WEIR_PASSWORD": "right-word"})
        for uri, words in [(self.provider.uri("absent"), "absent"),
                           (f"weir://127.0.0.1:{free_port()}/s", "cannot connect"),
                           (guarded.uri("s").replace("//", "//me:wrong@"), "password"),
                           (f"{self.uri}?colour=red", "has no option")]:
            self.assert_refused(self.consumer, f"CREATE STREAM s FROM '{uri}'", words)
