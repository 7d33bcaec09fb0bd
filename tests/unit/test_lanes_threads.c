/* A query that runs in several lanes gives what it gives in one, to the byte and in that order. */
#include "support/harness.h"

#include <dirent.h>
#include <stdio.h>
#include <string.h>

#include "support/crashing.h"

enum {
    MOST_THREADS = 3,
    ROUND_ROWS = 200,
    ROUND_COUNT = 4,
    SQL_BYTES = 1024,
};

/* Rows go to workers once a step has a quarter of a batch, and lanes meet after 64 batches. */
static const char BATCH_ROWS[] = "16";

static const char INPUTS[] = "CREATE STREAM a (t BIGINT, k INTEGER, name TEXT, v BIGINT) TIME BY t;"
                             "CREATE STREAM b (t BIGINT, k INTEGER, w BIGINT) TIME BY t;"
                             "CREATE TABLE r (id BIGINT PRIMARY KEY, k INTEGER, v BIGINT);";

static const char *const GROUPED[] = {
    "SELECT k, count(*), sum(v), min(name) FROM a GROUP BY k",
    "SELECT name, k % 2, avg(v), count(DISTINCT v) FROM a [RANGE 30] GROUP BY name, k % 2",
    "SELECT k, max(v), count(*) FROM r GROUP BY k HAVING count(*) > 1",
    "SELECT DISTINCT name, v % 3 FROM a [RANGE 5]",
    NULL,
};

static const char *const WINDOWED[] = {
    "SELECT k, min(v), max(v) FROM a [RANGE 40 SLIDE 10] GROUP BY k",
    "SELECT k, sum(v) FROM a [PARTITION BY k ROWS 3] GROUP BY k",
    "SELECT name, window_end, sum(v) FROM HOP(a, t, 10, 30) GROUP BY name, window_end"
    " EMIT ON WINDOW CLOSE",
    "SELECT k, window_start, count(*) FROM SESSION(a PARTITION BY k, t, 6)"
    " GROUP BY k, window_start, window_end EMIT ON WINDOW CLOSE",
    NULL,
};

static const char *const JOINED[] = {
    "SELECT name, v, w FROM a [RANGE 10] JOIN b [RANGE 10] USING (k)",
    "SELECT a.k, v, w FROM a [RANGE 5] LEFT JOIN b [RANGE 3] ON a.k = b.k AND w > v",
    "SELECT k, v FROM a [RANGE 9] WHERE NOT EXISTS (SELECT FROM b [RANGE 4] WHERE b.k = a.k)",
    "SELECT a.k, sum(w) FROM a ASOF JOIN b ON a.k = b.k AND a.t >= b.t GROUP BY a.k",
    NULL,
};

static const char *const RANKED[] = {
    "SELECT * FROM (SELECT k, v, row_number() OVER (PARTITION BY k ORDER BY v DESC) AS n"
    " FROM a [RANGE 50]) WHERE n <= 3",
    "SELECT k, v, rank() OVER (PARTITION BY k ORDER BY v) FROM a [RANGE 15]",
    "SELECT DISTINCT ON (k) k, id FROM r ORDER BY k, v, id",
    NULL,
};

/* What a subscriber has seen. The hash does not depend on where batches end. */
typedef struct Digest {
    uint64_t hash;
    size_t row_count;
} Digest;

static bool digest_rows(void *context, weir_result *result, weir_rows *rows)
{
    (void)result;
    Digest *digest = context;
    size_t length = 0;
    const char *text = weir_rows_format(rows, WEIR_CSV, &length);
    assert_non_null(text);
    for (size_t i = 0; i < length; i++) {
        digest->hash = (digest->hash ^ (uint8_t)text[i]) * UINT64_C(0x100000001B3);
    }
    digest->row_count += weir_rows_count(rows);
    return true;
}

static void assert_same(const char *query, int threads, Digest found, Digest expected)
{
    if (found.row_count != expected.row_count || found.hash != expected.hash) {
        fail_msg("%s\nthe %zu changes with %d threads are not the %zu with one", query,
                 found.row_count, threads, expected.row_count);
    }
}

/* No source is read here, so only a lane starts a thread, when it is first offered a step. */
static void assert_lanes_have_worked(const char *query, int threads)
{
    DIR *tasks = opendir("/proc/self/task");
    assert_non_null(tasks);
    int count = 0;
    for (const struct dirent *task = readdir(tasks); task != NULL; task = readdir(tasks)) {
        count += task->d_name[0] != '.';
    }
    closedir(tasks);
    if (count < threads) {
        fail_msg("%s\nhas used %d of %d threads", query, count, threads);
    }
}

static void open_engine(Harness *harness, int threads)
{
    char number[16];
    snprintf(number, sizeof number, "%d", threads);
    harness_close(harness);
    assert_true(harness_open(harness));
    harness_set(harness, "threads", number);
    harness_set(harness, "batch_rows", BATCH_ROWS);
}

static void subscribe(Harness *harness, const char *query, Digest *digest)
{
    char script[SQL_BYTES];
    snprintf(script, sizeof script, "%s SUBSCRIBE %s", INPUTS, query);
    weir_handler handler = {digest, .rows = digest_rows};
    if (weir_run_script(harness->engine, script, &handler) != WEIR_OK) {
        fail_msg("%s", weir_last_error(harness->engine)->report);
    }
}

/* Seven rows share an instant, also across rounds. Some keys are NULL, and some names are long. */
static weir_status send_round(Harness *harness, int round)
{
    char series[64];
    char sql[SQL_BYTES];
    snprintf(series, sizeof series, "generate_series(%d, %d) AS g (n)", round * ROUND_ROWS,
             (round + 1) * ROUND_ROWS - 1);
    snprintf(sql, sizeof sql,
             "INSERT INTO a SELECT n / 7, nullif(n * n %% 83, 1),"
             " repeat('name', n %% 5) || n %% 4, n * 31 %% 97 FROM %s;"
             "INSERT INTO b SELECT n / 7, nullif(n * 5 %% 59, 1), n * 17 %% 89 FROM %s;"
             "INSERT INTO r SELECT n, nullif(n %% 53, 1), n * 13 %% 71 FROM %s;"
             "DELETE FROM r WHERE v %% 4 = %d",
             series, series, series, round);
    return weir_execute(harness->engine, sql, NULL);
}

static Digest run_query(Harness *harness, const char *query, int threads)
{
    Digest digest = {0};
    open_engine(harness, threads);
    subscribe(harness, query, &digest);
    for (int round = 0; round < ROUND_COUNT; round++) {
        assert_int_equal(send_round(harness, round), WEIR_OK);
    }
    assert_lanes_have_worked(query, threads);
    assert_int_equal(weir_finish(harness->engine), WEIR_OK);
    return digest;
}

/* Each round has an engine of its own, with other lanes than those that stored the state. */
static Digest run_with_restarts(Harness *harness, const char *query)
{
    static const int THREADS[ROUND_COUNT] = {1, 3, 2, 1};
    SimulatedDisk *disk = crashing_disk_new(1);
    Digest digest = {0};
    for (int round = 0; round < ROUND_COUNT; round++) {
        open_engine(harness, THREADS[round]);
        assert_int_equal(use_simulated_folder(harness->engine, disk, NULL), WEIR_OK);
        subscribe(harness, query, &digest);
        assert_int_equal(send_round(harness, round), WEIR_OK);
        assert_lanes_have_worked(query, THREADS[round]);
        assert_int_equal(weir_checkpoint(harness->engine), WEIR_OK);
    }
    assert_int_equal(weir_finish(harness->engine), WEIR_OK);
    harness_close(harness);
    crashing_disk_free(disk);
    return digest;
}

static void check_queries(Harness *harness, const char *const *queries)
{
    for (const char *const *query = queries; *query != NULL; query++) {
        Digest expected = run_query(harness, *query, 1);
        assert_true(expected.row_count > 100);
        for (int threads = 2; threads <= MOST_THREADS; threads++) {
            assert_same(*query, threads, run_query(harness, *query, threads), expected);
            assert_string_equal(harness->incidents.text, "");
        }
        assert_same(*query, MOST_THREADS, run_with_restarts(harness, *query), expected);
    }
}

static void groups_are_the_same_in_any_lanes(void **state)
{
    check_queries(*state, GROUPED);
}

static void windows_are_the_same_in_any_lanes(void **state)
{
    check_queries(*state, WINDOWED);
}

static void joins_are_the_same_in_any_lanes(void **state)
{
    check_queries(*state, JOINED);
}

static void ranks_are_the_same_in_any_lanes(void **state)
{
    check_queries(*state, RANKED);
}

/* One step gives far more than a lane may queue, so the lanes have to stop and be merged. */
static void a_large_fan_out_keeps_its_order(void **state)
{
    Harness *harness = *state;
    const char *query = "SELECT k, v, w FROM a JOIN b USING (k)";
    Digest digests[MOST_THREADS] = {0};
    for (int threads = 1; threads <= MOST_THREADS; threads++) {
        open_engine(harness, threads);
        subscribe(harness, query, &digests[threads - 1]);
        harness_execute(harness,
                        "INSERT INTO b SELECT 0, n % 12, n FROM generate_series(1, 1800) AS g (n);"
                        "HEARTBEAT b AT 1000;"
                        "INSERT INTO a SELECT n / 50, n % 12, '', n"
                        " FROM generate_series(1, 120) AS g (n);"
                        "HEARTBEAT a AT 1000");
        assert_lanes_have_worked(query, threads);
        assert_int_equal(digests[threads - 1].row_count, 120 * (1800 / 12));
        assert_same(query, threads, digests[threads - 1], digests[0]);
    }
}

/* Of the 800 rows, 9 have a v of 0. Their keys differ, so each lane has some. */
static void failed_rows_are_the_same_incidents(void **state)
{
    Harness *harness = *state;
    const char *query = "SELECT k, sum(1000 / v) FROM a GROUP BY k";
    Digest expected = run_query(harness, query, 1);
    const Transcript incidents = harness->incidents;
    assert_non_null(strstr(incidents.text, "expression"));
    for (int threads = 2; threads <= MOST_THREADS; threads++) {
        assert_same(query, threads, run_query(harness, query, threads), expected);
        assert_int_equal(weir_incident_count(harness->engine), 9);
        assert_string_equal(harness->incidents.text, incidents.text);
    }
}

static void assert_strict_failure(Harness *harness, const char *query, const char *cause)
{
    Transcript first_report = {0};
    for (int threads = 1; threads <= MOST_THREADS; threads++) {
        Digest digest = {0};
        open_engine(harness, threads);
        harness_set(harness, "strict", "true");
        subscribe(harness, query, &digest);
        harness_assert_error(harness, send_round(harness, 0), "22000");
        assert_lanes_have_worked(query, threads);
        const char *report = weir_last_error(harness->engine)->report;
        assert_non_null(strstr(report, cause));
        if (threads == 1) {
            snprintf(first_report.text, sizeof first_report.text, "%s", report);
        }
        assert_string_equal(report, first_report.text);
    }
}

/* Rows 94 and 191 have a v of 4, and rows 25 and 122 one of 96. */
static void a_strict_query_fails_with_the_same_report(void **state)
{
    assert_strict_failure(*state, "SELECT k, sum(1 / (v - 4)) FROM a GROUP BY k", "by zero");
    assert_strict_failure(*state, "SELECT k, max(v + 9223372036854775712) FROM a GROUP BY k",
                          "out of range");
}

/* The texts take 5.6 MB in all, so with several lanes none has 4 MB of its own. */
static void the_memory_limit_counts_all_the_lanes(void **state)
{
    Harness *harness = *state;
    const char *query = "SELECT k, count(DISTINCT repeat('z', 7000) || t || v) FROM a GROUP BY k";
    for (int threads = 1; threads <= MOST_THREADS; threads++) {
        Digest digest = {0};
        open_engine(harness, threads);
        harness_set(harness, "memory", "4MB");
        subscribe(harness, query, &digest);
        for (int round = 0; round < ROUND_COUNT; round++) {
            assert_int_equal(send_round(harness, round), WEIR_OK);
        }
        assert_lanes_have_worked(query, threads);
        assert_true(digest.row_count > 0);
        harness_execute(harness, "SELECT kind, message LIKE '%memory%' FROM weir_incidents");
        harness_assert_output(harness, "stopped,true\n");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        HARNESS_TEST(groups_are_the_same_in_any_lanes),
        HARNESS_TEST(windows_are_the_same_in_any_lanes),
        HARNESS_TEST(joins_are_the_same_in_any_lanes),
        HARNESS_TEST(ranks_are_the_same_in_any_lanes),
        HARNESS_TEST(a_large_fan_out_keeps_its_order),
        HARNESS_TEST(failed_rows_are_the_same_incidents),
        HARNESS_TEST(a_strict_query_fails_with_the_same_report),
        HARNESS_TEST(the_memory_limit_counts_all_the_lanes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
