/* weir.h: results, their rows, and what a callback may do. */
#include <string.h>

#include "support/harness.h"

#define STREAM_S "CREATE STREAM s (t BIGINT, v INTEGER) TIME BY t"

typedef struct Inspection {
    void (*inspect)(weir_result *result, weir_rows *rows);
    int count;
} Inspection;

static bool run_inspection(void *context, weir_result *result, weir_rows *rows)
{
    Inspection *inspection = context;
    inspection->inspect(result, rows);
    inspection->count++;
    return true;
}

/* The query must give its rows in one call. */
static void inspect_query(Harness *harness, const char *sql,
                          void (*inspect)(weir_result *result, weir_rows *rows))
{
    Inspection inspection = {.inspect = inspect};
    weir_handler handler = {.context = &inspection, .rows = run_inspection};
    assert_int_equal(weir_execute(harness->engine, sql, &handler), WEIR_OK);
    assert_int_equal(inspection.count, 1);
}

static void inspect_every_type(weir_result *result, weir_rows *rows)
{
    static const struct {
        weir_type type;
        const char *text;
        int64_t integer;
        double number;
    } columns[] = {
        {WEIR_BOOLEAN, "true", 1, 0},
        {WEIR_SMALLINT, "-2", -2, -2},
        {WEIR_INTEGER, "3", 3, 3},
        {WEIR_BIGINT, "4000000000", 4000000000, 4e9},
        {WEIR_DECIMAL, "5.50", 0, 5.5},
        {WEIR_REAL, "6.25", 0, 6.25},
        {WEIR_DOUBLE, "7.5", 0, 7.5},
        {WEIR_TEXT, "eight", 0, 0},
        {WEIR_BYTEA, "\\x0009", 0, 0},
        {WEIR_DATE, "1970-01-11", 10, 0},
        {WEIR_TIMESTAMP, "1970-01-01 00:00:11", 11000000, 0},
        {WEIR_TIMESTAMPTZ, "1970-01-01 00:00:12+00", 12000000, 0},
        {WEIR_INTERVAL, "13:00:00", 0, 0},
    };
    assert_int_equal(weir_result_column_count(result), sizeof(columns) / sizeof(columns[0]));
    for (size_t column = 0; column < weir_result_column_count(result); column++) {
        size_t length = 0;
        assert_int_equal(weir_result_column_type(result, column), columns[column].type);
        assert_false(weir_rows_is_null(rows, 0, column));
        assert_string_equal(weir_rows_text(rows, 0, column, &length), columns[column].text);
        assert_int_equal(length, strlen(columns[column].text));
        assert_int_equal(weir_rows_int64(rows, 0, column), columns[column].integer);
        assert_true(weir_rows_double(rows, 0, column) == columns[column].number);
    }
}

static void each_type_reads_as_described(void **state)
{
    inspect_query(*state,
                  "SELECT true, (-2)::smallint, 3, 4000000000, 5.50, 6.25::real, 7.5::float8,"
                  "'eight', '\\x0009'::bytea, DATE '1970-01-11', TIMESTAMP '1970-01-01 00:00:11',"
                  "TIMESTAMPTZ '1970-01-01 01:00:12+01', INTERVAL '13 hours'",
                  inspect_every_type);
}

static void inspect_bytes(weir_result *result, weir_rows *rows)
{
    (void)result;
    size_t short_length = 0;
    size_t long_length = 0;
    size_t length = 0;
    const char *short_text = weir_rows_bytes(rows, 0, 0, &short_length);
    const char *long_text = weir_rows_bytes(rows, 0, 1, &long_length);
    const char *bytes = weir_rows_bytes(rows, 0, 2, &length);
    assert_int_equal(length, 2);
    assert_null(weir_rows_bytes(rows, 0, 3, &length));

    assert_int_equal(short_length, 2);
    assert_memory_equal(short_text, "ab", 2);
    assert_int_equal(long_length, 18);
    assert_memory_equal(long_text, "more than a dozen!", 18);
    assert_memory_equal(bytes, "\0\t", 2);
}

static void bytes_last_as_long_as_their_rows(void **state)
{
    inspect_query(*state, "SELECT 'ab', 'more than a dozen!', '\\x0009'::bytea, 4", inspect_bytes);
}

static void inspect_formats(weir_result *result, weir_rows *rows)
{
    assert_false(weir_result_is_continuous(result));
    assert_int_equal(weir_result_get_kind(result), WEIR_RESULT_CONTENTS);
    assert_string_equal(weir_result_column_name(result, 2), "c,d");
    assert_memory_equal(weir_result_csv_header(result), "a,b,\"c,d\"", 9);

    assert_true(weir_rows_is_null(rows, 0, 0));
    assert_null(weir_rows_text(rows, 0, 0, NULL));
    assert_string_equal(weir_rows_format(rows, WEIR_CSV, NULL), ",\"\",\"x\"\"y\"\n");
    assert_string_equal(weir_rows_format(rows, WEIR_JSON_LINES, NULL),
                        "{\"a\":null,\"b\":\"\",\"c,d\":\"x\\\"y\"}\n");
}

static void rows_format_as_lines(void **state)
{
    inspect_query(*state, "SELECT NULL::integer AS a, '' AS b, 'x\"y' AS \"c,d\"", inspect_formats);
}

static void inspect_plan(weir_result *result, weir_rows *rows)
{
    assert_int_equal(weir_result_get_kind(result), WEIR_RESULT_PLAN);
    assert_int_equal(weir_result_column_count(result), 1);
    assert_int_equal(weir_result_column_type(result, 0), WEIR_TEXT);
    assert_true(weir_rows_count(rows) > 1);
    assert_null(strchr(weir_rows_text(rows, 0, 0, NULL), '\n'));
}

static void inspect_nested(weir_result *result, weir_rows *rows)
{
    assert_int_equal(weir_result_column_type(result, 0), WEIR_JSONB);
    assert_int_equal(weir_result_element_type(result, 0), WEIR_JSONB);
    assert_string_equal(weir_rows_text(rows, 0, 0, NULL), "[1, 2]");
    assert_null(weir_rows_bytes(rows, 0, 0, NULL));
    assert_int_equal(weir_result_column_type(result, 1), WEIR_ARRAY);
    assert_int_equal(weir_result_element_type(result, 1), WEIR_BIGINT);
    assert_string_equal(weir_rows_text(rows, 0, 1, NULL), "{1,2}");
    assert_null(weir_rows_bytes(rows, 0, 1, NULL));
}

static void jsonb_and_arrays_read_as_text(void **state)
{
    inspect_query(*state, "SELECT '[1,2]'::jsonb AS j, '{1, 2}'::bigint[] AS a", inspect_nested);
}

static void a_plan_has_a_line_in_each_row(void **state)
{
    inspect_query(*state, STREAM_S "; EXPLAIN SELECT max(v) FROM s [RANGE 3]", inspect_plan);
}

static void emit_decides_the_kind_of_result(void **state)
{
    static const struct {
        const char *emit;
        const char *query;
        weir_result_kind kind;
        const char *csv;
    } cases[] = {
        {"changes", "SELECT v FROM s", WEIR_RESULT_STREAM, "1,10\n2,20\n"},
        {"changes", "SELECT sum(v) FROM s", WEIR_RESULT_CHANGES, "1,1,10\n2,-1,10\n2,1,30\n"},
        {"final", "SELECT v FROM s", WEIR_RESULT_STREAM, "10\n20\n"},
        {"final", "SELECT sum(v) FROM s", WEIR_RESULT_CONTENTS, "30\n"},
        {"none", "SELECT sum(v) FROM s", WEIR_RESULT_COUNT, ""},
        {"auto", "SELECT sum(v) FROM s", WEIR_RESULT_CHANGES, "1,1,10\n2,-1,10\n2,1,30\n"},
        {"auto", "SELECT sum(v) FROM 's.csv'", WEIR_RESULT_CONTENTS, "30\n"},
        {"current", "SELECT v FROM s", WEIR_RESULT_STREAM, "1,10\n2,20\n"},
        {"current", "SELECT sum(v) FROM s", WEIR_RESULT_CONTENTS, "30\n"},
    };
    Harness *harness = *state;
    harness_write_file(harness, "s.csv", "t,v\n1,10\n2,20\n");
    for (size_t index = 0; index < sizeof(cases) / sizeof(cases[0]); index++) {
        harness_close(harness);
        assert_true(harness_open(harness));
        harness_set(harness, "emit", cases[index].emit);
        harness_execute(harness, STREAM_S " FROM 's.csv'");
        harness_execute(harness, cases[index].query);
        harness_read_sources(harness);
        assert_int_equal(weir_finish(harness->engine), WEIR_OK);

        assert_int_equal(harness->output.kind, cases[index].kind);
        harness_assert_output(harness, cases[index].csv);
    }
}

static void a_count_moves_without_rows(void **state)
{
    Harness *harness = *state;
    harness_set(harness, "emit", "none");
    harness_execute(harness, STREAM_S "; SUBSCRIBE SELECT sum(v) FROM s;"
                                      "INSERT INTO s VALUES (1, 10), (2, 20); HEARTBEAT s AT 2");
    assert_int_equal(weir_result_row_count(harness->output.result), 3);
    assert_int_equal(harness->output.row_count, 0);
}

static bool count_one_visit(void *context, weir_rows *rows)
{
    (void)rows;
    int *count = context;
    (*count)++;
    return false;
}

static void current_contents_can_be_read_in_their_order(void **state)
{
    Harness *harness = *state;
    harness_set(harness, "emit", "current");
    harness_set(harness, "batch_rows", "1");
    harness_execute(harness, STREAM_S "; SUBSCRIBE SELECT v FROM s [ROWS 3] ORDER BY v DESC;"
                                      "INSERT INTO s VALUES (1, 90), (2, 20), (3, 40), (3, 30)");
    Recording contents = {0};
    assert_int_equal(weir_result_read(harness->output.result, recording_add_rows, &contents),
                     WEIR_OK);
    assert_string_equal(contents.csv.text, "40\n30\n20\n");

    int visit_count = 0;
    weir_result_read(harness->output.result, count_one_visit, &visit_count);
    assert_int_equal(visit_count, 1);
    harness_assert_output(harness, "");
}

static void a_result_keeps_the_handlers_pointer(void **state)
{
    Harness *harness = *state;
    harness_execute(harness, STREAM_S "; SUBSCRIBE s");
    assert_null(weir_result_data(harness->output.result));

    weir_result_set_data(harness->output.result, harness);
    harness_execute(harness, "INSERT INTO s VALUES (1, 10)");
    assert_ptr_equal(weir_result_data(harness->output.result), harness);
}

static bool decline_result(void *context, weir_result *result)
{
    (void)context;
    (void)result;
    return false;
}

static bool take_rows_once(void *context, weir_result *result, weir_rows *rows)
{
    (void)result;
    recording_add_rows(context, rows);
    return false;
}

static void returning_false_ends_only_that_query(void **state)
{
    Harness *harness = *state;
    Recording declined = {0};
    Recording satisfied = {0};
    harness_execute(harness, STREAM_S "; SUBSCRIBE SELECT v FROM s");

    weir_handler handler = recording_handler(&declined);
    handler.open = decline_result;
    assert_int_equal(weir_execute(harness->engine, "SUBSCRIBE SELECT v FROM s", &handler), WEIR_OK);
    handler = recording_handler(&satisfied);
    handler.rows = take_rows_once;
    assert_int_equal(weir_execute(harness->engine, "SUBSCRIBE SELECT v FROM s", &handler), WEIR_OK);

    harness_execute(harness, "INSERT INTO s VALUES (1, 10); INSERT INTO s VALUES (2, 20)");
    assert_string_equal(declined.csv.text, "");
    assert_string_equal(satisfied.csv.text, "1,10\n");
    assert_int_equal(satisfied.closed_count, 1);
    harness_assert_output(harness, "1,10\n2,20\n");
    assert_int_equal(weir_incident_count(harness->engine), 0);
}

static void a_handler_may_be_null_or_empty(void **state)
{
    Harness *harness = *state;
    const char *queries = "SELECT 1; SUBSCRIBE SELECT max(v) FROM s";
    harness_execute(harness, STREAM_S);
    assert_int_equal(weir_execute(harness->engine, queries, NULL), WEIR_OK);
    assert_int_equal(weir_execute(harness->engine, queries, &(weir_handler){0}), WEIR_OK);
    harness_execute(harness, "INSERT INTO s VALUES (1, 10)");
    assert_int_equal(weir_finish(harness->engine), WEIR_OK);
}

typedef struct Intruder {
    weir *engine;
    weir_statement *statement;
    weir_appender *appender;
    int call_count;
} Intruder;

static void assert_calls_are_refused(Intruder *intruder)
{
    weir *engine = intruder->engine;
    weir_statement *statement = NULL;
    weir_appender *appender = NULL;
    weir_rows *rows = NULL;
    assert_int_equal(weir_execute(engine, "SELECT 1", NULL), WEIR_ERROR);
    assert_int_equal(weir_set(engine, "emit", "none"), WEIR_ERROR);
    assert_int_equal(weir_poll(engine, 0), WEIR_ERROR);
    assert_int_equal(weir_heartbeat(engine, "s", 100), WEIR_ERROR);
    assert_int_equal(weir_end_input(engine, "s"), WEIR_ERROR);
    assert_int_equal(weir_finish(engine), WEIR_ERROR);
    assert_int_equal(weir_prepare(engine, "SELECT 1", &statement), WEIR_ERROR);
    assert_int_equal(weir_step(intruder->statement, &rows), WEIR_ERROR);
    assert_int_equal(weir_appender_open(engine, "s", &appender), WEIR_ERROR);
    assert_int_equal(weir_appender_commit(intruder->appender), WEIR_ERROR);
    intruder->call_count++;
}

static bool intrude_from_rows(void *context, weir_result *result, weir_rows *rows)
{
    (void)rows;
    assert_calls_are_refused(context);
    assert_int_equal(weir_result_read(result, recording_add_rows, &(Recording){0}), WEIR_ERROR);
    return true;
}

static void intrude_from_incident(void *context, const weir_incident *incident)
{
    (void)incident;
    assert_calls_are_refused(context);
}

static void calls_from_a_callback_are_refused_and_do_no_harm(void **state)
{
    Harness *harness = *state;
    Intruder intruder = {.engine = harness->engine};
    harness_execute(harness, STREAM_S "; SUBSCRIBE SELECT v FROM s");
    assert_int_equal(weir_prepare(harness->engine, "SELECT 1", &intruder.statement), WEIR_OK);
    assert_int_equal(weir_appender_open(harness->engine, "s", &intruder.appender), WEIR_OK);

    weir_handler handler = {.context = &intruder, .rows = intrude_from_rows};
    weir_listener listener = {.context = &intruder, .incident = intrude_from_incident};
    weir_listen(harness->engine, &listener);
    assert_int_equal(weir_execute(harness->engine, "SUBSCRIBE s", &handler), WEIR_OK);

    harness_execute(harness, "INSERT INTO s VALUES (5, 10); INSERT INTO s VALUES (1, 0);"
                             "INSERT INTO s VALUES (6, 20)");
    assert_int_equal(intruder.call_count, 3);
    harness_assert_output(harness, "5,10\n6,20\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        HARNESS_TEST(each_type_reads_as_described),
        HARNESS_TEST(bytes_last_as_long_as_their_rows),
        HARNESS_TEST(rows_format_as_lines),
        HARNESS_TEST(jsonb_and_arrays_read_as_text),
        HARNESS_TEST(a_plan_has_a_line_in_each_row),
        HARNESS_TEST(emit_decides_the_kind_of_result),
        HARNESS_TEST(a_count_moves_without_rows),
        HARNESS_TEST(current_contents_can_be_read_in_their_order),
        HARNESS_TEST(a_result_keeps_the_handlers_pointer),
        HARNESS_TEST(returning_false_ends_only_that_query),
        HARNESS_TEST(a_handler_may_be_null_or_empty),
        HARNESS_TEST(calls_from_a_callback_are_refused_and_do_no_harm),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
