/* weir.h: prepared statements and appenders. */
#include <string.h>

#include "support/harness.h"

#define STREAM_S "CREATE STREAM s (t BIGINT, v INTEGER) TIME BY t"

static weir_statement *prepare(Harness *harness, const char *sql)
{
    weir_statement *statement = NULL;
    assert_int_equal(weir_prepare(harness->engine, sql, &statement), WEIR_OK);
    return statement;
}

/* Steps until there are no more rows, and returns the status that said so. */
static weir_status fetch(Harness *harness, weir_statement *statement)
{
    weir_rows *rows = NULL;
    weir_status status = weir_step(statement, &rows);
    while (status == WEIR_ROWS) {
        recording_add_rows(&harness->output, rows);
        status = weir_step(statement, &rows);
    }
    return status;
}

static void parameters_take_each_kind_of_value(void **state)
{
    Harness *harness = *state;
    weir_statement *statement = prepare(harness, "SELECT $1 + 1, $2 * 2, $3 || '!', $4 IS NULL,"
                                                 "DATE '2024-03-01' < $5, $1");
    char text[] = "it's more than twelve bytes";
    assert_int_equal(weir_bind_int64(statement, 1, INT64_MAX - 1), WEIR_OK);
    assert_int_equal(weir_bind_double(statement, 2, 0.1), WEIR_OK);
    assert_int_equal(weir_bind_text(statement, 3, text, 21), WEIR_OK);
    assert_int_equal(weir_bind_null(statement, 4), WEIR_OK);
    assert_int_equal(weir_bind_text(statement, 5, "2024-03-02", 10), WEIR_OK);
    memset(text, 'x', sizeof(text));

    assert_int_equal(fetch(harness, statement), WEIR_DONE);
    harness_assert_output(
        harness, "9223372036854775807,0.2,it's more than twelve!,true,true,9223372036854775806\n");
    weir_finalize(statement);
}

static void parameters_count_from_one_and_must_be_bound(void **state)
{
    Harness *harness = *state;
    weir_statement *statement = prepare(harness, "SELECT $1 + 1");
    assert_int_equal(weir_bind_int64(statement, 0, 1), WEIR_ERROR);
    assert_int_equal(weir_bind_int64(statement, 2, 1), WEIR_ERROR);
    assert_int_equal(fetch(harness, statement), WEIR_ERROR);
    assert_int_equal(weir_execute(harness->engine, "SELECT $1", NULL), WEIR_ERROR);
}

static void a_statement_can_run_again_after_an_error(void **state)
{
    Harness *harness = *state;
    weir_statement *statement = prepare(harness, "SELECT $1 + 1");
    assert_int_equal(weir_bind_text(statement, 1, "one", 3), WEIR_OK);
    harness_assert_error(harness, fetch(harness, statement), "22P02");

    assert_int_equal(weir_bind_text(statement, 1, "1", 1), WEIR_OK);
    assert_int_equal(fetch(harness, statement), WEIR_DONE);
    harness_assert_output(harness, "2\n");
}

static void only_one_valid_statement_is_prepared(void **state)
{
    Harness *harness = *state;
    weir_statement *statement = NULL;
    harness_assert_error(harness, weir_prepare(harness->engine, "SELECT (", &statement), "42601");
    assert_int_equal(weir_prepare(harness->engine, "SELECT 1; SELECT 2", &statement), WEIR_ERROR);
}

static void a_step_after_the_last_runs_the_statement_afresh(void **state)
{
    Harness *harness = *state;
    harness_execute(harness, "CREATE TABLE r (v INTEGER)");
    weir_statement *insert = prepare(harness, "INSERT INTO r VALUES ($1)");
    weir_statement *select = prepare(harness, "SELECT sum(v) AS total FROM r");
    assert_null(weir_statement_result(select));

    for (int64_t value = 1; value <= 3; value++) {
        assert_int_equal(weir_bind_int64(insert, 1, value), WEIR_OK);
        assert_int_equal(fetch(harness, insert), WEIR_DONE);
        assert_int_equal(fetch(harness, select), WEIR_DONE);
    }
    harness_assert_output(harness, "1\n3\n6\n");
    assert_null(weir_statement_result(insert));
    assert_string_equal(weir_result_column_name(weir_statement_result(select), 0), "total");
}

static void a_continuous_statement_waits_for_rows(void **state)
{
    Harness *harness = *state;
    harness_execute(harness, STREAM_S);
    weir_statement *statement = prepare(harness, "SUBSCRIBE SELECT v FROM s WHERE v > $1");
    assert_int_equal(weir_bind_int64(statement, 1, 10), WEIR_OK);
    assert_int_equal(fetch(harness, statement), WEIR_WAIT);
    assert_true(weir_result_is_continuous(weir_statement_result(statement)));

    harness_execute(harness, "INSERT INTO s VALUES (1, 10), (2, 20); INSERT INTO s VALUES (3, 30)");
    assert_int_equal(fetch(harness, statement), WEIR_WAIT);
    harness_assert_output(harness, "2,20\n3,30\n");

    harness_execute(harness, "INSERT INTO s VALUES (4, 40)");
    assert_int_equal(weir_finish(harness->engine), WEIR_OK);
    assert_int_equal(fetch(harness, statement), WEIR_DONE);
    harness_assert_output(harness, "4,40\n");
}

static void fetched_rows_last_until_the_next_step(void **state)
{
    Harness *harness = *state;
    weir_rows *rows = NULL;
    harness_execute(harness, "CREATE STREAM s (k TEXT)");
    weir_statement *statement = prepare(harness, "SUBSCRIBE SELECT upper(k) FROM s");
    assert_int_equal(weir_step(statement, &rows), WEIR_WAIT);
    harness_execute(harness, "INSERT INTO s VALUES ('the first long text')");
    assert_int_equal(weir_step(statement, &rows), WEIR_ROWS);

    harness_execute(harness, "INSERT INTO s VALUES ('the second long text')");
    assert_string_equal(weir_rows_format(rows, WEIR_CSV, NULL), "THE FIRST LONG TEXT\n");
}

static void finalizing_ends_the_query(void **state)
{
    Harness *harness = *state;
    harness_execute(harness, STREAM_S);
    weir_statement *statement = prepare(harness, "SUBSCRIBE SELECT 1 / v FROM s");
    assert_int_equal(fetch(harness, statement), WEIR_WAIT);
    harness_execute(harness, "INSERT INTO s VALUES (1, 0)");
    assert_int_equal(weir_incident_count(harness->engine), 1);

    weir_finalize(statement);
    harness_execute(harness, "INSERT INTO s VALUES (2, 0)");
    assert_int_equal(weir_incident_count(harness->engine), 1);
}

static weir_appender *open_appender(Harness *harness, const char *input)
{
    weir_appender *appender = NULL;
    assert_int_equal(weir_appender_open(harness->engine, input, &appender), WEIR_OK);
    return appender;
}

static void append_pair(weir_appender *appender, int64_t first, int64_t second)
{
    assert_int_equal(weir_append_int64(appender, first), WEIR_OK);
    assert_int_equal(weir_append_int64(appender, second), WEIR_OK);
}

static void appended_values_fill_the_declared_columns(void **state)
{
    Harness *harness = *state;
    harness_execute(harness, "CREATE STREAM s (_time TIMESTAMP, day DATE, ok BOOLEAN,"
                             "x DOUBLE PRECISION, price DECIMAL(5, 2), k TEXT, v INTEGER);"
                             "SUBSCRIBE s");
    weir_appender *appender = open_appender(harness, "s");
    char text[] = "more than twelve bytes";
    append_pair(appender, 1500000, 31);
    assert_int_equal(weir_append_int64(appender, 1), WEIR_OK);
    assert_int_equal(weir_append_double(appender, 0.1), WEIR_OK);
    assert_int_equal(weir_append_text(appender, "2.5", 3), WEIR_OK);
    assert_int_equal(weir_append_text(appender, text, 16), WEIR_OK);
    assert_int_equal(weir_append_null(appender), WEIR_OK);
    memset(text, 'x', sizeof(text));
    harness_assert_output(harness, "");

    assert_int_equal(weir_appender_commit(appender), WEIR_OK);
    harness_assert_output(harness,
                          "1970-01-01 00:00:01.5,1970-02-01,true,0.1,2.50,more than twelve,\n");
    weir_appender_close(appender);
}

static void a_value_that_does_not_fit_drops_its_row(void **state)
{
    Harness *harness = *state;
    harness_execute(harness, STREAM_S "; SUBSCRIBE SELECT v FROM s");
    weir_appender *appender = open_appender(harness, "s");
    append_pair(appender, 1, 10);
    assert_int_equal(weir_append_int64(appender, 2), WEIR_OK);
    harness_assert_error(harness, weir_append_int64(appender, INT64_MAX), "22003");
    assert_int_equal(weir_append_int64(appender, 3), WEIR_OK);
    harness_assert_error(harness, weir_append_text(appender, "many", 4), "22P02");
    append_pair(appender, 4, 40);

    assert_int_equal(weir_appender_commit(appender), WEIR_OK);
    harness_assert_output(harness, "1,10\n4,40\n");
}

static void a_commit_is_one_instant_of_system_time(void **state)
{
    Harness *harness = *state;
    harness_execute(harness, "CREATE STREAM s (a INTEGER, b INTEGER);"
                             "SUBSCRIBE SELECT ISTREAM(count(*)) FROM s");
    weir_appender *appender = open_appender(harness, "s");
    for (int64_t index = 0; index < 5000; index++) {
        append_pair(appender, index, index);
    }
    assert_int_equal(weir_appender_commit(appender), WEIR_OK);
    assert_int_equal(weir_appender_commit(appender), WEIR_OK);
    append_pair(appender, 0, 0);
    assert_int_equal(weir_appender_commit(appender), WEIR_OK);
    harness_assert_output(harness, "5000\n5001\n");
}

static void closing_an_appender_drops_what_was_not_committed(void **state)
{
    Harness *harness = *state;
    harness_execute(harness, "CREATE TABLE r (a INTEGER, b INTEGER)");
    weir_appender *appender = open_appender(harness, "r");
    append_pair(appender, 1, 10);
    assert_int_equal(weir_appender_commit(appender), WEIR_OK);
    append_pair(appender, 2, 20);
    weir_appender_close(appender);

    harness_execute(harness, "SELECT * FROM r");
    harness_assert_output(harness, "1,10\n");
}

static void an_appender_needs_an_input(void **state)
{
    Harness *harness = *state;
    weir_appender *appender = NULL;
    harness_execute(harness, "CREATE VIEW one AS SELECT 1");
    harness_assert_error(harness, weir_appender_open(harness->engine, "r", &appender), "42P01");
    assert_int_equal(weir_appender_open(harness->engine, "one", &appender), WEIR_ERROR);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        HARNESS_TEST(parameters_take_each_kind_of_value),
        HARNESS_TEST(parameters_count_from_one_and_must_be_bound),
        HARNESS_TEST(a_statement_can_run_again_after_an_error),
        HARNESS_TEST(only_one_valid_statement_is_prepared),
        HARNESS_TEST(a_step_after_the_last_runs_the_statement_afresh),
        HARNESS_TEST(a_continuous_statement_waits_for_rows),
        HARNESS_TEST(fetched_rows_last_until_the_next_step),
        HARNESS_TEST(finalizing_ends_the_query),
        HARNESS_TEST(appended_values_fill_the_declared_columns),
        HARNESS_TEST(a_value_that_does_not_fit_drops_its_row),
        HARNESS_TEST(a_commit_is_one_instant_of_system_time),
        HARNESS_TEST(closing_an_appender_drops_what_was_not_committed),
        HARNESS_TEST(an_appender_needs_an_input),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
