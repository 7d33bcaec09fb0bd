/* weir.h: system time and live sources, on a clock that moves only when the test moves it. */
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "support/harness.h"

#define LIVE_STREAM "CREATE STREAM s (t TIMESTAMPTZ, k TEXT) TIME BY t"

static const int64_t SECOND_NS = 1000000000;

static void advance(Harness *harness, int64_t seconds)
{
    harness->now_ns += seconds * SECOND_NS;
    harness_settle(harness);
}

/* The end that is returned can read too, so that opening it does not wait for the engine. */
static int open_pipe(const Harness *harness, const char *header)
{
    const char *path = harness_path(harness, "live.csv");
    assert_int_equal(mkfifo(path, S_IRUSR | S_IWUSR), 0);
    int writer = open(path, O_RDWR | O_CLOEXEC);
    assert_int_equal(write(writer, header, strlen(header)), strlen(header));
    return writer;
}

static void send_text(Harness *harness, int writer, const char *text)
{
    assert_int_equal(write(writer, text, strlen(text)), strlen(text));
    harness_settle(harness);
}

static void a_range_expires_when_only_the_clock_moves(void **state)
{
    Harness *harness = *state;
    harness_execute(harness, "CREATE STREAM s (v INTEGER);"
                             "SUBSCRIBE SELECT DSTREAM(v) FROM s [RANGE 10 SECONDS];"
                             "INSERT INTO s VALUES (1)");
    advance(harness, 5);
    harness_execute(harness, "INSERT INTO s VALUES (2)");
    advance(harness, 4);
    harness_assert_output(harness, "");

    advance(harness, 2);
    harness_assert_output(harness, "1\n");
    advance(harness, 5);
    harness_assert_output(harness, "2\n");
}

static void changes_carry_the_hosts_time(void **state)
{
    Harness *harness = *state;
    harness_execute(harness, "CREATE STREAM s (v INTEGER);"
                             "SUBSCRIBE SELECT v FROM s [RANGE 10 SECONDS]");
    advance(harness, 1);
    harness_execute(harness, "INSERT INTO s VALUES (7)");
    harness_assert_output(harness, "2024-03-01 10:00:01+00,1,7\n");
    advance(harness, 60);
    harness_assert_output(harness, "2024-03-01 10:00:11+00,-1,7\n");
}

static void every_boundary_is_reported_after_a_long_sleep(void **state)
{
    Harness *harness = *state;
    advance(harness, 1);
    harness_execute(harness, "CREATE STREAM s (v INTEGER); SUBSCRIBE SELECT RSTREAM(count(*))"
                             " FROM s [RANGE 20 SECONDS SLIDE 10 SECONDS];"
                             "INSERT INTO s VALUES (1), (2)");
    advance(harness, 30);
    harness_assert_output(harness, "2\n2\n0\n");
}

static void instants_stay_apart_when_the_clock_stands_or_goes_back(void **state)
{
    Harness *harness = *state;
    harness_execute(harness, "CREATE STREAM s (v INTEGER); SUBSCRIBE SELECT ISTREAM(sum(v)) FROM s;"
                             "INSERT INTO s VALUES (1); INSERT INTO s VALUES (2)");
    advance(harness, -60);
    harness_execute(harness, "INSERT INTO s VALUES (4)");
    harness_assert_output(harness, "1\n3\n7\n");
    assert_int_equal(weir_incident_count(harness->engine), 0);
}

static void a_pipe_is_answered_record_by_record(void **state)
{
    Harness *harness = *state;
    int writer = open_pipe(harness, "k,v\n");
    harness_execute(harness, "CREATE STREAM s (k TEXT, v INTEGER) FROM 'live.csv';"
                             "SELECT ISTREAM(sum(v)) FROM s");
    assert_true(weir_result_is_live(harness->output.result));

    send_text(harness, writer, "a,1\nb,2");
    harness_assert_output(harness, "1\n");
    send_text(harness, writer, "0\n");
    harness_assert_output(harness, "21\n");
    assert_int_equal(weir_poll(harness->engine, 0), WEIR_OK);

    close(writer);
    harness_read_sources(harness);
    harness_assert_output(harness, "");
}

static void a_silent_pipe_publishes_its_open_instant(void **state)
{
    Harness *harness = *state;
    int writer = open_pipe(harness, "t,v\n");
    harness_execute(harness, "CREATE STREAM s (t BIGINT, v INTEGER) TIME BY t FROM 'live.csv';"
                             "SELECT sum(v) FROM s");
    send_text(harness, writer, "1,10\n");
    harness_assert_output(harness, "1,1,10\n");
    send_text(harness, writer, "1,5\n");
    harness_assert_output(harness, "1,-1,10\n1,1,15\n");
    close(writer);
}

static int64_t elapsed_ms(const struct timespec *start)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (now.tv_sec - start->tv_sec) * 1000 + (now.tv_nsec - start->tv_nsec) / 1000000;
}

static void polling_a_silent_pipe_waits_for_the_timeout(void **state)
{
    Harness *harness = *state;
    int writer = open_pipe(harness, "v\n");
    harness_execute(harness, "CREATE STREAM s (v INTEGER) FROM 'live.csv'; SELECT v FROM s");
    harness_settle(harness);

    struct timespec start;
    clock_gettime(CLOCK_MONOTONIC, &start);
    assert_int_equal(weir_poll(harness->engine, 50), WEIR_OK);
    assert_int_equal(weir_poll(harness->engine, 50), WEIR_OK);
    assert_true(elapsed_ms(&start) >= 45);
    close(writer);
}

static void an_idle_input_runs_on_behind_the_wall_clock(void **state)
{
    Harness *harness = *state;
    int writer = open_pipe(harness, "t,k\n");
    harness_execute(harness, LIVE_STREAM " IDLE TIMEOUT 5 SECONDS FROM 'live.csv';"
                                         "SELECT DSTREAM(k) FROM s [RANGE 10 SECONDS]");
    send_text(harness, writer, "2024-03-01 10:00:00+00,a\n");
    advance(harness, 14);
    harness_assert_output(harness, "");

    advance(harness, 2);
    harness_assert_output(harness, "2024-03-01 10:00:10+00,a\n");
    send_text(harness, writer, "2024-03-01 10:00:09+00,b\n");
    assert_memory_equal(harness->incidents.text, "late ", 5);
    close(writer);
}

static void times_near_the_wall_clock_get_an_idle_timeout(void **state)
{
    Harness *harness = *state;
    int writer = open_pipe(harness, "t,k\n");
    harness_execute(harness, LIVE_STREAM " FROM 'live.csv';"
                                         "SELECT DSTREAM(k) FROM s [RANGE 10 SECONDS]");
    send_text(harness, writer, "2024-03-01 10:00:00+00,a\n");
    advance(harness, 39);
    harness_assert_output(harness, "");

    advance(harness, 2);
    harness_assert_output(harness, "2024-03-01 10:00:10+00,a\n");
    close(writer);
}

static void a_replay_of_old_times_gets_no_idle_timeout(void **state)
{
    Harness *harness = *state;
    int writer = open_pipe(harness, "t,k\n");
    harness_execute(harness, LIVE_STREAM " FROM 'live.csv'; SELECT k FROM s");
    send_text(harness, writer, "2020-01-01 00:00:00+00,a\n");
    advance(harness, 600);
    send_text(harness, writer, "2020-01-01 00:00:01+00,b\n");

    harness_assert_output(harness, "2020-01-01 00:00:00+00,a\n2020-01-01 00:00:01+00,b\n");
    close(writer);
}

static void an_idle_group_stops_holding_the_others_back(void **state)
{
    Harness *harness = *state;
    int writer = open_pipe(harness, "t,k\n");
    harness_execute(harness, LIVE_STREAM " PER (k) IDLE TIMEOUT 5 SECONDS FROM 'live.csv';"
                                         "SELECT k FROM s");
    send_text(harness, writer, "2024-03-01 10:00:00+00,quiet\n");
    advance(harness, 3);
    send_text(harness, writer, "2024-03-01 10:00:03+00,busy\n");
    harness_assert_output(harness, "2024-03-01 10:00:00+00,quiet\n");

    advance(harness, 3);
    harness_assert_output(harness, "2024-03-01 10:00:03+00,busy\n");
    close(writer);
}

/* Of three records, the second is too far ahead and the third is not made late by it. */
static void assert_second_is_refused(Harness *harness, const char *stream, const char *records)
{
    int writer = open_pipe(harness, "t,k\n");
    harness_execute(harness, stream);
    harness_set(harness, "emit", "final");
    harness_execute(harness, "SELECT k FROM s");
    send_text(harness, writer, records);
    close(writer);
    harness_read_sources(harness);

    harness_assert_output(harness, "a\nc\n");
    assert_int_equal(weir_incident_count(harness->engine), 1);
    assert_non_null(strstr(harness->incidents.text, "live.csv:3"));
}

static void a_time_may_be_five_minutes_ahead(void **state)
{
    assert_second_is_refused(*state, LIVE_STREAM " FROM 'live.csv'",
                             "2024-03-01 10:00:00+00,a\n"
                             "2024-03-01 10:05:01+00,b\n"
                             "2024-03-01 10:05:00+00,c\n");
}

static void a_time_without_a_zone_may_be_fifteen_hours_ahead(void **state)
{
    assert_second_is_refused(*state,
                             "CREATE STREAM s (t TIMESTAMP, k TEXT) TIME BY t FROM 'live.csv'",
                             "2024-03-01 10:00:00,a\n"
                             "2024-03-02 01:00:01,b\n"
                             "2024-03-02 01:00:00,c\n");
}

static void max_ahead_is_an_option(void **state)
{
    assert_second_is_refused(*state, LIVE_STREAM " FROM 'live.csv' WITH (max_ahead = '1 hour')",
                             "2024-03-01 10:00:00+00,a\n"
                             "2024-03-01 11:00:01+00,b\n"
                             "2024-03-01 11:00:00+00,c\n");
}

static void a_file_may_be_any_way_ahead(void **state)
{
    Harness *harness = *state;
    harness_write_file(harness, "s.csv", "t,k\n2099-01-01 00:00:00+00,a\n");
    harness_execute(harness, LIVE_STREAM " FROM 's.csv'; SELECT k FROM s");
    harness_read_sources(harness);
    harness_assert_output(harness, "2099-01-01 00:00:00+00,a\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        HARNESS_TEST(a_range_expires_when_only_the_clock_moves),
        HARNESS_TEST(changes_carry_the_hosts_time),
        HARNESS_TEST(every_boundary_is_reported_after_a_long_sleep),
        HARNESS_TEST(instants_stay_apart_when_the_clock_stands_or_goes_back),
        HARNESS_TEST(a_pipe_is_answered_record_by_record),
        HARNESS_TEST(a_silent_pipe_publishes_its_open_instant),
        HARNESS_TEST(polling_a_silent_pipe_waits_for_the_timeout),
        HARNESS_TEST(an_idle_input_runs_on_behind_the_wall_clock),
        HARNESS_TEST(times_near_the_wall_clock_get_an_idle_timeout),
        HARNESS_TEST(a_replay_of_old_times_gets_no_idle_timeout),
        HARNESS_TEST(an_idle_group_stops_holding_the_others_back),
        HARNESS_TEST(a_time_may_be_five_minutes_ahead),
        HARNESS_TEST(a_time_without_a_zone_may_be_fifteen_hours_ahead),
        HARNESS_TEST(max_ahead_is_an_option),
        HARNESS_TEST(a_file_may_be_any_way_ahead),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
