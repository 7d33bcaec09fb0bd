/* Debezium's change events through the file source. */
#include "format/bytes.h"
#include "support/source_reading.h"

static void expect(void **state, const char *text, const char *fields, const char *transcript)
{
    assert_string_equal(reading_run_text(*state, text, fields), transcript);
}

/* An insert whose column `v` has this value, and a schema with this name and scale. */
static const char *typed_insert(Reading *reading, const char *name, int scale, const char *value)
{
    return arena_format(
        &reading->arena,
        "{\"schema\":{\"fields\":[{\"type\":\"string\",\"field\":\"op\"},{\"fields\":["
        "{\"type\":\"int32\",\"field\":\"id\"},"
        "{\"name\":\"%s\",\"parameters\":{\"scale\":\"%d\"},\"field\":\"v\"}"
        "],\"field\":\"after\"}]},\"payload\":{\"after\":{\"v\":%s},\"op\":\"c\"}}\n",
        name, scale, value);
}

static const char *plain_insert(Reading *reading, const char *value)
{
    return arena_format(&reading->arena, "{\"after\":{\"v\":%s},\"op\":\"c\"}\n", value);
}

static void gives_each_operation_its_rows(void **state)
{
    const char *text =
        "null\n"
        "{\"before\":null,\"after\":{\"id\":1,\"n\":5},\"op\":\"r\",\"source\":{\"op\":\"d\"}}\n"
        "{\"payload\":{\"op\":\"c\",\"after\":{\"N\":3,\"id\":2}},\"schema\":null}\r\n"
        "{\"before\":null,\"after\":{\"id\":1,\"n\":9},\"op\":\"u\"}\n"
        "\n"
        " { \"before\" : {\"id\":2,\"n\":3} , \"after\" : {\"id\":2,\"n\":4} , \"op\" : \"u\" } \n"
        "{\"schema\":null,\"payload\":null}\n"
        "{\"before\":{\"id\":2},\"after\":null,\"op\":\"d\"}";
    const char *rows = "2: 1,5,+I\n3: 2,3,+I\n4: 1,9,+U\n6: 2,3,-U\n6& 2,4,+U\n8: 2,,-D\n";
    expect(state, text, "id:integer n:integer ?_op:text", rows);
    expect(state, text, NULL, rows);
    expect(state, text, "-id:integer n:integer ?_diff:bigint",
           "2: 5,\n3: 3,\n4: 9,\n6: 3,\n6& 4,\n8: ,\n");
}

static void keeps_a_pair_in_one_arrival(void **state)
{
    Reading *reading = *state;
    const char *text = "{\"before\":{\"v\":1},\"after\":{\"v\":2},\"op\":\"u\"}\n"
                       "null\n"
                       "{\"after\":{\"v\":3},\"op\":\"c\"}\n"
                       "{\"before\":{\"v\":3},\"after\":{\"v\":4},\"op\":\"u\"}\n"
                       "null\n";
    for (reading->max_rows = 1; reading->max_rows <= 5; reading->max_rows++) {
        expect(state, text, "v:integer", "1: 1\n1& 2\n3: 3\n4: 3\n4& 4\n");
    }
}

static void leaves_a_bad_update_out_whole(void **state)
{
    expect(state,
           "{\"before\":{\"v\":1},\"after\":{\"v\":\"x\"},\"op\":\"u\"}\n"
           "{\"before\":{\"v\":1},\"after\":{\"v\":2},\"op\":\"u\"}\n"
           "{\"before\":{\"v\":\"y\"},\"after\":{\"v\":3},\"op\":\"u\"}\n"
           "{\"after\":{\"v\":4},\"op\":\"c\"}\n",
           "v:integer",
           "1! column \"v\": \"x\" is not a valid integer\n2: 1\n2& 2\n"
           "3! column \"v\": \"y\" is not a valid integer\n4: 4\n");
}

static void is_detected_only_by_a_change_event(void **state)
{
    Reading *reading = *state;
    const char *event = "{\"after\":{\"v\":1},\"op\":\"c\"}\n";
    expect(state, "{\"op\":\"c\",\"after\":2}\n", "op:text", "1: c\n");
    expect(state, "{\"op\":\"add\",\"after\":{}}\n", "op:text", "1: add\n");
    expect(state, arena_format(&reading->arena, "{\"v\":7}\n%s", event), "v:integer",
           "1: 7\n2: \n");
    expect(state, arena_format(&reading->arena, "\"c\"}\n%s", event), "v:integer",
           "1! invalid JSON: expected an object at: \"c\"}\n2: 1\n");

    reading_add_option(reading, "format", "jsonl");
    expect(state, event, "op:text v:integer", "1: c,\n");

    reading_reset(reading);
    reading_add_option(reading, "format", "debezium");
    expect(state, "null\n", "v:integer", "");
    reading_add_option(reading, "header", "true");
    assert_has_text(reading_run_text(reading, event, "v:integer"),
                    "does not go with the format debezium");
}

static void reports_what_is_no_change_to_a_row(void **state)
{
    static const char *const bad[][2] = {
        {"{\"op\":\"t\",\"before\":null,\"after\":null}", "truncate"},
        {"{\"op\":\"m\",\"message\":{}}", "not a change event"},
        {"{\"payload\":{\"status\":\"BEGIN\"}}", "not a change event"},
        {"{}", "not a change event"},
        {"{\"op\":\"d\",\"before\":null}", "\"before\" is not an object"},
        {"{\"op\":\"u\",\"before\":[],\"after\":{}}", "\"before\" is not an object"},
        {"{\"op\":\"c\",\"after\":\"{}\"}", "\"after\" is not an object"},
        {"{\"op\":\"c\",\"after\":{\"v\":1}", "invalid JSON"},
        {"{\"payload\":{\"op\":\"c\",\"after\":{\"v\":1},}}", "invalid JSON"},
        {"{\"op\":\"c\",\"after\":{}} {}", "invalid JSON"},
        {"nullify", "invalid JSON"},
        {"{\"op\":\"c\",\"after\":{\"v\":\"__debezium_unavailable_value\"}}", "left out"},
    };
    Reading *reading = *state;
    const char *good = plain_insert(reading, "1");
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++) {
        const char *text = arena_format(&reading->arena, "%s%s\n%s", good, bad[i][0], good);
        const char *transcript = reading_run_text(reading, text, "v:text");
        assert_has_text(transcript, "1: 1\n2! ");
        assert_has_text(transcript, bad[i][1]);
        assert_has_text(transcript, "\n3: 1\n");
    }
}

static void decodes_the_times_that_a_schema_names(void **state)
{
    static const char *const cases[][4] = {
        {"io.debezium.time.Date", "19783", "v:date", "2024-03-01"},
        {"io.debezium.time.Date", "-1", "v:timestamp", "1969-12-31 00:00:00"},
        {"io.debezium.time.Date", "19783", "v:integer", "19783"},
        {"org.apache.kafka.connect.data.Date", "0", "v:text", "1970-01-01"},
        {"io.debezium.time.Timestamp", "1500", "v:timestamp", "1970-01-01 00:00:01.5"},
        {"io.debezium.time.MicroTimestamp", "1500", "v:timestamp", "1970-01-01 00:00:00.0015"},
        {"io.debezium.time.NanoTimestamp", "-1", "v:timestamptz", "1969-12-31 23:59:59.999999+00"},
        {"io.debezium.time.MicroTimestamp", "null", "v:timestamp", ""},
        {"io.debezium.time.ZonedTimestamp", "\"2024-03-01T10:00:00+01:00\"", "v:timestamptz",
         "2024-03-01 09:00:00+00"},
        {"io.debezium.time.MicroTime", "36000500000", "v:text", "10:00:00.5"},
        {"io.debezium.time.Time", "61000", "v:interval", "00:01:01"},
    };
    Reading *reading = *state;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        expect(state, typed_insert(reading, cases[i][0], 0, cases[i][1]), cases[i][2],
               arena_format(&reading->arena, "1: %s\n", cases[i][3]));
    }
    const char *huge = typed_insert(reading, "io.debezium.time.Timestamp", 0, "99999999999999999");
    assert_has_text(reading_run_text(reading, huge, "v:timestamp"), "in the range of dates");
    expect(state, huge, "-v:timestamp ?_op:text", "1: +I\n");
}

static void decodes_the_decimals_that_a_schema_names(void **state)
{
    static const struct {
        const char *value;
        int scale;
        const char *transcript;
    } cases[] = {
        {"\"BOI=\"", 2, "1: 12.50\n"},
        {"\"+x4=\"", 5, "1: -0.01250\n"},
        {"\"AP8=\"", 0, "1: 255\n"},
        {"\"\\/w==\"", -3, "1: -1e3\n"},
        {"12.5", 2, "1: 12.5\n"},
        {"\"SztMqFqGxHoJiiI//////w==\"", 38, "1: 0.99999999999999999999999999999999999999\n"},
        {"\"SztMqFqGxHoJiiJAAAAAAA==\"", 0, "is not a decimal"},
        {"\"AQAAAAAAAAAAAAAAAAAAAAA=\"", 0, "is not a decimal"},
        {"\"B*I=\"", 2, "is not a decimal"},
        {"\"\"", 2, "is not a decimal"},
    };
    Reading *reading = *state;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const char *text = typed_insert(reading, "org.apache.kafka.connect.data.Decimal",
                                        cases[i].scale, cases[i].value);
        assert_has_text(reading_run_text(reading, text, "v:text"), cases[i].transcript);
    }
    expect(state,
           typed_insert(reading, "io.debezium.data.VariableScaleDecimal", 0,
                        "{\"scale\":1,\"value\":\"BOI=\"}"),
           "v:double", "1: 125\n");
}

static void decodes_by_the_column_without_a_schema(void **state)
{
    static const char *const cases[][3] = {
        {"19783", "v:date", "1: 2024-03-01\n"},
        {"\"2024-03-01\"", "v:date", "1: 2024-03-01\n"},
        {"1.5", "v:date", "is not a whole number"},
        {"1709287200123", "v:timestamp", "1: 2024-03-01 10:00:00.123\n"},
        {"1709287200123456", "v:timestamp", "1: 2024-03-01 10:00:00.123456\n"},
        {"1709287200123456789", "v:timestamp", "1: 2024-03-01 10:00:00.123456\n"},
        {"253402300799999", "v:timestamp", "1: 9999-12-31 23:59:59.999\n"},
        {"253402300800000", "v:timestamp", "1: 1978-01-11 21:31:40.8\n"},
        {"-315619200000000", "v:timestamp", "1: 1960-01-01 00:00:00\n"},
        {"90000000", "v:interval", "1: 00:01:30\n"},
        {"\"12.50\"", "v:numeric", "1: 12.5\n"},
        {"{\"scale\":3,\"value\":\"BOI=\"}", "v:numeric", "1: 1.25\n"},
        {"\"BOI=\"", "v:numeric", "no schema says how"},
        {"\"BOI=\"", "v:bytea", "1: \\x04e2\n"},
        {"\"BOI\"", "v:bytea", "is not valid base64"},
    };
    Reading *reading = *state;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        assert_has_text(reading_run_text(reading, plain_insert(reading, cases[i][0]), cases[i][1]),
                        cases[i][2]);
    }
}

static void follows_the_schema_of_each_record(void **state)
{
    Reading *reading = *state;
    const char *micro = typed_insert(reading, "io.debezium.time.MicroTimestamp", 0, "1000");
    const char *nano = typed_insert(reading, "io.debezium.time.NanoTimestamp", 0, "1000");
    const char *odd = "{\"schema\":{\"fields\":[1,{},{\"field\":\"after\",\"fields\":[ ]}]},"
                      "\"payload\":{\"after\":{\"v\":1000},\"op\":\"c\"}}\n";
    expect(state,
           arena_format(&reading->arena, "%s%s%s%s%s%s", micro, micro, nano, odd, micro,
                        plain_insert(reading, "1000")),
           "v:timestamp",
           "1: 1970-01-01 00:00:00.001\n2: 1970-01-01 00:00:00.001\n"
           "3: 1970-01-01 00:00:00.000001\n4: 1970-01-01 00:00:01\n"
           "5: 1970-01-01 00:00:00.001\n6: 1970-01-01 00:00:01\n");
}

static void infers_what_the_values_stand_for(void **state)
{
    static const char *const cases[][3] = {
        {"io.debezium.time.Date", "19783", "v:date _op:text"},
        {"io.debezium.time.MicroTimestamp", "1", "v:timestamp _op:text"},
        {"org.apache.kafka.connect.data.Decimal", "\"BOI=\"", "v:double _op:text"},
        {"other", "19783", "v:bigint _op:text"},
    };
    Reading *reading = *state;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        reading_reset(reading);
        reading_add_text(reading, typed_insert(reading, cases[i][0], 2, cases[i][1]));
        reading_add_text(reading, plain_insert(reading, "\"__debezium_unavailable_value\""));
        assert_true(reading_open(reading));
        assert_string_equal(reading_infer(reading, NULL), cases[i][2]);
    }
}

static void limits_the_keys_of_a_row(void **state)
{
    Reading *reading = *state;
    Buffer text;
    buffer_init(&text, &reading->test_memory);
    for (int count = RECORD_MAX_FIELDS - 1; count <= RECORD_MAX_FIELDS + 1; count++) {
        buffer_append_text(&text, "{\"op\":\"c\",\"after\":{\"v\":1");
        for (int i = 1; i < count; i++) {
            buffer_append_text(&text, ",\"\":0");
        }
        buffer_append_text(&text, "}}\n");
    }
    expect(state, buffer_text(&text), "v:integer",
           "1: 1\n2! the record has more keys than the limit of 16384\n"
           "3! the record has more keys than the limit of 16384\n");
    buffer_release(&text);
}

/* The file has many chunks, so the lines and the pairs cross from one thread to another. */
static void reads_a_long_log_on_any_number_of_threads(void **state)
{
    Reading *reading = *state;
    Buffer text;
    Buffer rows;
    buffer_init(&text, &reading->test_memory);
    buffer_init(&rows, &reading->test_memory);
    for (int line = 1; line < 40000; line += 2) {
        buffer_format(&text, "{\"before\":{\"v\":%d},\"after\":{\"v\":%d},\"op\":\"u\"}\nnull\n",
                      line, -line);
        buffer_format(&rows, "%d: %d,-U\n%d& %d,+U\n", line, line, line, -line);
    }
    for (reading->config.threads = 1; reading->config.threads <= 3; reading->config.threads++) {
        expect(state, buffer_text(&text), NULL, buffer_text(&rows));
    }
    buffer_release(&text);
    buffer_release(&rows);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        READING_TEST(gives_each_operation_its_rows),
        READING_TEST(keeps_a_pair_in_one_arrival),
        READING_TEST(leaves_a_bad_update_out_whole),
        READING_TEST(is_detected_only_by_a_change_event),
        READING_TEST(reports_what_is_no_change_to_a_row),
        READING_TEST(decodes_the_times_that_a_schema_names),
        READING_TEST(decodes_the_decimals_that_a_schema_names),
        READING_TEST(decodes_by_the_column_without_a_schema),
        READING_TEST(follows_the_schema_of_each_record),
        READING_TEST(infers_what_the_values_stand_for),
        READING_TEST(limits_the_keys_of_a_row),
        READING_TEST(reads_a_long_log_on_any_number_of_threads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
