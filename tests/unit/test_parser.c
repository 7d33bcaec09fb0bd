/* The trees that valid SQL gives. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "support/parsing.h"

static void names_fold_unless_quoted(void **state)
{
    (void)state;
    assert_expr("Price", "price");
    assert_expr("\"Price \"\"net\"\"\"", "Price \"net\"");
    assert_expr("T.\"Größe\"", "t.Größe");
    assert_expr("t.select", "t.select");
    assert_expr("a$1", "a$1");
}

static void strings_resolve_their_escapes(void **state)
{
    (void)state;
    assert_expr("'it''s \\n'", "'it's \\n'");
    assert_expr("E'a\\nb\\'\\\\\\x41\\101\\q'''", "'a\nb'\\AAq''");
    assert_expr("e'\\u00e9\\U0001F600\\uD83D\\uDE00'", "'é😀😀'");
    assert_expr("$$a'b$$", "'a'b'");
    assert_expr("$x$ $$ $X$ $x$", "' $$ $X$ '");
    assert_expr("'one ' -- note\n '' \n'two'", "'one two'");
}

static void comments_nest_and_end_operators(void **state)
{
    (void)state;
    assert_expr("1 /* a /* b */ c */ + -- d\n 2", "(+ 1 2)");
    assert_expr("1+/**/2", "(+ 1 2)");
    assert_expr("a<-1", "(< a -1)");
    assert_expr("a!=b", "(<> a b)");
}

static void a_minus_joins_a_number(void **state)
{
    (void)state;
    assert_expr("-9223372036854775808", "-9223372036854775808");
    assert_expr("- - .5e-3", ".5e-3");
    assert_expr("-2 ^ 2", "(^ -2 2)");
    assert_expr("-1::text", "(- (::text 1))");
    assert_expr("1 -2", "(- 1 2)");
}

static void operators_bind_as_in_postgresql(void **state)
{
    (void)state;
    assert_expr("a + b * c ^ d - e", "(- (+ a (* b (^ c d))) e)");
    assert_expr("a || b + c = d", "(= (|| a (+ b c)) d)");
    assert_expr("a OR b AND NOT c = d AND e OR f", "(OR a (AND b (NOT (= c d)) e) f)");
    assert_expr("NOT a = b IS NULL", "(NOT (ISNULL (= a b)))");
    assert_expr("a IS NULL = b", "(= (ISNULL a) b)");
    assert_expr("a = b IN (1, $2)", "(= a (IN b 1 $2))");
    assert_expr("a BETWEEN 1 + 1 AND 3 AND b", "(AND (BETWEEN a (+ 1 1) 3) b)");
    assert_expr("-a AT TIME ZONE 'UTC' * 2", "(* (timezone 'UTC' (- a)) 2)");
    assert_expr("~a + 1 & 2", "(& (~ (+ a 1)) 2)");
}

static void predicates_come_to_a_few_nodes(void **state)
{
    (void)state;
    assert_expr("a IS TRUE", "(NOT (DISTINCT a true))");
    assert_expr("a IS NOT FALSE", "(DISTINCT a false)");
    assert_expr("a IS NOT UNKNOWN", "(NOT (ISNULL a))");
    assert_expr("a NOTNULL", "(NOT (ISNULL a))");
    assert_expr("a IS NOT DISTINCT FROM b + 1", "(NOT (DISTINCT a (+ b 1)))");
    assert_expr("a NOT IN (NULL)", "(NOT (IN a NULL))");
    assert_expr("a NOT BETWEEN SYMMETRIC b AND c", "(NOT (OR (BETWEEN a b c) (BETWEEN a c b)))");
    assert_expr("a NOT ILIKE b || '%' ESCAPE '!'", "(NOT (ilike a (|| b '%') '!'))");
    assert_expr("CASE WHEN a THEN 1 END", "(CASE a 1 NULL)");
    assert_expr("CASE a WHEN 1 THEN 2 WHEN 3 THEN 4 ELSE 5 END", "(CASE OF a 1 2 3 4 5)");
}

static void keyword_spellings_are_calls(void **state)
{
    (void)state;
    assert_expr("count(*) + count(DISTINCT a)", "(+ (count *) (count DISTINCT a))");
    assert_expr("left(a, 1)", "(left a 1)");
    assert_expr("EXTRACT(HOUR FROM t)", "(extract 'hour' t)");
    assert_expr("POSITION('a' || b IN c)", "(strpos c (|| 'a' b))");
    assert_expr("SUBSTRING(a FROM 2 FOR 3)", "(substring a 2 3)");
    assert_expr("SUBSTRING(a FOR 3)", "(substring a 1 3)");
    assert_expr("substring(a, 2)", "(substring a 2)");
    assert_expr("TRIM(LEADING 'x' FROM a)", "(ltrim a 'x')");
    assert_expr("TRIM(TRAILING FROM a)", "(rtrim a)");
    assert_expr("trim(a, 'x')", "(btrim a 'x')");
    assert_expr("CURRENT_TIMESTAMP - CURRENT_DATE", "(- (now) (::date (now)))");
}

static void types_have_many_spellings(void **state)
{
    (void)state;
    assert_expr("CAST(a AS int8)::float(24)", "(::real (::bigint a))");
    assert_expr("a::double precision", "(::double precision a)");
    assert_expr("a::dec(6, 2)::numeric(6)::numeric",
                "(::numeric (::numeric(6,0) (::numeric(6,2) a)))");
    assert_expr("a::char", "(::character varying(1) a)");
    assert_expr("CHAR 'abc'", "(::text 'abc')");
    assert_expr("CHARACTER VARYING(3) 'abc'", "(::character varying(3) 'abc')");
    assert_expr("TIMESTAMP(3) WITH TIME ZONE 'x'", "(::timestamp(3) with time zone 'x')");
    assert_expr("DATE 'x' + date", "(+ (::date 'x') date)");
    assert_expr("INTERVAL '1' HOUR + INTERVAL '2' DAYS",
                "(+ (::interval '1 hour') (::interval '2 days'))");
}

static void new_keywords_are_not_reserved(void **state)
{
    (void)state;
    assert_tree("SELECT value, time, timestamp, range, rows, now, key, text, istream FROM "
                "stream",
                "{SELECT value, time, timestamp, range, rows, now, key, text, istream FROM "
                "stream}");
    assert_tree("SELECT 1 refresh, 2 AS from FROM a emit, b asof, c range, d continue",
                "{SELECT 1 AS refresh, 2 AS from FROM (((a AS emit JOIN b AS asof) JOIN c AS "
                "range) JOIN d AS continue)}");
    assert_tree("TABLE istream", "{SELECT * FROM istream}");
    assert_tree("SELECT * FROM s [PARTITION BY rows, range ROWS 1]",
                "{SELECT * FROM s[ BY rows range ROWS 1/1 ]}");
    assert_tree("CREATE STREAM if (time INT, watermark INT) TIME BY time",
                "STREAM if (time integer) (watermark integer) TIME time");
}

static void selects_have_their_clauses(void **state)
{
    (void)state;
    assert_tree("SELECT DISTINCT s.*, a b FROM 'S.csv' s (x, y) WHERE c GROUP BY 1, d HAVING "
                "e",
                "{SELECT DISTINCT s.*, a AS b FROM FILE S.csv AS s:x,y WHERE c GROUP 1 d "
                "HAVING e}");
    assert_tree("SELECT ALL 1 ORDER BY a DESC, b NULLS FIRST, c DESC NULLS LAST, d ASC",
                "{SELECT 1 ORDER a DESC NULLS FIRST, b NULLS FIRST, c DESC, d}");
    assert_tree("VALUES (1, 'a'), (2, NULL)", "{VALUES 1 'a', 2 NULL}");
}

static void joins_bind_more_tightly_than_commas(void **state)
{
    (void)state;
    assert_from("a, b JOIN c ON x NATURAL JOIN d", "(a JOIN ((b JOIN c ON x) NATURAL d))");
    assert_from("a CROSS JOIN b INNER JOIN c USING (k, l)", "((a JOIN b) JOIN c USING k,l)");
    assert_from("a JOIN b JOIN c ON x ON y", "(a JOIN (b JOIN c ON x) ON y)");
    assert_from("(a JOIN b ON x) j", "{SELECT * FROM (a JOIN b ON x)} AS j");
}

static void parentheses_hold_joins_or_queries(void **state)
{
    (void)state;
    assert_from("(((SELECT 1)))", "{SELECT 1}");
    assert_from("((SELECT 1) UNION (SELECT 2) ORDER BY 1) u",
                "{UNION {SELECT 1} {SELECT 2} ORDER 1} AS u");
    assert_from("((SELECT 1) a JOIN b ON x)", "({SELECT 1} AS a JOIN b ON x)");
    assert_from("(VALUES (1)) v (actual)", "{VALUES 1} AS v:actual");
    assert_from("(ISTREAM(TABLE a) UNION TABLE b)",
                "{UNION {ISTREAM {SELECT * FROM a}} {SELECT * FROM b}}");
    assert_from("(DSTREAM(TABLE a) [NOW] CROSS JOIN b)",
                "({DSTREAM {SELECT * FROM a}}[ RANGE 0 ] JOIN b)");
}

static void set_operations_and_outer_clauses(void **state)
{
    (void)state;
    assert_tree("SELECT 1 UNION ALL SELECT 2 INTERSECT SELECT 3 EXCEPT DISTINCT SELECT 4 "
                "ORDER BY 1",
                "{EXCEPT {UNION ALL {SELECT 1} {INTERSECT {SELECT 2} {SELECT 3}}} {SELECT 4} "
                "ORDER 1}");
    assert_tree("WITH a (x) AS (SELECT 1), b AS MATERIALIZED (SELECT 2) (SELECT 3) ORDER BY 1",
                "{WITH a:x {SELECT 1} WITH b {SELECT 2} SELECT 3 ORDER 1}");
    assert_tree("(SELECT 1 ORDER BY a) ORDER BY b", "{NESTED {SELECT 1 ORDER a} ORDER b}");
    assert_tree("WITH a AS (SELECT 1) (WITH b AS (SELECT 2) SELECT 3)",
                "{WITH a {SELECT 1} NESTED {WITH b {SELECT 2} SELECT 3}}");
}

static void stream_operators_have_two_spellings(void **state)
{
    (void)state;
    assert_tree("ISTREAM(SELECT a FROM s) ORDER BY a", "{ISTREAM {SELECT a FROM s} ORDER a}");
    assert_tree("SELECT ISTREAM(a, b AS c) FROM s ORDER BY a",
                "{ISTREAM {SELECT a, b AS c FROM s ORDER a}}");
    assert_tree("SELECT DSTREAM(DISTINCT *) FROM s", "{DSTREAM {SELECT DISTINCT * FROM s}}");
    assert_tree("SELECT DISTINCT RSTREAM(a) UNION RSTREAM(SELECT b)",
                "{UNION {RSTREAM {SELECT DISTINCT a}} {RSTREAM {SELECT b}}}");
}

static void windows_stand_on_either_side_of_an_alias(void **state)
{
    (void)state;
    assert_from("s [Now] a", "s[ RANGE 0 ] AS a");
    assert_from("s AS a [ROWS 3 SLIDE 2]", "s[ ROWS 3/2 ] AS a");
    assert_from("s [ROWS UNBOUNDED]", "s[ ]");
    assert_from("s [RANGE UNBOUNDED SLIDE 5]", "s[ RANGE UNBOUNDED SLIDE 5 ]");
    assert_from("s [RANGE 4 INCLUSIVE SLIDE 2]", "s[ RANGE 4 INCLUSIVE SLIDE 2 ]");
    assert_from("s [PARTITION BY a, b % 2 ROWS 1 RANGE 2us]",
                "s[ BY a (% b 2) ROWS 1/1 RANGE 2000ns ]");
    assert_from("s [PARTITION BY k RANGE INTERVAL '1' SECOND]", "s[ BY k RANGE 1000000000ns ]");
}

static void statements_have_their_parts(void **state)
{
    (void)state;
    assert_tree("CREATE STREAM s (t BIGINT NOT NULL, k TEXT NULL) TIME BY t IN MILLISECONDS "
                "LATENESS 5 ns PER (k) IDLE TIMEOUT 1 us FROM 's.csv' WITH (format = 'csv', "
                "null = Off, skip = 2)",
                "STREAM s (t bigint NOT NULL) (k text) TIME t IN 1000000ns LATENESS 5ns PER k "
                "IDLE 1000ns FROM s.csv format=csv null=off skip=2");
    assert_tree("CREATE STREAM s TIME BY t SLACK 0 FROM STDIN",
                "STREAM s TIME t SLACK 0 FROM stdin");
    assert_tree("CREATE STREAM s (t INT, WATERMARK FOR t AS t - 2)",
                "STREAM s (t integer) TIME t LATENESS 2");
    assert_tree("CREATE TABLE IF NOT EXISTS t (k INT PRIMARY KEY)",
                "TABLE IF NOT EXISTS t (k integer) KEY k");
    assert_tree("CREATE TABLE t (PRIMARY KEY (a, b), a BOOL)", "TABLE t (a boolean) KEY a,b");
    assert_tree("CREATE OR REPLACE VIEW v (a) AS SELECT 1", "VIEW OR REPLACE v:a {SELECT 1}");
    assert_tree("INSERT INTO s (a, values) VALUES (1, 2)", "INSERT s:a,values {VALUES 1 2}");
    assert_tree("INSERT INTO s (SELECT 1)", "INSERT s {SELECT 1}");
    assert_tree("HEARTBEAT s AT '2025-01-01'", "HEARTBEAT s AT '2025-01-01'");
    assert_tree("SUBSCRIBE v", "SUBSCRIBE {SELECT * FROM v}");
    assert_tree("EXPLAIN SUBSCRIBE ISTREAM(SELECT 1)", "EXPLAIN {ISTREAM {SELECT 1}}");
}

static void columns_are_labelled_as_in_postgresql(void **state)
{
    (void)state;
    assert_label("SELECT a + 1", "?column?");
    assert_label("SELECT a LIKE b", "?column?");
    assert_label("SELECT position(a IN b)", "position");
    assert_label("SELECT trim(a)", "btrim");
    assert_label("SELECT CURRENT_DATE", "current_date");
}

static void assert_duration(const char *text, AstDurationKind kind, int64_t amount)
{
    Parsing parsing;
    AstDuration duration;
    parsing_open(&parsing, "", 0);
    bool is_valid = sql_parse_duration(text, &parsing.arena, &duration, &parsing.error);
    assert_int_equal(is_valid, kind != AST_DURATION_ABSENT);
    if (is_valid) {
        assert_int_equal(duration.kind, kind);
        assert_int_equal(duration.amount, amount);
    }
    parsing_close(&parsing);
}

static void durations_are_exact(void **state)
{
    (void)state;
    const int64_t second = 1000000000;
    assert_duration("30s", AST_DURATION_NANOSECONDS, 30 * second);
    assert_duration("5 m", AST_DURATION_NANOSECONDS, 300 * second);
    assert_duration("1.5 HOURS", AST_DURATION_NANOSECONDS, 5400 * second);
    assert_duration("0.000000007 seconds", AST_DURATION_NANOSECONDS, 7);
    assert_duration("1e3ms", AST_DURATION_NANOSECONDS, second);
    assert_duration("2 weeks", AST_DURATION_NANOSECONDS, 1209600 * second);
    assert_duration("INTERVAL '1 day -1 hour'", AST_DURATION_NANOSECONDS, 82800 * second);
    assert_duration("2305843009213693952", AST_DURATION_TICKS, INT64_C(1) << 61);
    assert_duration("unbounded", AST_DURATION_UNBOUNDED, 0);
    assert_duration("", AST_DURATION_ABSENT, 0);
    assert_duration("1h 30m", AST_DURATION_ABSENT, 0);
}

static void a_script_is_read_one_statement_at_a_time(void **state)
{
    (void)state;
    Parsing parsing;
    parsing_accept(&parsing, "\uFEFF; SELECT ';' ;; TABLE t; -- done");
    assert_int_equal(parsing.statement->place.offset, 5);
    assert_int_equal(parsing.statement->end, 15);
    assert_int_equal(parsing.offset, 17);
    assert_true(parsing_next(&parsing));
    assert_string_equal(parsing.statement->query->select.from->name.text, "t");
    assert_true(parsing_next(&parsing));
    assert_null(parsing.statement);
    parsing_close(&parsing);
}

static void a_statement_knows_what_it_mentions(void **state)
{
    (void)state;
    assert_mentions("SELECT count(*), s.a z FROM s [PARTITION BY b ROWS 1] JOIN t USING (c) "
                    "WHERE CASE d WHEN 1 THEN e END GROUP BY f HAVING g ORDER BY h",
                    "abcdefgh", false);
    assert_mentions("CREATE TABLE t (PRIMARY KEY (a)) TIME BY b PER (c)", "abc", false);
    assert_mentions("SUBSCRIBE s", "", true);
    assert_mentions("SELECT 1 FROM s NATURAL JOIN t", "", true);
    assert_mentions("SELECT 1 FROM s t (a)", "", true);
    assert_mentions("WITH w (a) AS (SELECT b) SELECT 1", "b", true);

    Parsing parsing;
    parsing_accept(&parsing, "SELECT $3, $1");
    assert_int_equal(parsing.statement->parameter_count, 3);
    parsing_close(&parsing);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_fold_unless_quoted),
        cmocka_unit_test(strings_resolve_their_escapes),
        cmocka_unit_test(comments_nest_and_end_operators),
        cmocka_unit_test(a_minus_joins_a_number),
        cmocka_unit_test(operators_bind_as_in_postgresql),
        cmocka_unit_test(predicates_come_to_a_few_nodes),
        cmocka_unit_test(keyword_spellings_are_calls),
        cmocka_unit_test(types_have_many_spellings),
        cmocka_unit_test(new_keywords_are_not_reserved),
        cmocka_unit_test(selects_have_their_clauses),
        cmocka_unit_test(joins_bind_more_tightly_than_commas),
        cmocka_unit_test(parentheses_hold_joins_or_queries),
        cmocka_unit_test(set_operations_and_outer_clauses),
        cmocka_unit_test(stream_operators_have_two_spellings),
        cmocka_unit_test(windows_stand_on_either_side_of_an_alias),
        cmocka_unit_test(statements_have_their_parts),
        cmocka_unit_test(columns_are_labelled_as_in_postgresql),
        cmocka_unit_test(durations_are_exact),
        cmocka_unit_test(a_script_is_read_one_statement_at_a_time),
        cmocka_unit_test(a_statement_knows_what_it_mentions),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
