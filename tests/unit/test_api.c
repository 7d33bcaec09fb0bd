/* weir.h: engines, settings, errors, sources and the end of input. */
#include <dirent.h>
#include <stdlib.h>
#include <string.h>

#include "support/harness.h"

#define STREAM_S "CREATE STREAM s (t BIGINT, v INTEGER) TIME BY t"

static void the_linked_version_is_the_headers(void **state)
{
    (void)state;
    assert_string_equal(weir_version(), WEIR_VERSION);
}

static void engines_are_independent_and_need_no_host(void **state)
{
    Harness *harness = *state;
    harness_execute(harness, "CREATE TABLE r (v INTEGER)");

    weir *other = weir_open(NULL);
    assert_int_equal(weir_execute(other, "SELECT * FROM r", NULL), WEIR_ERROR);
    assert_int_equal(weir_execute(other, "CREATE TABLE r (k TEXT)", NULL), WEIR_OK);
    weir_close(other);

    other = weir_open(&(weir_host){0});
    assert_int_equal(weir_execute(other, "CREATE TABLE r (k TEXT)", NULL), WEIR_OK);
    weir_close(other);
}

static void closing_frees_everything_and_calls_nothing_back(void **state)
{
    Harness *harness = *state;
    weir_statement *statement = NULL;
    weir_appender *appender = NULL;
    harness_execute(harness, STREAM_S "; SUBSCRIBE SELECT ISTREAM(max(v)) FROM s [RANGE 2];"
                                      "INSERT INTO s VALUES (1, 10)");
    assert_int_equal(weir_prepare(harness->engine, "SELECT 1", &statement), WEIR_OK);
    assert_int_equal(weir_appender_open(harness->engine, "s", &appender), WEIR_OK);
    assert_true(harness->live_block_count > 0);

    harness_close(harness);
    assert_int_equal(harness->live_block_count, 0);
    assert_int_equal(harness->output.closed_count, 0);
    harness_assert_output(harness, "");
}

static void an_error_says_where_in_characters(void **state)
{
    Harness *harness = *state;
    harness_set(harness, "script_name", "alerts.sql");
    weir_status status = weir_execute(harness->engine, "SELECT 1;\nSELECT 'é', nothing", NULL);
    harness_assert_error(harness, status, "42703");

    const weir_error *error = weir_last_error(harness->engine);
    assert_non_null(strstr(error->message, "nothing"));
    assert_string_equal(error->file, "alerts.sql");
    assert_int_equal(error->line, 2);
    assert_int_equal(error->column, 13);
    assert_non_null(strstr(error->report, "alerts.sql:2:13"));
    assert_non_null(strstr(error->report, "SELECT 'é', nothing\n"));
    assert_non_null(strchr(error->report, '^'));
}

static void an_error_without_a_position_has_no_null_part(void **state)
{
    Harness *harness = *state;
    assert_int_equal(weir_set(harness->engine, "colour", "blue"), WEIR_ERROR);

    const weir_error *error = weir_last_error(harness->engine);
    assert_int_equal(strlen(error->sqlstate), 5);
    assert_non_null(strstr(error->report, "colour"));
    assert_non_null(error->detail);
    assert_non_null(error->hint);
    assert_non_null(error->file);
    assert_int_equal(error->line, 0);
}

static void errors_have_the_codes_of_postgresql(void **state)
{
    static const char *const errors[][2] = {
        {"SELECT FROM WHERE", "42601"},           {"SELECT * FROM nowhere", "42P01"},
        {"CREATE TABLE r (v INTEGER)", "42P07"},  {"SELECT v FROM r a, r b", "42702"},
        {"SELECT v, count(*) FROM r", "42803"},   {"SELECT nothing(v) FROM r", "42883"},
        {"SELECT * FROM r WHERE v", "42804"},     {"SELECT 1 / 0", "22012"},
        {"SELECT 2147483647 + 1", "22003"},       {"SELECT CAST('x' AS INTEGER)", "22P02"},
        {"INSERT INTO r VALUES (NULL)", "23502"}, {"INSERT INTO r VALUES (1), (1)", "23505"},
    };
    Harness *harness = *state;
    harness_execute(harness, "CREATE TABLE r (v INTEGER PRIMARY KEY)");
    for (size_t index = 0; index < sizeof(errors) / sizeof(errors[0]); index++) {
        weir_status status = weir_execute(harness->engine, errors[index][0], NULL);
        harness_assert_error(harness, status, errors[index][1]);
    }

    harness_execute(harness, "SELECT count(*) FROM r");
    harness_assert_output(harness, "0\n");
}

static void statements_run_up_to_the_first_that_fails(void **state)
{
    Harness *harness = *state;
    const char *script = "CREATE TABLE r (v INTEGER); INSERT INTO r VALUES (1);"
                         "INSERT INTO nowhere VALUES (2); INSERT INTO r VALUES (3)";
    harness_assert_error(harness, weir_execute(harness->engine, script, NULL), "42P01");
    assert_string_equal(weir_last_error(harness->engine)->file, "query");

    harness_execute(harness, "SELECT v FROM r");
    harness_assert_output(harness, "1\n");
}

static void bad_settings_are_refused(void **state)
{
    static const char *const settings[][2] = {
        {"emit", "often"},       {"threads", "0"},
        {"threads", "two"},      {"batch_rows", "0"},
        {"batch_rows", "3x"},    {"batch_rows", "65537"},
        {"memory", "plenty"},    {"strict", "perhaps"},
        {"lateness", "a while"}, {"disabled_rules", "no_such_rule"},
    };
    Harness *harness = *state;
    for (size_t index = 0; index < sizeof(settings) / sizeof(settings[0]); index++) {
        if (weir_set(harness->engine, settings[index][0], settings[index][1]) != WEIR_ERROR) {
            fail_msg("%s = %s was accepted", settings[index][0], settings[index][1]);
        }
    }
    harness_set(harness, "batch_rows", "65536");
}

static void text_that_is_kept_is_copied(void **state)
{
    Harness *harness = *state;
    char name[] = "first.sql";
    char script[] = STREAM_S "; CREATE VIEW tagged AS SELECT 'a long text to keep' AS k FROM s";
    harness_set(harness, "script_name", name);
    harness_execute(harness, script);
    memset(name, 'x', sizeof(name) - 1);
    memset(script, 'x', sizeof(script) - 1);

    harness_execute(harness, "SUBSCRIBE tagged; INSERT INTO s VALUES (1, 10)");
    harness_assert_output(harness, "1,a long text to keep\n");
    assert_int_equal(weir_execute(harness->engine, "?", NULL), WEIR_ERROR);
    assert_string_equal(weir_last_error(harness->engine)->file, "first.sql");
}

static void sources_are_not_read_until_polled(void **state)
{
    Harness *harness = *state;
    harness_write_file(harness, "s.csv", "t,v\n1,10\n2,20\n");
    harness_execute(harness, STREAM_S " FROM 's.csv'; SELECT v FROM s");
    assert_true(weir_result_is_continuous(harness->output.result));
    assert_false(weir_result_is_live(harness->output.result));
    harness_assert_output(harness, "");

    harness_read_sources(harness);
    harness_assert_output(harness, "1,10\n2,20\n");
    assert_int_equal(weir_poll(harness->engine, -1), WEIR_DONE);
}

static size_t count_threads(void)
{
    size_t count = 0;
    DIR *tasks = opendir("/proc/self/task");
    for (struct dirent *entry = readdir(tasks); entry != NULL; entry = readdir(tasks)) {
        count += entry->d_name[0] != '.';
    }
    closedir(tasks);
    return count;
}

static void one_thread_starts_no_other(void **state)
{
    Harness *harness = *state;
    size_t count = count_threads();
    harness_write_file(harness, "s.csv", "t,v\n1,10\n2,20\n3,30\n");
    harness_set(harness, "batch_rows", "1");
    harness_execute(harness, STREAM_S " FROM 's.csv'; SELECT v FROM s");
    while (weir_poll(harness->engine, -1) == WEIR_OK) {
        assert_int_equal(count_threads(), count);
    }
    assert_int_equal(harness->output.row_count, 3);
}

static void stdin_can_be_several_files(void **state)
{
    Harness *harness = *state;
    harness_write_file(harness, "one.csv", "v\n1\n2\n");
    harness_write_file(harness, "two.csv", "v\n3\n");
    char *first = strdup(harness_path(harness, "one.csv"));
    const char *const files[] = {first, harness_path(harness, "two.csv")};
    assert_int_equal(weir_set_stdin_files(harness->engine, files, 2), WEIR_OK);
    free(first);

    harness_execute(harness, "SELECT v FROM stdin");
    harness_read_sources(harness);
    harness_assert_output(harness, "1\n2\n3\n");
}

static void settings_choose_the_time_of_an_inferred_schema(void **state)
{
    Harness *harness = *state;
    harness_write_file(harness, "s.csv",
                       "sent,seen\n2024-01-01 00:00:09,2024-03-01 10:00:03\n"
                       "2024-01-01 00:00:08,2024-03-01 10:00:04\n");
    harness_set(harness, "time", "seen");
    harness_set(harness, "lateness", "5 seconds");
    harness_execute(harness, "SELECT ISTREAM(count(*)) FROM 's.csv' [RANGE 1 HOUR]");
    harness_read_sources(harness);
    harness_assert_output(harness, "2024-03-01 10:00:03,1\n2024-03-01 10:00:04,2\n");
}

static void keep_progress(void *context, const weir_progress *progress)
{
    weir_progress *latest = context;
    assert_string_equal(progress->input, "s");
    assert_true(progress->done_bytes <= progress->total_bytes);
    *latest = *progress;
}

static void progress_reaches_the_size_of_the_file(void **state)
{
    Harness *harness = *state;
    weir_progress latest = {0};
    weir_listen(harness->engine, &(weir_listener){.context = &latest, .progress = keep_progress});
    harness_write_file(harness, "s.csv", "t,v\n1,10\n");
    harness_execute(harness, STREAM_S " FROM 's.csv'; SELECT v FROM s");
    harness_read_sources(harness);

    assert_false(latest.is_inferring);
    assert_int_equal(latest.done_bytes, 9);
    assert_int_equal(latest.total_bytes, 9);
}

static void a_heartbeat_closes_instants(void **state)
{
    Harness *harness = *state;
    harness_execute(harness, STREAM_S "; SUBSCRIBE SELECT DSTREAM(v) FROM s [RANGE 3];"
                                      "INSERT INTO s VALUES (1, 10)");
    assert_int_equal(weir_heartbeat(harness->engine, "s", 3), WEIR_OK);
    harness_assert_output(harness, "");
    assert_int_equal(weir_heartbeat(harness->engine, "s", 4), WEIR_OK);
    harness_assert_output(harness, "4,10\n");

    harness_execute(harness, "INSERT INTO s VALUES (4, 20)");
    assert_int_equal(weir_incident_count(harness->engine), 1);
}

static void a_heartbeat_needs_an_input_with_event_time(void **state)
{
    Harness *harness = *state;
    harness_execute(harness, "CREATE STREAM s (v INTEGER)");
    assert_int_equal(weir_heartbeat(harness->engine, "s", 1), WEIR_ERROR);
    harness_assert_error(harness, weir_heartbeat(harness->engine, "nowhere", 1), "42P01");
}

static void an_ended_input_holds_nothing_back_and_takes_no_rows(void **state)
{
    Harness *harness = *state;
    harness_execute(harness, STREAM_S "; CREATE STREAM quiet (t BIGINT, v INTEGER) TIME BY t;"
                                      "SUBSCRIBE SELECT v FROM s UNION ALL SELECT v FROM quiet;"
                                      "INSERT INTO s VALUES (1, 10)");
    harness_assert_output(harness, "");

    assert_int_equal(weir_end_input(harness->engine, "quiet"), WEIR_OK);
    harness_assert_output(harness, "1,10\n");
    assert_int_equal(weir_execute(harness->engine, "INSERT INTO quiet VALUES (2, 1)", NULL),
                     WEIR_ERROR);
    harness_assert_error(harness, weir_end_input(harness->engine, "nowhere"), "42P01");
}

static void ending_all_inputs_spares_those_with_a_source(void **state)
{
    Harness *harness = *state;
    harness_write_file(harness, "s.csv", "t,v\n1,10\n");
    harness_execute(harness,
                    STREAM_S " FROM 's.csv'; CREATE STREAM quiet (_time BIGINT, v INTEGER);"
                             "SELECT v FROM s UNION ALL SELECT v FROM quiet");
    assert_int_equal(weir_end_input(harness->engine, NULL), WEIR_OK);
    harness_read_sources(harness);
    harness_assert_output(harness, "1,10\n");
}

static void finishing_closes_the_last_instant_and_every_result(void **state)
{
    Harness *harness = *state;
    harness_execute(harness, STREAM_S "; SUBSCRIBE SELECT ISTREAM(sum(v)) FROM s;"
                                      "INSERT INTO s VALUES (1, 10), (1, 20)");
    harness_assert_output(harness, "");

    assert_int_equal(weir_finish(harness->engine), WEIR_OK);
    harness_assert_output(harness, "1,30\n");
    assert_int_equal(harness->output.closed_count, 1);
}

static void finishing_does_not_wait_for_a_source(void **state)
{
    Harness *harness = *state;
    harness_write_file(harness, "s.csv", "t,v\n1,10\n");
    harness_execute(harness, STREAM_S " FROM 's.csv'; SELECT v FROM s");
    assert_int_equal(weir_finish(harness->engine), WEIR_OK);
    assert_int_equal(harness->output.closed_count, 1);
    harness_assert_output(harness, "");
}

static void until_runs_the_clock_on(void **state)
{
    Harness *harness = *state;
    harness_set(harness, "until", "4");
    harness_execute(harness, STREAM_S "; SUBSCRIBE SELECT DSTREAM(v) FROM s [RANGE 3];"
                                      "INSERT INTO s VALUES (1, 10), (2, 20)");
    assert_int_equal(weir_finish(harness->engine), WEIR_OK);
    harness_assert_output(harness, "4,10\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        HARNESS_TEST(the_linked_version_is_the_headers),
        HARNESS_TEST(engines_are_independent_and_need_no_host),
        HARNESS_TEST(closing_frees_everything_and_calls_nothing_back),
        HARNESS_TEST(an_error_says_where_in_characters),
        HARNESS_TEST(an_error_without_a_position_has_no_null_part),
        HARNESS_TEST(errors_have_the_codes_of_postgresql),
        HARNESS_TEST(statements_run_up_to_the_first_that_fails),
        HARNESS_TEST(bad_settings_are_refused),
        HARNESS_TEST(text_that_is_kept_is_copied),
        HARNESS_TEST(sources_are_not_read_until_polled),
        HARNESS_TEST(one_thread_starts_no_other),
        HARNESS_TEST(stdin_can_be_several_files),
        HARNESS_TEST(settings_choose_the_time_of_an_inferred_schema),
        HARNESS_TEST(progress_reaches_the_size_of_the_file),
        HARNESS_TEST(a_heartbeat_closes_instants),
        HARNESS_TEST(a_heartbeat_needs_an_input_with_event_time),
        HARNESS_TEST(an_ended_input_holds_nothing_back_and_takes_no_rows),
        HARNESS_TEST(ending_all_inputs_spares_those_with_a_source),
        HARNESS_TEST(finishing_closes_the_last_instant_and_every_result),
        HARNESS_TEST(finishing_does_not_wait_for_a_source),
        HARNESS_TEST(until_runs_the_clock_on),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
