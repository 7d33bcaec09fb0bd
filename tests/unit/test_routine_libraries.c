/* When a library is loaded and unloaded, and each allocation failing in turn on the way. */
#include "support/sweep.h"

#include <dlfcn.h>

#define FROM_LIBRARY(symbol) " LANGUAGE C AS '" AGGREGATES_LIBRARY "', '" symbol "';"
#define TOTAL "CREATE AGGREGATE total(INTEGER) RETURNS BIGINT" FROM_LIBRARY("sum_with_both")

static bool is_loaded(void)
{
    void *library = dlopen(AGGREGATES_LIBRARY, RTLD_NOW | RTLD_NOLOAD);
    return library != NULL && dlclose(library) == 0;
}

static void a_library_goes_with_its_last_routine(void **state)
{
    harness_execute(*state, TOTAL "CREATE AGGREGATE j(TEXT) RETURNS TEXT" FROM_LIBRARY("joined"));
    harness_execute(*state, "DROP AGGREGATE total");
    assert_true(is_loaded());
    harness_execute(*state, "DROP AGGREGATE j(TEXT)");
    assert_false(is_loaded());
}

static void a_rollback_or_an_error_leaves_nothing_loaded(void **state)
{
    Harness *harness = *state;
    harness_execute(harness, "BEGIN;" TOTAL "SELECT total(4); ROLLBACK");
    harness_assert_output(harness, "4\n");
    assert_false(is_loaded());
    harness_assert_error(harness, weir_execute(harness->engine, "SELECT total(4)", NULL), "42883");
    const char *wrong = "CREATE AGGREGATE j(INTEGER) RETURNS TEXT" FROM_LIBRARY("joined");
    harness_assert_error(harness, weir_execute(harness->engine, wrong, NULL), "42804");
    assert_false(is_loaded());
}

static void ignore_rows(void *state, weir_call *call)
{
    (void)state;
    (void)call;
}

static void give_minus_one(const void *state, weir_call *call)
{
    (void)state;
    call->result.integers[0] = -1;
}

static const weir_routine MINUS_ONE = {
    WEIR_ROUTINE_VERSION, WEIR_AGGREGATE,     {WEIR_INTEGER},          WEIR_BIGINT,
    .state_bytes = 1,     .add = ignore_rows, .finish = give_minus_one};

static void a_query_keeps_the_library_of_a_replaced_routine(void **state)
{
    Harness *harness = *state;
    harness_execute(harness, TOTAL "CREATE TABLE t (v INTEGER); INSERT INTO t VALUES (1);"
                                   "CREATE VIEW plain AS SELECT total(v) FROM t;"
                                   "CREATE MATERIALIZED VIEW m AS SELECT total(v) FROM t;"
                                   "SUBSCRIBE ISTREAM(SELECT * FROM plain)");
    assert_int_equal(weir_register(harness->engine, "total", &MINUS_ONE), WEIR_OK);
    assert_true(is_loaded());
    harness_execute(harness, "INSERT INTO t VALUES (2)");
    harness_execute(harness, "SELECT * FROM m");
    harness_assert_output(harness, "1\n3\n-1\n");
    harness_execute(harness, "DROP AGGREGATE total CASCADE");
    assert_false(is_loaded());
}

static void closing_unloads(void **state)
{
    Harness *harness = *state;
    harness_execute(harness, TOTAL STREAM_S "; SUBSCRIBE SELECT total(v) FROM s");
    harness_close(harness);
    assert_false(is_loaded());
    assert_true(harness_open(harness));
}

static void slices_of_an_aggregate(void **state)
{
    const char *script =
        TOTAL STREAM_S " FROM 's.csv';"
                       "SELECT k, total(v) FROM s [RANGE 4 SLIDE 2] WHERE k = 'b' GROUP BY k";
    sweep(*state, (Workload){"reload_state", "true", script, .ending = "8,1,b,40\n"});
    assert_false(is_loaded());
}

static void aggregates_under_deletes(void **state)
{
    const char *script = "CREATE AGGREGATE w(INTEGER, TEXT) RETURNS BIGINT" FROM_LIBRARY(
        "weighed") "CREATE AGGREGATE j(TEXT) RETURNS TEXT" FROM_LIBRARY("joined") "CREATE TABLE t "
                                                                                  "(v INTEGER, k "
                                                                                  "TEXT);"
                                                                                  "CREATE "
                                                                                  "MATERIALIZED "
                                                                                  "VIEW m AS "
                                                                                  "SELECT w(v, k), "
                                                                                  "j(k) FROM t;"
                                                                                  "INSERT INTO t "
                                                                                  "VALUES (1, 'a "
                                                                                  "key of some "
                                                                                  "length'), (2, "
                                                                                  "'b'), (NULL, "
                                                                                  "'c');"
                                                                                  "DELETE FROM t "
                                                                                  "WHERE v = 2; "
                                                                                  "SELECT * FROM "
                                                                                  "m; DROP "
                                                                                  "AGGREGATE j "
                                                                                  "CASCADE";
    sweep(*state,
          (Workload){"reload_state", "true", script, .ending = "27,a key of some lengthc\n"});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        HARNESS_TEST(a_library_goes_with_its_last_routine),
        HARNESS_TEST(a_rollback_or_an_error_leaves_nothing_loaded),
        HARNESS_TEST(a_query_keeps_the_library_of_a_replaced_routine),
        HARNESS_TEST(closing_unloads),
        HARNESS_TEST(slices_of_an_aggregate),
        HARNESS_TEST(aggregates_under_deletes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
