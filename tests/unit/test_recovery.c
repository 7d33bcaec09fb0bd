/* Faults of the disk, swept over a workload that has each kind of view. */
#include "support/harness.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/crashing.h"
#include "support/simulated_disk.h"

#define LENGTH(array) (sizeof(array) / sizeof *(array))

/* Each is one commit, and changes what READS show. */
static const char *const STEPS[] = {
    "CREATE STREAM s (t BIGINT, k INT, v DOUBLE PRECISION) TIME BY t LATENESS 2 PER (k) RETAIN 6",
    ("BEGIN; CREATE TABLE rates (k INT PRIMARY KEY, rate INT); CREATE INDEX ON rates (rate);"
     "INSERT INTO rates VALUES (1, 10), (2, 20); COMMIT"),
    ("BEGIN;"
     "CREATE STREAM alarms (t BIGINT, k INT) TIME BY t RETAIN 100;"
     "CREATE MATERIALIZED VIEW ranged AS SELECT k, sum(v), max(v) FROM s [RANGE 5] GROUP BY k;"
     "CREATE MATERIALIZED VIEW latest AS SELECT * FROM s [PARTITION BY k ROWS 2];"
     "CREATE MATERIALIZED VIEW retroactive AS SELECT sum(v * rate) FROM s JOIN rates USING (k);"
     "CREATE MATERIALIZED VIEW actual AS SELECT t, rate FROM s JOIN rates(ACTUAL) USING (k);"
     "CREATE MATERIALIZED VIEW tumbled AS SELECT window_end, count(*) FROM TUMBLE(s, t, 4)"
     "  GROUP BY window_end EMIT ON WINDOW CLOSE;"
     "CREATE MATERIALIZED VIEW top AS SELECT * FROM ranged ORDER BY sum DESC LIMIT 1;"
     "CREATE MATERIALIZED VIEW late AS SELECT kind, count(*) FROM weir_incidents GROUP BY kind;"
     "CREATE RULE alarm IF SELECT k FROM ranged WHERE max > 5 THEN INSERT INTO alarms (k);"
     "COMMIT"),
    "INSERT INTO s VALUES (1, 1, 0.1), (2, 2, 7), (5, 1, 3), (4, 1, 2), (6, 2, 1)",
    "UPDATE rates SET rate = rate + 1",
    "INSERT INTO s VALUES (9, 1, 9), (8, 2, 0.2), (0, 1, 1)",
    "CHECKPOINT; DELETE FROM rates WHERE k = 2",
    "ALTER TABLE rates ADD COLUMN note TEXT DEFAULT 'a text that is not short'",
    "BEGIN; INSERT INTO s VALUES (12, 2, 6), (13, 1, 1); INSERT INTO rates VALUES (2, 5); COMMIT",
    "CREATE OR REPLACE MATERIALIZED VIEW latest AS SELECT * FROM s [RANGE 3]",
    "CHECKPOINT; HEARTBEAT s AT 15",
    "DROP MATERIALIZED VIEW top",
    "INSERT INTO s VALUES (21, 1, 8), (22, 2, 2), (25, 1, 1), (25, 2, 1)",
};

static const char *const READS[] = {
    "s",           "rates",  "rates WHERE rate = 11",
    "alarms",      "ranged", "latest",
    "retroactive", "actual", "tumbled",
    "top",         "late",
};

enum {
    STEP_COUNT = LENGTH(STEPS),
};

/* What an engine without a folder shows after each number of steps. */
static Transcript expected[STEP_COUNT + 1];

static Transcript read_all(Harness *harness)
{
    Transcript all = {0};
    for (size_t i = 0; i < LENGTH(READS); i++) {
        char sql[64];
        Recording recording = {0};
        weir_handler handler = recording_handler(&recording);
        snprintf(sql, sizeof sql, "SELECT * FROM %s ORDER BY 1", READS[i]);
        bool is_read = weir_execute(harness->engine, sql, &handler) == WEIR_OK;
        all.length += (size_t)snprintf(
            all.text + all.length, sizeof all.text - all.length, "%s:\n%s", READS[i],
            is_read ? recording.csv.text : weir_last_error(harness->engine)->sqlstate);
    }
    return all;
}

static void find_expected(Harness *harness)
{
    expected[0] = read_all(harness);
    for (size_t i = 0; i < STEP_COUNT; i++) {
        harness_execute(harness, STEPS[i]);
        expected[i + 1] = read_all(harness);
        assert_string_not_equal(expected[i].text, expected[i + 1].text);
    }
    harness_close(harness);
}

static weir_status open_on(Harness *harness, SimulatedDisk *disk, const char *sync)
{
    assert_true(harness_open(harness));
    harness_set(harness, "sync", sync);
    return use_simulated_folder(harness->engine, disk, NULL);
}

static bool take_step(Harness *harness, size_t step, const char *sync)
{
    if (weir_execute(harness->engine, STEPS[step], NULL) == WEIR_OK &&
        (strcmp(sync, "commit") == 0 || weir_sync(harness->engine) == WEIR_OK)) {
        return true;
    }
    weir_execute(harness->engine, "ROLLBACK", NULL);
    return false;
}

/* Returns how many were acknowledged. An engine that goes on must show no more than those. */
static size_t run_until_refused(Harness *harness, SimulatedDisk *disk, const char *sync)
{
    size_t count = 0;
    if (open_on(harness, disk, sync) == WEIR_OK) {
        while (count < STEP_COUNT && take_step(harness, count, sync)) {
            count++;
        }
    }
    if (!weir_is_broken(harness->engine)) {
        assert_string_equal(read_all(harness).text, expected[count].text);
    }
    return count;
}

/* The step that was refused may have reached the disk whole, if the disk took nothing after it. */
static void check_recovery(Harness *harness, SimulatedDisk *disk, size_t count, Fault fault)
{
    if (open_on(harness, disk, "commit") != WEIR_OK) {
        fail_msg("%s", weir_last_error(harness->engine)->report);
    }
    Transcript found = read_all(harness);
    count += fault.kind != FAULT_ONCE && count < STEP_COUNT &&
             strcmp(found.text, expected[count + 1].text) == 0;
    assert_string_equal(found.text, expected[count].text);
    for (; count < STEP_COUNT; count++) {
        harness_execute(harness, STEPS[count]);
    }
    assert_string_equal(read_all(harness).text, expected[STEP_COUNT].text);
    harness_close(harness);
}

static void sweep(Harness *harness, Fault fault, const char *sync)
{
    long stride = getenv("WEIR_IS_SLOW") != NULL && getenv("WEIR_IS_SLOW")[0] != '\0' ? 7 : 1;
    bool has_faulted = true;
    for (fault.nth = 1; has_faulted; fault.nth += stride) {
        SimulatedDisk *disk = simulated_disk_new((uint64_t)fault.nth);
        simulated_disk_set_fault(disk, fault);
        size_t count = run_until_refused(harness, disk, sync);
        has_faulted = simulated_disk_has_faulted(disk);
        assert_true(has_faulted || count == STEP_COUNT);
        simulated_disk_crash(disk);
        harness_close(harness);
        simulated_disk_restart(disk, (Loss)(LOSS_OF_ALL + fault.nth % (LOSS_COUNT - LOSS_OF_ALL)));
        check_recovery(harness, disk, count, fault);
        simulated_disk_free(disk);
    }
    assert_true(fault.nth > STEP_COUNT);
}

static void no_fault_loses_or_repeats_a_commit(void **state)
{
    Harness *harness = *state;
    find_expected(harness);
    sweep(harness, (Fault){FAULT_CRASH, .calls = DISK_CHANGES}, "commit");
    sweep(harness, (Fault){FAULT_CRASH, .calls = DISK_CHANGES}, "deferred");
    sweep(harness, (Fault){FAULT_ONCE, .calls = DISK_CHANGES}, "commit");
    sweep(harness, (Fault){FAULT_ONCE, .calls = DISK_CHANGES}, "deferred");
    sweep(harness, (Fault){FAULT_LASTING, DISK_CHANGES, .failure = ENOSPC}, "commit");
}

static SimulatedDisk *reopen_on_new_disk(Harness *harness)
{
    SimulatedDisk *disk = simulated_disk_new(1);
    harness_close(harness);
    assert_int_equal(open_on(harness, disk, "commit"), WEIR_OK);
    return disk;
}

static void crash(Harness *harness, SimulatedDisk *disk)
{
    simulated_disk_crash(disk);
    harness_close(harness);
    simulated_disk_restart(disk, LOSS_OF_ALL);
}

static void crash_and_reopen(Harness *harness, SimulatedDisk *disk)
{
    crash(harness, disk);
    assert_int_equal(open_on(harness, disk, "commit"), WEIR_OK);
}

static void leave(Harness *harness, SimulatedDisk *disk)
{
    harness_close(harness);
    simulated_disk_free(disk);
}

static void a_full_disk_refuses_writes_until_there_is_room(void **state)
{
    Harness *harness = *state;
    SimulatedDisk *disk = reopen_on_new_disk(harness);
    harness_execute(harness, "CREATE TABLE t (x TEXT); INSERT INTO t VALUES ('kept');"
                             "CREATE MATERIALIZED VIEW n AS SELECT count(*) FROM t");
    simulated_disk_set_capacity(disk, simulated_disk_used_bytes(disk));
    const char *large = "INSERT INTO t VALUES (repeat('x', 3000000))";
    harness_assert_error(harness, weir_execute(harness->engine, large, NULL), "53100");
    harness_execute(harness, "SELECT * FROM n");
    harness_assert_output(harness, "1\n");
    simulated_disk_set_capacity(disk, UINT64_MAX);
    harness_execute(harness, large);
    crash_and_reopen(harness, disk);
    harness_execute(harness, "SELECT * FROM n");
    harness_assert_output(harness, "2\n");
    leave(harness, disk);
}

static void a_read_writes_nothing(void **state)
{
    Harness *harness = *state;
    SimulatedDisk *disk = reopen_on_new_disk(harness);
    harness_execute(harness, "CREATE TABLE t (x INT); CREATE MATERIALIZED VIEW v AS TABLE t;"
                             "INSERT INTO t VALUES (1)");
    long calls = simulated_disk_call_count(disk, DISK_CHANGES);
    for (int i = 0; i < 10; i++) {
        harness_execute(harness, "SELECT * FROM v");
    }
    assert_int_equal(simulated_disk_call_count(disk, DISK_CHANGES), calls);
    leave(harness, disk);
}

static void a_checkpoint_writes_only_what_has_changed(void **state)
{
    Harness *harness = *state;
    SimulatedDisk *disk = reopen_on_new_disk(harness);
    harness_execute(harness, "CREATE TABLE t (k INT PRIMARY KEY, v INT);"
                             "CREATE MATERIALIZED VIEW g AS SELECT k, sum(v) FROM t GROUP BY k;"
                             "INSERT INTO t SELECT i, i FROM generate_series(1, 40000) AS i");
    uint64_t start = simulated_disk_written_bytes(disk);
    harness_execute(harness, "CHECKPOINT; UPDATE t SET v = 0 WHERE k = 39999");
    uint64_t middle = simulated_disk_written_bytes(disk);
    harness_execute(harness, "CHECKPOINT");
    assert_true((simulated_disk_written_bytes(disk) - middle) * 10 < middle - start);
    crash_and_reopen(harness, disk);
    harness_execute(harness, "INSERT INTO t VALUES (0, 1); SELECT count(*), sum(sum) FROM g");
    harness_assert_output(harness, "40001,799980002\n");
    leave(harness, disk);
}

static void volatile_results_come_back_as_they_were(void **state)
{
    Harness *harness = *state;
    SimulatedDisk *disk = reopen_on_new_disk(harness);
    harness_execute(harness,
                    "CREATE STREAM s (x INT);"
                    "CREATE MATERIALIZED VIEW v AS SELECT x, random() AS a, random() AS b,"
                    "  gen_random_uuid() FROM s;"
                    "INSERT INTO s VALUES (1), (2); INSERT INTO s VALUES (3); SELECT * FROM v");
    Transcript shown = harness->output.csv;
    assert_int_equal(harness->output.row_count, 3);
    crash(harness, disk);
    assert_true(harness_open(harness));
    harness_set(harness, "batch_rows", "1");
    assert_int_equal(use_simulated_folder(harness->engine, disk, NULL), WEIR_OK);
    harness_execute(harness, "SELECT * FROM v");
    harness_assert_output(harness, shown.text);
    leave(harness, disk);
}

static void the_wall_clock_goes_on_while_the_folder_is_closed(void **state)
{
    Harness *harness = *state;
    SimulatedDisk *disk = reopen_on_new_disk(harness);
    harness_execute(harness, "CREATE STREAM s (x INT);"
                             "CREATE MATERIALIZED VIEW v AS SELECT x FROM s [RANGE 1 MINUTE];"
                             "INSERT INTO s VALUES (1)");
    harness->now_ns += 40000000000;
    harness_execute(harness, "INSERT INTO s VALUES (2)");
    crash(harness, disk);
    assert_true(harness_open(harness));
    harness->now_ns += 70000000000;
    assert_int_equal(use_simulated_folder(harness->engine, disk, NULL), WEIR_OK);
    harness_execute(harness, "SELECT * FROM v");
    harness_assert_output(harness, "2\n");
    leave(harness, disk);
}

static void count_calls(weir_call *call)
{
    *(size_t *)call->context += call->count;
}

static void open_with_action(Harness *harness, SimulatedDisk *disk, void *call_count)
{
    weir_routine action = {WEIR_ROUTINE_VERSION,
                           WEIR_ACTION,
                           {WEIR_INTEGER},
                           .context = call_count,
                           .run = count_calls};
    assert_true(harness_open(harness));
    assert_int_equal(weir_register(harness->engine, "ring", &action), WEIR_OK);
    assert_int_equal(use_simulated_folder(harness->engine, disk, NULL), WEIR_OK);
}

static void an_action_that_was_taken_is_not_taken_again(void **state)
{
    Harness *harness = *state;
    SimulatedDisk *disk = simulated_disk_new(1);
    size_t call_count = 0;
    harness_close(harness);
    open_with_action(harness, disk, &call_count);
    harness_execute(harness, "CREATE STREAM s (x INT);"
                             "CREATE RULE r IF SELECT x FROM s THEN CALL ring(x);"
                             "INSERT INTO s VALUES (1), (2)");
    crash(harness, disk);
    open_with_action(harness, disk, &call_count);
    harness_execute(harness, "INSERT INTO s VALUES (3)");
    assert_int_equal(call_count, 3);

    crash(harness, disk);
    assert_int_equal(open_on(harness, disk, "commit"), WEIR_ERROR);
    assert_non_null(strstr(weir_last_error(harness->engine)->report, "ring"));
    leave(harness, disk);
}

static void a_view_that_memory_has_stopped_stays_stopped(void **state)
{
    Harness *harness = *state;
    SimulatedDisk *disk = reopen_on_new_disk(harness);
    harness_set(harness, "memory", "1MB");
    harness_execute(harness, "CREATE STREAM s (x INT);"
                             "CREATE MATERIALIZED VIEW large AS SELECT DISTINCT x FROM s;"
                             "CREATE MATERIALIZED VIEW small AS SELECT count(*) FROM s;"
                             "INSERT INTO s SELECT generate_series(1, 50000)");
    for (int round = 0; round < 2; round++) {
        crash_and_reopen(harness, disk);
        harness_assert_error(harness, weir_execute(harness->engine, "TABLE large", NULL), "55000");
        harness_execute(harness,
                        "TABLE small; SELECT kind, object FROM weir_incidents; CHECKPOINT");
        harness_assert_output(harness, "50000\nstopped,large\n");
    }
    leave(harness, disk);
}

static void a_recovery_without_memory_fails_and_loses_nothing(void **state)
{
    Harness *harness = *state;
    SimulatedDisk *disk = reopen_on_new_disk(harness);
    harness_execute(harness, "CREATE STREAM s (x INT);"
                             "CREATE MATERIALIZED VIEW v AS SELECT sum(x) FROM s;"
                             "INSERT INTO s VALUES (1); CHECKPOINT; INSERT INTO s VALUES (2)");
    weir_status status = WEIR_ERROR;
    for (long spared = 0; status == WEIR_ERROR; spared++) {
        crash(harness, disk);
        assert_true(harness_open(harness));
        harness->first_failing_allocation = harness->allocation_count + spared + 1;
        harness->last_failing_allocation = LONG_MAX;
        status = use_simulated_folder(harness->engine, disk, NULL);
        harness->first_failing_allocation = 0;
        harness->last_failing_allocation = 0;
    }
    crash_and_reopen(harness, disk);
    harness_execute(harness, "TABLE v");
    harness_assert_output(harness, "3\n");
    leave(harness, disk);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        HARNESS_TEST(no_fault_loses_or_repeats_a_commit),
        HARNESS_TEST(a_full_disk_refuses_writes_until_there_is_room),
        HARNESS_TEST(a_read_writes_nothing),
        HARNESS_TEST(a_checkpoint_writes_only_what_has_changed),
        HARNESS_TEST(volatile_results_come_back_as_they_were),
        HARNESS_TEST(the_wall_clock_goes_on_while_the_folder_is_closed),
        HARNESS_TEST(an_action_that_was_taken_is_not_taken_again),
        HARNESS_TEST(a_view_that_memory_has_stopped_stays_stopped),
        HARNESS_TEST(a_recovery_without_memory_fails_and_loses_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
