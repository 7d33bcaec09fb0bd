/* Subqueries, arrays, rows, and the clauses of a call: their trees and their errors. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "support/parsing.h"

static void subqueries_stand_in_expressions(void **state)
{
    (void)state;
    assert_expr("(SELECT 1) + 1", "(+ (VALUE {SELECT 1}) 1)");
    assert_expr("(((SELECT 1)))", "(VALUE {SELECT 1})");
    assert_expr("((SELECT 1) + 1)", "(+ (VALUE {SELECT 1}) 1)");
    assert_expr("((SELECT 1) UNION SELECT 2 LIMIT 1)",
                "(VALUE {UNION {SELECT 1} {SELECT 2} LIMIT 1})");
    assert_expr("((SELECT 1), 2)", "(ROW (VALUE {SELECT 1}) 2)");
    assert_expr("NOT EXISTS (TABLE t) OR exists", "(OR (NOT (EXISTS {SELECT * FROM t})) exists)");
    assert_syntax_error("SELECT f(§SELECT 1)", "expected an expression", "parentheses of its own");
    assert_syntax_error("SELECT EXISTS (§1)", "expected a query", "starts with SELECT");
    assert_syntax_error("SELECT (VALUES (1) LIMIT 1 OFFSET 1§, 2)", "expected \")\"",
                        "needs a \")\"");
}

static void quantifiers_take_a_query_or_an_array(void **state)
{
    (void)state;
    assert_expr("a IN (SELECT 1)", "(= ANY a {SELECT 1})");
    assert_expr("a NOT IN ((VALUES (1)))", "(NOT (= ANY a {VALUES 1}))");
    assert_expr("a IN ((SELECT 1), 2)", "(IN a (VALUE {SELECT 1}) 2)");
    assert_expr("(a, b) IN (SELECT 1, 2)", "(= ANY (ROW a b) {SELECT 1, 2})");
    assert_expr("a + 1 != ALL (SELECT 1)", "(<> ALL (+ a 1) {SELECT 1})");
    assert_expr("a < SOME (b) = c", "(= (< ANY a b) c)");
    assert_expr("a = ANY ((SELECT b)::int[])", "(= ANY a (::integer[] (VALUE {SELECT b})))");
    assert_expr("a LIKE ANY (b)", "(like ANY a b)");
    assert_expr("a NOT LIKE ANY (b)", "(NOT (like ALL a b))");
    assert_expr("a NOT ILIKE ALL (b)", "(NOT (ilike ANY a b))");
    assert_syntax_error("SELECT a = ANY (1, §2)", "not a list", "ARRAY[1, 2, 3]");
    assert_syntax_error("SELECT a = ANY §b", "expected \"(\"", "ANY (array)");
    assert_syntax_error("SELECT §ANY (b) = a", "expected an expression", "follow an operator");
}

static void arrays_and_rows_are_built_and_taken_apart(void **state)
{
    (void)state;
    assert_expr("ARRAY[1, a] || ARRAY[]::text[]", "(|| (ARRAY 1 a) (::text[] (ARRAY)))");
    assert_expr("ARRAY(SELECT 1)", "(ARRAY {SELECT 1})");
    assert_expr("ROW() = ROW(1) OR (a, b) < row", "(OR (= (ROW) (ROW 1)) (< (ROW a b) row))");
    assert_expr("-t.a[i + 1][rows]::int",
                "(- (::integer (subscript (subscript t.a (+ i 1)) rows)))");
    assert_expr("a[1:n]", "(array_slice a 1 n)");
    assert_expr("a[:2][3:]", "(array_slice (array_slice a -2147483648 2) 3 2147483647)");
    assert_expr("a::json::jsonb ARRAY", "(::jsonb[] (::jsonb a))");
    assert_expr("a::numeric(4, 1)[3]::int ARRAY[2]", "(::integer[] (::numeric(4,1)[] a))");
    assert_expr("JSONB '{}'", "(::jsonb '{}')");
    assert_unsupported("SELECT ARRAY[§[1], [2]]", "an array of more than one dimension");
    assert_unsupported("SELECT a::int[]§[]", "an array of more than one dimension");
    assert_syntax_error("SELECT ARRAY[1 §2]", "expected \",\" or \"]\"", "ARRAY[1, 2, 3]");
    assert_syntax_error("SELECT a[§]", "expected an expression", "array[1]");
}

static void other_operators_keep_their_names(void **state)
{
    (void)state;
    assert_expr("a -> 'b' ->> 0 = c", "(= (->> (-> a 'b') 0) c)");
    assert_expr("a #> b #>> c #- d", "(#- (#>> (#> a b) c) d)");
    assert_expr("a @> b AND a <@ b AND a && b", "(AND (@> a b) (<@ a b) (&& a b))");
    assert_expr("a ? b OR a ?| b OR a ?& b", "(OR (? a b) (?| a b) (?& a b))");
    assert_expr("a ~ b OR a ~* b OR a !~ b OR a !~* b", "(OR (~ a b) (~* a b) (!~ a b) (!~* a b))");
    assert_expr("a << 1 + 2 | b # c >> d", "(>> (# (| (<< a (+ 1 2)) b) c) d)");
    assert_expr("a ^@ b", "(^@ a b)");
    assert_expr("a ~~ b OR a !~~* b", "(OR (like a b) (NOT (ilike a b)))");
}

static void keyword_operators_are_calls(void **state)
{
    (void)state;
    assert_expr("a SIMILAR TO b || c", "(~ a (similar_to_escape (|| b c)))");
    assert_expr("a NOT SIMILAR TO b ESCAPE '#'", "(NOT (~ a (similar_to_escape b '#')))");
    assert_expr("NOT (a, b) OVERLAPS (c, d)", "(NOT (overlaps a b c d))");
    assert_expr("OVERLAY(a PLACING b FROM 1 FOR 2)", "(overlay a b 1 2)");
    assert_expr("overlay(a, b, 1)", "(overlay a b 1)");
    assert_expr("GROUPING(a, b)", "(grouping a b)");
    assert_expr("LOCALTIMESTAMP - NOW", "(- (::timestamp (now)) now)");
    assert_syntax_error("SELECT (a, b) OVERLAPS §c", "a pair", "(start, end)");
    assert_syntax_error("SELECT OVERLAY(a PLACING b§)", "expected FROM", "PLACING part");
}

static void each_form_has_postgresqls_label(void **state)
{
    (void)state;
    assert_label("SELECT t.a[1][2]", "a");
    assert_label("SELECT (f(a)::int[])[1:]", "f");
    assert_label("SELECT ARRAY[1]", "array");
    assert_label("SELECT (1, 2)", "row");
    assert_label("SELECT EXISTS (SELECT 1)", "exists");
    assert_label("SELECT a IN (SELECT 1)", "?column?");
    assert_label("SELECT a SIMILAR TO b", "?column?");
    assert_label("SELECT (a, b) OVERLAPS (c, d)", "overlaps");
}

static void aggregates_have_clauses(void **state)
{
    (void)state;
    assert_expr("f(DISTINCT a, b ORDER BY c DESC, d)",
                "(f DISTINCT a b ORDER c DESC NULLS FIRST, d)");
    assert_expr("mode() WITHIN GROUP (ORDER BY a) FILTER (WHERE b)", "(mode WITHIN a FILTER b)");
    assert_expr("count(*) FILTER (WHERE a) OVER ()", "(count * FILTER a OVER RANGE * 0)");
    assert_syntax_error("SELECT f(DISTINCT a) §WITHIN GROUP (ORDER BY a)", "cannot follow DISTINCT",
                        "keep one");
    assert_syntax_error("SELECT f(a) WITHIN GROUP (§a)", "expected ORDER BY", "percentile_cont");
    assert_syntax_error("SELECT f(a) FILTER (§b)", "expected WHERE", "FILTER (WHERE");
    assert_unsupported("SELECT lag(a §IGNORE NULLS) OVER ()", "IGNORE NULLS");
    assert_unsupported("SELECT lag(a) §IGNORE NULLS OVER ()", "IGNORE NULLS");
}

static void frames_have_two_edges(void **state)
{
    (void)state;
    assert_expr("f() OVER (PARTITION BY a, b ORDER BY c)", "(f OVER BY a b ORDER c RANGE * 0)");
    assert_expr("f() OVER (ROWS 1 + 1 PRECEDING EXCLUDE NO OTHERS)", "(f OVER ROWS -(+ 1 1) 0)");
    assert_expr("f() OVER (ROWS BETWEEN 3 PRECEDING AND 1 PRECEDING)", "(f OVER ROWS -3 -1)");
    assert_expr("f() OVER (ROWS BETWEEN 1 FOLLOWING AND UNBOUNDED FOLLOWING)",
                "(f OVER ROWS +1 *)");
    assert_expr("f() OVER (ORDER BY a GROUPS BETWEEN CURRENT ROW AND 2 FOLLOWING)",
                "(f OVER ORDER a GROUPS 0 +2)");
    assert_expr("f() OVER (ORDER BY a RANGE 5 SECONDS PRECEDING)",
                "(f OVER ORDER a RANGE -(::interval '5 seconds') 0)");
    assert_expr("f() OVER (ORDER BY a RANGE INTERVAL '1' DAY PRECEDING)",
                "(f OVER ORDER a RANGE -(::interval '1 day') 0)");
}

static void impossible_frames_are_refused(void **state)
{
    (void)state;
    assert_refused("SELECT f() OVER (ROWS §UNBOUNDED FOLLOWING)", "42P20", "cannot start");
    assert_refused("SELECT f() OVER (ROWS BETWEEN 1 PRECEDING AND §UNBOUNDED PRECEDING)", "42P20",
                   "cannot end");
    assert_refused("SELECT f() OVER (ROWS §1 FOLLOWING)", "42P20", "ends before");
    assert_refused("SELECT f() OVER (ROWS §BETWEEN CURRENT ROW AND 1 PRECEDING)", "42P20",
                   "ends before");
    assert_refused("SELECT f() OVER §(ORDER BY a, b RANGE 1 PRECEDING)", "42P20", "exactly one");
    assert_refused("SELECT f() OVER §(GROUPS CURRENT ROW)", "42P20", "needs an ORDER BY");
    assert_syntax_error("SELECT f() OVER (ROWS 1§)", "PRECEDING or FOLLOWING", "OVER (PARTITION");
    assert_unsupported("SELECT f() OVER (ROWS 1 PRECEDING §EXCLUDE TIES)", "EXCLUDE in a frame");
}

static void named_windows_are_resolved(void **state)
{
    (void)state;
    assert_expr("f() OVER w WINDOW w AS (ORDER BY a ROWS 1 PRECEDING)",
                "(f OVER ORDER a ROWS -1 0)");
    assert_expr("f() OVER (v RANGE 1 PRECEDING) WINDOW w AS (PARTITION BY a), v AS (w ORDER BY b)",
                "(f OVER BY a ORDER b RANGE -1 0)");
    assert_expr("1 WINDOW w AS (ORDER BY a) ORDER BY (SELECT 2), f() OVER w",
                "1 ORDER (VALUE {SELECT 2}), (f OVER ORDER a RANGE * 0)");
    assert_expr("f() OVER w, (SELECT g() OVER w WINDOW w AS (ORDER BY a)) WINDOW w AS (ORDER BY b)",
                "(f OVER ORDER b RANGE * 0), (VALUE {SELECT (g OVER ORDER a RANGE * 0)})");
    assert_refused("SELECT f() OVER §w", "42704", "no window called \"w\"");
    assert_refused("VALUES (f() OVER §w)", "42704", "no window");
    assert_refused("SELECT (SELECT f() OVER §w) WINDOW w AS ()", "42704", "no window");
    assert_refused("SELECT 1 UNION SELECT 2 WINDOW w AS () ORDER BY f() OVER §w", "42704",
                   "no window");
    assert_refused("SELECT 1 WINDOW w AS (§w)", "42704", "no window");
    assert_refused("SELECT 1 WINDOW w AS (), §w AS ()", "42P20", "already defined");
    assert_refused("SELECT 1 WINDOW w AS (ORDER BY f() OVER §w)", "42P20", "cannot call");
    assert_refused("SELECT f() OVER §(w PARTITION BY a) WINDOW w AS ()", "42P20", "PARTITION BY");
    assert_refused("SELECT f() OVER §(w ORDER BY a) WINDOW w AS (ORDER BY b)", "42P20",
                   "already has");
    assert_refused("SELECT f() OVER §(w) WINDOW w AS (ROWS 1 PRECEDING)", "42P20", "with a frame");
}

static void every_part_of_an_expression_is_surveyed(void **state)
{
    (void)state;
    assert_mentions("SELECT f(a ORDER BY b) FILTER (WHERE c), d IN (SELECT e), ARRAY(SELECT f)",
                    "abcdef", false);
    assert_mentions(
        "SELECT f() OVER (PARTITION BY a ORDER BY b ROWS BETWEEN c PRECEDING AND d FOLLOWING)",
        "abcd", true);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(subqueries_stand_in_expressions),
        cmocka_unit_test(quantifiers_take_a_query_or_an_array),
        cmocka_unit_test(arrays_and_rows_are_built_and_taken_apart),
        cmocka_unit_test(other_operators_keep_their_names),
        cmocka_unit_test(keyword_operators_are_calls),
        cmocka_unit_test(each_form_has_postgresqls_label),
        cmocka_unit_test(aggregates_have_clauses),
        cmocka_unit_test(frames_have_two_edges),
        cmocka_unit_test(impossible_frames_are_refused),
        cmocka_unit_test(named_windows_are_resolved),
        cmocka_unit_test(every_part_of_an_expression_is_surveyed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
