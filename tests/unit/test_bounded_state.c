/*
 * A query whose plan has a bound holds no more memory after ten times the input. A slow build,
 * which is there to watch the state being freed, gets a tenth of the rows.
 */
#include "support/harness.h"

#include <stdio.h>
#include <stdlib.h>

#include "engine/engine.h"

enum {
    FIRST_ROWS = 15000,
    ROWS_PER_COMMIT = 500,
};

/* Keys and values keep changing, so whatever is not freed adds up. */
static void append_rows(weir_appender *appender, int64_t first, int64_t end)
{
    for (int64_t row = first; row < end; row++) {
        char key[64];
        int length = snprintf(key, sizeof key, "a key too long to be inlined %08d", (int)(row / 7));
        assert_int_equal(weir_append_int64(appender, row / 3 - row % 4), WEIR_OK);
        assert_int_equal(weir_append_text(appender, key, (size_t)length), WEIR_OK);
        assert_int_equal(weir_append_double(appender, row % 5 == 0 ? 1e200 : 0.1 * (double)row),
                         WEIR_OK);
        if ((row + 1) % ROWS_PER_COMMIT == 0) {
            assert_int_equal(weir_appender_commit(appender), WEIR_OK);
        }
    }
}

static void assert_bounded(Harness *harness, const char *query)
{
    weir_appender *appender;
    harness_execute(harness, "CREATE STREAM s (t BIGINT, k TEXT, v FLOAT) TIME BY t LATENESS 5");
    assert_int_equal(weir_execute(harness->engine, query, NULL), WEIR_OK);
    assert_int_equal(weir_appender_open(harness->engine, "s", &appender), WEIR_OK);

    const char *slowness = getenv("WEIR_IS_SLOW");
    bool is_slow = slowness != NULL && *slowness != '\0';
    int64_t first_rows = is_slow ? FIRST_ROWS * 2 / 3 : FIRST_ROWS;
    append_rows(appender, 0, first_rows);
    size_t first_bytes = memory_used_bytes(&harness->engine->memory);
    append_rows(appender, first_rows, is_slow ? FIRST_ROWS : 10 * first_rows);
    assert_in_range(memory_used_bytes(&harness->engine->memory), 0, first_bytes + first_bytes / 4);
    assert_int_equal(weir_incident_count(harness->engine), 0);
    assert_string_equal(harness->notices.text, "");
}

static void groups_of_a_range(void **state)
{
    assert_bounded(*state, "SUBSCRIBE SELECT k, sum(v), min(v), max(k), count(DISTINCT v)"
                           " FROM s [RANGE 1000] GROUP BY k");
}

static void slices(void **state)
{
    assert_bounded(*state, "SUBSCRIBE SELECT RSTREAM(k, avg(v), max(k))"
                           " FROM s [RANGE 1000 SLIDE 300] GROUP BY k");
}

static void partitions_within_a_range(void **state)
{
    assert_bounded(*state, "SUBSCRIBE SELECT * FROM s [PARTITION BY k ROWS 2 RANGE 1000]");
}

static void joins_of_windows(void **state)
{
    assert_bounded(*state, "SUBSCRIBE SELECT ISTREAM(a.v, c.k) FROM s [RANGE 100] a"
                           " JOIN s [ROWS 50] b USING (k)"
                           " JOIN (SELECT DISTINCT k FROM s [RANGE 500]) c USING (k)");
}

static void a_set_operation(void **state)
{
    assert_bounded(*state,
                   "SUBSCRIBE SELECT k FROM s [RANGE 900] EXCEPT ALL SELECT k FROM s [NOW]");
}

static void a_band_join(void **state)
{
    assert_bounded(*state, "SUBSCRIBE SELECT a.v, b.v FROM s a JOIN s b"
                           " ON a.k = b.k AND b.t BETWEEN a.t - 20 AND a.t + 10");
}

static void a_band_join_without_a_key(void **state)
{
    assert_bounded(*state, "SUBSCRIBE SELECT a.k FROM s a JOIN s b ON b.t > a.t AND b.t < a.t + 2");
}

static void an_outer_band_join(void **state)
{
    assert_bounded(*state, "SUBSCRIBE SELECT a.v, b.v FROM s a LEFT JOIN s b"
                           " ON a.k = b.k AND b.t > a.t AND b.t <= a.t + 10");
}

static void closed_tumbling_windows(void **state)
{
    assert_bounded(*state, "SUBSCRIBE SELECT k, sum(v), max(v), count(DISTINCT v)"
                           " FROM TUMBLE(s, t, 100) GROUP BY k, window_start, window_end"
                           " EMIT ON WINDOW CLOSE");
}

static void closed_hopping_windows(void **state)
{
    assert_bounded(*state, "SUBSCRIBE SELECT min(k) FROM HOP(s, t, 50, 100) GROUP BY window_end"
                           " EMIT ON WINDOW CLOSE");
}

static void the_top_of_each_window(void **state)
{
    assert_bounded(*state, "SUBSCRIBE SELECT k FROM (SELECT k, window_end, row_number() OVER"
                           " (PARTITION BY window_end ORDER BY v DESC) AS place"
                           " FROM TUMBLE(s, t, 100)) WHERE place <= 3 EMIT ON WINDOW CLOSE");
}

static void closed_sessions(void **state)
{
    assert_bounded(*state, "SUBSCRIBE SELECT k, count(*) FROM SESSION(s PARTITION BY k, t, 10)"
                           " GROUP BY k, window_start, window_end EMIT ON WINDOW CLOSE");
}

static void frames_that_look_back(void **state)
{
    assert_bounded(*state, "SUBSCRIBE SELECT lag(k, 3) OVER (ORDER BY t), sum(v) OVER (ORDER BY t),"
                           " max(k) OVER (ORDER BY t ROWS 20 PRECEDING) FROM s");
}

static void ranges_that_look_back_for_each_key(void **state)
{
    assert_bounded(*state, "SUBSCRIBE SELECT avg(v) OVER"
                           " (PARTITION BY k ORDER BY t RANGE 100 PRECEDING) FROM s");
}

static void groups_under_a_condition_on_now(void **state)
{
    assert_bounded(*state, "SUBSCRIBE SELECT k, max(v) FROM s WHERE t > now() - 1000 GROUP BY k");
}

static void a_refreshed_condition_on_now(void **state)
{
    assert_bounded(*state, "SUBSCRIBE SELECT k, v FROM s WHERE t BETWEEN now() - 900 AND now() - 50"
                           " ORDER BY v LIMIT 5 REFRESH EVERY 300");
}

static void sessions_grouped_by_their_end(void **state)
{
    assert_bounded(*state, "SUBSCRIBE SELECT k, count(*) FROM SESSION(s PARTITION BY k, t, 10)"
                           " GROUP BY k, window_end EMIT ON WINDOW CLOSE");
}

static void a_band_written_as_a_difference(void **state)
{
    assert_bounded(*state, "SUBSCRIBE SELECT a.v, b.v FROM s a JOIN s b"
                           " ON a.k = b.k AND a.t - b.t BETWEEN 0 AND 20");
}

static void an_alert_on_a_missing_reply(void **state)
{
    assert_bounded(*state,
                   "SUBSCRIBE SELECT ISTREAM(a.k) FROM s a WHERE a.t < now() - 20 AND NOT EXISTS"
                   " (SELECT FROM s b WHERE b.k = a.k AND b.t BETWEEN a.t + 1 AND a.t + 20)");
}

#define TABLE_R "CREATE TABLE r (k TEXT PRIMARY KEY, rate INTEGER); INSERT INTO r VALUES ('a', 1);"

static void an_actual_join(void **state)
{
    assert_bounded(*state, TABLE_R "SUBSCRIBE SELECT v, rate FROM s LEFT JOIN r(ACTUAL) USING (k)");
}

static void the_versions_of_a_changing_relation(void **state)
{
    assert_bounded(*state,
                   "CREATE MATERIALIZED VIEW m AS"
                   " SELECT k, sum(v) AS total FROM s [RANGE 100] GROUP BY k;"
                   "SUBSCRIBE SELECT max(total) FROM s [RANGE 500] JOIN m(ACTUAL) USING (k)");
}

static void an_asof_join(void **state)
{
    assert_bounded(*state, "SUBSCRIBE SELECT a.v, b.k FROM s a ASOF JOIN s b ON a.t - 30 > b.t");
}

static void a_sliding_loop(void **state)
{
    assert_bounded(*state, "SUBSCRIBE SELECT k, max(v) FROM s GROUP BY k"
                           " FOR (i = 0; ; i += 100) { WindowIs(s, i - 1000, i); }");
}

static void a_landmark_loop_that_counts(void **state)
{
    assert_bounded(*state, "SUBSCRIBE SELECT count(*), max(k) FROM s"
                           " FOR (i = 0; ; i += 100) { WindowIs(s, 0, i); }");
}

static void a_loop_that_has_ended(void **state)
{
    assert_bounded(*state, "SUBSCRIBE SELECT k FROM s"
                           " FOR (i = 500; i > 0; i -= 100) { WindowIs(s, i - 99, i); }");
}

static void a_chain_of_rules(void **state)
{
    assert_bounded(*state, "CREATE STREAM o (_time BIGINT, k TEXT) RETAIN 100 ROWS;"
                           "CREATE STREAM p (_time BIGINT, k TEXT) RETAIN 300;"
                           "CREATE RULE a IF SELECT k FROM s [RANGE 50] PER (k) AFTER 10"
                           " THEN INSERT INTO o ON CLEAR INSERT INTO o;"
                           "CREATE RULE b IF SELECT k FROM o THEN INSERT INTO p");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        HARNESS_TEST(groups_of_a_range),
        HARNESS_TEST(slices),
        HARNESS_TEST(partitions_within_a_range),
        HARNESS_TEST(joins_of_windows),
        HARNESS_TEST(a_set_operation),
        HARNESS_TEST(a_band_join),
        HARNESS_TEST(a_band_join_without_a_key),
        HARNESS_TEST(an_outer_band_join),
        HARNESS_TEST(closed_tumbling_windows),
        HARNESS_TEST(closed_hopping_windows),
        HARNESS_TEST(the_top_of_each_window),
        HARNESS_TEST(closed_sessions),
        HARNESS_TEST(frames_that_look_back),
        HARNESS_TEST(ranges_that_look_back_for_each_key),
        HARNESS_TEST(groups_under_a_condition_on_now),
        HARNESS_TEST(a_refreshed_condition_on_now),
        HARNESS_TEST(sessions_grouped_by_their_end),
        HARNESS_TEST(a_band_written_as_a_difference),
        HARNESS_TEST(an_alert_on_a_missing_reply),
        HARNESS_TEST(an_actual_join),
        HARNESS_TEST(the_versions_of_a_changing_relation),
        HARNESS_TEST(an_asof_join),
        HARNESS_TEST(a_sliding_loop),
        HARNESS_TEST(a_landmark_loop_that_counts),
        HARNESS_TEST(a_loop_that_has_ended),
        HARNESS_TEST(a_chain_of_rules),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
