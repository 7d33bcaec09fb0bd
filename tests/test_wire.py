"""PostgreSQL's protocol, message by message: simple and extended queries, COPY and cancelling."""

import struct

from wire_client import (COPY_DONE, FLUSH, SYNC, TERMINATE, bind, close, copy_data, describe,
                         execute, message, parse, query, run)
from wire_harness import WireTest


class SimpleQueries(WireTest):
    def test_each_statement_has_its_answer(self):
        self.check(query("INSERT INTO t VALUES (4, 'd'), (5, NULL);"
                         "UPDATE t SET v = 'x' WHERE k = 1;"
                         "DELETE FROM t WHERE k = 2 RETURNING k; SELECT * FROM t WHERE k > 3 "
                         "ORDER BY k; SELECT k FROM t WHERE false; -- the end"),
                   "C INSERT 0 2 | C UPDATE 1 | T k:23 | D 2 | C DELETE 1 | T k:23,v:25 | D 4,d | "
                   "D 5,NULL | C SELECT 2 | T k:23 | C SELECT 0 | Z I")

    def test_empty_queries(self):
        for sql in ["", " ;; ", "/* nothing */"]:
            self.check(query(sql), "I | Z I")

    def test_a_query_is_one_transaction(self):
        self.check(query("DELETE FROM t; INSERT INTO t VALUES (1), (1); SELECT 1"),
                   "C DELETE 3 | E 23505 | Z I")
        self.check_keys(1, 2, 3)

    def test_a_query_may_control_transactions(self):
        self.check(query("BEGIN; DELETE FROM t WHERE k = 1; COMMIT; DELETE FROM t; SELECT 1 / 0"),
                   "C BEGIN | C DELETE 1 | C COMMIT | C DELETE 2 | E 22012 | Z I")
        self.check(query("DELETE FROM t; BEGIN"), "C DELETE 2 | C BEGIN | Z T")
        self.check(query("SELECT 1 / 0; ROLLBACK"), "E 22012 | Z E")
        self.check(query("SELECT 1"), "E 25P02 | Z E")
        self.check(query("COMMIT"), "N 00000 | C ROLLBACK | Z I")
        self.check_keys(2, 3)

    def test_a_syntax_error_anywhere_runs_nothing(self):
        self.check(query("BEGIN; DELETE FROM t; COMMIT; SELCT 1"), "E 42601 | Z I")
        self.check_keys(1, 2, 3)
        self.check(query("BEGIN"), "C BEGIN | Z T")
        self.check(query("SELCT 1"), "E 42601 | Z E")

    def test_positions_count_characters_from_the_start(self):
        for sql in ["SELECT 'é';\n SELECT 'ü', nowhere FROM t", "SELECT 'é',\r\n\t1 1 nowhere"]:
            self.client.ask(query(sql))
            place = sql.index("nowhere") if "FROM" in sql else sql.rindex("1")
            self.assertEqual(self.client.report["P"], str(place + 1))

    def test_an_error_has_its_detail_and_hint(self):
        self.check(parse("SELECT $1", types=(23,)) + bind("x") + SYNC, "1 | E 22P02 | Z I")
        self.assertIn("$1", self.client.report["D"])
        self.check(query("SET nonsense = 1"), "E 42704 | Z I")
        self.assertIn("SHOW ALL", self.client.report["H"])

    def test_changed_variables_are_reported(self):
        self.check(query("SET application_name = 'a'"), "C SET | S application_name=a | Z I")
        self.check(query("SET application_name = 'a'"), "C SET | Z I")
        self.check(query("BEGIN; SET application_name = 'b'"),
                   "C BEGIN | C SET | S application_name=b | Z T")
        self.check(query("ROLLBACK"), "C ROLLBACK | S application_name=a | Z I")
        self.client.ask(query("SET application_name = 'c'; SELECT 1; SELECT 1 / 0"))
        self.assertEqual(self.client.variables["application_name"], "a")
        self.client.ask(query("SELECT set_config('application_name', 'd', false)"))
        self.assertEqual(self.client.variables["application_name"], "d")

    def test_notices(self):
        self.check(query("DROP TABLE IF EXISTS nothing"), "N 00000 | C DROP TABLE | Z I")
        self.check(query("SET client_min_messages = warning; DROP TABLE IF EXISTS nothing"),
                   "C SET | C DROP TABLE | Z I")

    def test_a_large_answer_arrives_whole(self):
        self.client.send(query("SELECT n, repeat('x', 1000) FROM generate_series(1, 5000) g(n) "
                               "ORDER BY n"))
        self.assertEqual(self.client.until("Z")[1:-2],
                         [f"D {n},{'x' * 1000}" for n in range(1, 5001)])

    def test_terminate_rolls_back(self):
        self.check(query("BEGIN; DELETE FROM t") + TERMINATE, "C BEGIN | C DELETE 3 | Z T")
        self.assertEqual(self.client.receive(), "closed")
        self.client = self.connect()
        self.check_keys(1, 2, 3)


class ExtendedQueries(WireTest):
    def test_the_usual_round(self):
        for key, rows in [("2", "D 2,b | C SELECT 1"), ("9", "C SELECT 0"), (None, "C SELECT 0")]:
            self.check(parse("SELECT * FROM t WHERE k = $1") + bind(key) + describe("P")
                       + execute() + SYNC, f"1 | 2 | T k:23,v:25 | {rows} | Z I")

    def test_describing_runs_nothing(self):
        self.check(parse("UPDATE t SET v = $2 WHERE k = $1 RETURNING k", "s") + describe("S", "s")
                   + parse("DELETE FROM t WHERE k > $1", types=(20, 25)) + describe("S")
                   + bind("0", "unused") + describe("P") + SYNC,
                   "1 | t 23,25 | T k:23 | 1 | t 20,25 | n | 2 | n | Z I")
        self.check_keys(1, 2, 3)

    def test_binary_values(self):
        two = struct.pack("!i", 2)
        for types in [(), (23,), (705,)]:
            self.check(parse("SELECT k, k, v FROM t WHERE k = $1", types=types)
                       + bind(two, formats=(1,), results=(1, 0, 1)) + describe("P") + execute()
                       + SYNC, "1 | 2 | T k:23*,k:23,v:25* | D 00000002,2,b | C SELECT 1 | Z I")
        self.check(bind(two + b"\0", formats=(1,)) + SYNC, "E 22P03 | Z I")

    def test_a_declared_type_reads_the_text(self):
        self.check(parse("SELECT $1 AS a", types=(16,)) + bind("yes") + describe("P") + execute()
                   + SYNC, "1 | 2 | T a:16 | D t | C SELECT 1 | Z I")
        self.assertRegex(self.client.ask(bind("perhaps"), execute(), SYNC), r"E 22P02 \| Z I$")

    def test_the_empty_statement(self):
        self.check(parse("") + describe("S") + bind() + describe("P") + execute() + SYNC,
                   "1 | t | n | 2 | n | I | Z I")

    def test_a_statement_is_one_statement(self):
        self.check(parse("SELECT 1; SELECT 2") + SYNC, "E 42601 | Z I")
        self.check(parse("SELECT 1; -- one") + SYNC, "1 | Z I")

    def test_a_named_statement_is_checked_at_once(self):
        self.check(parse("SELECT nowhere FROM t", "s") + SYNC, "E 42703 | Z I")
        self.check(parse("SELECT 1", "s") + parse("SELECT 2", "s") + SYNC, "1 | E 42P05 | Z I")
        self.check(close("S", "s") + close("S", "s") + bind(name="s") + SYNC,
                   "3 | 3 | E 26000 | Z I")

    def test_a_simple_query_ends_the_unnamed_statement(self):
        self.check(parse("SELECT 1") + SYNC, "1 | Z I")
        self.check(query(""), "I | Z I")
        self.check(bind() + SYNC, "E 26000 | Z I")

    def test_sql_frees_statements(self):
        for sql, tag in [("DEALLOCATE S", "DEALLOCATE"), ("DEALLOCATE ALL", "DEALLOCATE ALL"),
                         ("DISCARD ALL", "DISCARD ALL")]:
            self.check(parse("SELECT 1", "s") + SYNC, "1 | Z I")
            self.check(parse(sql) + bind() + describe("P") + execute() + SYNC,
                       f"1 | 2 | n | C {tag} | Z I")
            self.check(bind(name="s") + SYNC, "E 26000 | Z I")
        self.check(query("DEALLOCATE s"), "E 26000 | Z I")

    def test_a_statement_keeps_the_columns_that_it_was_described_with(self):
        self.check(parse("DELETE FROM t RETURNING *", "s") + describe("S", "s") + SYNC,
                   "1 | t | T k:23,v:25 | Z I")
        self.check(query("ALTER TABLE t ADD COLUMN w INTEGER"), "C ALTER TABLE | Z I")
        self.assertRegex(self.client.ask(bind(name="s"), execute(), SYNC), r"E 0A000 \| Z I$")
        self.assertEqual(self.client.report["R"], "RevalidateCachedQuery")
        self.check_keys(1, 2, 3)

    def test_row_limits(self):
        self.check(parse("SELECT k FROM t ORDER BY k") + bind() + execute(limit=2) + FLUSH,
                   "1 | 2 | D 1 | D 2 | s", last="s")
        self.check(describe("P") + execute(limit=1) + execute(limit=1) + execute() + SYNC,
                   "T k:23 | D 3 | s | C SELECT 0 | C SELECT 0 | Z I")

    def test_several_portals_of_one_statement(self):
        self.check(parse("SELECT k FROM t WHERE k >= $1 ORDER BY k") + bind("1", portal="a")
                   + bind("2", portal="b") + execute("a", 1) + execute("b", 1) + parse("SELECT 9")
                   + execute("a") + execute("b") + bind(portal="b") + SYNC,
                   "1 | 2 | 2 | D 1 | s | D 2 | s | 1 | D 2 | D 3 | C SELECT 2 | D 3 | "
                   "C SELECT 1 | E 42P03 | Z I")

    def test_a_portal_lasts_as_long_as_its_transaction(self):
        start = parse("SELECT k FROM t ORDER BY k") + bind(portal="p") + execute("p", 1) + SYNC
        self.check(start, "1 | 2 | D 1 | s | Z I")
        self.check(execute("p") + SYNC, "E 34000 | Z I")

        self.check(query("BEGIN"), "C BEGIN | Z T")
        self.check(start, "1 | 2 | D 1 | s | Z T")
        self.check(query("DELETE FROM t"), "C DELETE 3 | Z T")
        self.check(execute("p", 1) + SYNC, "D 2 | s | Z T")
        self.check(query("SELECT 1 / 0"), "E 22012 | Z E")
        self.check(execute("p", 1) + SYNC, "E 25P02 | Z E")

        self.check(query("ROLLBACK; BEGIN"), "C ROLLBACK | C BEGIN | Z T")
        self.check(start, "1 | 2 | D 1 | s | Z T")
        self.check(query("COMMIT; BEGIN"), "C COMMIT | C BEGIN | Z T")
        self.check(execute("p") + SYNC, "E 34000 | Z E")

    def test_a_write_runs_once(self):
        self.check(run("DELETE FROM t WHERE k = 1") + execute() + SYNC,
                   "1 | 2 | C DELETE 1 | E 55000 | Z I")
        self.check_keys(1, 2, 3)

    def test_an_error_skips_to_sync_and_undoes_all_since_the_last(self):
        insert = [run(f"INSERT INTO t VALUES ({key})") for key in range(7)]
        self.check(insert[4] + SYNC + insert[5] + insert[1] + insert[6] + query("DELETE FROM t")
                   + SYNC + insert[0] + SYNC, "1 | 2 | C INSERT 0 1 | Z I")
        self.check(b"", "1 | 2 | C INSERT 0 1 | 1 | 2 | E 23505 | Z I")
        self.check(b"", "1 | 2 | C INSERT 0 1 | Z I")
        self.check_keys(0, 1, 2, 3, 4)

    def test_nobody_sees_a_write_before_its_sync(self):
        self.check(run("DELETE FROM t") + FLUSH, "1 | 2 | C DELETE 3", last="C")
        count = query("SELECT count(*) FROM t")
        other = self.connect()
        self.assertIn("D 3", other.ask(count))
        self.check(SYNC, "Z I")
        self.assertIn("D 0", other.ask(count))

    def test_a_declared_cursor_can_be_described(self):
        self.client.ask(query('BEGIN; DECLARE "a ""b" CURSOR FOR SELECT v FROM t'))
        self.check(describe("P", 'a "b') + describe("P", "c") + SYNC, "T v:25 | E 34000 | Z E")

    def test_messages_may_be_cut_anywhere(self):
        for byte in parse("SELECT $1::text") + bind("a") + execute() + SYNC:
            self.client.send(bytes([byte]))
        self.check(b"", "1 | 2 | D a | C SELECT 1 | Z I")


class Copy(WireTest):
    def test_in_and_out_in_a_simple_query(self):
        self.check(query("COPY t FROM STDIN; COPY (SELECT * FROM t WHERE k > 3 ORDER BY k) "
                         "TO STDOUT (FORMAT csv, HEADER)"), "G", last="G")
        self.check(copy_data("4\td\n5") + FLUSH + copy_data("") + copy_data("\t\\N\n") + COPY_DONE,
                   "C COPY 2 | H | d k,v | d 4,d | d 5, | c | C COPY 2 | Z I")

    def test_in_and_out_in_an_extended_query(self):
        self.check(parse("COPY t FROM STDIN") + bind() + describe("P") + execute() + SYNC,
                   "1 | 2 | n | G", last="G")
        self.check(copy_data("4\td\n") + COPY_DONE + SYNC, "C COPY 1 | Z I")
        self.check(parse("COPY (SELECT k FROM t WHERE k > 2 ORDER BY k) TO STDOUT") + describe("S")
                   + bind() + execute(limit=1) + SYNC,
                   "1 | t | n | 2 | H | d 3 | d 4 | c | C COPY 2 | Z I")

    def test_a_failure_keeps_no_row(self):
        for ending, code in [(message("f", b"no more\0"), "57014"),
                             (copy_data("x\ty\n") + COPY_DONE, "22P02")]:
            self.check(query("COPY t FROM STDIN"), "G", last="G")
            self.check(copy_data("4\td\n") + ending + copy_data("5\te\n"), f"E {code} | Z I")
            self.check(run("COPY t FROM STDIN") + SYNC, "1 | 2 | G", last="G")
            self.check(copy_data("4\td\n") + ending + SYNC, f"E {code} | Z I")
        self.check_keys(1, 2, 3)

    def test_another_message_ends_it(self):
        self.check(query("COPY t FROM STDIN"), "G", last="G")
        self.check(copy_data("4\td\n") + query("DELETE FROM t"), "E 08P01 | Z I")
        self.check_keys(1, 2, 3)


class Subscriptions(WireTest):
    def changes(self, count):
        """Without their times."""
        return [self.client.receive().replace("\t", ",").split(",", 1)[1] for _ in range(count)]

    def test_a_plain_query_keeps_sending(self):
        self.check(query("SUBSCRIBE SELECT k FROM t WHERE k > 3"), "T _time:1184,_diff:20,k:23",
                   last="T")
        other = self.connect()
        other.ask(query("INSERT INTO t VALUES (4)"))
        self.assertEqual(self.changes(1), ["1,4"])
        other.ask(query("UPDATE t SET k = 5 WHERE k = 4"))
        self.assertEqual(self.changes(2), ["-1,4", "1,5"])
        self.client.cancel()
        self.check(b"", "E 57014 | Z I")

    def test_what_comes_before_it_is_committed(self):
        other = self.connect()
        other.ask(query("CREATE STREAM s (n INTEGER) RETAIN 9 ROWS"))
        for write, name in [("INSERT INTO s VALUES (7)", "s"), ("UPDATE t SET v = '7'", "t")]:
            self.connect().ask(query(f"{write}; SUBSCRIBE SELECT k FROM t WHERE k > 3"), last="T")
            self.assertRegex(other.ask(query(f"SELECT * FROM {name}")), r"7 \| C SELECT")

    def test_copy_sends_each_change_at_once(self):
        self.check(query("COPY (SUBSCRIBE SELECT k FROM t WHERE k > 3) TO STDOUT"), "H", last="H")
        self.connect().ask(query("INSERT INTO t VALUES (4)"))
        self.assertEqual(self.changes(1), ["1,4"])

    def test_a_page_has_the_rows_that_there_are(self):
        self.check(parse("SUBSCRIBE SELECT k FROM t") + bind() + execute(limit=2) + FLUSH, "1 | 2",
                   last="2")
        self.assertEqual((self.changes(2), self.client.receive()), (["1,1", "1,2"], "s"))
        self.client.send(execute(limit=2), execute(limit=2), FLUSH)
        self.assertEqual((self.changes(1), self.client.receive()), (["1,3"], "s"))
        self.connect().ask(query("DELETE FROM t WHERE k = 1"))
        self.assertEqual((self.changes(1), self.client.receive()), (["-1,1"], "s"))
        self.check(close("P") + SYNC, "3 | Z I")


class Cancelling(WireTest):
    def check_cancel(self, sql, expected):
        """The empty query's answer shows that the server has read what follows it."""
        self.check(query("") + query(sql), "I | Z I")
        self.client.cancel()
        self.assertRegex(self.client.ask(), expected)

    def test_a_waiting_writer(self):
        writer = self.connect()
        writer.ask(query("BEGIN; DELETE FROM t WHERE k = 1"))
        self.check_cancel("DELETE FROM t", r"^E 57014 \| Z I$")
        writer.ask(query("COMMIT"))
        self.check_keys(2, 3)

    def test_long_work(self):
        self.check_cancel("SELECT count(*) FROM generate_series(1, 100000000000)",
                          r"E 57014 \| Z I$")

    def test_a_fetch(self):
        self.client.ask(query("BEGIN; DECLARE c CURSOR FOR SUBSCRIBE t; FETCH 3 c"))
        self.check(query("FETCH c"), "T _time:1184,_diff:20,k:23,v:25", last="T")
        self.client.cancel()
        self.check(b"", "E 57014 | Z E")

    def test_copy_from_stdin(self):
        self.check_cancel("COPY t FROM STDIN", r"^G \| E 57014 \| Z I$")

    def test_an_answer_that_is_being_sent(self):
        self.check(query("SELECT repeat('x', 1000) FROM generate_series(1, 30000)"),
                   "T repeat:25", last="T")
        self.client.cancel()
        messages = self.client.until("Z")
        self.assertEqual(messages[-2:], ["E 57014", "Z I"])
        self.assertLess(len(messages), 30000)

    def test_it_takes_the_key_and_a_running_statement(self):
        self.client.cancel()
        self.check(query("COPY t FROM STDIN"), "G", last="G")
        self.client.cancel(self.client.key[:-1] + bytes([self.client.key[-1] ^ 1]))
        self.check(COPY_DONE, "C COPY 0 | Z I")

    def test_statement_timeout(self):
        answer = self.client.ask(query("SET statement_timeout = 20; SUBSCRIBE t"))
        self.assertRegex(answer, r"E 57014 \| Z I$")
        self.assertIn("timeout", self.client.report["M"])
