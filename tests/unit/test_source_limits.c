/* Long records, wide records, memory that stays flat, and memory that runs out. */
#include "format/bytes.h"
#include "support/source_reading.h"

/* `start`, then `count` times `filler`, then `end`. */
static void add_filled_file(Reading *reading, const char *start, const char *filler, size_t count,
                            const char *end)
{
    size_t length = strlen(filler) * count;
    Buffer text;
    buffer_init(&text, &reading->test_memory);
    buffer_append_text(&text, start);
    char *filling = buffer_reserve(&text, length + 1);
    size_t done = strlen(filler);
    memcpy(filling, filler, done + 1);
    for (; done < length; done *= 2) {
        memcpy(filling + done, filling, done < length - done ? done : length - done);
    }
    text.length += length;
    buffer_append_text(&text, end);
    reading_reset(reading);
    reading_add_bytes(reading, text.bytes, text.length);
    buffer_release(&text);
}

static void reads_a_record_at_the_limit_and_skips_a_longer_one(void **state)
{
    Reading *reading = *state;
    size_t room = RECORD_MAX_BYTES - strlen("1,\"\n\"\n");
    add_filled_file(reading, "a,b\n1,\"\n", "x", room, "\"\n2,y\n");
    assert_string_equal(reading_run(reading, "a:integer -b:text"), "2: 1\n4: 2\n");
    assert_true(memory_used_bytes(&reading->memory) < 4 << 20);

    add_filled_file(reading, "{\"b\":\"", "x", RECORD_MAX_BYTES + 300000, "\"}\n{\"a\":2}\n");
    assert_string_equal(
        reading_run(reading, "a:integer"),
        "1! the record is longer than the limit of 128 MiB; only its start is kept\n2: 2\n");
}

static void limits_the_columns(void **state)
{
    Reading *reading = *state;
    add_filled_file(reading, "", "1,", RECORD_MAX_FIELDS - 1, "7\n");
    assert_has_text(reading_run(reading, NULL), "1,1,7\n");
    add_filled_file(reading, "", "1,", RECORD_MAX_FIELDS, "7\n");
    assert_has_text(reading_run(reading, NULL), "the limit is 16384");
    add_filled_file(reading, "{", "\"\":0,", RECORD_MAX_FIELDS, "\"a\":1}\n{\"a\":2}\n");
    assert_string_equal(reading_run(reading, NULL),
                        "1! the record has more keys than the limit of 16384\n2: 2\n");

    Buffer text;
    buffer_init(&text, &reading->test_memory);
    for (int i = 0; i <= RECORD_MAX_FIELDS; i++) {
        buffer_format(&text, "{\"k%d\":1}\n", i);
    }
    assert_has_text(reading_run_text(reading, buffer_text(&text), NULL), "more different keys");
    buffer_release(&text);
}

static void needs_no_more_memory_for_a_longer_file(void **state)
{
    Reading *reading = *state;
    size_t used[2];
    for (size_t i = 0; i < 2; i++) {
        add_filled_file(reading, "a,b\n",
                        "1,\"some text of a fair length that is \"\"quoted\"\"\"\n",
                        i == 0 ? 10000 : 100000, "");
        reading_run(reading, NULL);
        assert_true(reading->has_ended);
        used[i] = memory_used_bytes(&reading->memory);
    }
    assert_true(used[1] <= used[0] + used[0] / 4);
}

static void survives_each_allocation_failing(void **state)
{
    Reading *reading = *state;
    add_filled_file(reading, "a,\"b\"\"\",,a\n",
                    "1,\"x\"\"y\",,2.5\n2\n3,5\" disk,,\n4,\"5\" disk,,\n", 200, "5,\"open");
    reading_add_text(reading, "a;\"b\"\"\";;a\n6;z;2024-03-01;1\n");
    reading_add_option(reading, "null", "NA");
    reading_sweep(reading, NULL);
    reading_sweep(reading, "a:bytea ?_op:text");

    add_filled_file(reading, "", "{\"\\u0061\":\"x\\ny\",\"n\":null}\n{\n{\"b\":[1],\"n\":1}\n",
                    200, "{\"late\":1}");
    reading_sweep(reading, NULL);
    reading_sweep(reading, "a:integer b:text");

    add_filled_file(reading, "",
                    "{\"schema\":{\"fields\":[{\"field\":\"after\",\"fields\":[{\"field\":\"a\","
                    "\"name\":\"io.debezium.time.Date\"}]}]},\"payload\":{\"op\":\"u\","
                    "\"before\":{\"a\":1,\"b\":\"\\/w==\"},\"after\":{\"a\":2}}}\n{\"op\":\"t\"}\n",
                    200, "null");
    reading_sweep(reading, NULL);
    reading_sweep(reading, "a:date b:bytea ?_op:text");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        READING_TEST(reads_a_record_at_the_limit_and_skips_a_longer_one),
        READING_TEST(limits_the_columns),
        READING_TEST(needs_no_more_memory_for_a_longer_file),
        READING_TEST(survives_each_allocation_failing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
