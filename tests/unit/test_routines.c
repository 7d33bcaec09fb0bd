/* Functions that are registered through weir.h: what they are passed, and what they may give. */
#include "support/sweep.h"

#include <stdio.h>
#include <string.h>

typedef struct Tally {
    size_t call_count;
    size_t row_count;
} Tally;

static void register_function(Harness *harness, const char *name, weir_routine routine)
{
    routine.version = WEIR_ROUTINE_VERSION;
    routine.kind = WEIR_FUNCTION;
    assert_int_equal(weir_register(harness->engine, name, &routine), WEIR_OK);
}

static void assert_fails(Harness *harness, const char *sql, const char *sqlstate, const char *text)
{
    harness_assert_error(harness, weir_execute(harness->engine, sql, NULL), sqlstate);
    assert_non_null(strstr(weir_last_error(harness->engine)->message, text));
}

static void copy_numbers(weir_call *call)
{
    memcpy(call->result.integers, call->arguments[0].integers, call->count * sizeof(int64_t));
}

static void copy_strings(weir_call *call)
{
    memcpy(call->result.strings, call->arguments[0].strings, call->count * sizeof(weir_string));
}

static void copy_intervals(weir_call *call)
{
    memcpy(call->result.intervals, call->arguments[0].intervals,
           call->count * sizeof(weir_interval));
}

static void halve(weir_call *call)
{
    Tally *tally = call->context;
    tally->call_count++;
    tally->row_count += call->count;
    for (size_t row = 0; row < call->count; row++) {
        int64_t number = call->arguments[0].nulls[row] ? -2 : call->arguments[0].integers[row];
        if (number % 2 != 0) {
            call->set_error(call, row, "it is 100% odd");
        }
        call->result.integers[row] = number / 2;
    }
}

static weir_routine halving(Tally *tally)
{
    return (weir_routine){WEIR_ROUTINE_VERSION, WEIR_FUNCTION, {WEIR_INTEGER},
                          WEIR_INTEGER,         tally,         .run = halve};
}

static void every_type_passes_there_and_back(void **state)
{
    static const struct {
        weir_type type;
        void (*copy)(weir_call *call);
        const char *text;
    } samples[] = {
        {WEIR_BOOLEAN, copy_numbers, "true"},
        {WEIR_SMALLINT, copy_numbers, "-32768"},
        {WEIR_BIGINT, copy_numbers, "9223372036854775807"},
        {WEIR_REAL, copy_numbers, "0.1"},
        {WEIR_DOUBLE, copy_numbers, "-Infinity"},
        {WEIR_DATE, copy_numbers, "1969-07-20"},
        {WEIR_TIMESTAMP, copy_numbers, "2024-03-01 10:00:00.000001"},
        {WEIR_TIMESTAMPTZ, copy_numbers, "2024-03-01 10:00:00+00"},
        {WEIR_INTERVAL, copy_intervals, "1 mon 2 days 00:00:03"},
        {WEIR_TEXT, copy_strings, "a text too long to be inlined é"},
        {WEIR_BYTEA, copy_strings, "\\x00ff"},
        {WEIR_DECIMAL, copy_strings, "12345678901234567890.5"},
        {WEIR_JSONB, copy_strings, "[[1]]"},
    };
    for (size_t i = 0; i < sizeof samples / sizeof *samples; i++) {
        char text[200];
        register_function(*state, "same",
                          (weir_routine){.arguments = {samples[i].type},
                                         .result = samples[i].type,
                                         .run = samples[i].copy});
        snprintf(text, sizeof text, "SELECT same('%s'), same(NULL)", samples[i].text);
        harness_execute(*state, text);
        snprintf(text, sizeof text, "%s,\n", samples[i].text);
        harness_assert_output(*state, text);
    }
}

static void rows_come_in_batches(void **state)
{
    Tally tally = {0};
    register_function(*state, "half", halving(&tally));
    harness_execute(*state, "SELECT sum(half(2 * i)) FROM generate_series(1, 2048) i");
    harness_assert_output(*state, "2098176\n");
    assert_int_equal(tally.row_count, 2048);
    assert_int_equal(tally.call_count, 2);
}

static void guarded_rows_and_nulls_are_not_passed(void **state)
{
    Tally tally = {0};
    register_function(*state, "half", halving(&tally));
    harness_execute(*state, "SELECT CASE WHEN v IS DISTINCT FROM 3 THEN half(v) ELSE 0 END"
                            " FROM unnest(ARRAY[2, 3, NULL, 8]) v");
    harness_assert_output(*state, "1\n0\n\n4\n");
    assert_int_equal(tally.row_count, 2);

    weir_routine routine = halving(&tally);
    routine.takes_nulls = true;
    register_function(*state, "half", routine);
    harness_execute(*state, "SELECT half(v) FROM unnest(ARRAY[2, NULL]) v");
    harness_assert_output(*state, "1\n-1\n");
}

static void compare_addresses(weir_call *call)
{
    for (size_t row = 0; row < call->count; row++) {
        call->result.integers[row] =
            call->arguments[0].strings[row].bytes == call->arguments[1].strings[row].bytes;
    }
}

static void bytes_are_passed_in_place(void **state)
{
    register_function(*state, "is_same_place",
                      (weir_routine){.arguments = {WEIR_BYTEA, WEIR_BYTEA},
                                     .result = WEIR_BOOLEAN,
                                     .run = compare_addresses});
    harness_execute(*state, "CREATE TABLE t (b BYTEA);"
                            "INSERT INTO t VALUES (decode(repeat('ab', 304000), 'hex')), (NULL);"
                            "SELECT count(*) FROM t WHERE is_same_place(b, b)");
    harness_assert_output(*state, "1\n");
}

static void a_failed_row_is_an_error_once_and_otherwise_an_incident(void **state)
{
    Harness *harness = *state;
    Tally tally = {0};
    register_function(harness, "half", halving(&tally));
    assert_fails(harness, "SELECT half(3)", "38000", "half: it is 100% odd");
    harness_execute(harness, "CREATE TABLE t (v INTEGER); INSERT INTO t VALUES (2);"
                             "CREATE MATERIALIZED VIEW m AS SELECT half(v) FROM t;"
                             "INSERT INTO t VALUES (3), (4); SELECT * FROM m ORDER BY 1;"
                             "DELETE FROM t WHERE v = 3; SELECT * FROM m ORDER BY 1");
    harness_assert_output(harness, "1\n2\n\n1\n2\n");
    assert_int_equal(weir_incident_count(harness->engine), 1);
}

static void fail_all(weir_call *call)
{
    call->set_error(call, WEIR_ALL_ROWS, call->context);
}

static void a_batch_can_fail_with_any_message(void **state)
{
    Harness *harness = *state;
    char accents[1002] = "a";
    for (size_t i = 1; i + 2 < sizeof accents; i += 2) {
        memcpy(accents + i, "é", 3);
    }
    char *messages[] = {NULL, (char[]){"bad \xff"}, accents};
    const char *shown[] = {"f: failed", "f: bad \\xFF", "f: aéé"};
    weir_routine routine = {.arguments = {WEIR_INTEGER}, .result = WEIR_TEXT, .run = fail_all};
    for (size_t i = 0; i < 3; i++) {
        routine.context = messages[i];
        register_function(harness, "f", routine);
        assert_fails(harness, "SELECT f(1)", "38000", shown[i]);
    }
    harness_execute(harness, "CREATE STREAM s (v INTEGER); SUBSCRIBE SELECT v, f(v) FROM s;"
                             "INSERT INTO s VALUES (1), (2)");
    harness_assert_output(harness, "1,\n2,\n");
    assert_int_equal(weir_incident_count(harness->engine), 2);
}

static void results_are_checked(void **state)
{
    static const struct {
        weir_type argument;
        weir_type result;
        const char *sql;
        const char *sqlstate;
    } samples[] = {
        {WEIR_BIGINT, WEIR_SMALLINT, "SELECT f(32768)", "22003"},
        {WEIR_BIGINT, WEIR_INTEGER, "SELECT f(-2147483649)", "22003"},
        {WEIR_BIGINT, WEIR_DATE, "SELECT f(2000000000)", "22003"},
        {WEIR_BIGINT, WEIR_TIMESTAMP, "SELECT f(9223372036854775807)", "22003"},
        {WEIR_DOUBLE, WEIR_REAL, "SELECT f(1e300)", "22003"},
        {WEIR_BYTEA, WEIR_TEXT, "SELECT f('\\xff')", "22021"},
        {WEIR_BYTEA, WEIR_TEXT, "SELECT f('\\x00')", "22021"},
        {WEIR_TEXT, WEIR_DECIMAL, "SELECT f('many')", "22P02"},
        {WEIR_TEXT, WEIR_JSONB, "SELECT f('{')", "22P02"},
    };
    for (size_t i = 0; i < sizeof samples / sizeof *samples; i++) {
        register_function(
            *state, "f",
            (weir_routine){.arguments = {samples[i].argument},
                           .result = samples[i].result,
                           .run = samples[i].argument >= WEIR_TEXT ? copy_strings : copy_numbers});
        assert_fails(*state, samples[i].sql, samples[i].sqlstate, "");
    }
}

static void negate(weir_call *call)
{
    for (size_t row = 0; row < call->count; row++) {
        call->result.doubles[row] = -call->arguments[0].doubles[row];
    }
}

static void equal_results_have_one_form(void **state)
{
    register_function(
        *state, "truth",
        (weir_routine){.arguments = {WEIR_INTEGER}, .result = WEIR_BOOLEAN, .run = copy_numbers});
    register_function(
        *state, "minus",
        (weir_routine){.arguments = {WEIR_DOUBLE}, .result = WEIR_DOUBLE, .run = negate});
    harness_execute(*state, "SELECT truth(2) = true, minus(0);"
                            "SELECT minus('NaN') UNION SELECT 'NaN'::float8");
    harness_assert_output(*state, "true,0\nNaN\n");
}

static void ignore_rows(void *state, weir_call *call)
{
    (void)state;
    (void)call;
}

static void give_nothing(const void *state, weir_call *call)
{
    (void)state;
    call->set_error(call, 0, "no result");
}

static void unsound_descriptors_are_refused(void **state)
{
    Harness *harness = *state;
    weir_routine function = halving(NULL);
    weir_routine aggregate = {
        WEIR_ROUTINE_VERSION, WEIR_AGGREGATE,     {WEIR_INTEGER},        WEIR_TEXT,
        .state_bytes = 1,     .add = ignore_rows, .finish = give_nothing};
    weir_routine bad[] = {function,  function,  function,  function,  function, aggregate,
                          aggregate, aggregate, aggregate, aggregate, aggregate};
    bad[0].version = 0;
    bad[1].kind = 0;
    bad[2].result = 0;
    bad[3].arguments[0] = 99;
    bad[4].run = NULL;
    bad[5].finish = NULL;
    bad[6].state_bytes = 0;
    bad[7].state_bytes = WEIR_MAX_STATE_BYTES + 1;
    bad[8].arguments[0] = 0;
    bad[9].is_volatile = true;
    bad[10].remove = ignore_rows;
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++) {
        harness_assert_error(harness, weir_register(harness->engine, "f", &bad[i]), "42P13");
    }
    harness_assert_error(harness, weir_register(harness->engine, "", &function), "22023");
    harness_assert_error(harness, weir_register(harness->engine, "f", NULL), "22023");
    harness_assert_error(harness, weir_register(harness->engine, "sum", &function), "42P07");
    function.result = WEIR_ARRAY;
    harness_assert_error(harness, weir_register(harness->engine, "f", &function), "0A000");

    assert_int_equal(weir_register(harness->engine, "f", &aggregate), WEIR_OK);
    assert_fails(harness, "SELECT f(1)", "38000", "f: no result");
}

static void call_the_engine(weir_call *call)
{
    call->result.integers[0] = weir_execute(call->context, "DROP FUNCTION f", NULL) == WEIR_ERROR;
}

static void a_routine_cannot_call_its_engine(void **state)
{
    Harness *harness = *state;
    register_function(
        harness, "f",
        (weir_routine){.result = WEIR_BOOLEAN, .context = harness->engine, .run = call_the_engine});
    harness_execute(harness, "SELECT f()");
    harness_assert_output(harness, "true\n");
}

static void a_replacement_must_suit_its_users(void **state)
{
    Harness *harness = *state;
    Tally tally = {0};
    register_function(harness, "f", halving(&tally));
    harness_execute(harness, "CREATE TABLE t (v INTEGER); INSERT INTO t VALUES (8);"
                             "CREATE FUNCTION g(x INTEGER) RETURNS INTEGER RETURN f(f(x));"
                             "CREATE MATERIALIZED VIEW m AS SELECT g(v) FROM t");
    weir_routine other = {
        WEIR_ROUTINE_VERSION, WEIR_FUNCTION, {WEIR_DATE}, WEIR_INTEGER, .run = copy_numbers};
    harness_assert_error(harness, weir_register(harness->engine, "f", &other), "42804");
    other.arguments[0] = WEIR_INTEGER;
    other.is_volatile = true;
    harness_assert_error(harness, weir_register(harness->engine, "f", &other), "0A000");
    harness_execute(harness, "INSERT INTO t VALUES (12); SELECT * FROM m ORDER BY 1");
    harness_assert_output(harness, "2\n3\n");
    harness_execute(harness, "CREATE OR REPLACE FUNCTION f(x INTEGER) RETURNS INTEGER RETURN x + 1;"
                             "SELECT * FROM m ORDER BY 1");
    harness_assert_output(harness, "10\n14\n");
}

static void repeat_text(weir_call *call)
{
    for (size_t row = 0; row < call->count; row++) {
        size_t length = (size_t)call->arguments[0].integers[row];
        char *bytes = call->allocate(call, length);
        if (bytes == NULL) {
            return;
        }
        call->result.strings[row] = (weir_string){memset(bytes, 'x', length), length};
        if (length == 0) {
            call->set_error(call, row, "too short");
        }
    }
}

static bool register_and_call(Harness *harness)
{
    weir_routine routine = {WEIR_ROUTINE_VERSION, WEIR_FUNCTION,     {WEIR_BIGINT}, WEIR_TEXT,
                            .is_volatile = true,  .run = repeat_text};
    weir_handler handler = recording_handler(&harness->output);
    return weir_register(harness->engine, "xs", &routine) == WEIR_OK &&
           weir_execute(harness->engine,
                        "SUBSCRIBE SELECT length(xs(v)) FROM s"
                        " WHERE v IS NULL OR v = 0 OR xs(v) BETWEEN 'x' AND 'y';"
                        "INSERT INTO s VALUES (NULL), (0), (100000), (100000)",
                        &handler) == WEIR_OK;
}

static void each_allocation_can_fail(void **state)
{
    sweep(*state, (Workload){.script = "CREATE STREAM s (v BIGINT)",
                             .drive = register_and_call,
                             .ending = "\n\n100000\n100000\n"});
}

static void a_size_beyond_all_memory_is_an_error(void **state)
{
    register_function(
        *state, "xs",
        (weir_routine){.arguments = {WEIR_BIGINT}, .result = WEIR_TEXT, .run = repeat_text});
    assert_fails(*state, "SELECT xs(-1)", "53200", "out of memory");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        HARNESS_TEST(every_type_passes_there_and_back),
        HARNESS_TEST(rows_come_in_batches),
        HARNESS_TEST(guarded_rows_and_nulls_are_not_passed),
        HARNESS_TEST(bytes_are_passed_in_place),
        HARNESS_TEST(a_failed_row_is_an_error_once_and_otherwise_an_incident),
        HARNESS_TEST(a_batch_can_fail_with_any_message),
        HARNESS_TEST(results_are_checked),
        HARNESS_TEST(equal_results_have_one_form),
        HARNESS_TEST(unsound_descriptors_are_refused),
        HARNESS_TEST(a_routine_cannot_call_its_engine),
        HARNESS_TEST(a_replacement_must_suit_its_users),
        HARNESS_TEST(each_allocation_can_fail),
        HARNESS_TEST(a_size_beyond_all_memory_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
