/* Record batches through Arrow's C data interface: each format, and each way to be refused. */
#include "support/sweep.h"

#include <stdio.h>
#include <string.h>
#include <weir_arrow.h>

enum {
    MOST_COLUMNS = 4,
    SQL_BYTES = 256,
};

typedef struct Column {
    struct ArrowSchema schema;
    struct ArrowArray array;
    const void *buffers[4];
} Column;

/* Two values in a format, and what a column of that type makes of them. */
typedef struct Sample {
    const char *format;
    const char *type;
    const void *values;
    const char *outcome; /* the rows, or a SQLSTATE */
    const char *bytes;   /* that offsets or views point into */
} Sample;

typedef struct View {
    int32_t length;
    char prefix[4];
    int32_t buffer;
    int32_t offset;
} View;

static const char WORDS[] = "onemore than twelve bytes";
static const int64_t WORDS_LENGTH = sizeof WORDS - 1;
static const View VIEWS[] = {{3, "one", 0, 0}, {22, {'m', 'o', 'r', 'e'}, 0, 3}};

static const Sample ACCEPTED[] = {
    {"n", "INTEGER", NULL, "\n\n", NULL},
    {"b", "BOOLEAN", (uint8_t[]){2}, "false\ntrue\n", NULL},
    {"c", "SMALLINT", (int8_t[]){-128, 127}, "-128\n127\n", NULL},
    {"s", "SMALLINT", (int16_t[]){-32768, 32767}, "-32768\n32767\n", NULL},
    {"i", "INTEGER", (int32_t[]){INT32_MIN, 7}, "-2147483648\n7\n", NULL},
    {"l", "BIGINT", (int64_t[]){INT64_MIN, 7}, "-9223372036854775808\n7\n", NULL},
    {"C", "INTEGER", (uint8_t[]){0, 255}, "0\n255\n", NULL},
    {"S", "INTEGER", (uint16_t[]){0, 65535}, "0\n65535\n", NULL},
    {"I", "BIGINT", (uint32_t[]){0, UINT32_MAX}, "0\n4294967295\n", NULL},
    {"L", "NUMERIC", (uint64_t[]){0, UINT64_MAX}, "0\n18446744073709551615\n", NULL},
    {"f", "REAL", (float[]){0.1F, -2}, "0.1\n-2\n", NULL},
    {"g", "DOUBLE PRECISION", (double[]){0.1, -2}, "0.1\n-2\n", NULL},
    {"g", "DOUBLE PRECISION", (double[]){-0.0, 2}, "0\n2\n", NULL},
    {"g", "INTEGER", (double[]){2.5, 3.5}, "2\n4\n", NULL},
    {"d:5,2", "NUMERIC(5, 2)", (int64_t[]){99999, 0, -5, -1}, "999.99\n-0.05\n", NULL},
    {"d:5,2,128", "NUMERIC(4, 1)", (int64_t[]){125, 0, -5, -1}, "1.3\n-0.1\n", NULL},
    {"u", "TEXT", (int32_t[]){0, 3, 25}, "one\nmore than twelve bytes\n", WORDS},
    {"U", "TEXT", (int64_t[]){0, 3, 25}, "one\nmore than twelve bytes\n", WORDS},
    {"vu", "TEXT", VIEWS, "one\nmore than twelve bytes\n", WORDS},
    {"u", "TEXT", (int32_t[]){0, 0, 2}, "\"\"\né\n", "é"},
    {"u", "JSONB", (int32_t[]){0, 3, 7}, "[1]\ntrue\n", "[1]true"},
    {"z", "BYTEA", (int32_t[]){0, 1, 3}, "\\x00\n\\xff01\n", "\0\xff\x01"},
    {"Z", "BYTEA", (int64_t[]){0, 1, 3}, "\\x00\n\\xff01\n", "\0\xff\x01"},
    {"vz", "BYTEA", (View[]){{1, "\xff", 0, 0}, {0}}, "\\xff\n\\x\n", WORDS},
    {"tdD", "DATE", (int32_t[]){-1, 19783}, "1969-12-31\n2024-03-01\n", NULL},
    {"tdm", "DATE", (int64_t[]){-86400000, 86400000}, "1969-12-31\n1970-01-02\n", NULL},
    {"tss:", "TIMESTAMP", (int64_t[]){-1, 60}, "1969-12-31 23:59:59\n1970-01-01 00:01:00\n", NULL},
    {"tsm:", "TIMESTAMP", (int64_t[]){0, 1}, "1970-01-01 00:00:00\n1970-01-01 00:00:00.001\n",
     NULL},
    {"tsu:Europe/Berlin", "TIMESTAMPTZ", (int64_t[]){0, 1},
     "1970-01-01 00:00:00+00\n1970-01-01 00:00:00.000001+00\n", NULL},
    {"tsn:", "TIMESTAMP", (int64_t[]){-1, 999}, "1969-12-31 23:59:59.999999\n1970-01-01 00:00:00\n",
     NULL},
    {"tDs", "INTERVAL", (int64_t[]){-1, 60}, "-00:00:01\n00:01:00\n", NULL},
    {"tDm", "INTERVAL", (int64_t[]){-1, 1000}, "-00:00:00.001\n00:00:01\n", NULL},
    {"tDu", "INTERVAL", (int64_t[]){-1, 1000}, "-00:00:00.000001\n00:00:00.001\n", NULL},
    {"tDn", "INTERVAL", (int64_t[]){-999, 1999}, "00:00:00\n00:00:00.000001\n", NULL},
    {"tin", "INTERVAL", (int32_t[]){14, 3, 1000000000, 0, 0, -1, 0, 0},
     "1 year 2 mons 3 days 00:00:01\n-1 days\n", NULL},
};

/* Where a value is at fault, it is the second. */
static const Sample REFUSED[] = {
    {"u", "TEXT", (int32_t[]){0, 3, 25}, "22P04", NULL},
    {"vu", "TEXT", VIEWS, "22P04", NULL},
    {"e", "REAL", (uint16_t[]){0, 0}, "0A000", NULL},
    {"d:5,2,256", "NUMERIC", (int64_t[8]){0}, "0A000", NULL},
    {"d:39,0", "NUMERIC", (int64_t[4]){0}, "0A000", NULL},
    {"l", "BIGINT", NULL, "22P04", NULL},
    {"tdD", "BOOLEAN", (int32_t[]){0, 0}, "42804", NULL},
    {"l", "SMALLINT", (int64_t[]){1, 32768}, "22003", NULL},
    {"L", "BIGINT", (uint64_t[]){1, UINT64_MAX}, "22003", NULL},
    {"d:2,0", "NUMERIC(2, 0)", (int64_t[]){99, 0, 100, 0}, "22003", NULL},
    {"tdD", "DATE", (int32_t[]){0, INT32_MIN}, "22003", NULL},
    {"tss:", "TIMESTAMP", (int64_t[]){0, INT64_MAX / 1000}, "22003", NULL},
    {"tsu:", "TIMESTAMP", (int64_t[]){0, INT64_MAX - 1}, "22003", NULL},
    {"tDs", "INTERVAL", (int64_t[]){0, INT64_MAX}, "22003", NULL},
    {"u", "INTEGER", (int32_t[]){0, 1, 2}, "22P02", "1x"},
    {"u", "VARCHAR(3)", (int32_t[]){0, 3, 25}, "22001", WORDS},
    {"u", "TEXT", (int32_t[]){0, 1, 2}, "22021", "a\xff"},
    {"u", "TEXT", (int32_t[]){0, 1, 16}, "22021", "a\0 and then some"},
    {"u", "TEXT", (int32_t[]){0, 3, 2}, "22P04", WORDS},
    {"vu", "TEXT", (View[]){{0}, {22, "", 0, 4}}, "22P04", WORDS},
    {"vu", "TEXT", (View[]){{0}, {22, "", 1, 3}}, "22P04", WORDS},
    {"n", "INTEGER NOT NULL", NULL, "23502", NULL},
    {"i", "INTEGER PRIMARY KEY", (int32_t[]){1, 1}, "23505", NULL},
};

static void refuse_schema_release(struct ArrowSchema *schema)
{
    fail_msg("the borrowed schema \"%s\" was released", schema->format);
}

static void refuse_array_release(struct ArrowArray *array)
{
    fail_msg("a borrowed array of %ld rows was released", (long)array->length);
}

static void column_init(Column *column, const char *format, int64_t length, const void *values,
                        const char *bytes)
{
    *column = (Column){
        .schema = {.format = format, .release = refuse_schema_release},
        .array = {.length = length, .buffers = column->buffers, .release = refuse_array_release},
        .buffers = {NULL, values, bytes, &WORDS_LENGTH},
    };
    column->array.n_buffers = bytes == NULL && format[0] != 'u' ? 2 : 3;
    if (format[0] == 'v') {
        column->array.n_buffers = 4;
    } else if (format[0] == 'n') {
        column->array.n_buffers = 0;
    }
}

static void column_set_validity(Column *column, const uint8_t *bits)
{
    column->buffers[0] = bits;
    column->array.null_count = -1;
}

static void column_set_dictionary(Column *column, Column *dictionary)
{
    column->schema.dictionary = &dictionary->schema;
    column->array.dictionary = &dictionary->array;
}

/* Commits the columns' rows from `first` to their end. */
static weir_status commit(weir_appender *appender, Column *columns, int64_t count, int64_t first)
{
    struct ArrowSchema *schemas[MOST_COLUMNS];
    struct ArrowArray *arrays[MOST_COLUMNS];
    for (int64_t i = 0; i < count; i++) {
        schemas[i] = &columns[i].schema;
        arrays[i] = &columns[i].array;
    }
    struct ArrowSchema schema = {
        .format = "+s", .n_children = count, .children = schemas, .release = refuse_schema_release};
    struct ArrowArray batch = {.length = columns[0].array.length - first,
                               .offset = first,
                               .n_buffers = 1,
                               .n_children = count,
                               .buffers = (const void *[]){NULL},
                               .children = arrays,
                               .release = refuse_array_release};
    return weir_appender_commit_arrow(appender, &schema, &batch);
}

/* The SQL defines `r`. The engine frees the appender. */
static weir_appender *open_appender(Harness *harness, const char *sql)
{
    weir_appender *appender = NULL;
    harness_execute(harness, sql);
    assert_int_equal(weir_appender_open(harness->engine, "r", &appender), WEIR_OK);
    return appender;
}

static weir_appender *open_sample(Harness *harness, const Sample *sample, Column *column)
{
    char sql[SQL_BYTES];
    snprintf(sql, sizeof sql, "DROP TABLE IF EXISTS r; CREATE TABLE r (x %s)", sample->type);
    column_init(column, sample->format, 2, sample->values, sample->bytes);
    return open_appender(harness, sql);
}

static void assert_drained_rows(Harness *harness, const char *csv)
{
    harness_execute(harness, "SELECT * FROM r; DELETE FROM r");
    harness_assert_output(harness, csv);
}

/* Each sample goes in whole, as its second row by either offset, and with its first row NULL. */
static void each_format_is_read(void **state)
{
    Harness *harness = *state;
    for (size_t i = 0; i < sizeof ACCEPTED / sizeof *ACCEPTED; i++) {
        const char *first_line_end = strchr(ACCEPTED[i].outcome, '\n');
        Column column;
        weir_appender *appender = open_sample(harness, &ACCEPTED[i], &column);
        assert_int_equal(commit(appender, &column, 1, 0), WEIR_OK);
        assert_drained_rows(harness, ACCEPTED[i].outcome);

        assert_int_equal(commit(appender, &column, 1, 1), WEIR_OK);
        assert_drained_rows(harness, first_line_end + 1);

        column_set_validity(&column, (uint8_t[]){2});
        assert_int_equal(commit(appender, &column, 1, 0), WEIR_OK);
        assert_drained_rows(harness, first_line_end);

        column.array.offset = 1;
        column.array.length = 1;
        assert_int_equal(commit(appender, &column, 1, 0), WEIR_OK);
        assert_drained_rows(harness, first_line_end + 1);
        weir_appender_close(appender);
    }
}

static void a_refused_batch_appends_no_row(void **state)
{
    Harness *harness = *state;
    for (size_t i = 0; i < sizeof REFUSED / sizeof *REFUSED; i++) {
        Column column;
        weir_appender *appender = open_sample(harness, &REFUSED[i], &column);
        harness_assert_error(harness, commit(appender, &column, 1, 0), REFUSED[i].outcome);
        assert_int_equal(weir_appender_commit(appender), WEIR_OK);
        assert_drained_rows(harness, "");
        weir_appender_close(appender);
    }
}

/* Of rows 7 to 9, the middle one is NULL, and its slot holds no date. */
static void the_offsets_of_batch_and_column_add_up(void **state)
{
    Harness *harness = *state;
    weir_appender *appender = open_appender(harness, "CREATE TABLE r (day DATE, b BOOLEAN)");
    Column columns[2];
    column_init(&columns[0], "tdD", 5, (int32_t[]){[7] = 1, INT32_MIN, 2}, NULL);
    column_set_validity(&columns[0], (uint8_t[]){0x80, 0x02});
    columns[0].array.offset = 5;
    column_init(&columns[1], "b", 5, (uint8_t[]){0x40, 0x01}, NULL);
    columns[1].array.offset = 4;
    assert_int_equal(commit(appender, columns, 2, 2), WEIR_OK);
    assert_drained_rows(harness, "1970-01-02,true\n,false\n1970-01-03,true\n");

    assert_int_equal(commit(appender, columns, 2, 5), WEIR_OK);
    assert_drained_rows(harness, "");
}

static void a_dictionary_is_looked_up(void **state)
{
    Harness *harness = *state;
    weir_appender *appender = open_appender(harness, "CREATE TABLE r (x TEXT)");
    int8_t indexes[] = {2, 99, 1, 0};
    Column words;
    Column column;
    column_init(&words, "u", 3, (int32_t[]){0, 0, 3, 3, 25}, WORDS);
    column_set_validity(&words, (uint8_t[]){0x0A});
    words.array.offset = 1;
    column_init(&column, "c", 4, indexes, NULL);
    column_set_validity(&column, (uint8_t[]){0x0D});
    column_set_dictionary(&column, &words);
    assert_int_equal(commit(appender, &column, 1, 0), WEIR_OK);
    assert_drained_rows(harness, "more than twelve bytes\n\n\none\n");

    indexes[3] = 3;
    harness_assert_error(harness, commit(appender, &column, 1, 0), "22P04");
    indexes[3] = -1;
    harness_assert_error(harness, commit(appender, &column, 1, 0), "22P04");
    indexes[3] = 0;
    column.schema.format = "f";
    harness_assert_error(harness, commit(appender, &column, 1, 0), "22P04");
    assert_drained_rows(harness, "");
}

static void the_columns_are_those_that_are_not_computed(void **state)
{
    Harness *harness = *state;
    weir_appender *appender = open_appender(
        harness, "CREATE STREAM r (t BIGINT, twice BIGINT AS (v * 2), v BIGINT) TIME BY t;"
                 "SUBSCRIBE SELECT twice FROM r");
    const int64_t values[] = {1, 2};
    Column columns[3];
    for (size_t i = 0; i < 3; i++) {
        column_init(&columns[i], "l", 2, values, NULL);
    }
    harness_assert_error(harness, commit(appender, columns, 1, 0), "42804");
    harness_assert_error(harness, commit(appender, columns, 3, 0), "42804");
    harness_assert_error(harness, weir_appender_commit_arrow(appender, NULL, NULL), "22P04");
    columns[1].array.length = 1;
    harness_assert_error(harness, commit(appender, columns, 2, 0), "22P04");
    columns[1].array.length = 2;
    columns[1].array.release = NULL;
    harness_assert_error(harness, commit(appender, columns, 2, 0), "22P04");

    columns[1].array.release = refuse_array_release;
    assert_int_equal(commit(appender, columns, 2, 0), WEIR_OK);
    harness_assert_output(harness, "1,2\n2,4\n");
}

static void rows_that_wait_go_first(void **state)
{
    Harness *harness = *state;
    weir_appender *appender =
        open_appender(harness, "CREATE STREAM r (t BIGINT) TIME BY t; SUBSCRIBE r");
    Column column;
    column_init(&column, "l", 2, (int64_t[]){2, 3}, NULL);
    assert_int_equal(weir_append_int64(appender, 1), WEIR_OK);
    assert_int_equal(commit(appender, &column, 1, 0), WEIR_OK);
    harness_assert_output(harness, "1,1\n2,2\n3,3\n");
}

static void a_column_is_read_once_a_query_wants_it(void **state)
{
    Harness *harness = *state;
    weir_appender *appender = open_appender(
        harness, "CREATE STREAM r (t BIGINT, x TEXT) TIME BY t; SUBSCRIBE SELECT t FROM r");
    int64_t time = 1;
    Column columns[2];
    column_init(&columns[0], "l", 1, &time, NULL);
    column_init(&columns[1], "u", 1, (int32_t[]){3, 25}, WORDS);
    assert_int_equal(commit(appender, columns, 2, 0), WEIR_OK);
    harness_assert_output(harness, "1,1\n");

    harness_execute(harness, "HEARTBEAT r AT 1; SUBSCRIBE SELECT x FROM r");
    time = 2;
    assert_int_equal(commit(appender, columns, 2, 0), WEIR_OK);
    harness_assert_output(harness, "2,2\n2,more than twelve bytes\n");
}

/* The rows wait for a COMMIT, for their lateness and in a window, after their memory is reused. */
static void nothing_is_borrowed_past_the_call(void **state)
{
    Harness *harness = *state;
    weir_appender *appender =
        open_appender(harness, "CREATE STREAM r (t BIGINT, x TEXT) TIME BY t LATENESS 2;"
                               "SUBSCRIBE SELECT DSTREAM(x) FROM r [RANGE 10]");
    int64_t time = 1;
    char bytes[] = "a text that is too long to be inline";
    Column columns[2];
    column_init(&columns[0], "l", 1, &time, NULL);
    column_init(&columns[1], "u", 1, (int32_t[]){0, 18}, bytes);
    assert_int_equal(commit(appender, columns, 2, 0), WEIR_OK);
    time = 2;
    bytes[17] = '2';
    harness_execute(harness, "BEGIN");
    assert_int_equal(commit(appender, columns, 2, 0), WEIR_OK);
    time = 3;
    memset(bytes, '?', sizeof bytes);
    harness_execute(harness, "COMMIT; HEARTBEAT r AT 20");
    harness_assert_output(harness, "11,a text that is too\n12,a text that is to2\n");
}

/* One column is converted, one is looked up, and one is passed over. */
static bool commit_three_columns(Harness *harness)
{
    Column words;
    Column columns[3];
    column_init(&words, "vu", 2, VIEWS, WORDS);
    column_init(&columns[0], "u", 2, (int32_t[]){0, 1, 2}, "12");
    column_init(&columns[1], "i", 2, (int32_t[]){0, 1}, NULL);
    column_set_dictionary(&columns[1], &words);
    column_init(&columns[2], "g", 2, (double[]){1, 2}, NULL);
    weir_appender *appender = NULL;
    return weir_appender_open(harness->engine, "r", &appender) == WEIR_OK &&
           commit(appender, columns, 3, 0) == WEIR_OK;
}

static void any_allocation_may_fail(void **state)
{
    sweep(*state, (Workload){.script = "CREATE STREAM r (t BIGINT, x TEXT, y FLOAT8) TIME BY t;"
                                       "SUBSCRIBE SELECT x FROM r",
                             .drive = commit_three_columns,
                             .ending = "1,one\n2,more than twelve bytes\n"});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        HARNESS_TEST(each_format_is_read),
        HARNESS_TEST(a_refused_batch_appends_no_row),
        HARNESS_TEST(the_offsets_of_batch_and_column_add_up),
        HARNESS_TEST(a_dictionary_is_looked_up),
        HARNESS_TEST(the_columns_are_those_that_are_not_computed),
        HARNESS_TEST(rows_that_wait_go_first),
        HARNESS_TEST(a_column_is_read_once_a_query_wants_it),
        HARNESS_TEST(nothing_is_borrowed_past_the_call),
        HARNESS_TEST(any_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
