/* A volatile call is made once for each row, whatever the rules and the size of a batch. */
#include "support/harness.h"

#include <string.h>

#define TABLE_T "CREATE TABLE t (k INTEGER); INSERT INTO t VALUES (1), (1), (1), (2);"
#define STREAM_S "CREATE STREAM s (t BIGINT) TIME BY t;"
#define FEED_S "; INSERT INTO s VALUES (1), (2), (3), (4); HEARTBEAT s AT 6"

static void count_on(weir_call *call)
{
    int64_t *last = call->context;
    for (size_t row = 0; row < call->count; row++) {
        call->result.integers[row] = ++*last;
    }
}

/* In the script, next() gives 1, 2, 3 and so on. */
static void check(Harness *harness, const char *script, const char *output, int64_t call_count)
{
    static const char *const settings[][2] = {{"batch_rows", "1024"},
                                              {"batch_rows", "1"},
                                              {"disabled_rules", "all"},
                                              {"reload_state", "true"}};
    for (size_t i = 0; i < sizeof settings / sizeof *settings; i++) {
        int64_t last = 0;
        weir_routine next = {WEIR_ROUTINE_VERSION, WEIR_FUNCTION,       .result = WEIR_INTEGER,
                             .context = &last,     .is_volatile = true, .run = count_on};
        harness_set(harness, settings[i][0], settings[i][1]);
        assert_int_equal(weir_register(harness->engine, "next", &next), WEIR_OK);
        harness_execute(harness, script);
        harness_assert_output(harness, output);
        assert_int_equal(last, call_count);
        harness_close(harness);
        assert_true(harness_open(harness));
    }
}

static void equal_rows_each_have_their_own_result(void **state)
{
    check(*state, TABLE_T "SELECT next() FROM t ORDER BY 1", "1\n2\n3\n4\n", 4);
    check(*state, TABLE_T "SELECT count(DISTINCT next()) FROM t a JOIN t b USING (k)", "10\n", 10);
}

static void two_calls_are_not_one(void **state)
{
    check(*state, "SELECT next(), next()", "1,2\n", 2);
    check(*state, TABLE_T "SELECT sum(next()) + sum(next()) FROM t", "36\n", 8);
}

static void the_copies_of_a_call_agree(void **state)
{
    check(*state, TABLE_T "SELECT count(*) FROM t WHERE next() BETWEEN 2 AND 3", "2\n", 4);
    check(*state, TABLE_T "SELECT n, n FROM (SELECT next() AS n FROM t) WHERE n = 3", "3,3\n", 4);
    check(*state, TABLE_T "SELECT avg(next()) FROM t", "2.5\n", 4);
    check(*state, "SELECT CASE next() WHEN 2 THEN 'b' WHEN 1 THEN 'a' END, nullif(next(), 3)",
          "a,2\n", 2);
    check(*state,
          "CREATE FUNCTION square(x INTEGER) RETURNS INTEGER STRICT RETURN x * x;" TABLE_T
          "SELECT sum(square(next())) FROM t",
          "30\n", 4);
}

static void group_by_and_order_by_mean_the_selected_call(void **state)
{
    check(*state, TABLE_T "SELECT next() % 2, count(*) FROM t GROUP BY next() % 2 ORDER BY 1",
          "0,2\n1,2\n", 4);
    check(*state, TABLE_T "SELECT next() FROM t ORDER BY next() DESC LIMIT 1", "4\n", 4);
}

static void a_guarded_or_passing_row_causes_no_call(void **state)
{
    check(*state, TABLE_T "SELECT sum(CASE WHEN k = 2 THEN next() END) FROM t", "1\n", 1);
    check(*state, TABLE_T "SELECT count(*), next() FROM t", "4,1\n", 1);
    check(*state, TABLE_T "SELECT sum((SELECT next())) FROM t", "4\n", 1);
}

static void a_default_is_computed_for_each_row(void **state)
{
    check(*state,
          "CREATE TABLE u (n INTEGER DEFAULT next(), k INTEGER);"
          "INSERT INTO u (k) VALUES (0), (0); INSERT INTO u VALUES (DEFAULT, 0), (DEFAULT, 0);"
          "SELECT n FROM u ORDER BY 1",
          "1\n2\n3\n4\n", 4);
}

static void a_window_retracts_the_result_that_it_was_given(void **state)
{
    const char *output = "1,1,1\n2,-1,1\n2,1,2\n3,-1,2\n3,1,3\n4,-1,3\n4,1,4\n5,-1,4\n";
    check(*state, STREAM_S "SUBSCRIBE SELECT * FROM (SELECT next() FROM s) [NOW]" FEED_S, output,
          4);
    check(*state,
          STREAM_S "SUBSCRIBE SELECT n FROM (SELECT t, next() AS n FROM s)"
                   " WHERE t > now() - 1" FEED_S,
          output, 4);
    check(*state, STREAM_S "SUBSCRIBE SELECT t FROM s WHERE t > now() - 1 AND next() > 0" FEED_S,
          output, 4);
}

static void what_could_be_computed_again_is_refused(void **state)
{
    static const char *const scripts[] = {
        "SUBSCRIBE SELECT random() FROM t",
        "SUBSCRIBE SELECT t FROM s [ROWS 2] WHERE random() < 0.5",
        "SUBSCRIBE SELECT count(*), clock_timestamp() FROM s",
        "SUBSCRIBE SELECT sum(random()) FROM s [RANGE 4 SLIDE 2]",
        "SUBSCRIBE SELECT random() FROM s WHERE t > now() - 1",
        "CREATE MATERIALIZED VIEW m AS SELECT * FROM plain",
        "SELECT * FROM t a LEFT JOIN t b ON random() < 0.5",
        "WITH w AS (SELECT random() FROM t) SELECT * FROM w a, w b",
        "CREATE TABLE u (id AS gen_random_uuid(), k INTEGER)",
    };
    Harness *harness = *state;
    harness_execute(harness, TABLE_T STREAM_S "CREATE VIEW plain AS SELECT random() FROM t");
    for (size_t i = 0; i < sizeof scripts / sizeof *scripts; i++) {
        assert_int_equal(weir_execute(harness->engine, scripts[i], NULL), WEIR_ERROR);
        const weir_error *error = weir_last_error(harness->engine);
        assert_non_null(strstr(error->message, "volatile"));
        assert_true(error->column > 1 && error->hint[0] != '\0');
    }
}

/* The mean of 10,000 is out by 0.05 less than once in 10^20 runs. */
static void the_built_in_ones_have_their_forms(void **state)
{
    harness_execute(
        *state, "SELECT min(r) >= 0, max(r) < 1, abs(avg(r) - 0.5) < 0.05, count(DISTINCT id),"
                " bool_and(id ~ '^[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-"
                "[0-9a-f]{12}$'), min(clock_timestamp()) > '2020-01-01'"
                " FROM (SELECT random() r, gen_random_uuid() id FROM generate_series(1, 10000))");
    harness_assert_output(*state, "true,true,true,10000,true,true\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        HARNESS_TEST(equal_rows_each_have_their_own_result),
        HARNESS_TEST(two_calls_are_not_one),
        HARNESS_TEST(the_copies_of_a_call_agree),
        HARNESS_TEST(group_by_and_order_by_mean_the_selected_call),
        HARNESS_TEST(a_guarded_or_passing_row_causes_no_call),
        HARNESS_TEST(a_default_is_computed_for_each_row),
        HARNESS_TEST(a_window_retracts_the_result_that_it_was_given),
        HARNESS_TEST(what_could_be_computed_again_is_refused),
        HARNESS_TEST(the_built_in_ones_have_their_forms),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
