/* Columns to CSV and JSON Lines. */
#include "data/value_text.h"
#include "format/writer.h"
#include "support/source_reading.h"

typedef struct Example {
    TypeKind kind;
    const char *value; /* or NULL */
    const char *csv;
    const char *json;
} Example;

static const Example EXAMPLES[] = {
    {TYPE_INTEGER, NULL, "", "null"},
    {TYPE_BOOLEAN, "t", "true", "true"},
    {TYPE_BIGINT, "-9223372036854775808", "-9223372036854775808", "-9223372036854775808"},
    {TYPE_DECIMAL, "1.50", "1.5", "1.5"},
    {TYPE_DOUBLE, "1e100", "1e+100", "1e+100"},
    {TYPE_DOUBLE, "nan", "NaN", "\"NaN\""},
    {TYPE_REAL, "-inf", "-Infinity", "\"-Infinity\""},
    {TYPE_TEXT, "", "\"\"", "\"\""},
    {TYPE_TEXT, "plain, after all", "\"plain, after all\"", "\"plain, after all\""},
    {TYPE_TEXT, "é and a\ttab\x01\\", "é and a\ttab\x01\\", "\"é and a\\ttab\\u0001\\\\\""},
    {TYPE_TEXT, "say \"x\"", "\"say \"\"x\"\"\"", "\"say \\\"x\\\"\""},
    {TYPE_TEXT, "a first line\r\n", "\"a first line\r\n\"", "\"a first line\\r\\n\""},
    {TYPE_BYTEA, "\\x00ff", "\\x00ff", "\"\\\\x00ff\""},
    {TYPE_TIMESTAMPTZ, "2024-03-01 10:00Z", "2024-03-01 10:00:00+00", "\"2024-03-01 10:00:00+00\""},
    {TYPE_INTERVAL, "1 day", "1 day", "\"1 day\""},
};

static const char *const NAMES[] = {"a", "b,\"c\""};

static Vector vector_of(const Example *example, Arena *arena)
{
    Type type = type_of(example->kind);
    Value value = {.is_null = example->value == NULL};
    if (!value.is_null) {
        assert_int_equal(
            value_parse(type, example->value, strlen(example->value), arena, &value.as), PARSE_OK);
    }
    Vector vector;
    assert_true(vector_of_constant(&vector, type, &value, 100, arena));
    return vector;
}

static void writes_each_type(void **state)
{
    Reading *reading = *state;
    Arena *arena = &reading->arena;
    Buffer *text = &reading->transcript;
    for (size_t i = 0; i < sizeof EXAMPLES / sizeof *EXAMPLES; i++) {
        const Example *example = &EXAMPLES[i];
        Vector columns[] = {vector_of(example, arena), vector_of(example, arena)};
        buffer_clear(text);
        write_separated_header(text, NAMES, 2, ',');
        write_csv_rows(text, columns, 2, 1);
        assert_string_equal(buffer_text(text), arena_format(arena, "a,\"b,\"\"c\"\"\"\n%s,%s\n",
                                                            example->csv, example->csv));
        buffer_clear(text);
        write_json_rows(text, NAMES, columns, 2, 1);
        assert_string_equal(
            buffer_text(text),
            arena_format(arena, "{\"a\":%s,\"b,\\\"c\\\"\":%s}\n", example->json, example->json));
    }
}

static void leaves_a_failure_in_the_buffer(void **state)
{
    Reading *reading = *state;
    Vector column = vector_of(&EXAMPLES[2], &reading->arena);
    for (bool has_failed = true; has_failed;) {
        reading->allocation_count = 0;
        reading->failing_allocation++;
        Buffer text;
        buffer_init(&text, &reading->memory);
        write_separated_header(&text, NAMES, 2, ',');
        write_csv_rows(&text, &column, 1, 100);
        write_json_rows(&text, NAMES, &column, 1, 100);
        has_failed = reading->allocation_count >= reading->failing_allocation;
        assert_int_equal(text.failed, has_failed);
        buffer_release(&text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        READING_TEST(writes_each_type),
        READING_TEST(leaves_a_failure_in_the_buffer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
