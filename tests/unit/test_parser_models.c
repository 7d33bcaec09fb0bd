/* The syntax of the stream models: modes, loops, rules, sinks and functions in C. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "support/parsing.h"

static void a_mode_follows_the_name_or_the_alias(void **state)
{
    (void)state;
    assert_from("t(ACTUAL) p", "t AS p ACTUAL");
    assert_from("public.t AS p (ORIGINAL RESTART)", "t AS p RESTART");
    assert_from("(TABLE t) p (a) (RETROACTIVE)", "{SELECT * FROM t} AS p:a RETROACTIVE");
    assert_from("t((a, b) RETROACTIVE, (c) ORIGINAL RESTART, (d) ORIGINAL)",
                "t a RETROACTIVE b RETROACTIVE c RESTART d ORIGINAL");
    assert_from("t FOR SYSTEM_TIME AS OF s.ts AS p", "t AS p ACTUAL AT s.ts");
    assert_from("t p FOR SYSTEM_TIME AS OF s.ts", "t AS p ACTUAL AT s.ts");
    assert_from("t p (\"actual\")", "t AS p:actual");
    assert_from("f((a), (b)) p (actual)", "(f a b) AS p:actual");
    assert_syntax_error("FROM t((a) §ACTUL)", "expected RETROACTIVE", "the forms are");
    assert_syntax_error("FROM t((a) ACTUAL, (§a) ORIGINAL)", "already has a mode", "once");
    assert_syntax_error("FROM t(ACTUAL) §FOR SYSTEM_TIME AS OF x", "already has a mode", "one");
    assert_syntax_error("FROM 'f.csv' §(ACTUAL)", "only a table", "prices(ACTUAL)");
}

static void continue_binds_tighter_than_a_join(void **state)
{
    (void)state;
    assert_from("STREAM(t) CONTINUE a CONTINUE 'b.csv' NATURAL JOIN r",
                "(((STREAM{SELECT * FROM t} CONTINUE a) CONTINUE FILE b.csv) NATURAL r)");
    assert_from("r JOIN a CONTINUE b ON c", "(r JOIN (a CONTINUE b) ON c)");
    assert_from("(a CONTINUE b) [RANGE 5] AS x", "(a CONTINUE b)[ RANGE 5 ] AS x");
    assert_from("STREAM(SELECT 1) continue, stream asof",
                "(STREAM{SELECT 1} AS continue JOIN stream AS asof)");
    assert_syntax_error("FROM STREAM(t§, u)", "expected \")\"", "STREAM(table)");
}

static void an_asof_join_is_inner_or_left(void **state)
{
    (void)state;
    assert_from("a ASOF JOIN b USING (k, t)", "(a ASOF JOIN b USING k,t)");
    assert_from("a ASOF INNER JOIN b ON c", "(a ASOF JOIN b ON c)");
    assert_from("a x ASOF LEFT OUTER JOIN b ON c", "(a AS x ASOF LEFT JOIN b ON c)");
    assert_from("a LEFT ASOF JOIN b ON c", "(a ASOF LEFT JOIN b ON c)");
    assert_syntax_error("FROM a §ASOF RIGHT JOIN b ON c", "cannot be NATURAL, RIGHT", "[LEFT]");
}

static void ever_stands_where_istream_does(void **state)
{
    (void)state;
    assert_tree("SELECT EVER(a) FROM s LIMIT 1", "{EVER {SELECT a FROM s LIMIT 1}}");
    assert_from("EVER(TABLE t) [NOW]", "{EVER {SELECT * FROM t}}[ RANGE 0 ]");
    assert_tree("SELECT ever FROM ever", "{SELECT ever FROM ever}");
}

static void a_loop_counts_up_or_down(void **state)
{
    (void)state;
    assert_tree(
        "SELECT 1 FROM s FOR (t = 1; t == 1; t++) { WindowIs(s, 0, t); WindowIs('f', t, 9) }",
        "{LOOP {SELECT 1 FROM s} t=1 WHILE (= t 1) UP; s 0 t; f t 9}");
    assert_tree("SELECT 1 FOR (t=-1;;++t) { WindowIs(s, 0, t); }",
                "{LOOP {SELECT 1} t=-1 UP; s 0 t}");
    assert_tree("SELECT 1 FOR (t = 9; t > 0; t--) { WindowIs(s, 0, t); } -- t--",
                "{LOOP {SELECT 1} t=9 WHILE (> t 0) DOWN; s 0 t}");
    assert_tree("SELECT 1 FOR (t = 9;; --t) { WindowIs(s, 0, t) }",
                "{LOOP {SELECT 1} t=9 DOWN; s 0 t}");
    assert_tree("SELECT 1 FOR (t = 9;; -- the step\n t -- is two\n -= 2) { WindowIs(s, 0, t) }",
                "{LOOP {SELECT 1} t=9 DOWN 2; s 0 t}");
    assert_tree("SELECT 1 FOR (t = a;; t += 5 MINUTES) { WindowIs(s, t - 1h, t) }",
                "{LOOP {SELECT 1} t=a UP (::interval '5 minutes'); s (- t (::interval '1 h')) t}");
    assert_syntax_error("SELECT 1 FOR (t = 1;; §u++) {}", "the loop's variable", "t += length");
    assert_syntax_error("SELECT 1 FOR (t = 1;; t §*= 2) {}", "expected ++", "t += length");
    assert_syntax_error("SELECT 1 FOR (t = 1;; t++) { §}", "expected WindowIs", "the form is");
    assert_syntax_error("SELECT (SELECT 1 FOR (t = 1;; t++) { WindowIs(s, 0, t) }) §== 1",
                        "no == operator", "single =");
}

static void a_stream_has_events_and_keeps_history(void **state)
{
    (void)state;
    assert_tree("CREATE STREAM s TIME BY t LATENESS 2 PER (a) INTERVAL EVENTS PER (k) UNTIL e "
                "RETAIN 5 ROWS FROM 'f'",
                "STREAM s TIME t LATENESS 2 PER a EVENTS PER k UNTIL e RETAIN 5 ROWS FROM f");
    assert_tree("CREATE STREAM s FROM 'f' RETAIN 3 TIME BY t INTERVAL EVENTS",
                "STREAM s TIME t EVENTS RETAIN 3 FROM f");
    assert_syntax_error("CREATE STREAM s INTERVAL §EVENT", "expected EVENTS", "[UNTIL column]");
    assert_refused("CREATE TABLE t (a INT) §RETAIN 1 HOUR", "42P16", "only a stream");
    assert_refused("CREATE TABLE t (a INT) §INTERVAL EVENTS", "42P16", "only a stream");
    assert_refused("CREATE STREAM s RETAIN 1 §RETAIN 2 ROWS", "42P16", "already declared");
}

static void a_sink_sends_a_query(void **state)
{
    (void)state;
    assert_tree("CREATE SINK IF NOT EXISTS k TO 'f' WITH (format = 'csv') AS TABLE s",
                "SINK IF NOT EXISTS k {SELECT * FROM s} TO f format=csv");
    assert_tree("CREATE OR REPLACE SINK k TO stdout AS SELECT 1 WITH RESET",
                "SINK OR REPLACE k {SELECT 1} TO stdout RESET");
    assert_syntax_error("CREATE SINK k TO §out.csv AS TABLE s", "in single quotes", "TO '");
}

static void a_rule_has_a_condition_and_actions(void **state)
{
    (void)state;
    assert_tree("CREATE RULE C:2 ON a, b IF SELECT x FROM a WHERE x == 1 THEN CALL f(x)",
                "RULE c:2 {SELECT x FROM a WHERE (= x 1)} ON a,b CALL (f x)");
    assert_tree("CREATE RULE r IF SELECT k FROM t PER (k) AFTER 2 THEN INSERT INTO s (a) "
                "ON CLEAR SEND TO 'f' WITH RESET",
                "RULE r {SELECT k FROM t} PER k AFTER 2 INTO s:a CLEAR TO f RESET");
    assert_tree("CREATE RULE r IF FROM t |> SELECT k PER (k) THEN SEND TO 'f' WITH (a = 1)",
                "RULE r {|SELECT k FROM t} PER k TO f a=1");
    assert_from("t per (k)", "t AS per:k");
    assert_syntax_error("CREATE RULE r IF FROM t §AFTER 2 THEN CALL f()", "AFTER needs PER",
                        "PER (");
    assert_syntax_error("CREATE RULE r IF FROM t THEN CALL f() §ON CLEAR CALL g()",
                        "ON CLEAR needs PER", "PER (");
    assert_syntax_error("CREATE RULE r IF FROM t THEN CALL f() §ON CLEAR CALL g()",
                        "ON CLEAR needs PER", "PER ()");
    assert_tree("CREATE RULE r IF SELECT k FROM t PER () AFTER 2 THEN CALL f()",
                "RULE r {SELECT k FROM t} PER () AFTER 2 CALL (f)");
    assert_syntax_error("CREATE RULE r IF FROM t THEN SEND TO stdout§, SEND TO 'f'",
                        "a rule has one action", "two rules");
    assert_syntax_error("CREATE RULE r IF FROM t THEN §f(x)", "expected CALL", "the actions are");
    assert_syntax_error("CREATE RULE r IF FROM t§", "expected THEN", "THEN action");
}

static void what_runs_is_dropped_or_restarted(void **state)
{
    (void)state;
    assert_tree("DROP RULE IF EXISTS r, C:2", "DROP RULE IF EXISTS OF r,c:2");
    assert_tree("DROP SINK k", "DROP SINK OF k");
    assert_tree("DROP AGGREGATE g(INT) CASCADE", "DROP AGGREGATE OF g CASCADE");
    assert_tree("ALTER MATERIALIZED VIEW v RESTART", "RESTART MATERIALIZED v");
    assert_tree("ALTER SINK k RESTART", "RESTART SINK k");
    assert_unsupported("ALTER RULE r §RENAME TO q", "this form of ALTER");
}

static void functions_and_aggregates_are_written_in_c(void **state)
{
    (void)state;
    assert_tree("CREATE FUNCTION f(INT) RETURNS VOID AS 'lib', 'sym' VOLATILE LANGUAGE C",
                "FUNCTION f (_ integer) RETURNS unknown ACTION VOLATILE IN lib AS sym");
    assert_tree("CREATE OR REPLACE AGGREGATE g(INT) RETURNS INT LANGUAGE 'c' AS 'lib'",
                "FUNCTION OR REPLACE g (_ integer) RETURNS integer AGGREGATE IN lib");
    assert_refused("CREATE FUNCTION §f() RETURNS INT LANGUAGE C RETURN 1", "42P13", "its library");
    assert_refused("CREATE AGGREGATE §g(INT) RETURNS INT RETURN 1", "42P13", "written in C");
    assert_refused("CREATE FUNCTION §f() RETURNS VOID RETURN 1", "42P13", "return nothing");
    assert_unsupported("CREATE AGGREGATE g(INT) §(SFUNC = f)",
                       "an aggregate made of SFUNC and STYPE");
}

static void the_new_clauses_mention_columns(void **state)
{
    (void)state;
    assert_mentions("SELECT 1 FROM t((a) ACTUAL), u FOR SYSTEM_TIME AS OF b", "ab", false);
    assert_mentions("SELECT 1 FROM a CONTINUE b", "", true);
    assert_mentions("CREATE RULE r IF SELECT a PER (b) THEN CALL f(c) ON CLEAR CALL f(d)", "abcd",
                    false);
    assert_mentions("CREATE STREAM s INTERVAL EVENTS PER (a) UNTIL b", "ab", false);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_mode_follows_the_name_or_the_alias),
        cmocka_unit_test(continue_binds_tighter_than_a_join),
        cmocka_unit_test(an_asof_join_is_inner_or_left),
        cmocka_unit_test(ever_stands_where_istream_does),
        cmocka_unit_test(a_loop_counts_up_or_down),
        cmocka_unit_test(a_stream_has_events_and_keeps_history),
        cmocka_unit_test(a_sink_sends_a_query),
        cmocka_unit_test(a_rule_has_a_condition_and_actions),
        cmocka_unit_test(what_runs_is_dropped_or_restarted),
        cmocka_unit_test(functions_and_aggregates_are_written_in_c),
        cmocka_unit_test(the_new_clauses_mention_columns),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
