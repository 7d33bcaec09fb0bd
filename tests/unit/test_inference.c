/* The names, types and disorder that a finite file is found to have. */
#include "connect/chunker.h"
#include "support/source_reading.h"

static void expect(void **state, const char *text, const char *schema)
{
    reading_reset(*state);
    reading_add_text(*state, text);
    assert_true(reading_open(*state));
    assert_string_equal(reading_infer(*state, NULL), schema);
}

/* Far more of `middle` than a sample or a chunk holds. */
static void add_long_file(Reading *reading, const char *start, const char *middle, const char *end)
{
    Buffer text;
    buffer_init(&text, &reading->test_memory);
    buffer_append_text(&text, start);
    while (text.length < 3 * (size_t)CHUNK_BYTES) {
        buffer_append_text(&text, middle);
    }
    buffer_append_text(&text, end);
    reading_add_bytes(reading, text.bytes, text.length);
    buffer_release(&text);
}

static void finds_the_narrowest_type_for_two_values(void **state)
{
    static const char *const cases[][3] = {
        {"true", "FALSE", "boolean"},
        {"0", "-9223372036854775808", "bigint"},
        {" 1", "+2", "bigint"},
        {"1", "2.5", "double"},
        {"1e3", "NaN", "double"},
        {"1", "9223372036854775808", "numeric(38,0)"},
        {"1", "123456789012345678901234567890123456789", "text"},
        {"9007199254740993", "0.5", "text"},
        {"1", "08123", "text"},
        {"1.5", "01.5", "text"},
        {"1", "+4915112345678", "text"},
        {"1.5", "1e999", "text"},
        {"1", "true", "text"},
        {"2024-03-01", "2024/03/02", "date"},
        {"2024-03-01", "2024-02-30", "text"},
        {"2024-03-01", "2024-03-01 10:00", "timestamp"},
        {"2024-03-01 10:00:00", "2024-03-01T10:00:00Z", "timestamptz"},
        {"2024-03-01 10:00:00", "2024-03-01 10:00+01", "timestamptz"},
        {"2024-03-01 10:00:00", "2024-03-01 10:00:0x", "text"},
        {"2024-03-01", "1", "text"},
        {"01/02/2024", "13/04/2024", "date"},
        {"13/02/2024", "02/13/2024", "text"},
        {"yes", "No", "boolean"},
        {"F", "F", "text"},
        {"1", "N/A", "bigint"},
        {"1", "\"1,234.5\"", "double"},
        {"\"\"", "\"7\"", "bigint"},
        {"", "", "text"},
    };
    Reading *reading = *state;
    for (size_t i = 0; i < 2 * sizeof cases / sizeof *cases; i++) {
        const char *const *pair = cases[i / 2];
        expect(state,
               arena_format(&reading->arena, "n,v\n1,%s\n2,%s\n", pair[i % 2], pair[1 - i % 2]),
               arena_format(&reading->arena, "n:bigint v:%s", pair[2]));
    }
}

static void names_the_columns(void **state)
{
    expect(state, "", "");
    expect(state, "a,b\n", "a:text b:text");
    expect(state, "1,x\n2,y\n", "column1:bigint column2:text");
    expect(state, "id,2024\n1,2\n", "id:bigint 2024:bigint");
    expect(state, ",a,A,a_3\n1,2,3,4\n", "column1:bigint a:bigint A_3_3:bigint a_3:bigint");
    assert_string_equal(reading_run(*state, NULL), "2: 1,2,3,4\n");
}

static void keeps_json_strings_as_text(void **state)
{
    expect(state,
           "{\"s\":\"1\",\"b\":true,\"d\":\"2024-03-01\",\"o\":{},\"m\":1,\"z\":null,\"\":1}\n"
           "{\"M\":\"2\"}\n{\"broken\":1,\"b\":5\n",
           "s:text b:boolean d:date o:jsonb m:text z:text unnamed:bigint");
}

static void checks_only_what_is_asked_for(void **state)
{
    Reading *reading = *state;
    add_long_file(reading, "a,b,t,e\n", "1,1,2024-03-01,\n",
                  "1.5,x,2024-03-01 10:00:00,2024-03-01\n");
    assert_true(reading_open(reading));
    const char *names[] = {"A", "other"};
    InferenceRequest request = {.names = names, .name_count = 2};
    assert_string_equal(reading_infer(reading, &request), "a:double b:bigint t:date e:text");
    request = (InferenceRequest){.checks_times = true};
    assert_string_equal(reading_infer(reading, &request), "a:double b:bigint t:timestamp e:date");
    assert_string_equal(reading_infer(reading, NULL), "a:double b:text t:timestamp e:date");
}

static void finds_keys_that_come_late(void **state)
{
    Reading *reading = *state;
    add_long_file(reading, "", "{\"a\":1}\n", "{\"late\":1}\n");
    reading_add_text(reading, "{\"LATE\":0.5,\"later\":true}\n");
    assert_true(reading_open(reading));
    const char *name = "late";
    assert_string_equal(
        reading_infer(reading, &(InferenceRequest){.names = &name, .name_count = 1}),
        "a:bigint late:double later:boolean");
}

static void measures_disorder_across_chunks_and_files(void **state)
{
    Reading *reading = *state;
    add_long_file(reading, "n,d,t,x\n50,2024-03-05,2024-03-01 10:00:00Z,9223372036854775807\n",
                  "45,2024-03-04,,\n", "47,2024-03-09,,\n");
    reading_add_text(reading, "t,d,n,x\n2024-03-01 10:00:01+01,2024-03-06,43,-2\n");
    assert_true(reading_open(reading));
    assert_string_equal(reading_infer(reading, NULL), "n:bigint d:date t:timestamptz x:bigint");
    assert_int_equal(reading->inferred[0].disorder, 7);
    assert_int_equal(reading->inferred[1].disorder, 3);
    assert_int_equal(reading->inferred[2].disorder, 3599 * MICROSECONDS_PER_SECOND);
    assert_int_equal(reading->inferred[3].disorder, INT64_MAX);
}

static bool go_on_once_refused(void *context, bool is_inferring, uint64_t done, uint64_t total)
{
    assert_true(is_inferring && done > 0 && done <= total);
    return (*(int *)context)++ > 0;
}

static void can_be_canceled_and_asked_again(void **state)
{
    Reading *reading = *state;
    int call_count = 0;
    reading->config.observer = (SourceObserver){go_on_once_refused, .context = &call_count};
    add_long_file(reading, "a\n", "1\n", "x\n");
    assert_true(reading_open(reading));
    assert_null(reading_infer(reading, NULL));
    assert_string_equal(reading->error.code, SQLSTATE_CANCELED);
    assert_string_equal(reading_infer(reading, NULL), "a:text");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        READING_TEST(finds_the_narrowest_type_for_two_values),
        READING_TEST(names_the_columns),
        READING_TEST(keeps_json_strings_as_text),
        READING_TEST(checks_only_what_is_asked_for),
        READING_TEST(finds_keys_that_come_late),
        READING_TEST(measures_disorder_across_chunks_and_files),
        READING_TEST(can_be_canceled_and_asked_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
