/* Joins, functions in FROM, grouping sets, and the clauses that end a query. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "support/parsing.h"

static void joins_may_be_outer_or_lateral(void **state)
{
    (void)state;
    assert_from("a LEFT JOIN b ON x RIGHT OUTER JOIN c USING (k)",
                "((a LEFT JOIN b ON x) RIGHT JOIN c USING k)");
    assert_from("a NATURAL FULL JOIN b", "(a FULL NATURAL b)");
    assert_from("a JOIN b LEFT JOIN c ON x ON y", "(a JOIN (b LEFT JOIN c ON x) ON y)");
    assert_from("a, LATERAL (SELECT 1) b", "(a JOIN LATERAL {SELECT 1} AS b)");
    assert_from("a LEFT JOIN LATERAL f(x) ON y", "(a LEFT JOIN LATERAL (f x) ON y)");
    assert_syntax_error("SELECT * FROM a LEFT §b", "expected JOIN", "LEFT | RIGHT");
    assert_syntax_error("SELECT * FROM a, §LATERAL b", "a subquery or a function",
                        "leave LATERAL out");
}

static void functions_stand_in_from(void **state)
{
    (void)state;
    assert_from("unnest(a) WITH ORDINALITY u (v, n)", "(unnest a) ORDINALITY AS u:v,n");
    assert_from("generate_series((a), (b + 1))", "(generate_series a (+ b 1))");
    assert_from("TICK(5 ns) [ROWS 1] t", "TICK 5ns[ ROWS 1/1 ] AS t");
    assert_from("tick, hop session", "(tick JOIN hop AS session)");
    assert_refused("SELECT * FROM TICK(§0)", "22023", "zero");
}

static void window_functions_take_an_input_and_lengths(void **state)
{
    (void)state;
    assert_from("TUMBLE(s, t, 5) w", "HOP(s TIME t SLIDE 5 SIZE 5) AS w");
    assert_from("TUMBLE(TABLE s, t, 1 us, 'UTC')",
                "HOP(s TIME t SLIDE 1000ns SIZE 1000ns ZONE 'UTC')");
    assert_from("HOP((SELECT 1), t, 2 ns, INTERVAL '1' SECOND)",
                "HOP({SELECT 1} TIME t SLIDE 2ns SIZE 1000000000ns)");
    assert_from("HOP(ISTREAM(SELECT 1), t, 1, 2)",
                "HOP({ISTREAM {SELECT 1}} TIME t SLIDE 1 SIZE 2)");
    assert_from("SESSION('s.csv', t, 3)", "SESSION(FILE s.csv TIME t SIZE 3)");
    assert_from("SESSION(s PARTITION BY a, b, t, INTERVAL '1 ms')",
                "SESSION(s BY a b TIME t SIZE 1000000ns)");
    assert_from("SESSION(s PARTITION BY (a, b), t, 3)", "SESSION(s BY a b TIME t SIZE 3)");
    assert_syntax_error("SELECT * FROM HOP(s, t, 1§)", "expected \",\"", "slide, size");
    assert_syntax_error("SELECT * FROM SESSION(s PARTITION BY t, 3§)", "expected \",\"", "ts, gap");
    assert_refused("SELECT * FROM TUMBLE(s, t, 1 §MONTH)", "22023", "no fixed length");
}

static void distinct_may_have_keys(void **state)
{
    (void)state;
    assert_expr("DISTINCT ON (a, b + 1) c", "ON a (+ b 1): c");
    assert_tree("SELECT ISTREAM(DISTINCT ON (a) b)", "{ISTREAM {SELECT ON a: b}}");
    assert_syntax_error("SELECT DISTINCT ON §a b", "expected \"(\"", "DISTINCT ON (k)");
    assert_syntax_error("SELECT DISTINCT ISTREAM(§DISTINCT ON (a) b)", "one DISTINCT", "keep one");
}

static void grouping_sets_are_multiplied_out(void **state)
{
    (void)state;
    assert_from("t GROUP BY (a, (b, c)), (d) + 1, rollup", "t GROUP a b c (+ d 1) rollup");
    assert_from("t GROUP BY ()", "t <>");
    assert_from("t GROUP BY a, ()", "t GROUP a <0>");
    assert_from("t GROUP BY ROLLUP (a, (b, c))", "t GROUP a b c <012> <0> <>");
    assert_from("t GROUP BY CUBE (a, b), c", "t GROUP a b c <201> <20> <21> <2>");
    assert_from("t GROUP BY ROLLUP (a), ROLLUP (b)", "t GROUP a b <01> <0> <1> <>");
    assert_from("t GROUP BY GROUPING SETS ((a, b), (), GROUPING SETS (a, ROLLUP (c)))",
                "t GROUP a b a c <01> <> <2> <3> <>");
    assert_syntax_error("SELECT 1 GROUP BY ROLLUP (§)", "expected an expression", "GROUP BY");
}

static void limits_have_several_spellings(void **state)
{
    (void)state;
    assert_from("t ORDER BY a LIMIT 1 + 1 OFFSET $1", "t ORDER a LIMIT (+ 1 1) OFFSET $1");
    assert_from("t OFFSET 2 ROWS LIMIT ALL", "t OFFSET 2");
    assert_from("t FETCH NEXT ROW ONLY", "t LIMIT 1");
    assert_from("t ORDER BY a OFFSET 1 ROW FETCH FIRST 2 ROWS WITH TIES",
                "t ORDER a LIMIT 2 TIES OFFSET 1");
    assert_tree("SELECT 1 UNION SELECT 2 LIMIT 1", "{UNION {SELECT 1} {SELECT 2} LIMIT 1}");
    assert_syntax_error("TABLE t LIMIT 1§, 2", "one number", "OFFSET");
    assert_syntax_error("TABLE t FETCH FIRST ROW §WITH TIES", "needs an ORDER BY", "tie");
    assert_syntax_error("TABLE t FETCH FIRST 1 ROW§", "ONLY or WITH TIES", "FETCH FIRST");
    assert_syntax_error("TABLE t LIMIT 1 §FETCH FIRST ROW ONLY", "one LIMIT", "FROM");
}

static void clauses_after_parentheses_keep_the_inner_order(void **state)
{
    (void)state;
    assert_tree("(SELECT 1 ORDER BY a) LIMIT 1", "{SELECT 1 ORDER a LIMIT 1}");
    assert_tree("WITH w AS (SELECT 1) (SELECT 2 ORDER BY a) LIMIT 1",
                "{WITH w {SELECT 1} SELECT 2 ORDER a LIMIT 1}");
    assert_tree("(SELECT 1 LIMIT 2) ORDER BY a LIMIT 1",
                "{NESTED {SELECT 1 LIMIT 2} ORDER a LIMIT 1}");
    assert_syntax_error("(SELECT 1 OFFSET 2) §OFFSET 1", "one OFFSET", "FROM");
}

static void refresh_and_emit_end_any_query(void **state)
{
    (void)state;
    assert_tree("SELECT 1 REFRESH EVERY 5", "{REFRESH {SELECT 1} EVERY 5}");
    assert_tree("TABLE t LIMIT 1 REFRESH EVERY 2 us",
                "{REFRESH {SELECT * FROM t LIMIT 1} EVERY 2000ns}");
    assert_tree("SELECT 1 UNION SELECT a FROM t EMIT ON WINDOW CLOSE",
                "{EMIT {UNION {SELECT 1} {SELECT a FROM t}}}");
    assert_tree("SELECT 1 REFRESH EVERY 5 EMIT ON WINDOW CLOSE",
                "{EMIT {REFRESH {SELECT 1} EVERY 5}}");
    assert_tree("SUBSCRIBE v REFRESH EVERY 5", "SUBSCRIBE {REFRESH {SELECT * FROM v} EVERY 5}");
    assert_tree("SELECT 1 FROM (a CROSS JOIN b) REFRESH EVERY 5",
                "{REFRESH {SELECT 1 FROM (a JOIN b)} EVERY 5}");
    assert_from("((SELECT 1) REFRESH EVERY 5) refresh", "{REFRESH {SELECT 1} EVERY 5} AS refresh");
    assert_from("a JOIN b emit ON x", "(a JOIN b AS emit ON x)");
    assert_refused("SELECT 1 REFRESH EVERY §0", "22023", "zero");
    assert_syntax_error("SELECT 1 EMIT ON WINDOW§", "expected CLOSE", "EMIT ON WINDOW CLOSE");
}

static void a_wrapped_select_list_keeps_its_clauses_inside(void **state)
{
    (void)state;
    assert_tree("SELECT ISTREAM(a) FROM s ORDER BY a LIMIT 1 REFRESH EVERY 5",
                "{ISTREAM {REFRESH {SELECT a FROM s ORDER a LIMIT 1} EVERY 5}}");
    assert_tree("WITH w AS (SELECT 1) SELECT DSTREAM(a) EMIT ON WINDOW CLOSE",
                "{WITH w {SELECT 1} DSTREAM {EMIT {SELECT a}}}");
    assert_tree("(SELECT ISTREAM(a)) LIMIT 1", "{ISTREAM {SELECT a} LIMIT 1}");
    assert_tree("ISTREAM(SELECT a) REFRESH EVERY 5", "{REFRESH {ISTREAM {SELECT a}} EVERY 5}");
}

static void every_clause_is_surveyed(void **state)
{
    (void)state;
    assert_mentions("SELECT DISTINCT ON (a) 1 FROM unnest(b) u (x), SESSION(s PARTITION BY c, d, "
                    "1), TUMBLE((SELECT e), f, 1, g) LIMIT h OFFSET i",
                    "abcdefghi", false);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(joins_may_be_outer_or_lateral),
        cmocka_unit_test(functions_stand_in_from),
        cmocka_unit_test(window_functions_take_an_input_and_lengths),
        cmocka_unit_test(distinct_may_have_keys),
        cmocka_unit_test(grouping_sets_are_multiplied_out),
        cmocka_unit_test(limits_have_several_spellings),
        cmocka_unit_test(clauses_after_parentheses_keep_the_inner_order),
        cmocka_unit_test(refresh_and_emit_end_any_query),
        cmocka_unit_test(a_wrapped_select_list_keeps_its_clauses_inside),
        cmocka_unit_test(every_clause_is_surveyed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
