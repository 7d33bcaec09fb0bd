/* weir.h: now(), TICK and periods on a system clock that moves only when the test moves it. */
#include "support/harness.h"

#define JOBS "CREATE TABLE jobs (id INTEGER PRIMARY KEY, due TIMESTAMPTZ);"

static const int64_t SECOND_NS = 1000000000;

static void advance(Harness *harness, int64_t seconds)
{
    harness->now_ns += seconds * SECOND_NS;
    harness_settle(harness);
}

static void rows_enter_and_leave_as_the_clock_moves(void **state)
{
    Harness *harness = *state;
    harness_execute(harness, JOBS "INSERT INTO jobs VALUES (1, '2024-03-01 10:00:20'),"
                                  " (2, '2024-03-01 10:00:10'), (3, NULL);"
                                  "SUBSCRIBE SELECT id FROM jobs"
                                  " WHERE due <= now() AND due > now() - INTERVAL '15 seconds'");
    advance(harness, 9);
    harness_assert_output(harness, "");
    advance(harness, 2);
    harness_assert_output(harness, "2024-03-01 10:00:10+00,1,2\n");
    advance(harness, 60);
    harness_assert_output(harness, "2024-03-01 10:00:20+00,1,1\n"
                                   "2024-03-01 10:00:25+00,-1,2\n"
                                   "2024-03-01 10:00:35+00,-1,1\n");
}

static void a_deleted_row_never_enters(void **state)
{
    Harness *harness = *state;
    harness_execute(harness, JOBS "SUBSCRIBE ISTREAM(SELECT id FROM jobs WHERE due <= now());"
                                  "INSERT INTO jobs SELECT id, now() + INTERVAL '10 seconds'"
                                  " FROM generate_series(1, 2) AS id");
    advance(harness, 5);
    harness_execute(harness, "DELETE FROM jobs WHERE id = 1");
    advance(harness, 60);
    harness_assert_output(harness, "2\n");
}

static void a_read_of_stacked_views_needs_no_poll(void **state)
{
    Harness *harness = *state;
    harness_execute(harness,
                    JOBS "INSERT INTO jobs VALUES (1, '2024-03-01 10:00:10');"
                         "CREATE MATERIALIZED VIEW late AS SELECT id FROM jobs WHERE due < now();"
                         "CREATE MATERIALIZED VIEW total AS SELECT count(*) AS n FROM late;"
                         "SELECT n FROM total");
    harness->now_ns += 11 * SECOND_NS;
    harness_execute(harness, "SELECT n FROM total");
    harness_assert_output(harness, "0\n1\n");
}

static void a_view_does_not_go_back_with_the_clock(void **state)
{
    Harness *harness = *state;
    harness_execute(harness,
                    JOBS "INSERT INTO jobs VALUES (1, '2024-03-01 10:00:10');"
                         "CREATE MATERIALIZED VIEW late AS SELECT id FROM jobs WHERE due < now()");
    advance(harness, 11);
    advance(harness, -60);
    harness_execute(harness, "INSERT INTO jobs VALUES (2, '2024-03-01 10:00:05');"
                             "SELECT id FROM late ORDER BY id");
    harness_assert_output(harness, "1\n2\n");
}

static void now_stands_still_within_a_transaction(void **state)
{
    Harness *harness = *state;
    harness_execute(harness, "CREATE TABLE t (at TIMESTAMPTZ DEFAULT now()); BEGIN");
    advance(harness, 5);
    harness_execute(harness, "INSERT INTO t DEFAULT VALUES; SELECT at, now() FROM t; COMMIT");
    harness_assert_output(harness, "2024-03-01 10:00:00+00,2024-03-01 10:00:00+00\n");
    harness_execute(harness, "SELECT now()");
    harness_assert_output(harness, "2024-03-01 10:00:05+00\n");
}

static void a_timer_sees_nothing_of_an_open_transaction(void **state)
{
    Harness *harness = *state;
    harness_execute(harness, JOBS "INSERT INTO jobs VALUES (1, '2024-03-01 10:00:10');"
                                  "SUBSCRIBE SELECT id FROM jobs WHERE due <= now();"
                                  "BEGIN; UPDATE jobs SET id = 2");
    advance(harness, 20);
    harness_assert_output(harness, "2024-03-01 10:00:10+00,1,1\n");
    harness_execute(harness, "COMMIT");
    harness_assert_output(harness, "2024-03-01 10:00:20+00,-1,1\n2024-03-01 10:00:20+00,1,2\n");
}

static void tick_has_a_row_at_each_multiple(void **state)
{
    Harness *harness = *state;
    advance(harness, 1);
    harness_execute(harness, "SUBSCRIBE SELECT _time AS at FROM TICK(10 SECONDS)");
    advance(harness, 8);
    harness_assert_output(harness, "");
    advance(harness, 22);
    harness_assert_output(harness, "2024-03-01 10:00:10+00\n2024-03-01 10:00:20+00\n"
                                   "2024-03-01 10:00:30+00\n");
}

static void tick_samples_a_table(void **state)
{
    Harness *harness = *state;
    advance(harness, 1);
    harness_execute(harness, JOBS "INSERT INTO jobs (id) VALUES (1);"
                                  "SUBSCRIBE SELECT ISTREAM(id) FROM TICK(10 SECONDS) [NOW], jobs");
    advance(harness, 10);
    harness_execute(harness, "UPDATE jobs SET id = 2; UPDATE jobs SET id = 3");
    advance(harness, 10);
    harness_assert_output(harness, "1\n3\n");
}

static void a_refreshed_view_waits_for_its_boundary(void **state)
{
    Harness *harness = *state;
    advance(harness, 1);
    harness_execute(harness, JOBS "INSERT INTO jobs VALUES (1, '2024-03-01 10:05:00');"
                                  "CREATE MATERIALIZED VIEW m AS SELECT id, due - now() AS wait"
                                  " FROM jobs REFRESH EVERY 1 MINUTE; SELECT * FROM m");
    harness_assert_output(harness, "");
    advance(harness, 60);
    harness_execute(harness, "UPDATE jobs SET id = 2; SELECT * FROM m");
    harness_assert_output(harness, "1,00:04:00\n");
    advance(harness, 120);
    harness_execute(harness, "SELECT * FROM m");
    harness_assert_output(harness, "2,00:02:00\n");
}

static void a_window_closes_in_silence(void **state)
{
    Harness *harness = *state;
    harness_execute(harness, "CREATE STREAM s (v INTEGER); SUBSCRIBE SELECT window_end, sum(v)"
                             " FROM TUMBLE(s, _time, 1 MINUTE) GROUP BY window_end"
                             " EMIT ON WINDOW CLOSE");
    advance(harness, 1);
    harness_execute(harness, "INSERT INTO s VALUES (1), (2)");
    advance(harness, 58);
    harness_assert_output(harness, "");
    advance(harness, 2);
    harness_assert_output(harness, "2024-03-01 10:01:00+00,3\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        HARNESS_TEST(rows_enter_and_leave_as_the_clock_moves),
        HARNESS_TEST(a_deleted_row_never_enters),
        HARNESS_TEST(a_read_of_stacked_views_needs_no_poll),
        HARNESS_TEST(a_view_does_not_go_back_with_the_clock),
        HARNESS_TEST(now_stands_still_within_a_transaction),
        HARNESS_TEST(a_timer_sees_nothing_of_an_open_transaction),
        HARNESS_TEST(tick_has_a_row_at_each_multiple),
        HARNESS_TEST(tick_samples_a_table),
        HARNESS_TEST(a_refreshed_view_waits_for_its_boundary),
        HARNESS_TEST(a_window_closes_in_silence),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
