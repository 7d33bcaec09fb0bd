/* A large bytea is stored once, however many operators and queries hold it. */
#include "support/harness.h"

#include <stdio.h>
#include <string.h>

#include "engine/engine.h"

enum {
    EVENT_BYTES = 304 * 1024,
    EVENT_COUNT = 20,
    MOST_SEEN = 3 * EVENT_COUNT
};

/* Where the handlers were shown each event's bytes. */
typedef struct Sightings {
    const char *addresses[EVENT_COUNT];
    size_t count;
    bool has_seen_copy;
    bool has_seen_damage;
} Sightings;

static bool note_rows(void *context, weir_result *result, weir_rows *rows)
{
    (void)result;
    Sightings *seen = context;
    for (size_t row = 0; row < weir_rows_count(rows); row++) {
        size_t length;
        int64_t id = weir_rows_int64(rows, row, 1);
        const char *bytes = weir_rows_bytes(rows, row, 2, &length);
        seen->has_seen_damage |= length != EVENT_BYTES || bytes[0] != id || bytes[length - 1] != id;
        seen->has_seen_copy |= seen->addresses[id] != NULL && seen->addresses[id] != bytes;
        seen->addresses[id] = bytes;
        seen->count++;
    }
    return true;
}

static void append_events(Harness *harness)
{
    static char event[EVENT_BYTES];
    weir_appender *appender;
    assert_int_equal(weir_appender_open(harness->engine, "s", &appender), WEIR_OK);
    for (int id = 0; id < EVENT_COUNT; id++) {
        memset(event, id, sizeof event);
        assert_int_equal(weir_append_int64(appender, id), WEIR_OK);
        assert_int_equal(weir_append_bytes(appender, event, sizeof event), WEIR_OK);
        assert_int_equal(weir_appender_commit(appender), WEIR_OK);
    }
    weir_appender_close(appender);
}

static void filters_and_joins_share_one_copy(void **state)
{
    Harness *harness = *state;
    Sightings seen = {0};
    weir_handler handler = {.context = &seen, .rows = note_rows};
    harness_execute(harness, "CREATE STREAM s (id BIGINT, data BYTEA) TIME BY id LATENESS 2;"
                             "CREATE TABLE r (id BIGINT PRIMARY KEY);"
                             "INSERT INTO r SELECT * FROM generate_series(0, 99)");
    assert_int_equal(weir_execute(harness->engine,
                                  "SUBSCRIBE SELECT * FROM s WHERE id >= 0;"
                                  "SUBSCRIBE SELECT id, data FROM s JOIN r(ACTUAL) USING (id);"
                                  "SUBSCRIBE SELECT ISTREAM(id, a.data) FROM s [RANGE 100] a"
                                  " JOIN s [ROWS 100] b USING (id) WHERE a.data = b.data",
                                  &handler),
                     WEIR_OK);
    size_t before = memory_used_bytes(&harness->engine->memory);
    append_events(harness);
    harness_execute(harness, "HEARTBEAT s AT 30");

    assert_int_equal(seen.count, MOST_SEEN);
    assert_false(seen.has_seen_damage);
    assert_false(seen.has_seen_copy);
    size_t held = memory_used_bytes(&harness->engine->memory) - before;
    assert_in_range(held, EVENT_COUNT * EVENT_BYTES, (EVENT_COUNT + 5) * EVENT_BYTES);

    harness_execute(harness, "DROP STREAM s CASCADE");
    assert_in_range(memory_used_bytes(&harness->engine->memory), 0,
                    before + 5 * (size_t)EVENT_BYTES);
}

static void values_from_a_file_are_shared_too(void **state)
{
    Harness *harness = *state;
    Sightings seen = {0};
    weir_handler handler = {.context = &seen, .rows = note_rows};
    FILE *file = fopen(harness_path(harness, "s.csv"), "w");
    assert_non_null(file);
    fputs("id,data\n", file);
    for (int id = 0; id < EVENT_COUNT; id++) {
        fprintf(file, "%d,\\x%02x%0*d%02x\n", id, id, 2 * (EVENT_BYTES - 2), 0, id);
    }
    assert_int_equal(fclose(file), 0);
    harness_execute(harness, "CREATE STREAM s (id BIGINT, data BYTEA) TIME BY id FROM 's.csv'");
    assert_int_equal(weir_execute(harness->engine,
                                  "SELECT * FROM s; SELECT id, a.data FROM s a JOIN s b USING (id);"
                                  "SELECT ISTREAM(*) FROM s [ROWS 100]",
                                  &handler),
                     WEIR_OK);
    harness_read_sources(harness);

    assert_int_equal(seen.count, MOST_SEEN);
    assert_false(seen.has_seen_damage);
    assert_false(seen.has_seen_copy);
}

static void bytes_fit_only_a_bytea(void **state)
{
    Harness *harness = *state;
    weir_appender *appender;
    harness_execute(harness, "CREATE TABLE r (data BYTEA, v INTEGER)");
    assert_int_equal(weir_appender_open(harness->engine, "r", &appender), WEIR_OK);
    assert_int_equal(weir_append_bytes(appender, "\\x\0", 3), WEIR_OK);
    assert_int_not_equal(weir_append_bytes(appender, "1", 1), WEIR_OK);
    assert_int_equal(weir_append_bytes(appender, "\\x\0", 3), WEIR_OK);
    assert_int_equal(weir_append_int64(appender, 1), WEIR_OK);
    assert_int_equal(weir_appender_commit(appender), WEIR_OK);
    harness_execute(harness, "SELECT * FROM r");
    harness_assert_output(harness, "\\x5c7800,1\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        HARNESS_TEST(filters_and_joins_share_one_copy),
        HARNESS_TEST(values_from_a_file_are_shared_too),
        HARNESS_TEST(bytes_fit_only_a_bytea),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
