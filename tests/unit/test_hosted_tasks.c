/* Two tasks driven by hand, by a host that makes mistakes or whose storage is faulty. */
#include <stdlib.h>
#include <string.h>

#include "support/harness.h"

#define STREAM_S "CREATE STREAM s (t BIGINT, v INTEGER) TIME BY t;"
#define COUNTS STREAM_S "SELECT v, count(*) FROM s [RANGE 10] GROUP BY v"

enum {
    FEEDING,
    COUNTING,
    MOST_PIECES = 2 * WEIR_KEY_GROUPS,
};

static const size_t ONE_TASK_EACH[] = {1, 1};

/* Packets or sections. */
typedef struct Pieces {
    weir_string items[MOST_PIECES];
    size_t count;
} Pieces;

typedef struct Host {
    Harness *harness; /* its engine plans */
    const weir_job *job;
    weir *tasks[2];
    weir_appender *appender;
    Pieces packets;
    Pieces sections;
    bool refuses;
} Host;

static bool keep(void *context, size_t key_group, weir_string bytes)
{
    (void)key_group;
    Pieces *pieces = context;
    assert_true(pieces->count < MOST_PIECES);
    char *copy = malloc(bytes.length);
    assert_non_null(copy);
    memcpy(copy, bytes.bytes, bytes.length);
    pieces->items[pieces->count++] = (weir_string){copy, bytes.length};
    return true;
}

static void forget(Pieces *pieces)
{
    while (pieces->count > 0) {
        free((char *)pieces->items[--pieces->count].bytes);
    }
}

static bool send(void *context, size_t stage, size_t key_group, weir_string packet)
{
    Host *host = context;
    assert_int_equal(stage, COUNTING);
    return !host->refuses && keep(&host->packets, key_group, packet);
}

static weir_status try_start(Host *host, weir_string recipe, weir_task task)
{
    size_t place = task.stage == FEEDING ? FEEDING : COUNTING;
    weir_close(host->tasks[place]);
    weir_host hooks = harness_host(host->harness);
    host->tasks[place] = weir_open(&hooks);
    assert_int_equal(weir_set(host->tasks[place], "fed_inputs", "s"), WEIR_OK);
    weir_handler handler = recording_handler(&host->harness->output);
    task.send = send;
    task.context = host;
    task.handler = &handler;
    return weir_start_task(host->tasks[place], recipe, &task, NULL);
}

static weir *start(Host *host, size_t stage)
{
    weir_task task = {stage, .task_counts = ONE_TASK_EACH};
    assert_int_equal(try_start(host, host->job->recipe, task), WEIR_OK);
    if (stage == FEEDING) {
        assert_int_equal(weir_appender_open(host->tasks[stage], "s", &host->appender), WEIR_OK);
    }
    return host->tasks[stage];
}

static void plan(Host *host, const char *sql)
{
    harness_close(host->harness);
    assert_true(harness_open(host->harness));
    harness_set(host->harness, "fed_inputs", "s");
    assert_int_equal(weir_plan_job(host->harness->engine, sql, &host->job), WEIR_OK);
    assert_int_equal(host->job->stage_count, 2);
    start(host, FEEDING);
    start(host, COUNTING);
}

static int set_up(void **state)
{
    Host *host = calloc(1, sizeof *host);
    void *harness = NULL;
    *state = host;
    if (host == NULL || harness_set_up(&harness) != 0) {
        return -1;
    }
    host->harness = harness;
    plan(host, COUNTS);
    return 0;
}

static int tear_down(void **state)
{
    Host *host = *state;
    void *harness = host->harness;
    weir_close(host->tasks[FEEDING]);
    weir_close(host->tasks[COUNTING]);
    forget(&host->packets);
    forget(&host->sections);
    free(host);
    return harness_tear_down(&harness);
}

static void assert_fails(weir *engine, weir_status status, const char *sqlstate)
{
    assert_int_equal(status, WEIR_ERROR);
    assert_string_equal(weir_last_error(engine)->sqlstate, sqlstate);
}

static void append(Host *host, int64_t time, int64_t value)
{
    assert_int_equal(weir_append_int64(host->appender, time), WEIR_OK);
    assert_int_equal(weir_append_int64(host->appender, value), WEIR_OK);
    assert_int_equal(weir_appender_commit(host->appender), WEIR_OK);
}

/* Gives the one packet that this makes. */
static weir_string close_through(Host *host, int64_t time)
{
    forget(&host->packets);
    assert_int_equal(weir_task_advance(host->tasks[FEEDING], time), WEIR_OK);
    assert_int_equal(weir_task_flush(host->tasks[FEEDING]), WEIR_OK);
    assert_int_equal(host->packets.count, 1);
    return host->packets.items[0];
}

static void pass(Host *host, int64_t time)
{
    assert_int_equal(weir_task_receive(host->tasks[COUNTING], close_through(host, time)), WEIR_OK);
}

static void save_a_row(Host *host)
{
    append(host, 1, 7);
    pass(host, 1);
    harness_assert_output(host->harness, "1,1,7,1\n");
    assert_int_equal(weir_task_save(host->tasks[COUNTING], keep, &host->sections), WEIR_OK);
    assert_int_equal(host->sections.count, WEIR_KEY_GROUPS + 1);
}

static void assert_load_fails(Host *host, size_t first, size_t count, const char *sqlstate)
{
    weir *task = start(host, COUNTING);
    assert_fails(task, weir_task_load(task, host->sections.items + first, count), sqlstate);
    assert_int_equal(weir_task_flush(task), WEIR_ERROR);
}

static void changes_come_as_the_watermark_closes_their_instants(void **state)
{
    Host *host = *state;
    assert_int_equal(weir_task_watermark(host->tasks[COUNTING]), INT64_MIN);
    append(host, 3, 7);
    append(host, 1, 7);
    pass(host, 2);
    harness_assert_output(host->harness, "1,1,7,1\n");
    assert_int_equal(weir_task_watermark(host->tasks[COUNTING]), 2);
    pass(host, 11);
    harness_assert_output(host->harness, "3,-1,7,1\n3,1,7,2\n11,-1,7,2\n11,1,7,1\n");
}

static void a_loaded_task_goes_on_without_repeating_itself(void **state)
{
    Host *host = *state;
    save_a_row(host);
    weir *task = start(host, COUNTING);
    assert_int_equal(weir_task_load(task, host->sections.items, host->sections.count), WEIR_OK);
    pass(host, 20);
    harness_assert_output(host->harness, "11,-1,7,1\n");
    assert_fails(task, weir_task_load(task, host->sections.items, host->sections.count), "55000");
}

static void state_with_a_section_missing_or_twice_is_refused(void **state)
{
    Host *host = *state;
    save_a_row(host);
    assert_load_fails(host, 0, 0, "XX001");
    assert_load_fails(host, 1, WEIR_KEY_GROUPS, "XX001");
    assert_load_fails(host, 0, WEIR_KEY_GROUPS, "XX001");
    keep(&host->sections, 0, host->sections.items[0]);
    assert_load_fails(host, 0, host->sections.count, "XX001");
}

static void state_of_two_barriers_is_refused(void **state)
{
    Host *host = *state;
    save_a_row(host);
    pass(host, 2);
    Pieces later = {0};
    assert_int_equal(weir_task_save(host->tasks[COUNTING], keep, &later), WEIR_OK);
    weir_string earlier = host->sections.items[0];
    host->sections.items[0] = later.items[0];
    later.items[0] = earlier;
    forget(&later);
    assert_load_fails(host, 0, host->sections.count, "XX001");
}

static void state_with_any_byte_changed_is_refused(void **state)
{
    Host *host = *state;
    save_a_row(host);
    weir_string *longest = host->sections.items;
    for (size_t i = 0; i < host->sections.count; i++) {
        longest =
            host->sections.items[i].length > longest->length ? &host->sections.items[i] : longest;
    }
    char *bytes = (char *)longest->bytes;
    for (size_t i = 0; i < longest->length; i++) {
        bytes[i] ^= 1;
        assert_load_fails(host, 0, host->sections.count, "XX001");
        bytes[i] ^= 1;
    }
}

static void state_of_another_query_is_refused(void **state)
{
    Host *host = *state;
    save_a_row(host);
    plan(host, STREAM_S "SELECT v, count(*) FROM s [RANGE 11] GROUP BY v");
    assert_load_fails(host, 0, host->sections.count, "55000");
}

static void state_outlives_a_change_to_comments_and_spaces(void **state)
{
    Host *host = *state;
    save_a_row(host);
    plan(host, "-- Counts.\n" STREAM_S "\nselect v, count(*)\nfrom s [RANGE 10] group by v;");
    assert_int_equal(
        weir_task_load(host->tasks[COUNTING], host->sections.items, host->sections.count), WEIR_OK);
}

static void a_packet_that_is_cut_short_or_comes_twice_is_refused(void **state)
{
    Host *host = *state;
    append(host, 1, 7);
    weir_string packet = close_through(host, 1);
    for (size_t length = 0; length < packet.length; length++) {
        weir *task = start(host, COUNTING);
        assert_int_equal(weir_task_receive(task, (weir_string){packet.bytes, length}), WEIR_ERROR);
    }
    weir *task = start(host, COUNTING);
    assert_int_equal(weir_task_receive(task, packet), WEIR_OK);
    assert_fails(task, weir_task_receive(task, packet), "XX001");
    harness_assert_output(host->harness, "1,1,7,1\n");
}

static void tasks_must_agree_on_their_numbers(void **state)
{
    Host *host = *state;
    weir_task one_of_two = {COUNTING, .task_counts = (size_t[]){1, 2}};
    assert_int_equal(try_start(host, host->job->recipe, one_of_two), WEIR_OK);
    weir *task = host->tasks[COUNTING];
    assert_fails(task, weir_task_receive(task, close_through(host, 1)), "55000");
}

static void a_task_that_the_job_lacks_does_not_start(void **state)
{
    Host *host = *state;
    const weir_task tasks[] = {
        {2, 0, .task_counts = ONE_TASK_EACH},
        {COUNTING, 1, .task_counts = ONE_TASK_EACH},
        {COUNTING, 0, .task_counts = (size_t[]){2, 1}},
        {COUNTING, 0, .task_counts = (size_t[]){1, 0}},
        {COUNTING, 0, .task_counts = (size_t[]){1, WEIR_KEY_GROUPS + 1}},
    };
    for (size_t i = 0; i < sizeof tasks / sizeof *tasks; i++) {
        weir_status status = try_start(host, host->job->recipe, tasks[i]);
        assert_fails(host->tasks[COUNTING], status, "22023");
    }
    weir_string cut = {host->job->recipe.bytes, host->job->recipe.length - 1};
    weir_status status = try_start(host, cut, (weir_task){COUNTING, .task_counts = ONE_TASK_EACH});
    assert_fails(host->tasks[COUNTING], status, "XX001");
}

static void a_call_for_another_kind_of_engine_is_refused(void **state)
{
    Host *host = *state;
    weir *planner = host->harness->engine;
    weir *feeding = host->tasks[FEEDING];
    weir *counting = host->tasks[COUNTING];
    const weir_job *job;
    weir_appender *appender;
    assert_fails(planner, weir_task_flush(planner), "55000");
    assert_fails(planner, weir_execute(planner, "SELECT 1", NULL), "55000");
    assert_fails(planner, weir_plan_job(planner, COUNTS, &job), "55000");
    assert_fails(feeding, weir_task_read(feeding), "55000");
    assert_fails(feeding, weir_task_receive(feeding, (weir_string){"", 0}), "55000");
    assert_fails(counting, weir_task_advance(counting, 1), "55000");
    assert_int_equal(weir_appender_open(counting, "s", &appender), WEIR_OK);
    assert_int_equal(weir_append_int64(appender, 1), WEIR_OK);
    assert_int_equal(weir_append_int64(appender, 7), WEIR_OK);
    assert_fails(counting, weir_appender_commit(appender), "55000");
}

static void a_barrier_needs_a_flush(void **state)
{
    Host *host = *state;
    weir *feeding = host->tasks[FEEDING];
    append(host, 1, 7);
    assert_int_equal(weir_task_advance(feeding, 1), WEIR_OK);
    assert_fails(feeding, weir_task_save(feeding, keep, &host->sections), "55000");
}

static void a_packet_that_the_host_refuses_fails_the_task(void **state)
{
    Host *host = *state;
    weir *feeding = host->tasks[FEEDING];
    append(host, 1, 7);
    host->refuses = true;
    assert_int_equal(weir_task_advance(feeding, 1), WEIR_OK);
    assert_fails(feeding, weir_task_flush(feeding), "57014");
    host->refuses = false;
    assert_int_equal(weir_task_flush(feeding), WEIR_ERROR);
}

#define HOST_TEST(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        HOST_TEST(changes_come_as_the_watermark_closes_their_instants),
        HOST_TEST(a_loaded_task_goes_on_without_repeating_itself),
        HOST_TEST(state_with_a_section_missing_or_twice_is_refused),
        HOST_TEST(state_of_two_barriers_is_refused),
        HOST_TEST(state_with_any_byte_changed_is_refused),
        HOST_TEST(state_of_another_query_is_refused),
        HOST_TEST(state_outlives_a_change_to_comments_and_spaces),
        HOST_TEST(a_packet_that_is_cut_short_or_comes_twice_is_refused),
        HOST_TEST(tasks_must_agree_on_their_numbers),
        HOST_TEST(a_task_that_the_job_lacks_does_not_start),
        HOST_TEST(a_call_for_another_kind_of_engine_is_refused),
        HOST_TEST(a_barrier_needs_a_flush),
        HOST_TEST(a_packet_that_the_host_refuses_fails_the_task),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
