/*
 * Rows that are appended and committed one at a time, into a grouped window with a subscriber.
 * Each row has an instant of its own, at which the oldest row also leaves the window.
 */
#include <stdlib.h>

#include "timing.h"
#include "trial.h"

enum {
    KEY_COUNT = 1000,
    STEP_US = 100,
    WINDOW_ROWS = 10000, /* those of one second */
};

typedef struct Reading {
    int64_t time;
    int64_t key;
    int64_t value;
} Reading;

static void generate(Batches **inputs, size_t row_count)
{
    inputs[0] = generate_readings(row_count, (ReadingShape){KEY_COUNT, 1, STEP_US, 1});
}

static Reading reading_at(const Trial *trial, size_t index)
{
    const struct ArrowArray *batch = batches_at(trial->inputs[0], index / DEFAULT_BATCH_ROWS);
    size_t row = index % DEFAULT_BATCH_ROWS;
    return (Reading){column_int64s(batch, READING_TIME)[row],
                     column_int64s(batch, READING_KEY)[row],
                     column_int64s(batch, READING_VALUE)[row]};
}

static weir_appender *subscribe(Trial *trial)
{
    open_engine(trial);
    execute(trial,
            "CREATE STREAM readings " READING_DECLARATION ";"
            "SUBSCRIBE SELECT k, count(*), sum(v) FROM readings [RANGE 1 SECOND] GROUP BY k");
    return open_appender(trial, "readings");
}

static void commit_reading(const Trial *trial, weir_appender *appender, Reading reading)
{
    require(trial, weir_append_int64(appender, reading.time));
    require(trial, weir_append_int64(appender, reading.key));
    require(trial, weir_append_int64(appender, reading.value));
    require(trial, weir_appender_commit(appender));
}

static void run_rate(Trial *trial)
{
    weir_appender *appender = subscribe(trial);
    start_clock(trial);
    for (size_t i = 0; i < trial->row_count; i++) {
        commit_reading(trial, appender, reading_at(trial, i));
    }
    finish_engine(trial);
}

/* A commit's time is a latency only if the row's changes come within it. */
static void require_prompt_changes(const Trial *trial, size_t index, uint64_t change_count)
{
    if (change_count > 0) {
        return;
    }
    if (index >= WINDOW_ROWS) {
        Reading entering = reading_at(trial, index);
        Reading leaving = reading_at(trial, index - WINDOW_ROWS);
        if (entering.key == leaving.key && entering.value == leaving.value) {
            return;
        }
    }
    fail("a commit returned before the subscriber had its changes");
}

static void run_latency(Trial *trial)
{
    double *seconds = allocate(trial->row_count, sizeof *seconds);
    weir_appender *appender = subscribe(trial);
    start_clock(trial);
    for (size_t i = 0; i < trial->row_count; i++) {
        Reading reading = reading_at(trial, i);
        uint64_t earlier_changes = trial->answer.row_count;
        double start = wall_seconds();
        commit_reading(trial, appender, reading);
        seconds[i] = wall_seconds() - start;
        require_prompt_changes(trial, i, trial->answer.row_count - earlier_changes);
    }
    finish_engine(trial);
    trial->median_latency_seconds = median_of(seconds, (long)trial->row_count);
    trial->p99_latency_seconds = seconds[trial->row_count * 99 / 100];
    free(seconds);
}

/* ---- The expected changes ------------------------------------------------------------------ */

typedef struct Group {
    int64_t count;
    int64_t sum;
} Group;

static void answer_group(Answer *answer, int64_t time, int64_t diff, int64_t key, Group group)
{
    if (group.count > 0) {
        answer_int64(answer, time);
        answer_int64(answer, diff);
        answer_int64(answer, key);
        answer_int64(answer, group.count);
        answer_int64(answer, group.sum);
        answer_end_row(answer);
    }
}

static void change_group(Answer *answer, Group *groups, int64_t time, int64_t key, Group change)
{
    if (change.count != 0 || change.sum != 0) {
        answer_group(answer, time, -1, key, groups[key]);
        groups[key].count += change.count;
        groups[key].sum += change.sum;
        answer_group(answer, time, 1, key, groups[key]);
    }
}

static void run_expected(Trial *trial)
{
    Group groups[KEY_COUNT] = {0};
    for (size_t i = 0; i < trial->row_count; i++) {
        Reading entering = reading_at(trial, i);
        Group change = {1, entering.value};
        if (i >= WINDOW_ROWS) {
            Reading leaving = reading_at(trial, i - WINDOW_ROWS);
            if (leaving.key == entering.key) {
                change = (Group){0, entering.value - leaving.value};
            } else {
                change_group(&trial->answer, groups, entering.time, leaving.key,
                             (Group){-1, -leaving.value});
            }
        }
        change_group(&trial->answer, groups, entering.time, entering.key, change);
    }
}

const Workload ONE_ROW_WORKLOADS[] = {
    {"one-row", generate,
     .sides = {{"rate", run_rate}, {"latency", run_latency}, {"expected", run_expected}}},
    {NULL},
};
