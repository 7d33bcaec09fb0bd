/* Under a memory limit, only what really grows is stopped, and nothing grows that need not. */
#include "support/harness.h"

#include <stdio.h>
#include <string.h>

enum {
    ROWS_PER_COMMIT = 1000,
};

/* Rows of two integers: their number, and their number modulo `key_count`. */
static void append_rows(Harness *harness, const char *input, int64_t count, int64_t key_count)
{
    weir_appender *appender;
    assert_int_equal(weir_appender_open(harness->engine, input, &appender), WEIR_OK);
    for (int64_t row = 1; row <= count; row++) {
        assert_int_equal(weir_append_int64(appender, row), WEIR_OK);
        assert_int_equal(weir_append_int64(appender, row % key_count), WEIR_OK);
        if (row % ROWS_PER_COMMIT == 0) {
            assert_int_equal(weir_appender_commit(appender), WEIR_OK);
        }
    }
    weir_appender_close(appender);
}

static void set_up_streams(Harness *harness)
{
    harness_set(harness, "memory", "2MB");
    harness_execute(harness, "CREATE STREAM a (t BIGINT, k BIGINT) TIME BY t;"
                             "CREATE STREAM b (t BIGINT, k BIGINT) TIME BY t");
}

static void a_query_that_lags_is_stopped_for_its_backlog(void **state)
{
    Harness *harness = *state;
    set_up_streams(harness);
    harness_execute(harness, "SUBSCRIBE SELECT a.k FROM a [NOW], b [NOW];\n"
                             "SUBSCRIBE SELECT k FROM a WHERE t = 200000");
    append_rows(harness, "a", 200000, 7);
    harness_assert_output(harness, "200000,3\n");
    assert_int_equal(weir_incident_count(harness->engine), 1);
    assert_non_null(strstr(harness->incidents.text, "stopped the query at query:1"));
}

static void rows_that_nobody_fetches_stop_only_their_own_query(void **state)
{
    Harness *harness = *state;
    weir_statement *statement;
    weir_rows *rows;
    set_up_streams(harness);
    assert_int_equal(weir_prepare(harness->engine, "SUBSCRIBE a", &statement), WEIR_OK);
    assert_int_equal(weir_step(statement, &rows), WEIR_WAIT);
    harness_execute(harness, "SUBSCRIBE SELECT k FROM a WHERE t = 200000");
    append_rows(harness, "a", 200000, 7);
    harness_assert_output(harness, "200000,3\n");
    assert_int_equal(weir_incident_count(harness->engine), 1);
}

static void only_the_sum_of_a_changelog_waits_for_the_first_instant(void **state)
{
    Harness *harness = *state;
    FILE *file = fopen(harness_path(harness, "r.csv"), "w");
    assert_non_null(file);
    fputs("k,v\n", file);
    for (int row = 1; row <= 200000; row++) {
        fprintf(file, "1,%d\n", row);
    }
    assert_int_equal(fclose(file), 0);

    set_up_streams(harness);
    harness_execute(harness, "CREATE TABLE r (k BIGINT PRIMARY KEY, v BIGINT) FROM 'r.csv';"
                             "SELECT v FROM a [NOW], r");
    while (weir_poll(harness->engine, 0) == WEIR_OK) {
    }
    harness_execute(harness, "INSERT INTO a VALUES (4, 0)");
    harness_assert_output(harness, "4,1,200000\n");
}

static void a_subquery_on_system_time_keeps_its_rows_to_itself(void **state)
{
    Harness *harness = *state;
    set_up_streams(harness);
    harness_execute(harness, "CREATE STREAM live (n BIGINT, k BIGINT);"
                             "SUBSCRIBE SELECT c FROM a [NOW],"
                             " (SELECT count(*) AS c FROM live [RANGE 1 HOUR] WHERE n < 3) AS q");
    append_rows(harness, "live", 200000, 7);
    harness_execute(harness, "INSERT INTO a VALUES (4, 0)");
    harness_assert_output(harness, "4,1,2\n");
}

static void a_union_does_not_queue_a_long_gap_of_ticks(void **state)
{
    Harness *harness = *state;
    set_up_streams(harness);
    harness_execute(harness, "SUBSCRIBE SELECT count(*) FROM (RSTREAM(SELECT k FROM a [ROWS 1])"
                             " UNION ALL SELECT k FROM a) [RANGE UNBOUNDED SLIDE 500000];"
                             "INSERT INTO a VALUES (1, 0), (500000, 0); HEARTBEAT a AT 500000");
    harness_assert_output(harness, "1,1,0\n500000,-1,0\n500000,1,500002\n");
}

static void the_greatest_text_is_not_copied_for_each_row(void **state)
{
    Harness *harness = *state;
    harness_execute(
        harness,
        "CREATE STREAM s (t BIGINT, k BIGINT) TIME BY t;"
        "SUBSCRIBE SELECT length(max(repeat('z', CASE t WHEN 1 THEN 2000000 ELSE 1 END))) FROM s");
    long allocations_before = atomic_load(&harness->allocation_count);
    append_rows(harness, "s", 1000, 7);
    harness_assert_output(harness, "1,1,2000000\n");
    assert_in_range(atomic_load(&harness->allocation_count) - allocations_before, 0, 200);
}

/* `large` keeps a long text for each row of the table, `above` reads it, and `small` does not. */
static void outgrow_the_limit(Harness *harness)
{
    harness_set(harness, "memory", "2MB");
    harness_execute(harness, "CREATE TABLE r (n BIGINT, k BIGINT);"
                             "CREATE MATERIALIZED VIEW large AS"
                             " SELECT n, repeat('z', 2000) || n AS filler FROM r;"
                             "CREATE INDEX ON large (n);"
                             "CREATE MATERIALIZED VIEW above AS SELECT count(*) AS c FROM large;"
                             "CREATE MATERIALIZED VIEW small AS SELECT count(*) AS c FROM r");
    append_rows(harness, "r", 3000, 7);
}

static void a_view_stops_with_its_dependants(void **state)
{
    Harness *harness = *state;
    weir *engine = harness->engine;
    outgrow_the_limit(harness);
    assert_int_equal(weir_incident_count(engine), 2);
    harness_assert_error(harness, weir_execute(engine, "SELECT n FROM large", NULL), "55000");
    harness_assert_error(harness, weir_execute(engine, "SUBSCRIBE above", NULL), "55000");

    harness_execute(harness, "DELETE FROM r WHERE n > 10; SELECT c FROM small;"
                             "SELECT kind, object FROM weir_incidents ORDER BY object");
    harness_assert_output(harness, "10\nstopped,above\nstopped,large\n");
}

static void a_stopped_view_starts_again_when_it_is_replaced(void **state)
{
    Harness *harness = *state;
    outgrow_the_limit(harness);
    harness_execute(harness,
                    "DELETE FROM r WHERE n > 10;"
                    "CREATE OR REPLACE MATERIALIZED VIEW large AS"
                    " SELECT n, repeat('z', 2000) || n AS filler FROM r;"
                    "CREATE OR REPLACE MATERIALIZED VIEW above AS SELECT count(*) AS c FROM large;"
                    "INSERT INTO r VALUES (11, 0); SELECT c FROM above;"
                    "SELECT length(filler) FROM large WHERE n = 10");
    harness_assert_output(harness, "11\n2002\n");
    assert_int_equal(weir_incident_count(harness->engine), 2);
}

static void a_stopped_view_can_be_dropped(void **state)
{
    Harness *harness = *state;
    outgrow_the_limit(harness);
    harness_execute(harness, "DROP MATERIALIZED VIEW large CASCADE;"
                             "CREATE MATERIALIZED VIEW above AS SELECT max(n) FROM r;"
                             "SELECT * FROM above");
    harness_assert_output(harness, "3000\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        HARNESS_TEST(a_query_that_lags_is_stopped_for_its_backlog),
        HARNESS_TEST(rows_that_nobody_fetches_stop_only_their_own_query),
        HARNESS_TEST(only_the_sum_of_a_changelog_waits_for_the_first_instant),
        HARNESS_TEST(a_subquery_on_system_time_keeps_its_rows_to_itself),
        HARNESS_TEST(a_union_does_not_queue_a_long_gap_of_ticks),
        HARNESS_TEST(the_greatest_text_is_not_copied_for_each_row),
        HARNESS_TEST(a_view_stops_with_its_dependants),
        HARNESS_TEST(a_stopped_view_starts_again_when_it_is_replaced),
        HARNESS_TEST(a_stopped_view_can_be_dropped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
