/* A window that slides by a second. A side's parameter is its range, in seconds. */
#include <stdlib.h>

#include "trial.h"

enum {
    KEY_COUNT = 100,
    SPAN_SECONDS = 6 * 3600,
};

static void generate(Batches **inputs, size_t row_count)
{
    int64_t step_us = SPAN_SECONDS * SECOND_US / (int64_t)row_count;
    inputs[0] = generate_readings(row_count, (ReadingShape){KEY_COUNT, 1, step_us, 1});
}

static void run_weir(Trial *trial)
{
    char query[160];
    snprintf(query, sizeof query,
             "SUBSCRIBE SELECT k, count(*), sum(v), min(v), max(v)"
             " FROM readings [RANGE %d SECONDS SLIDE 1 SECOND] GROUP BY k",
             (int)trial->parameter);
    open_engine(trial);
    only_count_when_timed(trial);
    execute(trial, "CREATE STREAM readings " READING_DECLARATION);
    execute(trial, query);
    time_stream(trial, "readings");
}

/* ---- The expected changes ------------------------------------------------------------------ */

/* All zero if it has no rows. */
typedef struct Totals {
    int64_t count;
    int64_t sum;
    int64_t min;
    int64_t max;
} Totals;

/* A key's totals for each second. Element s has the rows with s - 1 < time <= s. */
typedef Totals History[SPAN_SECONDS + 1];

static void merge(Totals *totals, Totals more)
{
    if (totals->count == 0) {
        *totals = more;
    } else if (more.count > 0) {
        totals->count += more.count;
        totals->sum += more.sum;
        totals->min = more.min < totals->min ? more.min : totals->min;
        totals->max = more.max > totals->max ? more.max : totals->max;
    }
}

/* Gives the second of the last row. */
static int64_t fill_histories(History *histories, const Batches *readings)
{
    int64_t second = 0;
    for (size_t i = 0; i < batches_count(readings); i++) {
        const struct ArrowArray *batch = batches_at(readings, i);
        for (int64_t row = 0; row < batch->length; row++) {
            int64_t elapsed_us = column_int64s(batch, READING_TIME)[row] - FIRST_TIME_US;
            int64_t key = column_int64s(batch, READING_KEY)[row];
            int64_t value = column_int64s(batch, READING_VALUE)[row];
            second = (elapsed_us + SECOND_US - 1) / SECOND_US;
            merge(&histories[key][second], (Totals){1, value, value, value});
        }
    }
    return second;
}

/* From the window of the second before. If that loses its min or max, it is added up afresh. */
static Totals slide(Totals window, const History history, int64_t second, int64_t range)
{
    Totals leaving = second >= range ? history[second - range] : (Totals){0};
    if (leaving.count > 0 && (leaving.min == window.min || leaving.max == window.max)) {
        window = (Totals){0};
        for (int64_t held = second - range + 1; held < second; held++) {
            merge(&window, history[held]);
        }
    } else {
        window.count -= leaving.count;
        window.sum -= leaving.sum;
    }
    merge(&window, history[second]);
    return window;
}

static void answer_change(Answer *answer, int64_t second, int64_t diff, int64_t key, Totals totals)
{
    if (totals.count > 0) {
        answer_int64(answer, FIRST_TIME_US + second * SECOND_US);
        answer_int64(answer, diff);
        answer_int64(answer, key);
        answer_int64(answer, totals.count);
        answer_int64(answer, totals.sum);
        answer_int64(answer, totals.min);
        answer_int64(answer, totals.max);
        answer_end_row(answer);
    }
}

static void run_expected(Trial *trial)
{
    History *histories = allocate(KEY_COUNT, sizeof *histories);
    int64_t last_second = fill_histories(histories, trial->inputs[0]);
    Totals windows[KEY_COUNT] = {0};
    for (int64_t second = 0; second <= last_second; second++) {
        for (int64_t key = 0; key < KEY_COUNT; key++) {
            Totals next = slide(windows[key], histories[key], second, trial->parameter);
            if (memcmp(&next, &windows[key], sizeof next) != 0) {
                answer_change(&trial->answer, second, -1, key, windows[key]);
                answer_change(&trial->answer, second, 1, key, next);
                windows[key] = next;
            }
        }
    }
    free(histories);
}

const Workload LONG_WINDOW_WORKLOADS[] = {
    {"long-window", generate,
     .sides = {{"long", run_weir, 3600},
               {"short", run_weir, 10},
               {"long-expected", run_expected, 3600},
               {"short-expected", run_expected, 10}}},
    {NULL},
};
