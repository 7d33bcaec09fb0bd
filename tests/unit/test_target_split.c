/* Targets that are partitioned or that roll, and every kind of target when memory runs out. */
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <sys/resource.h>

#include "support/sending.h"

static const SentRow ROWS[] = {
    {-1, "a", 1, 1}, {0, "b", 2, 1},  {3, "a", 3, 3},
    {9, "A", 4, 1},  {10, "a", 5, 1}, {35, "a long key", 6, 1},
};
static const size_t ROW_COUNT = sizeof ROWS / sizeof *ROWS;

static size_t count_files(const Harness *harness, const char *pattern)
{
    glob_t found = {0};
    size_t count = glob(harness_path(harness, pattern), 0, NULL, &found) == 0 ? found.gl_pathc : 0;
    globfree(&found);
    return count;
}

/* `files` has names and contents in turn. They are the same for one batch and for many. */
static void assert_split(Harness *harness, const char *const *options, const char *pattern,
                         const char *const *files)
{
    for (size_t step = 1; step <= ROW_COUNT; step += ROW_COUNT - 1) {
        Error error = {0};
        Target *target = sending_open(harness, "s.csv", options);
        for (size_t row = 0; row < ROW_COUNT; row += step) {
            assert_true(sending_write(target, ROWS + row, step, &error));
            assert_true(target_flush(target, &error));
        }
        target_close(target);
        size_t count = 0;
        for (const char *const *file = files; *file != NULL; file += 2, count++) {
            assert_non_null(sending_read(harness, file[0]));
            assert_string_equal(sending_read(harness, file[0]), file[1]);
        }
        assert_int_equal(count_files(harness, pattern), count);
    }
}

static void rolls_by_time(void **state)
{
    assert_split(*state, WITH("roll", "10"), "*",
                 WITH("s--10.csv", "k,v\na,1\n", "s-0.csv", "k,v\nb,2\na,3\na,3\na,3\nA,4\n",
                      "s-10.csv", "k,v\na,5\n", "s-30.csv", "k,v\na long key,6\n"));
}

static void rolls_by_rows(void **state)
{
    assert_split(*state, WITH("roll_rows", "4"), "*",
                 WITH("s-000001.csv", "k,v\na,1\nb,2\na,3\na,3\n", "s-000002.csv",
                      "k,v\na,3\nA,4\na,5\na long key,6\n"));
}

static void rolls_by_size(void **state)
{
    assert_split(*state, WITH("roll_size", "16"), "*",
                 WITH("s-000001.csv", "k,v\na,1\nb,2\na,3\n", "s-000002.csv",
                      "k,v\na,3\na,3\nA,4\n", "s-000003.csv", "k,v\na,5\n", "s-000004.csv",
                      "k,v\na long key,6\n"));
}

static void partitions_and_rolls(void **state)
{
    assert_split(*state, WITH("partition_by", " K ", "roll", "30", "roll_rows", "3"), "*/*",
                 WITH("k=a/s--30-000001.csv", "k,v\na,1\n", "k=b/s-0-000001.csv", "k,v\nb,2\n",
                      "k=a/s-0-000001.csv", "k,v\na,3\na,3\na,3\n", "k=a/s-0-000002.csv",
                      "k,v\na,5\n", "k=A/s-0-000001.csv", "k,v\nA,4\n",
                      "k=a%20long%20key/s-30-000001.csv", "k,v\na long key,6\n"));
}

static void names_periods_by_their_start(void **state)
{
    Harness *harness = *state;
    const struct {
        TimeKind clock;
        const char *roll;
        const char *file;
    } examples[] = {
        {TIME_TIMESTAMP, "3 hours", "s-2024-03-01T09-00-00.csv"},
        {TIME_TIMESTAMPTZ, "1 day", "s-2024-03-01.csv"},
        {TIME_SYSTEM, "1 minute", "s-2024-03-01T10-00-00.csv"},
    };
    for (size_t i = 0; i < sizeof examples / sizeof *examples; i++) {
        Error error = {0};
        ResultShape shape = sending_shape();
        shape.clock = examples[i].clock;
        Time time = harness->now_ns / (shape.clock == TIME_SYSTEM ? 1 : 1000) + 1;
        Target *target =
            sending_open_shape(harness, "s.csv", WITH("roll", examples[i].roll), shape);
        assert_true(sending_write(target, &(SentRow){time, "a", 1, 1}, 1, &error));
        sending_finish(target);
        assert_non_null(sending_read(harness, examples[i].file));
    }
}

/* Two rules that share a target have clocks of their own. */
static void returns_to_an_earlier_period(void **state)
{
    Harness *harness = *state;
    Error error = {0};
    Target *first = sending_open(harness, "s.csv", WITH("roll", "10"));
    Target *second = sending_open(harness, "./s.csv", WITH("roll", "10"));
    assert_true(sending_write(first, (SentRow[]){{1, "a", 1, 1}, {11, "b", 2, 1}}, 2, &error));
    sending_finish(first);
    sending_send(second, "c", 3);
    sending_finish(second);
    assert_string_equal(sending_read(harness, "s-0.csv"), "k,v\na,1\nc,3\n");
}

static void appends_after_the_last_number(void **state)
{
    Harness *harness = *state;
    sending_finish(sending_open(harness, "s.csv", WITH("roll_rows", "2")));
    Target *target = sending_open(harness, "s.csv", WITH("roll_rows", "2", "append", "true"));
    sending_send(target, "a", 1);
    sending_finish(target);
    assert_string_equal(sending_read(harness, "s-000001.csv"), "k,v\n");
    assert_string_equal(sending_read(harness, "s-000002.csv"), "k,v\na,1\n");
}

static void keeps_values_as_text(void **state)
{
    Harness *harness = *state;
    const char *const examples[][2] = {
        {"..", "out/k=../v=1/s.csv"},
        {"../x", "out/k=..%2Fx/v=1/s.csv"},
        {"%2F\n=", "out/k=%252F%0A%3D/v=1/s.csv"},
        {"東京", "out/k=東京/v=1/s.csv"},
        {"", "out/k=/v=1/s.csv"},
        {NULL, "out/k=__HIVE_DEFAULT_PARTITION__/v=1/s.csv"},
        {"__HIVE_DEFAULT_PARTITION__", "out/k=%5F_HIVE_DEFAULT_PARTITION__/v=1/s.csv"},
    };
    size_t count = sizeof examples / sizeof *examples;
    Target *target = sending_open(harness, "out/s.csv", WITH("partition_by", "k,\"v\""));
    for (size_t i = 0; i < count; i++) {
        sending_send(target, examples[i][0], 1);
    }
    char key[1000] = {0};
    memset(key, '/', sizeof key - 1);
    sending_send(target, key, 1);
    sending_send(target, key + 1, 1);
    sending_finish(target);
    for (size_t i = 0; i < count; i++) {
        assert_non_null(sending_read(harness, examples[i][1]));
    }
    assert_int_equal(count_files(harness, "out/*/v=1/s.csv"), count + 2);
}

static void needs_few_descriptors(void **state)
{
    Harness *harness = *state;
    struct rlimit before;
    assert_int_equal(getrlimit(RLIMIT_NOFILE, &before), 0);
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &(struct rlimit){32, before.rlim_max}), 0);
    Target *target = sending_open(harness, "s.csv", WITH("partition_by", "v"));
    for (int64_t row = 0; row < 600; row++) {
        sending_send(target, "a", row % 300);
    }
    sending_finish(target);
    setrlimit(RLIMIT_NOFILE, &before);
    assert_int_equal(count_files(harness, "*/s.csv"), 300);
    assert_string_equal(sending_read(harness, "v=299/s.csv"), "k,v\na,299\na,299\n");
}

static void loses_only_the_file_that_fails(void **state)
{
    Harness *harness = *state;
    harness_write_file(harness, "s-0.csv", "a\n1\n");
    harness_execute(harness, "CREATE STREAM s (a INTEGER) FROM 's-0.csv'");
    Target *single = sending_open(harness, "s-10.csv", NULL);
    Target *target = sending_open(harness, "s.csv", WITH("roll", "10"));
    Error error = {0};
    assert_true(sending_write(target, ROWS, ROW_COUNT, &error));
    assert_false(target_flush(target, &error));
    sending_assert_error(&error, "s-10.csv\" is already being written");
    target_close(target);
    sending_finish(single);
    assert_string_equal(sending_read(harness, "s-0.csv"), "a\n1\n");
    assert_string_equal(sending_read(harness, "s-30.csv"), "k,v\na long key,6\n");
}

/* Returns whether all went well. A failure leaves the errors unset, which means out of memory. */
static bool send_all(Harness *harness, const char *name, const char *const *options)
{
    Error error = {0};
    Target *target = sending_open(harness, name, options);
    bool is_sent = target != NULL && sending_write(target, ROWS, ROW_COUNT, &error);
    is_sent &= target != NULL && target_flush(target, &error);
    target_close(target);
    assert_false(error_is_set(&error) || error_is_set(&harness->engine->error));
    return is_sent;
}

static void sweep_target(Harness *harness, const char *name, const char *const *options,
                         const char *file, const char *text)
{
    for (long run = 2;; run++) {
        harness_close(harness);
        assert_true(harness_open(harness));
        remove(harness_path(harness, file));
        harness->first_failing_allocation = harness->allocation_count + run / 2;
        harness->last_failing_allocation =
            run % 2 == 0 ? harness->first_failing_allocation : LONG_MAX;
        bool is_sent = send_all(harness, name, options);
        bool has_failed = harness->allocation_count >= harness->first_failing_allocation;
        harness->last_failing_allocation = 0;
        if (is_sent && text != NULL) {
            assert_string_equal(sending_read(harness, file), text);
        }
        if (!has_failed) {
            assert_true(is_sent && run > 2);
            return;
        }
    }
}

static void survives_running_out_of_memory(void **state)
{
    sweep_target(*state, "a.csv", WITH("delimiter", ";"), "a.csv",
                 "k;v\na;1\nb;2\na;3\na;3\na;3\nA;4\na;5\na long key;6\n");
    sweep_target(*state, "b.jsonl", WITH("partition_by", "k", "roll", "30", "roll_size", "50"),
                 "k=a/b-0-000002.jsonl", "{\"k\":\"a\",\"v\":5}\n");
    sweep_target(*state, "c.csv", WITH("roll_rows", "7"), "c-000002.csv", "k,v\na long key,6\n");
    sweep_target(*state, "/dev/null", NULL, "none", NULL);
    sweep_target(*state, "stdout", NULL, "none", NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SENDING_TEST(rolls_by_time),
        SENDING_TEST(rolls_by_rows),
        SENDING_TEST(rolls_by_size),
        SENDING_TEST(partitions_and_rolls),
        SENDING_TEST(names_periods_by_their_start),
        SENDING_TEST(returns_to_an_earlier_period),
        SENDING_TEST(appends_after_the_last_number),
        SENDING_TEST(keeps_values_as_text),
        SENDING_TEST(needs_few_descriptors),
        SENDING_TEST(loses_only_the_file_that_fails),
        SENDING_TEST(survives_running_out_of_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
