/*
 * Buza's two queries, after a few stream rows and after many: what a change to a RETROACTIVE rate
 * costs, and how much memory that query and an ACTUAL join hold.
 *
 * Each answer is checked against a total that this program keeps by itself.
 */
#include <malloc.h>
#include <stdio.h>

#include <weir.h>

#include "random.h"
#include "timing.h"

enum {
    FEW_ROWS = 10000,
    MANY_ROWS = 10000000,
    ROWS_PER_COMMIT = 1000, /* each is followed by a change to the table */
    KEY_COUNT = 100,
    AMOUNT_LIMIT = 10000,
    FACTOR_LIMIT = 1000,
    CHANGES_PER_RUN = 20000,
    MOST_RUNS = 99,
};

static const double TARGET_COST_RATIO = 2;
static const double TARGET_MEMORY_RATIO = 1.1;

typedef struct Trial {
    const char *mode;
    bool is_retroactive;
    Random random;
    weir *engine;
    weir_statement *update;
    size_t used_bytes;
    size_t peak_bytes;
    double load_seconds;
    double microseconds[MOST_RUNS];

    int64_t factors[KEY_COUNT];
    int64_t amounts[KEY_COUNT]; /* the sum for each key */
    int64_t settled;            /* the total, with each amount at the factor of its own time */
    int64_t shown;              /* by the subscription */
} Trial;

static _Noreturn void fail(const Trial *trial, const char *message)
{
    fprintf(stderr, "modes: %s: %s\n", trial->mode, message);
    exit(1);
}

static void require(const Trial *trial, weir_status status)
{
    if (status == WEIR_ERROR) {
        fail(trial, weir_last_error(trial->engine)->report);
    }
}

static void *resize_counted(void *context, void *block, size_t size)
{
    Trial *trial = context;
    trial->used_bytes -= malloc_usable_size(block);
    if (size == 0) {
        free(block);
        return NULL;
    }
    block = realloc(block, size);
    if (block == NULL) {
        fail(trial, "out of memory");
    }
    trial->used_bytes += malloc_usable_size(block);
    trial->peak_bytes =
        trial->used_bytes > trial->peak_bytes ? trial->used_bytes : trial->peak_bytes;
    return block;
}

static bool add_changes(void *context, weir_result *result, weir_rows *rows)
{
    (void)result;
    Trial *trial = context;
    for (size_t row = 0; row < weir_rows_count(rows); row++) {
        trial->shown += weir_rows_int64(rows, row, 1) * weir_rows_int64(rows, row, 2);
    }
    return true;
}

static void set_factor(Trial *trial, uint32_t key)
{
    weir_rows *rows;
    trial->factors[key] = 1 + (int64_t)random_below(&trial->random, FACTOR_LIMIT);
    require(trial, weir_bind_int64(trial->update, 1, key));
    require(trial, weir_bind_int64(trial->update, 2, trial->factors[key]));
    require(trial, weir_step(trial->update, &rows));
}

static void change_table(Trial *trial)
{
    set_factor(trial, random_below(&trial->random, KEY_COUNT));
}

static void load(Trial *trial, int64_t row_count)
{
    weir_appender *appender;
    double start = wall_seconds();
    require(trial, weir_appender_open(trial->engine, "upds", &appender));
    for (int64_t time = 1; time <= row_count; time++) {
        uint32_t key = random_below(&trial->random, KEY_COUNT);
        int64_t amount = random_below(&trial->random, AMOUNT_LIMIT);
        trial->amounts[key] += amount;
        trial->settled += amount * trial->factors[key];
        require(trial, weir_append_int64(appender, time));
        require(trial, weir_append_int64(appender, key));
        require(trial, weir_append_int64(appender, amount));
        if (time % ROWS_PER_COMMIT == 0) {
            require(trial, weir_appender_commit(appender));
            change_table(trial);
        }
    }
    weir_appender_close(appender);
    trial->load_seconds = wall_seconds() - start;
}

static void start_trial(Trial *trial, bool is_retroactive, int64_t row_count)
{
    *trial = (Trial){is_retroactive ? "RETROACTIVE" : "ACTUAL", .is_retroactive = is_retroactive};
    trial->engine = weir_open(&(weir_host){trial, .resize = resize_counted});
    char script[640];
    snprintf(script, sizeof script,
             "CREATE TABLE acc (cur INTEGER, val INTEGER);"
             "CREATE STREAM upds (t BIGINT, cur INTEGER, val INTEGER) TIME BY t;"
             "CREATE TABLE rat (cur INTEGER PRIMARY KEY, rate INTEGER);"
             "INSERT INTO rat SELECT n, 1 FROM generate_series(0, %d) AS g (n);"
             "SUBSCRIBE SELECT sum(val * rate)"
             " FROM (STREAM(acc) CONTINUE upds) NATURAL JOIN rat(%s)",
             KEY_COUNT - 1, trial->mode);
    require(trial,
            weir_execute(trial->engine, script, &(weir_handler){trial, .rows = add_changes}));
    require(trial,
            weir_prepare(trial->engine, "UPDATE rat SET rate = $2 WHERE cur = $1", &trial->update));
    for (uint32_t key = 0; key < KEY_COUNT; key++) {
        set_factor(trial, key);
    }
    load(trial, row_count);
}

static void time_run(Trial *trial, long run)
{
    double start = wall_seconds();
    for (int i = 0; i < CHANGES_PER_RUN; i++) {
        change_table(trial);
    }
    trial->microseconds[run] = (wall_seconds() - start) * 1e6 / CHANGES_PER_RUN;
}

static void end_trial(Trial *trial)
{
    int64_t revalued = 0;
    for (size_t key = 0; key < KEY_COUNT; key++) {
        revalued += trial->amounts[key] * trial->factors[key];
    }
    if (trial->shown != (trial->is_retroactive ? revalued : trial->settled) ||
        weir_incident_count(trial->engine) > 0) {
        fail(trial, "the total is wrong, or there was an incident");
    }
    weir_close(trial->engine);
}

static void print_figures(const char *label, double few, double many, double target)
{
    printf("  %-32s %12.2f %12.2f %8.2f   %s %.1f\n", label, few, many, many / few,
           many <= target * few ? "within" : "OVER THE TARGET OF", target);
}

/* The sizes take turns, so that a busy spell on the machine slows both alike. */
static void report_mode(bool is_retroactive, long run_count)
{
    Trial few;
    Trial many;
    start_trial(&few, is_retroactive, FEW_ROWS);
    start_trial(&many, is_retroactive, MANY_ROWS);
    for (long run = 0; run < run_count; run++) {
        time_run(&few, run);
        time_run(&many, run);
    }
    end_trial(&few);
    end_trial(&many);
    printf("  %s, taking %.1f million stream rows a second\n", many.mode,
           MANY_ROWS / many.load_seconds / 1e6);
    print_figures("  a change to the table, in µs ", median_of(few.microseconds, run_count),
                  median_of(many.microseconds, run_count), TARGET_COST_RATIO);
    print_figures("  peak memory, in MB", (double)few.peak_bytes / 1e6,
                  (double)many.peak_bytes / 1e6, TARGET_MEMORY_RATIO);
}

int main(int argument_count, char **arguments)
{
    long run_count = argument_count == 2 ? strtol(arguments[1], NULL, 10) : 0;
    if (run_count < 1 || run_count > MOST_RUNS) {
        fprintf(stderr, "usage: modes RUNS, from 1 to %d\n", MOST_RUNS);
        return 2;
    }
    printf("  %-32s %12d %12d %8s\n", "stream rows", FEW_ROWS, MANY_ROWS, "ratio");
    report_mode(true, run_count);
    report_mode(false, run_count);
    return 0;
}
