/*
 * What one changed row costs under a materialized view, on a small table and on a large one.
 *
 * A change is an UPDATE of a random key, through a prepared statement, and is its own commit. A
 * subscriber adds up the view's changes as they come, so work that was put off would be noticed.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <weir.h>

#include "random.h"
#include "timing.h"

enum {
    SMALL_ROWS = 10000,
    LARGE_ROWS = 1000000,
    ROWS_PER_LOAD = 10000,
    ITEMS_PER_OWNER = 10,
    REGION_COUNT = 100,
    SHELF_COUNT = 10,
    PRICE_LIMIT = 1000000000,
    CHANGES_PER_RUN = 20000,
    MOST_RUNS = 99,
    TARGET_RATIO = 3,
    FIRST_SECOND = 1704067200, /* 2024-01-01 */
    NANOSECONDS_PER_SECOND = 1000000000,
};

/* A run ends early after this long, so that a cost that follows the table can be measured too. */
static const double LONGEST_RUN_SECONDS = 2;

static const char TABLES[] =
    "CREATE TABLE owners (id BIGINT PRIMARY KEY, region BIGINT);"
    "CREATE TABLE items (id BIGINT PRIMARY KEY, owner BIGINT, shelf BIGINT, price BIGINT,"
    "                    expires TIMESTAMPTZ)";

typedef struct Workload {
    const char *name;
    const char *query;   /* its columns are numbers */
    bool changes_expiry; /* instead of the price */
} Workload;

/*
 * Prices are uniform, so a change moves their mean past a third of a row at either size. Each
 * change takes a second of the engine's clock, and about one row expires in each second at either
 * size.
 */
static const Workload WORKLOADS[] = {
    {"join",
     "SELECT region, count(*) AS n, sum(price) AS total"
     " FROM items JOIN owners ON owner = owners.id GROUP BY region",
     false},
    {"min-max", "SELECT shelf, min(price) AS low, max(price) AS high FROM items GROUP BY shelf",
     false},
    {"top-n", "SELECT id, price FROM items ORDER BY price DESC, id LIMIT 10", false},
    {"over",
     "SELECT id, sum(price) OVER (PARTITION BY shelf ORDER BY id ROWS 3 PRECEDING) AS recent,"
     " lag(price) OVER (PARTITION BY shelf ORDER BY id) AS previous FROM items",
     false},
    {"subquery", "SELECT id, price FROM items WHERE price > (SELECT avg(price) FROM items)", false},
    {"now", "SELECT id, price FROM items WHERE expires > now()", true},
};
static const size_t WORKLOAD_COUNT = sizeof WORKLOADS / sizeof *WORKLOADS;

/* A bag of rows, in a form that their order does not change. */
typedef struct Digest {
    int64_t row_count;
    uint64_t hash_sum;
    uint64_t received_count; /* additions and removals alike */
} Digest;

typedef struct Trial {
    const Workload *workload;
    uint32_t row_count;
    Random random;
    int64_t second; /* of the engine's clock */
    weir *engine;
    weir_statement *update;
    Digest subscribed;

    double microseconds[MOST_RUNS]; /* for a change, in each run */
    uint64_t timed_count;
    uint64_t received_count; /* of the view's rows that the timed changes added or removed */
} Trial;

static _Noreturn void fail(const Trial *trial, const char *message)
{
    fprintf(stderr, "changes: %s on %u rows: %s\n", trial->workload->name, trial->row_count,
            message);
    exit(1);
}

static void require(const Trial *trial, weir_status status)
{
    if (status == WEIR_ERROR) {
        fail(trial, weir_last_error(trial->engine)->report);
    }
}

/* ---- Answers -------------------------------------------------------------------------------- */

static bool digest_rows(void *context, weir_result *result, weir_rows *rows)
{
    Digest *digest = context;
    bool are_changes = weir_result_get_kind(result) == WEIR_RESULT_CHANGES;
    for (size_t row = 0; row < weir_rows_count(rows); row++) {
        uint64_t hash = 1;
        for (size_t column = are_changes ? 2 : 0; column < weir_result_column_count(result);
             column++) {
            bool is_null = weir_rows_is_null(rows, row, column);
            hash ^= is_null ? UINT64_MAX : (uint64_t)weir_rows_double(rows, row, column);
            hash *= UINT64_C(0x9E3779B97F4A7C15);
            hash ^= hash >> 32;
        }
        int64_t weight = are_changes ? weir_rows_int64(rows, row, 1) : 1;
        digest->row_count += weight;
        digest->hash_sum += hash * (uint64_t)weight;
        digest->received_count++;
    }
    return true;
}

static void execute(Trial *trial, const char *sql, Digest *digest)
{
    weir_handler handler = {digest, .rows = digest_rows};
    require(trial, weir_execute(trial->engine, sql, digest != NULL ? &handler : NULL));
}

static bool are_same_rows(Digest left, Digest right)
{
    return left.row_count == right.row_count && left.hash_sum == right.hash_sum;
}

static void check_answers(Trial *trial)
{
    Digest subscribed = trial->subscribed;
    Digest view = {0};
    Digest once = {0};
    execute(trial, "SELECT * FROM answer", &view);
    execute(trial, trial->workload->query, &once);
    if (view.row_count == 0 || !are_same_rows(view, once)) {
        fail(trial, "the view is empty, or differs from the one-time query");
    }
    if (!are_same_rows(view, subscribed)) {
        fail(trial, "the changes that were delivered do not add up to the view");
    }
    if (weir_incident_count(trial->engine) > 0) {
        fail(trial, "there was an incident");
    }
}

/* ---- The tables ----------------------------------------------------------------------------- */

/* It stands between two seconds, so no row expires just as it is read. */
static int64_t read_clock(void *context)
{
    const Trial *trial = context;
    return trial->second * NANOSECONDS_PER_SECOND + NANOSECONDS_PER_SECOND / 2;
}

static int64_t draw(Trial *trial, uint32_t limit)
{
    return (int64_t)random_below(&trial->random, limit);
}

static int64_t draw_expiry_second(Trial *trial)
{
    return trial->second + 1 + draw(trial, trial->row_count);
}

static void append_owner(Trial *trial, weir_appender *appender, int64_t id)
{
    require(trial, weir_append_int64(appender, id));
    require(trial, weir_append_int64(appender, id % REGION_COUNT));
}

static void append_item(Trial *trial, weir_appender *appender, int64_t id)
{
    require(trial, weir_append_int64(appender, id));
    require(trial, weir_append_int64(appender, draw(trial, trial->row_count / ITEMS_PER_OWNER)));
    require(trial, weir_append_int64(appender, id % SHELF_COUNT));
    require(trial, weir_append_int64(appender, draw(trial, PRICE_LIMIT)));
    require(trial, weir_append_int64(appender, draw_expiry_second(trial) * 1000000));
}

static void load(Trial *trial, const char *table, uint32_t count,
                 void (*append_row)(Trial *trial, weir_appender *appender, int64_t id))
{
    weir_appender *appender;
    require(trial, weir_appender_open(trial->engine, table, &appender));
    for (uint32_t id = 0; id < count; id++) {
        append_row(trial, appender, id);
        if ((id + 1) % ROWS_PER_LOAD == 0 || id + 1 == count) {
            require(trial, weir_appender_commit(appender));
        }
    }
    weir_appender_close(appender);
}

static void start_trial(Trial *trial, const Workload *workload, uint32_t row_count)
{
    *trial = (Trial){workload, row_count, .second = FIRST_SECOND};
    trial->engine = weir_open(&(weir_host){trial, .now_ns = read_clock});
    if (trial->engine == NULL) {
        fail(trial, "out of memory");
    }
    char view[512];
    snprintf(view, sizeof view, "CREATE MATERIALIZED VIEW answer AS %s", workload->query);
    execute(trial, TABLES, NULL);
    execute(trial, view, NULL);
    load(trial, "owners", row_count / ITEMS_PER_OWNER, append_owner);
    load(trial, "items", row_count, append_item);
    execute(trial, "SUBSCRIBE answer", &trial->subscribed);

    const char *update = workload->changes_expiry ? "UPDATE items SET expires = $2 WHERE id = $1"
                                                  : "UPDATE items SET price = $2 WHERE id = $1";
    require(trial, weir_prepare(trial->engine, update, &trial->update));
}

/* ---- Changes -------------------------------------------------------------------------------- */

static void change_row(Trial *trial)
{
    trial->second++;
    require(trial, weir_bind_int64(trial->update, 1, draw(trial, trial->row_count)));
    if (trial->workload->changes_expiry) {
        time_t second = draw_expiry_second(trial);
        struct tm parts;
        char text[32];
        size_t length = strftime(text, sizeof text, "%F %T", gmtime_r(&second, &parts));
        require(trial, weir_bind_text(trial->update, 2, text, length));
    } else {
        require(trial, weir_bind_int64(trial->update, 2, draw(trial, PRICE_LIMIT)));
    }
    weir_rows *rows;
    require(trial, weir_step(trial->update, &rows));
}

/* Returns how many it made. */
static uint64_t change_rows(Trial *trial, uint64_t most_changes, double most_seconds)
{
    double deadline = wall_seconds() + most_seconds;
    uint64_t count = 0;
    do {
        change_row(trial);
        count++;
    } while (count < most_changes && (count % 16 != 0 || wall_seconds() < deadline));
    return count;
}

/* A tenth of a run comes first, to win the caches back from the other table. */
static void time_run(Trial *trial, long run)
{
    change_rows(trial, CHANGES_PER_RUN / 10, LONGEST_RUN_SECONDS / 10);

    uint64_t received_before = trial->subscribed.received_count;
    double start = wall_seconds();
    uint64_t count = change_rows(trial, CHANGES_PER_RUN, LONGEST_RUN_SECONDS);
    trial->microseconds[run] = (wall_seconds() - start) * 1e6 / (double)count;
    trial->timed_count += count;
    trial->received_count += trial->subscribed.received_count - received_before;
}

/* The sizes take turns, so that a busy spell on the machine slows both alike. */
static void report_workload(const Workload *workload, long run_count)
{
    Trial small;
    Trial large;
    start_trial(&small, workload, SMALL_ROWS);
    start_trial(&large, workload, LARGE_ROWS);
    for (long run = 0; run < run_count; run++) {
        time_run(&small, run);
        time_run(&large, run);
    }
    check_answers(&small);
    check_answers(&large);

    double small_cost = median_of(small.microseconds, run_count);
    double large_cost = median_of(large.microseconds, run_count);
    double ratio = large_cost / small_cost;
    printf("  %-10s %11.2f us %13.2f us %7.2f %14.2f and %.2f%s\n", workload->name, small_cost,
           large_cost, ratio, (double)small.received_count / (double)small.timed_count,
           (double)large.received_count / (double)large.timed_count,
           ratio > TARGET_RATIO ? "   over the target" : "");
    fflush(stdout);
    weir_close(small.engine);
    weir_close(large.engine);
}

static const Workload *find_workload(const char *name)
{
    for (size_t i = 0; i < WORKLOAD_COUNT; i++) {
        if (strcmp(WORKLOADS[i].name, name) == 0) {
            return &WORKLOADS[i];
        }
    }
    return NULL;
}

int main(int argument_count, char **arguments)
{
    char *rest = "";
    long run_count = argument_count > 1 ? strtol(arguments[1], &rest, 10) : 3;
    const Workload *only = argument_count == 3 ? find_workload(arguments[2]) : NULL;
    if (run_count < 1 || run_count > MOST_RUNS || *rest != '\0' ||
        (argument_count > 2 && only == NULL)) {
        fprintf(stderr,
                "usage: changes [RUNS [join|min-max|top-n|over|subquery|now]]\n"
                "RUNS is from 1 to %d; the default is 3.\n",
                MOST_RUNS);
        return 2;
    }

    printf("  %-10s %9d rows %11d rows %7s   view rows per change\n", "", SMALL_ROWS, LARGE_ROWS,
           "ratio");
    for (size_t i = 0; i < WORKLOAD_COUNT; i++) {
        if (only == NULL || only == &WORKLOADS[i]) {
            report_workload(&WORKLOADS[i], run_count);
        }
    }
    printf("  Each view agrees with its one-time query. The target is a ratio of at most %d.\n",
           TARGET_RATIO);
    return 0;
}
