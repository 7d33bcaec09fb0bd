"""What the console needs of the server: frames, checks, uploads, its files, and SQL for boxes."""

import csv
import gzip
import io
import random
import re
import subprocess
import unittest
from collections import Counter

from command import ROOT, WEIR
from server_harness import Server, wait_until


class RouteTest(unittest.TestCase):
    def setUp(self):
        self.server = self.enterContext(Server("--listen", "off", "--max-message", "1MB"))

    def watch(self, sql, query=""):
        events = self.server.watch(sql, query)
        self.addCleanup(events.close)
        return events

    def events_of(self, sql, query=""):
        return [event for event in self.watch(sql, query) if event[0] != "comment"]

    def frame_where(self, events, holds):
        for name, data in events:
            self.assertNotEqual(name, "error", data)
            if name == "frame" and holds(data):
                return data
        self.fail("the events have ended")

    def csv_of(self, sql):
        response = self.server.request("POST", "/v1/sql?format=csv", sql)
        self.assertEqual(response.status, 200, response.text)
        return response.text

    def rows_of(self, sql):
        rows = list(csv.reader(io.StringIO(self.csv_of(sql))))[1:]
        return [[value or None for value in row or [""]] for row in rows]


class Frames(RouteTest):
    def test_a_frame_is_the_start_of_the_one_time_answer(self):
        self.server.sql("CREATE TABLE t (k INTEGER PRIMARY KEY, g TEXT, v INTEGER)")
        queries = ["SELECT k, v FROM t ORDER BY v DESC, k", "SELECT g FROM t ORDER BY v, k",
                   "SELECT g, count(*), max(v) FROM t GROUP BY g ORDER BY 2, g",
                   "SELECT v % 3 FROM t ORDER BY 1 NULLS FIRST"]
        watches = [self.watch(query, "?rows=7") for query in queries]
        for events in watches:
            self.assertEqual(self.frame_where(events, bool)["rows"], [])
        draw = random.Random(1).randrange
        for _ in range(4):
            rows = ", ".join(f"({k}, 'a long group name {draw(12)}', NULLIF({draw(50)}, 7))"
                             for k in random.Random(draw(99)).sample(range(300), 100))
            self.server.sql(f"""DELETE FROM t WHERE k % 5 = {draw(5)};
                INSERT INTO t VALUES {rows} ON CONFLICT (k) DO UPDATE SET v = excluded.v""")
            for query, events in zip(queries, watches):
                answer = self.rows_of(query)
                frame = self.frame_where(events, bool)
                self.assertEqual((frame["rows"], frame["row_count"]), (answer[:7], len(answer)))

    def test_rows_keep_their_places_by_their_key(self):
        self.server.sql("CREATE TABLE t (g TEXT); INSERT INTO t VALUES ('a'), ('a'), ('b')")
        frame = self.frame_where(self.watch("SELECT count(*), g FROM t GROUP BY g"), bool)
        self.assertEqual((frame["rows"], frame["key"]), ([["2", "a"], ["1", "b"]], [1]))

    def test_a_stream_is_thinned_evenly_and_ends_with_its_latest_row(self):
        self.server.sql("CREATE STREAM s (t BIGINT) TIME BY t")
        events = self.watch("SELECT 'the row number ' || t FROM s", "?rows=10")
        self.frame_where(events, bool)
        last = 0
        for count in 1, 10, 11, 17, 5000:
            self.server.sql(f"INSERT INTO s SELECT generate_series({last + 1}, {last + count})")
            frame = self.frame_where(events, bool)
            first, last = last + 1, last + count
            numbers = frame["numbers"]
            self.assertEqual(frame["rows"], [[str(n), f"the row number {n}"] for n in numbers])
            self.assertEqual((numbers[0], numbers[-1], frame["row_count"]), (first, last, last))
            self.assertEqual([(n - first) // frame["stride"] for n in numbers[:-1]],
                             [*range(len(numbers) - 1)])
            self.assertIn(len(numbers), [count] if count <= 10 else range(5, 11))

    def test_thinning_leaves_out_none_of_the_sensors_that_take_turns(self):
        self.server.sql("CREATE STREAM s (t BIGINT) TIME BY t RETAIN 99999;"
                        "INSERT INTO s SELECT generate_series(1, 20000)")
        frame = self.frame_where(self.watch("SELECT t % 8 FROM s"), bool)
        counts = Counter(sensor for _, sensor in frame["rows"])
        self.assertEqual(len(counts), 8)
        self.assertLess(max(counts.values()), 2 * min(counts.values()))

    def test_a_client_that_does_not_read_is_not_cut_off(self):
        self.server = self.enterContext(Server("--max-backlog", "1KB"))
        self.server.sql("CREATE STREAM s (t BIGINT) TIME BY t")
        events = self.watch("SELECT sum(t) FROM s [ROWS 1]")
        self.frame_where(events, bool)
        self.server.sql("INSERT INTO s SELECT generate_series(1, 30000)")
        frame = self.frame_where(events, bool)
        self.assertEqual((frame["rows"], frame["change_count"]), ([["30000"]], 59999))
        events.close()
        wait_until(lambda: self.server.metrics()["weir_server_sessions"] == 1)

    def test_what_cannot_be_kept_current_is_answered_once(self):
        self.server.sql("CREATE TABLE t (k INTEGER); INSERT INTO t SELECT generate_series(1, 4)")
        for sql, has_notice, row_count in [("SELECT name FROM weir_inputs", False, 1),
                                           ("SELECT generate_series(1, 99)", False, None),
                                           ("SELECT k FROM t WHERE random() < 2", True, 4)]:
            events = dict(self.events_of(sql, "?rows=5"))
            self.assertEqual(events["result"]["kind"], "answer")
            self.assertEqual(("notices" in events, events["frame"].get("row_count")),
                             (has_notice, row_count))

    def test_a_long_snapshot_is_given_up_without_an_incident(self):
        self.server.sql("CREATE TABLE t (k INTEGER); INSERT INTO t SELECT generate_series(1, 3000)")
        self.watch("SELECT count(*) FROM t a, t b, t c WHERE (a.k + b.k + c.k) % 7 = 1")
        wait_until(lambda: self.server.metrics()["weir_server_long_statements"] == 1)
        self.assertEqual(self.rows_of("SELECT count(*) FROM weir_incidents"), [["0"]])

    def test_statements_run_as_in_a_script(self):
        events = self.events_of("CREATE TABLE t (k INT); INSERT INTO t VALUES (1);\nTABLE u")
        self.assertEqual([name for name, _ in events], ["done", "done", "error"])
        self.assertEqual((events[2][1]["error"]["line"], events[1][1]["row_count"]), (2, 1))
        refused = self.server.request("POST", "/v1/watch", "DELETE FROM t; SELEC")
        self.assertEqual((refused.status, self.rows_of("TABLE t")), (400, [["1"]]))
        for sql, sqlstate in [("SUBSCRIBE t; DELETE FROM t", "0A000"),
                              ("COPY t FROM STDIN", "0A000"),
                              ("BEGIN; DELETE FROM t", "25001"), ("BEGIN; TABLE t", "25001")]:
            self.assertEqual(self.events_of(sql)[-1][1]["error"]["sqlstate"], sqlstate, sql)
        self.assertEqual(self.rows_of("TABLE t"), [["1"]])
        for query in "?rows=1", "?rows=10001", "?rows=5x", "?once=maybe":
            response = self.server.request("POST", f"/v1/watch{query}", "TABLE t")
            self.assertEqual(response.status, 400)

    def test_a_watch_keeps_nothing_from_being_replaced_or_dropped(self):
        self.server.sql("CREATE TABLE t (k INTEGER); CREATE MATERIALIZED VIEW v AS TABLE t")
        for change in ("CREATE OR REPLACE MATERIALIZED VIEW v AS SELECT 1, k FROM t",
                       "DROP MATERIALIZED VIEW v"):
            events = self.watch("TABLE v")
            self.frame_where(events, bool)
            self.server.sql(change)
            self.assertEqual(events.next()[1]["error"]["sqlstate"], "55000")

    def test_a_watch_does_not_go_on_with_an_old_definition(self):
        self.server.sql("""CREATE TABLE t (k INTEGER); CREATE VIEW v AS TABLE t;
                           CREATE FUNCTION f(x INTEGER) RETURNS INTEGER RETURN x""")
        for change in ("VIEW v AS SELECT -k AS k FROM t",
                       "FUNCTION f(x INTEGER) RETURNS INTEGER RETURN -x"):
            events = self.watch("SELECT f(k) FROM v")
            self.frame_where(events, bool)
            self.server.sql(f"CREATE OR REPLACE {change}; INSERT INTO t VALUES (1)")
            self.assertIn("was replaced", str(events.next()))

    def test_a_long_script_gives_way_to_others(self):
        for route in "check", "watch":
            server = self.enterContext(Server("--drain-timeout", "10ms"))
            connection = server.http()
            self.addCleanup(connection.close)
            connection.request("POST", f"/v1/{route}", "DROP TABLE t;" * 1500000 + "(")
            wait_until(lambda: server.metrics()["weir_server_received_bytes_total"] > 19500000)
            self.assertEqual(server.metrics()["weir_server_sessions"], 2)
            server.stop()

    def test_long_values_are_cut_between_characters_and_wide_rows_are_few(self):
        frame = self.frame_where(self.watch("SELECT 'x' || repeat('é', 2000), E'a\\n\\nb'"), bool)
        self.assertEqual(frame["rows"], [[{"start": "x" + "é" * 999, "bytes": 4001}, "a\n\nb"]])
        wide = f"SELECT {', '.join(['n'] * 500)} FROM generate_series(1, 300) n"
        frame = self.frame_where(self.watch(wide), bool)
        self.assertEqual((len(frame["rows"]), frame["row_count"]), (200, 300))


class Files(RouteTest):
    def upload(self, name, body, status=200):
        response = self.server.request("POST", f"/v1/upload/{name}", body)
        self.assertEqual(response.status, status, response.text)
        return response.json()

    def test_an_upload_has_the_rows_that_the_command_reads(self):
        for number, name in enumerate(["access.log", "trades.csv", "traffic.pcap"]):
            path = ROOT / "examples" / name
            self.upload(f"f{number}", gzip.compress(path.read_bytes()))
            read = subprocess.run([WEIR, "--emit", "final", f"SELECT * FROM '{path}'"],
                                  capture_output=True, text=True, check=True).stdout
            self.assertEqual(Counter(self.csv_of(f"TABLE f{number}").splitlines()[1:]),
                             Counter(read.splitlines()[1:]))

    def test_a_file_with_a_time_is_a_stream_in_order_whose_last_instant_is_closed(self):
        answer = self.upload("s?file=a%20b.csv", "ts,V 1\n1700000009000,3\n1700000001000,1\n2\n")
        self.assertEqual((answer["kind"], answer["time"], answer["row_count"]), ("stream", "ts", 2))
        self.assertRegex(answer["notices"][-1]["message"], "^a b.csv:4: ")
        events = self.watch("SELECT ISTREAM(sum(v_1)) FROM s [RANGE 1 MINUTE]")
        frame = self.frame_where(events, bool)
        self.assertEqual(frame["rows"], [["2023-11-14 22:13:21+00", "1"],
                                         ["2023-11-14 22:13:29+00", "4"]])

    def test_rows_of_one_time_keep_the_order_of_the_file(self):
        for name in "s", "u?time=day":
            self.upload(name, "day,v\n2025-01-02,8\n2025-01-01,9\n2025-01-01,3\n2025-01-02,1\n")
            self.assertEqual(self.rows_of(f"SELECT v FROM {name[0]} ORDER BY _seq"),
                             [["9"], ["3"], ["8"], ["1"]])

    def test_the_count_is_of_the_rows_that_are_there(self):
        self.assertEqual(self.upload("t", 'a\nx"y\n\\.\n""\nz\n')["row_count"], 4)
        self.assertEqual(self.csv_of("TABLE t"), 'a\n"x""y"\n\\.\n""\nz\n')
        answer = self.upload("s?time=v", "k,v\nx,9223372036854775807\ny,1\n")
        self.assertEqual((answer["row_count"], answer["notices"][0]["kind"]), (1, "incident"))

    def test_the_records_of_a_changelog_are_rows(self):
        answer = self.upload("s", "_time,_op,op,_seq\n3,-,a,9\n1,+,a,8\n")
        self.assertEqual((answer["time"], answer["notice_count"]), ("time", 3))
        self.assertEqual(self.csv_of("TABLE s"), "time,file_op,op,seq\n1,+,a,8\n3,-,a,9\n")

    def test_rows_without_a_time_are_kept_in_a_table(self):
        body = 'day,note\n2024-01-02,""\n,\\.\n2024-01-01,\n'
        self.assertIn('no "day"', self.upload("t", body)["notices"][0]["message"])
        self.assertEqual(self.csv_of("TABLE t ORDER BY 1"),
                         'day,note\n2024-01-01,\n2024-01-02,""\n,\\.\n')
        self.upload("u?time=day", body, 400)
        self.assertEqual(self.upload("u?as=table", "day\n2024-01-02\n")["kind"], "table")
        self.assertEqual(self.upload("v?time=Its%20N", "Its N\n2\n1\n")["time"], "its_n")

    def test_a_file_that_is_refused_leaves_nothing(self):
        self.upload("taken", "a\n1\n")
        long_row = b"1," + b"x" * 999 + b"\n"
        for name, body, status, words in [
                ("t", "", 400, "is empty"), ("t", "d\n01/02/2024\n", 400, "date_order"),
                ("t?time=x", "a\n1\n", 400, "no column"),
                ("t?follow=true", "a\n1\n", 400, "follow"),
                ("t?format=xml", "a\n1\n", 400, "xml"), ("taken", "b\n2\n", 409, "exists"),
                ("t", gzip.compress(b"a,b\n" + long_row * 5000), 413, "more than")]:
            error = self.upload(name, body, status)["error"]
            self.assertIn(words, error["message"] + error.get("hint", ""))
            self.assertNotIn("/proc", str(error))
        self.assertEqual(self.rows_of("SELECT name, rows FROM weir_inputs"), [["taken", "1"]])

    def test_only_the_pages_need_no_secret_and_a_reader_cannot_write(self):
        self.server = self.enterContext(Server(environment={"WEIR_READ_TOKEN": "peek"}))
        pages = [self.server.request("GET", "/") for _ in range(2)]
        nonces = [re.search("'nonce-(\\w+)'", page.headers["Content-Security-Policy"])[1]
                  for page in pages]
        self.assertNotEqual(*nonces)
        self.assertIn(f'nonce="{nonces[0]}"', pages[0].text)
        self.assertIn("uplot", self.server.request("GET", "/console/licenses.txt").text)
        self.assertEqual(self.server.request("GET", "/console/..%2Fx").status, 404)
        for route in "watch", "check", "upload/t":
            self.assertEqual(self.server.request("POST", f"/v1/{route}", "SELECT 1").status, 401)
        self.server.headers = {"Authorization": "Bearer peek"}
        self.upload("t", "a\n1\n", 403)
        _, refusal = self.events_of("CREATE TABLE t (k INT)")[-1]
        self.assertEqual(refusal["error"]["sqlstate"], "25006")

    def test_a_check_runs_nothing(self):
        self.server.sql("CREATE TABLE t (k INTEGER)")
        for sql, place in [("INSERT INTO t VALUES (1); DROP TABLE t; TABLE u", None),
                           ("DELETE FROM t;\nSELECT v FROM t", (2, 8)),
                           ("CREATE TABLE u (k INT); SELEC", (1, 25))]:
            error = self.server.request("POST", "/v1/check", sql).json().get("error")
            self.assertEqual(error and (error["line"], error["column"]), place)
        self.assertEqual(self.rows_of("SELECT name, rows FROM weir_inputs"), [["t", "0"]])


VIEWS = [
    "SELECT k, v / 2, v::float8 / 2 AS half FROM s [RANGE 9] WHERE v > 3 OR k = 'it''s'",
    "SELECT k, count(*), avg(v), count(DISTINCT v) d FROM s [ROWS 7] GROUP BY k HAVING max(v) > 2",
    "SELECT count(*) FROM s [PARTITION BY k ROWS 2 RANGE 20]",
    "SELECT DISTINCT v % 3 FROM s [ROWS 6 SLIDE 3]",
    "SELECT s.k, sum(v * rate) FROM s [RANGE 15] JOIN \"Rates\" r ON r.k = s.k GROUP BY s.k",
    "SELECT s.k, r.k AS other, rate FROM s [RANGE 30] LEFT JOIN \"Rates\"(ACTUAL) r ON r.k = s.k",
    "SELECT a.t, b.t AS u FROM s [RANGE 4] a FULL JOIN s [ROWS 3] b ON a.v = b.v AND a.t < b.t",
    "SELECT ISTREAM(max(v)) FROM s [RANGE 5]",
    "SELECT DSTREAM(k) FROM s [RANGE 5]",
    "SELECT _seq AS n, _time AS at FROM s WHERE v IN (1, 2)",
    "SELECT k, v FROM s [RANGE 12] REFRESH EVERY 10",
    "SELECT * FROM (SELECT DISTINCT k, v % 5 AS w FROM s) [RANGE 50]",
    "SELECT v, rate FROM y JOIN \"Rates\"(ACTUAL) r ON r.k = y.k",
]


class Boxes(RouteTest):
    def test_the_query_of_a_root_gives_the_rows_of_its_view(self):
        self.server.sql("""CREATE STREAM s (t BIGINT, k TEXT, v INTEGER) TIME BY t;
                           CREATE STREAM y (t BIGINT, k TEXT, v INTEGER);
                           CREATE TABLE "Rates" (k TEXT PRIMARY KEY, rate INTEGER)""")
        for number, query in enumerate(VIEWS):
            self.server.sql(f"CREATE MATERIALIZED VIEW v{number} AS {query}")
        lines = self.server.sql("TABLE weir_operator_queries")
        for line in lines:
            self.assertIsNotNone(line["query"], line)
            self.server.sql("CREATE MATERIALIZED VIEW {view}_{id} AS {query}".format(**line))
        draw = random.Random(2).randrange
        for start in range(0, 60, 20):
            self.server.sql(f"""INSERT INTO "Rates" VALUES ('a', {start + 1}), ('b', {draw(9)})
                                ON CONFLICT (k) DO UPDATE SET rate = excluded.rate""")
            rows = ", ".join(f"({start + t}, '{'abc'[draw(3)]}', {draw(8)})" for t in range(20))
            self.server.sql(f"INSERT INTO s VALUES {rows}; INSERT INTO y VALUES {rows}")
            for number, query in enumerate(VIEWS):
                view, root = (self.server.sql(f"TABLE v{number}{end}") for end in ("", "_1"))
                self.assertTrue(view, query)
                names = self.names(view, root)
                self.assertCountEqual([[row[name] for name in names] for row in root],
                                      [list(row.values()) for row in view], query)

    def names(self, view, root):
        """The root's columns that are the view's. It may have more, or have renamed them."""
        return list(view[0] if set(view[0]) <= set(root[0]) else root[0])

    def test_what_sql_cannot_say_has_no_query(self):
        self.server.sql("""CREATE STREAM s (t BIGINT, v INTEGER) TIME BY t;
            CREATE MATERIALIZED VIEW v AS SELECT sum(v) FROM s [RANGE 60 SLIDE 10]""")
        self.assertEqual(self.rows_of("""SELECT DISTINCT reads, query FROM weir_operators
            JOIN weir_operator_queries USING (view, id) ORDER BY 1"""),
                         [["s", "FROM s"], [None, None]])

    def test_a_sample_leaves_the_network_as_it_is(self):
        self.server.sql("""CREATE STREAM s (t BIGINT, v INTEGER) TIME BY t RETAIN 99;
            CREATE MATERIALIZED VIEW a AS SELECT v, count(*) FROM s [RANGE 9] GROUP BY v;
            CREATE MATERIALIZED VIEW b AS
              SELECT v, count(*) FROM s [RANGE 9] WHERE v > 1 GROUP BY v""")
        self.server.sql("INSERT INTO s VALUES (1, 1), (2, 2)")
        before = self.server.sql("TABLE weir_operators")
        self.assertEqual({row["view"] for row in before if row["counts_wider"]}, {"b"})
        for line in self.server.sql("TABLE weir_operator_queries"):
            self.frame_where(self.watch(line["query"]), bool)
        self.assertEqual(self.server.sql("TABLE weir_operators"), before)

    def test_a_view_that_has_stopped_still_says_what_it_reads(self):
        self.server.sql("""CREATE TABLE o (k INTEGER); CREATE VIEW plain AS TABLE o;
            CREATE MATERIALIZED VIEW ticks AS SELECT count(*) FROM TICK(1 HOUR) [NOW];
            CREATE STREAM s (k INTEGER);
            CREATE MATERIALIZED VIEW v AS
              SELECT k FROM s JOIN o(ORIGINAL) USING (k), plain p (j)""")
        self.server.sql("INSERT INTO s VALUES (1)")
        self.server.sql("INSERT INTO o VALUES (1)")
        [view] = self.server.sql("SELECT status, reads FROM weir_views WHERE name = 'v'")
        self.assertEqual((view["status"], sorted(view["reads"])), ("stopped", ["o", "s"]))
        for line in self.server.sql("SELECT * FROM weir_operator_queries WHERE query NOTNULL"):
            self.frame_where(self.watch(line["query"]), bool)

    def test_definitions_show_no_secret(self):
        self.server.sql("""CREATE STREAM s (v INTEGER); CREATE STREAM alarms (v INTEGER);
            CREATE RULE r IF SELECT v FROM s -- was http://me:hush@h
              THEN INSERT INTO alarms;
            CREATE SINK k TO E'http:\\x2f/me:hush@127.0.0.1:1/in?key=hush'
              WITH (body = ') hush') AS WITH x AS (TABLE s) TABLE x""".replace(
                  "127.0.0.1:1", f"127.0.0.1:{self.server.http_port}"))
        shown = self.server.sql("SELECT definition, query FROM weir_definitions WHERE name = 'k'")
        self.assertRegex(shown[0]["definition"],
                         r"TO 'http://\*\*\*@.*'\s+WITH \(\.\.\.\) AS WITH x")
        self.assertEqual(shown[0]["query"], "WITH x AS (TABLE s) TABLE x")
        self.assertNotIn("hush", self.csv_of("TABLE weir_definitions"))
        rule = self.rows_of("SELECT reads, inserts_into FROM weir_views WHERE name = 'r'")
        self.assertEqual(rule, [["{s}", "{alarms}"]])
