/* Stateful queries on evenly spread keys. A side's parameter is its number of threads. */
#include "trial.h"

enum {
    KEY_COUNT = 100000,
    ROWS_PER_MILLISECOND = 10,
};

static const char GROUP[] =
    "SUBSCRIBE SELECT k, count(*), min(v), max(v), sum(v) FROM a GROUP BY k";
static const char RANGE[] =
    "SUBSCRIBE SELECT k, count(*), max(v) FROM a [RANGE 10 SECONDS] GROUP BY k";
static const char SLIDE[] =
    "SUBSCRIBE SELECT k, count(*), sum(v) FROM a [RANGE 10 SECONDS SLIDE 2 SECONDS] GROUP BY k";

/* A window holds as many rows as there are keys, so a row meets one other on average. */
static const char JOIN[] =
    "SUBSCRIBE SELECT k, a.v, b.v FROM a [RANGE 10 SECONDS] JOIN b [RANGE 10 SECONDS] USING (k)";

static Batches *generate_stream(size_t row_count, uint64_t seed)
{
    return generate_readings(row_count,
                             (ReadingShape){KEY_COUNT, ROWS_PER_MILLISECOND, MILLISECOND_US, seed});
}

static void generate_one(Batches **inputs, size_t row_count)
{
    inputs[0] = generate_stream(row_count, 1);
}

static void generate_two(Batches **inputs, size_t row_count)
{
    inputs[0] = generate_stream(row_count / 2, 1);
    inputs[1] = generate_stream(row_count / 2, 2);
}

static void run_weir(Trial *trial)
{
    char threads[24];
    snprintf(threads, sizeof threads, "%d", (int)trial->parameter);
    open_engine(trial);
    require(trial, weir_set(trial->engine, "threads", threads));
    only_count_when_timed(trial);
    execute(trial, "CREATE STREAM a " READING_DECLARATION "; CREATE STREAM b " READING_DECLARATION);
    execute(trial, trial->query);
    weir_appender *a = open_appender(trial, "a");
    weir_appender *b = open_appender(trial, "b");

    start_clock(trial);
    for (size_t i = 0; i < batches_count(trial->inputs[0]); i++) {
        commit_batch(trial, a, trial->inputs[0], i);
        if (trial->inputs[1] != NULL) {
            commit_batch(trial, b, trial->inputs[1], i);
        }
    }
    finish_engine(trial);
}

const Workload THREADS_WORKLOADS[] = {
    {"threads-group", generate_one, GROUP, {{"one", run_weir, 1}, {"two", run_weir, 2}}},
    {"threads-range", generate_one, RANGE, {{"one", run_weir, 1}, {"two", run_weir, 2}}},
    {"threads-slide", generate_one, SLIDE, {{"one", run_weir, 1}, {"two", run_weir, 2}}},
    {"threads-join", generate_two, JOIN, {{"one", run_weir, 1}, {"two", run_weir, 2}}},
    {NULL},
};
