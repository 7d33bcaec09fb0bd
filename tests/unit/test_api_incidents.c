/* weir.h: incidents, notices, the memory limit and interruption. */
#include <string.h>

#include "support/harness.h"

#define STREAM_S "CREATE STREAM s (t BIGINT, v INTEGER) TIME BY t"

enum {
    MANY_ROWS = 400000,
    ROWS_PER_COMMIT = 1000
};

static void an_incident_names_its_record(void **state)
{
    Harness *harness = *state;
    harness_write_file(harness, "s.csv", "t,v\n5,10\n6,many\n2,20\n7,30\n");
    harness_execute(harness, STREAM_S " FROM 's.csv'; SELECT v FROM s");
    harness_read_sources(harness);

    harness_assert_output(harness, "5,10\n7,30\n");
    assert_string_equal(harness->incidents.text, "malformed s s.csv:3 6,many\n"
                                                 "late s s.csv:4 2,20\n");
    assert_int_equal(weir_incident_count(harness->engine), 2);
}

static void removing_an_absent_row_is_an_incident(void **state)
{
    Harness *harness = *state;
    harness_write_file(harness, "r.csv", "_time,_op,v\n1,+,10\n2,-,20\n");
    harness_execute(harness, "CREATE TABLE r (_time BIGINT, v INTEGER) FROM 'r.csv';"
                             "SELECT v FROM r");
    harness_read_sources(harness);

    harness_assert_output(harness, "1,1,10\n");
    assert_memory_equal(harness->incidents.text, "missing r ", 10);
}

static void a_failed_expression_is_null_and_an_incident(void **state)
{
    Harness *harness = *state;
    harness_execute(harness, STREAM_S ";\nSUBSCRIBE SELECT t, 10 / v FROM s;\n"
                                      "INSERT INTO s VALUES (1, 0), (2, 5)");
    harness_assert_output(harness, "1,1,\n2,2,2\n");
    assert_memory_equal(harness->incidents.text, "expression ", 11);
    assert_non_null(strstr(harness->incidents.text, "query:2"));
}

static void incidents_are_counted_without_a_listener(void **state)
{
    Harness *harness = *state;
    weir_listen(harness->engine, &(weir_listener){0});
    harness_execute(harness, STREAM_S "; INSERT INTO s VALUES (5, 10), (1, 20), (2, 30)");
    assert_int_equal(weir_incident_count(harness->engine), 2);
}

static void only_unbounded_state_gets_a_notice(void **state)
{
    Harness *harness = *state;
    harness_execute(harness, STREAM_S "; SUBSCRIBE SELECT DISTINCT v FROM s [ROWS 10]");
    assert_string_equal(harness->notices.text, "");

    harness_execute(harness, "SUBSCRIBE SELECT * FROM s a JOIN s b USING (v)");
    assert_true(harness->notices.length > 0);
}

static void strict_stops_at_the_first_incident(void **state)
{
    Harness *harness = *state;
    harness_write_file(harness, "s.csv", "t,v\n5,10\n2,20\n7,30\n1,40\n");
    harness_set(harness, "strict", "true");
    harness_execute(harness, "CREATE TABLE r (v INTEGER);" STREAM_S " FROM 's.csv';"
                             "SELECT v FROM s");

    weir_status status = WEIR_OK;
    while (status == WEIR_OK) {
        status = weir_poll(harness->engine, -1);
    }
    assert_int_equal(status, WEIR_ERROR);
    assert_non_null(strstr(weir_last_error(harness->engine)->report, "s.csv:3"));
    assert_int_equal(weir_execute(harness->engine, "INSERT INTO r VALUES (1)", NULL), WEIR_ERROR);

    weir_poll(harness->engine, 0);
    assert_null(strstr(harness->output.csv.text, "7,30"));
    assert_int_equal(weir_incident_count(harness->engine), 1);
}

static void append_many_rows(Harness *harness)
{
    weir_appender *appender = NULL;
    assert_int_equal(weir_appender_open(harness->engine, "s", &appender), WEIR_OK);
    for (int64_t number = 1; number <= MANY_ROWS; number++) {
        assert_int_equal(weir_append_int64(appender, number), WEIR_OK);
        assert_int_equal(weir_append_int64(appender, number), WEIR_OK);
        if (number % ROWS_PER_COMMIT == 0) {
            assert_int_equal(weir_appender_commit(appender), WEIR_OK);
        }
    }
    weir_appender_close(appender);
}

static void past_the_memory_limit_only_the_largest_query_stops(void **state)
{
    Harness *harness = *state;
    Recording largest = {0};
    weir_handler handler = recording_handler(&largest);
    harness_set(harness, "memory", "2MB");
    harness_execute(harness, STREAM_S "; SUBSCRIBE SELECT ISTREAM(v) FROM s [ROWS 10]");
    assert_int_equal(weir_execute(harness->engine, "SUBSCRIBE SELECT DISTINCT v FROM s", &handler),
                     WEIR_OK);
    append_many_rows(harness);

    assert_int_equal(weir_incident_count(harness->engine), 1);
    assert_memory_equal(harness->incidents.text, "stopped ", 8);
    assert_int_equal(largest.closed_count, 1);
    assert_in_range(largest.row_count, 1, MANY_ROWS - 1);

    assert_int_equal(weir_finish(harness->engine), WEIR_OK);
    assert_int_equal(harness->output.row_count, MANY_ROWS);
}

static void rows_that_wait_count_against_the_memory_limit(void **state)
{
    Harness *harness = *state;
    weir_statement *statement = NULL;
    weir_rows *rows = NULL;
    harness_set(harness, "memory", "2MB");
    harness_execute(harness, STREAM_S);
    assert_int_equal(weir_prepare(harness->engine, "SUBSCRIBE s", &statement), WEIR_OK);
    assert_int_equal(weir_step(statement, &rows), WEIR_WAIT);

    append_many_rows(harness);
    assert_memory_equal(harness->incidents.text, "stopped ", 8);
}

static void an_interrupt_between_calls_cancels_the_next_one(void **state)
{
    Harness *harness = *state;
    harness_write_file(harness, "s.csv", "t,v\n1,10\n");
    harness_execute(harness, STREAM_S " FROM 's.csv'; SELECT v FROM s");
    weir_interrupt(harness->engine);
    harness_assert_error(harness, weir_poll(harness->engine, -1), "57014");

    harness_read_sources(harness);
    harness_assert_output(harness, "1,10\n");
}

static bool interrupt_engine(void *context, weir_result *result, weir_rows *rows)
{
    (void)result;
    (void)rows;
    weir_interrupt(context);
    return true;
}

static void an_interrupt_cuts_off_an_endless_step(void **state)
{
    Harness *harness = *state;
    weir_handler handler = {.context = harness->engine, .rows = interrupt_engine};
    harness_execute(harness, STREAM_S "; CREATE STREAM other (t BIGINT) TIME BY t;"
                                      "SUBSCRIBE SELECT ISTREAM(count(*)) FROM other;"
                                      "INSERT INTO other VALUES (7)");
    const char *endless = "SUBSCRIBE SELECT RSTREAM(count(*)) FROM s;"
                          "INSERT INTO s VALUES (1, 10), (1000000000000000, 20)";
    harness_assert_error(harness, weir_execute(harness->engine, endless, &handler), "57014");

    assert_int_equal(weir_finish(harness->engine), WEIR_OK);
    harness_assert_output(harness, "7,1\n");
}

static bool interrupt_at_once(void *context, weir_result *result, weir_rows *rows)
{
    (void)result;
    (void)rows;
    weir_interrupt(context);
    return true;
}

static void an_interrupt_cuts_off_the_copies_of_a_row(void **state)
{
    Harness *harness = *state;
    harness_write_file(harness, "r.csv", "v,_diff\n1,2000000000\n");
    weir_handler handler = {.context = harness->engine, .rows = interrupt_at_once};
    assert_int_equal(
        weir_execute(harness->engine,
                     "CREATE TABLE r (v INTEGER) FROM 'r.csv'; SELECT ISTREAM(v) FROM r", &handler),
        WEIR_OK);
    while (weir_poll(harness->engine, 0) == WEIR_OK) {
    }
    assert_non_null(strstr(harness->incidents.text, "stopped"));
}

static void call_the_engine(void *context, const char *message, const char *hint)
{
    (void)message;
    (void)hint;
    assert_int_equal(weir_execute(context, "SELECT 1", NULL), WEIR_ERROR);
}

static void a_refused_call_does_not_hide_the_real_error(void **state)
{
    Harness *harness = *state;
    harness_write_file(harness, "s.csv", "ts\n2024-03-01 10:00:00\n");
    weir_listen(harness->engine,
                &(weir_listener){.context = harness->engine, .notice = call_the_engine});
    harness_assert_error(
        harness, weir_execute(harness->engine, "SELECT nothing FROM 's.csv' [NOW]", NULL), "42703");
}

static void a_script_that_fails_still_publishes_what_it_did(void **state)
{
    Harness *harness = *state;
    harness_execute(harness, STREAM_S "; SUBSCRIBE SELECT sum(v) FROM s");
    harness_assert_error(harness,
                         weir_execute(harness->engine, "INSERT INTO s VALUES (1, 10); SELEC", NULL),
                         "42601");
    harness_assert_output(harness, "1,1,10\n");
}

static void a_null_that_is_refused_costs_only_its_own_row(void **state)
{
    Harness *harness = *state;
    weir_appender *appender;
    harness_execute(harness, "CREATE STREAM s (v INTEGER NOT NULL); SUBSCRIBE s");
    assert_int_equal(weir_appender_open(harness->engine, "s", &appender), WEIR_OK);
    assert_int_equal(weir_append_int64(appender, 1), WEIR_OK);
    harness_assert_error(harness, weir_append_null(appender), "23502");
    assert_int_equal(weir_appender_commit(appender), WEIR_OK);
    harness_assert_output(harness, "1\n");
}

static void changes_after_the_last_event_share_its_instant(void **state)
{
    Harness *harness = *state;
    harness_execute(harness, STREAM_S "; CREATE TABLE r (x INTEGER); SUBSCRIBE SELECT x FROM s "
                                      "[RANGE 2], r; INSERT INTO s VALUES (5, 0)");
    assert_int_equal(weir_end_input(harness->engine, "s"), WEIR_OK);
    harness_execute(harness,
                    "INSERT INTO r VALUES (1); INSERT INTO r VALUES (2); INSERT INTO r VALUES (3)");
    harness_assert_output(harness, "5,1,1\n5,1,2\n5,1,3\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        HARNESS_TEST(an_interrupt_cuts_off_the_copies_of_a_row),
        HARNESS_TEST(a_refused_call_does_not_hide_the_real_error),
        HARNESS_TEST(a_script_that_fails_still_publishes_what_it_did),
        HARNESS_TEST(a_null_that_is_refused_costs_only_its_own_row),
        HARNESS_TEST(changes_after_the_last_event_share_its_instant),
        HARNESS_TEST(an_incident_names_its_record),
        HARNESS_TEST(removing_an_absent_row_is_an_incident),
        HARNESS_TEST(a_failed_expression_is_null_and_an_incident),
        HARNESS_TEST(incidents_are_counted_without_a_listener),
        HARNESS_TEST(only_unbounded_state_gets_a_notice),
        HARNESS_TEST(strict_stops_at_the_first_incident),
        HARNESS_TEST(past_the_memory_limit_only_the_largest_query_stops),
        HARNESS_TEST(rows_that_wait_count_against_the_memory_limit),
        HARNESS_TEST(an_interrupt_between_calls_cancels_the_next_one),
        HARNESS_TEST(an_interrupt_cuts_off_an_endless_step),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
