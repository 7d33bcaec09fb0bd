/* Pipes and samples. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "support/parsing.h"

static void a_step_fills_a_clause_that_is_free(void **state)
{
    (void)state;
    assert_tree("FROM s |> TABLESAMPLE BERNOULLI (5 PERCENT) |> WINDOW [NOW] |> JOIN t ON a "
                "|> WHERE b |> AGGREGATE sum(v) n DESC GROUP BY k AS key",
                "{|AGGREGATE k AS key, (sum v) AS n FROM (s[ RANGE 0 ] SAMPLE 5 JOIN t ON a) "
                "WHERE b GROUP k ORDER n DESC NULLS FIRST}");
    assert_tree("FROM s|>ORDER BY a|>LIMIT 1", "{|ROWS FROM s ORDER a LIMIT 1}");
}

static void any_other_step_reads_the_one_before(void **state)
{
    (void)state;
    assert_tree("FROM s |> WHERE a |> WINDOW [NOW]",
                "{|ROWS FROM {|ROWS FROM s WHERE a}[ RANGE 0 ]}");
    assert_tree("FROM s |> LIMIT 1 |> WHERE a", "{|ROWS FROM {|ROWS FROM s LIMIT 1} WHERE a}");
    assert_tree("SELECT 1 |> SET a = 2 |> RENAME a b |> DROP c |> AS x",
                "{|AS x FROM {|DROP c FROM {|RENAME a AS b FROM {|SET 2 AS a FROM {SELECT 1}}}}}");
    assert_tree("FROM s |> SELECT *|> UNION ALL (FROM a), (FROM b) |> EVER",
                "{EVER {UNION ALL {UNION ALL {|SELECT * FROM s} {|ROWS FROM a}} {|ROWS FROM b}}}");
    assert_tree("FROM s |> DEMUX BY a, b |> LIMIT 1 |> MUX",
                "{|ROWS FROM {|ROWS/2 FROM {|DEMUX a, b FROM s} LIMIT 1}}");
}

static void a_pipe_stands_wherever_a_query_does(void **state)
{
    (void)state;
    assert_tree("INSERT INTO t (FROM s)", "INSERT t {|ROWS FROM s}");
    assert_tree("SUBSCRIBE s |> ISTREAM", "SUBSCRIBE {ISTREAM {SELECT * FROM s}}");
    assert_tree("WITH w AS (FROM s) FROM w |> DSTREAM",
                "{WITH w {|ROWS FROM s} DSTREAM {|ROWS FROM w}}");
    assert_tree("SELECT ISTREAM(a) FROM s |> DISTINCT",
                "{|ROWS DISTINCT FROM {ISTREAM {SELECT a FROM s}}}");
    assert_from("((TABLE s) |> EXTEND 1) x", "{|EXTEND 1 FROM {SELECT * FROM s}} AS x");
    assert_expr("a IN (FROM s |> SELECT b)", "(= ANY a {|SELECT b FROM s})");
}

static void a_pipe_mentions_all_columns_only_if_it_shows_or_compares_them(void **state)
{
    (void)state;
    assert_mentions("FROM s |> WHERE a |> EXTEND b |> AGGREGATE sum(c) |> LIMIT 1", "cba", false);
    assert_mentions("FROM s |> SET a = 1", "a", true);
    assert_mentions("FROM s |> DISTINCT |> SELECT a", "a", true);
    assert_mentions("FROM s |> LIMIT 1 |> SELECT a", "a", true);
}

static void mistakes_are_explained(void **state)
{
    (void)state;
    assert_syntax_error("FROM s §WHERE a", "a step of its own", "|> WHERE");
    assert_syntax_error("FROM s |> SELECT a §GROUP BY a", "a step of its own", "AGGREGATE");
    assert_syntax_error("FROM s |> §GROUP BY a", "expected a step", "AGGREGATE count");
    assert_syntax_error("FROM s §| WHERE a", "found \"|\"", "starts with |>");
    assert_syntax_error("FROM s |> WHERE a | §SELECT b", "expected an expression",
                        "starts with |>");
    assert_syntax_error("FROM s |> §WHER a", "expected a step", "stands for WHERE");
    assert_syntax_error("FROM s |> SELECT a, §|> LIMIT 1", "expected an expression", "the comma");
    assert_syntax_error("FROM s |> AGGREGATE GROUP BY §1", "no position", "the key itself");
    assert_syntax_error("FROM s |> UNION §SELECT 1", "expected \"(\"", "(query)");
    assert_syntax_error("FROM s |> §MUX", "has no DEMUX", "DEMUX BY");
    assert_syntax_error("FROM s |> DEMUX BY k§", "expected |> MUX", "needs a MUX");
    assert_syntax_error("FROM s |> DEMUX BY k |> ORDER BY §1 |> MUX", "no position", "name");
    assert_refused("FROM s |> DEMUX BY k |> §FULL JOIN t ON a |> MUX", "0A000", "no part");
    assert_unsupported("FROM s |> §PIVOT (x)", "the step PIVOT");
}

static void a_sample_stands_before_or_after_the_window(void **state)
{
    (void)state;
    assert_from("s x TABLESAMPLE BERNOULLI (1) REPEATABLE (2) [NOW]",
                "s[ RANGE 0 ] AS x SAMPLE 1 SEED 2");
    assert_from("s [NOW] TABLESAMPLE BERNOULLI ($1)", "s[ RANGE 0 ] SAMPLE $1");
    assert_unsupported("FROM s TABLESAMPLE §SYSTEM (1)", "a way of sampling other than BERNOULLI");
    assert_syntax_error("FROM s TABLESAMPLE BERNOULLI (10 §ROWS)", "expected \")\"", "(percent)");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_step_fills_a_clause_that_is_free),
        cmocka_unit_test(any_other_step_reads_the_one_before),
        cmocka_unit_test(a_pipe_stands_wherever_a_query_does),
        cmocka_unit_test(a_pipe_mentions_all_columns_only_if_it_shows_or_compares_them),
        cmocka_unit_test(mistakes_are_explained),
        cmocka_unit_test(a_sample_stands_before_or_after_the_window),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
