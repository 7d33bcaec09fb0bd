/*
 * Overload on a simulated clock. A sender writes numbered rows to a FIFO on a schedule, and the
 * clock moves only by what the test says that each answer and each poll cost.
 */
#include "support/harness.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MILLISECOND INT64_C(1000000)
#define SECOND (1000 * MILLISECOND)
#define SHED "on_overload = 'shed'"

enum {
    MOST_ROWS = 1 << 17,
    LINE_BYTES = 4000,
};

typedef struct Load {
    Harness *harness;
    int sender;
    int64_t row_cost_ns;
    int64_t poll_cost_ns;
    int padding;
    int64_t malformed_every; /* 0 for never */

    int64_t offered;
    int64_t sent; /* of those; the rest are held up by a full pipe */
    int64_t most_held_up;
    int64_t due_ns[MOST_ROWS];

    bool is_kept[MOST_ROWS];
    int64_t kept;
    int64_t last_kept;
    int64_t worst_delay_ns;

    int64_t shed_incidents;
    int64_t reported_rows;
    int64_t malformed;
} Load;

static bool take_answers(void *context, weir_result *result, weir_rows *rows)
{
    (void)result;
    Load *load = context;
    for (size_t row = 0; row < weir_rows_count(rows); row++) {
        int64_t number = weir_rows_int64(rows, row, 0);
        assert_true(number > load->last_kept);
        assert_int_equal(weir_rows_int64(rows, row, 1), ++load->kept);
        const char *label = weir_rows_text(rows, row, 2, NULL);
        assert_true(label != NULL ? strtoll(label, NULL, 10) == number
                                  : load->harness->first_failing_allocation > 0);
        load->last_kept = number;
        load->is_kept[number] = true;
        load->harness->now_ns += load->row_cost_ns;
        int64_t delay_ns = load->harness->now_ns - load->due_ns[number];
        load->worst_delay_ns = delay_ns > load->worst_delay_ns ? delay_ns : load->worst_delay_ns;
    }
    return true;
}

static void take_incident(void *context, const weir_incident *incident)
{
    Load *load = context;
    if (strcmp(incident->kind, "shed") == 0) {
        load->shed_incidents++;
        load->reported_rows += strtoll(incident->message, NULL, 10);
        return;
    }
    int64_t number = ++load->malformed * load->malformed_every - 1;
    char expected[64];
    snprintf(expected, sizeof expected, "pipe:%" PRId64, number + 1);
    assert_string_equal(incident->kind, "malformed");
    assert_string_equal(incident->position, expected);
    assert_true(number > load->last_kept);
    snprintf(expected, sizeof expected, "x%" PRId64 ",", number);
    assert_memory_equal(incident->record, expected, strlen(expected));
}

static Load *begin(void **state, const char *options, int64_t row_cost_ns)
{
    static Load load;
    Harness *harness = *state;
    memset(&load, 0, sizeof load);
    load.harness = harness;
    load.row_cost_ns = row_cost_ns;
    load.padding = 20;
    load.last_kept = -1;
    assert_int_equal(mkfifo(harness_path(harness, "pipe"), 0600), 0);
    load.sender = open(harness_path(harness, "pipe"), O_RDWR | O_NONBLOCK);
    assert_true(load.sender >= 0);

    char sql[300];
    snprintf(sql, sizeof sql,
             "CREATE STREAM s (n BIGINT, label TEXT) FROM 'pipe'"
             " WITH (format = 'csv', header = false, %s); SELECT n, _seq, label FROM s",
             options);
    harness_set(harness, "threads", "1");
    weir_listen(harness->engine, &(weir_listener){&load, .incident = take_incident});
    assert_int_equal(
        weir_execute(harness->engine, sql, &(weir_handler){&load, .rows = take_answers}), WEIR_OK);
    harness_settle(harness);
    return &load;
}

static void send_what_fits(Load *load)
{
    for (; load->sent < load->offered; load->sent++) {
        bool is_malformed =
            load->malformed_every > 0 && (load->sent + 1) % load->malformed_every == 0;
        char line[LINE_BYTES];
        int length = snprintf(line, sizeof line, "%s%" PRId64 ",%0*" PRId64 "\n",
                              is_malformed ? "x" : "", load->sent, load->padding, load->sent);
        if (write(load->sender, line, (size_t)length) != length) {
            break;
        }
    }
    int64_t held_up = load->offered - load->sent;
    load->most_held_up = held_up > load->most_held_up ? held_up : load->most_held_up;
}

static weir_status poll_once(Load *load)
{
    Harness *harness = load->harness;
    send_what_fits(load);
    weir_status status = weir_poll(harness->engine, 0);
    harness->now_ns += load->poll_cost_ns;
    harness->now_ns += weir_poll_delay(harness->engine) != 0 ? MILLISECOND : 0;
    return status;
}

static void offer_row(Load *load, int64_t due_ns)
{
    assert_true(load->offered < MOST_ROWS);
    load->due_ns[load->offered++] = due_ns;
}

static void offer_burst(Load *load, int64_t count)
{
    for (int64_t i = 0; i < count; i++) {
        offer_row(load, load->harness->now_ns);
    }
}

static void offer(Load *load, int64_t rows_per_second, int64_t length_ns)
{
    int64_t start_ns = load->harness->now_ns;
    int64_t count = 0;
    while (load->harness->now_ns < start_ns + length_ns) {
        while (count * SECOND < (load->harness->now_ns - start_ns) * rows_per_second) {
            offer_row(load, start_ns + count++ * SECOND / rows_per_second);
        }
        assert_int_equal(poll_once(load), WEIR_OK);
    }
}

/* Every row must then have been answered, or reported. */
static void end(Load *load)
{
    while (load->sent < load->offered) {
        assert_int_equal(poll_once(load), WEIR_OK);
    }
    assert_int_equal(close(load->sender), 0);
    weir_status status = WEIR_OK;
    while (status == WEIR_OK) {
        status = poll_once(load);
    }
    assert_int_equal(status, WEIR_DONE);
    assert_int_equal(load->kept + load->reported_rows + load->malformed, load->offered);
}

/* In thousandths, of the rows from `first` up to `last`, in strides. */
static int64_t kept_share(const Load *load, int64_t first, int64_t last, int64_t stride)
{
    int64_t kept = 0;
    for (int64_t number = first; number < last; number += stride) {
        kept += load->is_kept[number];
    }
    return 1000 * kept * stride / (last - first);
}

/* The bounds on shares are six standard deviations wide, or more. */
static void test_twice_the_rate_is_sampled_evenly_within_the_delay(void **state)
{
    Load *load = begin(state, SHED, SECOND / 4000);
    offer(load, 8000, 12 * SECOND);
    end(load);
    assert_in_range(load->worst_delay_ns, SECOND / 2, SECOND);
    assert_int_equal(load->most_held_up, 0);
    assert_in_range(load->shed_incidents, 10, 14);

    const int64_t first = 32000;
    const int64_t last = 88000;
    for (int64_t start = first; start < last; start += 1000) {
        assert_in_range(kept_share(load, start, start + 1000, 1), 380, 620);
    }
    for (int64_t stride = 2; stride <= 8; stride++) {
        assert_in_range(kept_share(load, first, last, stride), 460, 540);
    }
    int64_t changes = 0;
    for (int64_t number = first; number < last; number++) {
        changes += load->is_kept[number] != load->is_kept[number + 1];
    }
    assert_in_range(1000 * changes / (last - first), 480, 520);
}

static void test_a_waiting_source_loses_nothing_and_holds_its_sender_up(void **state)
{
    Load *load = begin(state, "on_overload = 'wait'", SECOND / 1000);
    load->padding = 500;
    offer(load, 2000, 6 * SECOND);
    assert_true(load->most_held_up > 4000);
    assert_true(load->sent - load->kept < 1024);
    end(load);
    assert_int_equal(load->kept, load->offered);
}

static void test_nothing_is_shed_below_the_rate(void **state)
{
    Load *load = begin(state, SHED, SECOND / 2000);
    offer(load, 1950, 5 * SECOND);
    end(load);
    assert_int_equal(load->shed_incidents, 0);
}

static void test_a_burst_that_fits_loses_nothing(void **state)
{
    Load *load = begin(state, SHED ", max_delay = '2 seconds'", SECOND / 2000);
    for (int i = 0; i < 2; i++) {
        offer_burst(load, 2900);
        offer(load, 0, 2 * SECOND);
    }
    end(load);
    assert_int_equal(load->shed_incidents, 0);
}

static void test_a_burst_that_does_not_fit_is_sampled_to_its_end(void **state)
{
    Load *load = begin(state, SHED, SECOND / 4000);
    offer_burst(load, 14000);
    end(load);
    assert_in_range(load->worst_delay_ns, SECOND * 3 / 4, SECOND);
    for (int64_t start = 2000; start < 14000; start += 2000) {
        assert_in_range(kept_share(load, start, start + 2000, 1), 130, 340);
    }
}

static void test_one_stall_sheds_nothing(void **state)
{
    Load *load = begin(state, SHED, SECOND / 100000);
    offer_burst(load, 20000);
    assert_int_equal(poll_once(load), WEIR_OK);
    load->harness->now_ns += SECOND / 3;
    end(load);
    assert_int_equal(load->shed_incidents, 0);
}

static void test_shedding_stops_when_the_overload_has_passed(void **state)
{
    Load *load = begin(state, SHED, SECOND / 1000);
    offer(load, 5000, 3 * SECOND);
    int64_t calm_start = load->offered;
    offer(load, 500, 4 * SECOND);
    assert_int_equal(load->kept + load->reported_rows, load->last_kept + 1);
    assert_true(load->worst_delay_ns <= SECOND);

    load->worst_delay_ns = 0;
    offer(load, 500, SECOND);
    end(load);
    assert_true(load->worst_delay_ns < 10 * MILLISECOND);
    assert_int_equal(kept_share(load, calm_start + 500, load->offered, 1), 1000);
}

static void test_very_costly_rows_keep_the_delay(void **state)
{
    Load *load = begin(state, SHED, 20 * MILLISECOND);
    offer(load, 100, 20 * SECOND);
    end(load);
    assert_true(load->worst_delay_ns <= SECOND * 5 / 4);
    assert_in_range(load->kept, 950, 1100);
}

static void test_the_share_follows_a_query_that_gets_slower(void **state)
{
    Load *load = begin(state, SHED, SECOND / 2000);
    offer(load, 4000, 4 * SECOND);
    load->row_cost_ns *= 4;
    offer(load, 4000, 3 * SECOND);
    assert_true(load->worst_delay_ns <= SECOND * 5 / 4);

    int64_t first = load->offered;
    load->worst_delay_ns = 0;
    offer(load, 4000, 3 * SECOND);
    end(load);
    assert_true(load->worst_delay_ns <= SECOND);
    assert_in_range(kept_share(load, first, first + 8000, 1), 95, 155);
}

/* As with a slow disk: a poll takes longer than a turn should, however few its rows. */
static void test_a_fixed_cost_is_not_taken_for_overload(void **state)
{
    Load *load = begin(state, SHED, SECOND / 100000);
    load->poll_cost_ns = 70 * MILLISECOND;
    offer(load, 3000, 6 * SECOND);
    end(load);
    assert_int_equal(load->shed_incidents, 0);
}

static void test_memory_is_bounded_whatever_the_delay(void **state)
{
    harness_set(*state, "memory", "16MB");
    Load *load = begin(state, SHED ", max_delay = '1 hour'", SECOND / 1000);
    load->padding = 1000;
    for (int i = 0; i < 8; i++) {
        offer(load, 2000, SECOND);
        assert_true((load->sent - load->last_kept) * load->padding < 2 << 20);
    }
    end(load);
    assert_int_equal(load->most_held_up, 0);
    for (int64_t start = 4000; start < 13000; start += 1000) {
        assert_in_range(kept_share(load, start, start + 1000, 1), 350, 650);
    }
}

static void test_malformed_records_are_all_reported_in_their_places(void **state)
{
    Load *load = begin(state, SHED, SECOND / 1000);
    load->malformed_every = 50;
    offer(load, 3000, 3 * SECOND);
    end(load);
    assert_int_equal(load->malformed, load->offered / 50);
    assert_true(load->reported_rows > 4000);
    assert_true(load->worst_delay_ns <= SECOND);
}

static bool spend_time(void *context, weir_result *result, weir_rows *rows)
{
    (void)result;
    Load *load = context;
    load->harness->now_ns += (int64_t)weir_rows_count(rows) * load->row_cost_ns;
    return true;
}

/* The other source is there first, and has all of each turn until this one begins. */
static void test_two_overloaded_sources_share_the_time(void **state)
{
    Load *load = begin(state, SHED, SECOND / 2000);
    Harness *harness = load->harness;
    assert_int_equal(mkfifo(harness_path(harness, "other"), 0600), 0);
    int other = open(harness_path(harness, "other"), O_RDWR | O_NONBLOCK);
    assert_int_equal(
        weir_execute(harness->engine,
                     "CREATE STREAM o (n BIGINT) FROM 'other' WITH (header = false, " SHED
                     "); SELECT n FROM o",
                     &(weir_handler){load, .rows = spend_time}),
        WEIR_OK);
    int64_t start_ns = 0;
    int64_t kept_before = 0;
    for (int turn = 0; turn < 150; turn++) {
        for (int row = 0; row < 250; row++) {
            assert_int_equal(write(other, "1\n", 2), 2);
        }
        offer_burst(load, turn < 30 ? 0 : 250);
        assert_int_equal(poll_once(load), WEIR_OK);
        if (turn == 80) {
            start_ns = harness->now_ns;
            kept_before = load->kept;
        }
    }
    int64_t own_ns = (load->kept - kept_before) * load->row_cost_ns;
    assert_in_range(100 * own_ns / (harness->now_ns - start_ns), 40, 60);
    assert_true(load->worst_delay_ns <= SECOND * 9 / 8);
    assert_int_equal(close(other), 0);
    assert_int_equal(close(load->sender), 0);
}

static void test_a_clock_that_is_set_back_does_not_stop_the_shedding(void **state)
{
    Load *load = begin(state, SHED, SECOND / 1000);
    offer(load, 2000, 2 * SECOND);
    load->harness->now_ns -= 3600 * SECOND;
    offer(load, 2000, 3 * SECOND);
    end(load);
    assert_in_range(load->worst_delay_ns, SECOND / 2, SECOND);
}

static void test_strict_stops_before_any_answer_from_a_sample(void **state)
{
    harness_set(*state, "strict", "true");
    Load *load = begin(state, SHED, SECOND / 1000);
    offer_burst(load, 5000);
    while (poll_once(load) == WEIR_OK) {
        assert_true(load->kept < 5000);
    }
    assert_non_null(strstr(weir_last_error(load->harness->engine)->message, "dropped at random"));
    assert_int_equal(load->kept, load->last_kept + 1);
    assert_int_equal(load->shed_incidents, 1);
    assert_int_equal(close(load->sender), 0);
}

static void test_the_counts_are_in_weir_inputs(void **state)
{
    Load *load = begin(state, SHED, SECOND / 1000);
    offer_burst(load, 4000);
    end(load);
    char expected[64];
    snprintf(expected, sizeof expected, "%" PRId64 ",%" PRId64 ",%" PRId64 "\n", load->kept,
             4000 - load->kept, 4000 - load->kept);
    harness_execute(*state, "SELECT rows, shed_rows, (shed_share * 4000)::bigint FROM weir_inputs");
    harness_assert_output(*state, expected);
}

/* Each row is answered or reported, or else memory is said to have run out. False if none failed.
 */
static bool survives_failure(Harness *harness, long allocation)
{
    harness_close(harness);
    assert_int_equal(harness->live_block_count, 0);
    unlink(harness_path(harness, "pipe"));
    assert_true(harness_open(harness));
    Load *load = begin(&(void *){harness}, SHED, SECOND / 20);
    load->malformed_every = 16;
    offer_burst(load, 60);
    send_what_fits(load);
    assert_int_equal(close(load->sender), 0);

    harness->first_failing_allocation = harness->allocation_count + allocation;
    harness->last_failing_allocation = harness->first_failing_allocation;
    weir_status status = WEIR_OK;
    while (status == WEIR_OK) {
        status = poll_once(load);
    }
    bool has_failed = harness->allocation_count >= harness->first_failing_allocation;
    harness->first_failing_allocation = 0;
    harness->last_failing_allocation = 0;
    if (status == WEIR_DONE) {
        assert_int_equal(load->kept + load->reported_rows + load->malformed, load->offered);
    } else {
        harness_assert_error(harness, status, "53200");
    }
    return has_failed;
}

static void test_each_allocation_can_fail(void **state)
{
    long allocation = 1;
    while (survives_failure(*state, allocation)) {
        allocation++;
    }
    assert_true(allocation > 20);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        HARNESS_TEST(test_twice_the_rate_is_sampled_evenly_within_the_delay),
        HARNESS_TEST(test_a_waiting_source_loses_nothing_and_holds_its_sender_up),
        HARNESS_TEST(test_nothing_is_shed_below_the_rate),
        HARNESS_TEST(test_a_burst_that_fits_loses_nothing),
        HARNESS_TEST(test_a_burst_that_does_not_fit_is_sampled_to_its_end),
        HARNESS_TEST(test_one_stall_sheds_nothing),
        HARNESS_TEST(test_shedding_stops_when_the_overload_has_passed),
        HARNESS_TEST(test_very_costly_rows_keep_the_delay),
        HARNESS_TEST(test_the_share_follows_a_query_that_gets_slower),
        HARNESS_TEST(test_a_fixed_cost_is_not_taken_for_overload),
        HARNESS_TEST(test_memory_is_bounded_whatever_the_delay),
        HARNESS_TEST(test_malformed_records_are_all_reported_in_their_places),
        HARNESS_TEST(test_two_overloaded_sources_share_the_time),
        HARNESS_TEST(test_a_clock_that_is_set_back_does_not_stop_the_shedding),
        HARNESS_TEST(test_strict_stops_before_any_answer_from_a_sample),
        HARNESS_TEST(test_the_counts_are_in_weir_inputs),
        HARNESS_TEST(test_each_allocation_can_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
