/* The store keeps all that it has acknowledged, and nothing that it has refused. */
#include "support/harness.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/hash.h"
#include "support/store_trial.h"

enum {
    KB = 1024,
    BULK_BYTES = 300 * KB,
};

/* Small groups, a record that outgrows its segment, checkpoints, and a restart. */
static void run_workload(StoreTrial *trial)
{
    for (int round = 0; round < 2 && trial_open(trial); round++) {
        trial_append(trial, 100);
        trial_sync(trial);
        trial_append(trial, 700);
        trial_append(trial, 0);
        trial_append(trial, 1500);
        trial_sync(trial);
        trial_append(trial, 30);
        trial_checkpoint(trial);
        trial_append(trial, 600);
        trial_append(trial, round == 0 ? 66 * KB : 10);
        trial_append(trial, 40);
        trial_sync(trial);
        trial_append(trial, 900);
        trial_sync(trial);
        if (round == 0) {
            trial_close(trial);
        }
    }
}

/* Twice, since what one recovery has served must outlast the next crash. */
static void recover(StoreTrial *trial, Loss loss)
{
    trial_crash(trial, loss);
    assert_true(trial_open(trial));
    trial_crash(trial, LOSS_OF_ALL);
    assert_true(trial_open(trial));
    assert_true(trial_append(trial, 700) && trial_sync(trial));
    trial_crash(trial, LOSS_OF_SECTORS);
    assert_true(trial_open(trial));
}

static void sweep_fault(FaultKind kind, int failure, Loss loss)
{
    bool has_faulted = true;
    for (long nth = 1; has_faulted; nth++) {
        StoreTrial trial;
        trial_start(&trial, (uint64_t)nth * LOSS_COUNT + loss);
        trial.may_keep_refused = kind != FAULT_ONCE;
        simulated_disk_set_fault(trial.disk, (Fault){kind, DISK_CHANGES, nth, failure});
        run_workload(&trial);
        has_faulted = simulated_disk_has_faulted(trial.disk);
        recover(&trial, loss);
        trial_end(&trial);
        assert_true(has_faulted || nth > 50);
    }
}

static void test_a_crash_at_any_call_loses_nothing(void **state)
{
    (void)state;
    for (Loss loss = 0; loss < LOSS_COUNT; loss++) {
        sweep_fault(FAULT_CRASH, EIO, loss);
    }
}

static void test_a_failure_of_any_call_loses_nothing(void **state)
{
    (void)state;
    sweep_fault(FAULT_ONCE, EIO, LOSS_OF_PROCESS);
    sweep_fault(FAULT_ONCE, ENOSPC, LOSS_OF_SECTORS);
    sweep_fault(FAULT_LASTING, EIO, LOSS_OF_PROCESS);
    sweep_fault(FAULT_LASTING, ENOSPC, LOSS_OF_CALLS);
}

static void test_a_fault_during_recovery_loses_nothing(void **state)
{
    (void)state;
    for (long nth = 1; nth <= 30; nth++) {
        StoreTrial trial;
        trial_start(&trial, (uint64_t)nth);
        assert_true(trial_open(&trial) && trial_append(&trial, 900) && trial_sync(&trial));
        assert_true(trial_append(&trial, 2000));
        trial.may_keep_refused = true;
        simulated_disk_set_fault(trial.disk, (Fault){FAULT_CRASH, DISK_SYNCS, 1, 0});
        assert_false(trial_sync(&trial));
        trial_crash(&trial, LOSS_OF_PROCESS);

        FaultKind kind = nth % 2 == 0 ? FAULT_ONCE : FAULT_CRASH;
        simulated_disk_set_fault(trial.disk, (Fault){kind, DISK_CHANGES, (nth + 1) / 2, 0});
        trial_open(&trial);
        recover(&trial, kind == FAULT_ONCE ? LOSS_OF_PROCESS : LOSS_OF_SECTORS);
        trial_end(&trial);
    }
}

static void test_short_writes_are_finished(void **state)
{
    StoreTrial *trial = *state;
    simulated_disk_set_fault(trial->disk, (Fault){FAULT_SHORT_WRITE, DISK_WRITES, 1, 0});
    run_workload(trial);
    assert_false(error_is_set(&trial->error));
    recover(trial, LOSS_OF_ALL);
}

static void test_a_refused_record_stays_out_when_the_manifest_cannot_be_written(void **state)
{
    StoreTrial *trial = *state;
    assert_true(trial_open(trial) && trial_append(trial, 10) && trial_sync(trial));
    simulated_disk_set_capacity(trial->disk, 0);
    simulated_disk_set_fault(trial->disk, (Fault){FAULT_ONCE, DISK_SYNCS, 1, 0});
    assert_true(trial_append(trial, 10));
    assert_false(trial_sync(trial));
    trial_crash(trial, LOSS_OF_NOTHING);
    assert_true(trial_open(trial));
    assert_int_equal(trial->record_count, 1);
}

static void test_running_out_of_memory_loses_nothing(void **state)
{
    (void)state;
    bool has_failed = true;
    for (long nth = 1; has_failed; nth++) {
        StoreTrial trial;
        trial_start(&trial, 1);
        trial.allocations_until_failure = nth;
        run_workload(&trial);
        has_failed = trial.allocations_until_failure <= 0;
        trial.allocations_until_failure = 0;
        recover(&trial, LOSS_OF_ALL);
        trial_end(&trial);
    }
}

static void test_a_full_disk_refuses_appends_until_there_is_room(void **state)
{
    StoreTrial *trial = *state;
    simulated_disk_set_capacity(trial->disk, 100 * KB);
    assert_true(trial_open(trial));
    while (trial_append(trial, 5 * KB)) {
    }
    assert_string_equal(trial->error.code, SQLSTATE_DISK_FULL);
    assert_true(trial_sync(trial));
    assert_int_equal(trial->record_count, 19);

    simulated_disk_set_capacity(trial->disk, 0);
    assert_false(trial_checkpoint(trial));
    trial_crash(trial, LOSS_OF_ALL);
    assert_true(trial_open(trial));
    assert_false(trial_append(trial, 1));

    simulated_disk_set_capacity(trial->disk, 200 * KB);
    assert_true(trial_append(trial, 5 * KB) && trial_sync(trial));
    recover(trial, LOSS_OF_ALL);
}

static void test_a_group_takes_one_sync_and_bulk_is_written_once(void **state)
{
    StoreTrial *trial = *state;
    assert_true(trial_open(trial) && trial_append(trial, 10) && trial_sync(trial));
    assert_in_range(simulated_disk_used_bytes(trial->disk), 1, 65 * KB);
    long before = simulated_disk_call_count(trial->disk, DISK_CHANGES);
    assert_true(trial_append(trial, 10) && trial_append(trial, 10) && trial_sync(trial));
    /* The group, its sync, and the mark. */
    assert_int_equal(simulated_disk_call_count(trial->disk, DISK_CHANGES) - before, 3);

    uint64_t written = simulated_disk_written_bytes(trial->disk);
    for (int i = 0; i < 4; i++) {
        assert_true(trial_append(trial, BULK_BYTES) && trial_sync(trial));
    }
    assert_in_range(simulated_disk_written_bytes(trial->disk) - written, 4 * BULK_BYTES,
                    4 * BULK_BYTES + KB);
    assert_in_range(log_bytes(trial->store), 4 * BULK_BYTES, 4 * BULK_BYTES + KB);
    recover(trial, LOSS_OF_ALL);
}

static void assert_damage_is_named(StoreTrial *trial, const char *name)
{
    long change_count = simulated_disk_call_count(trial->disk, DISK_CHANGES);
    error_clear(&trial->error);
    assert_false(trial_open(trial));
    assert_string_equal(trial->error.code, SQLSTATE_DATA_CORRUPTED);
    assert_non_null(strstr(trial->error.message, name));
    assert_int_equal(simulated_disk_call_count(trial->disk, DISK_CHANGES), change_count);
}

static void damage_file(StoreTrial *trial, const char *name)
{
    size_t size = 0;
    char *bytes = simulated_disk_file(trial->disk, TRIAL_PATH, name, &size);
    char *copy = test_malloc(size);
    memcpy(copy, bytes, size);
    size_t used = size;
    if (size > 60 * KB) {
        /* The open segment: its header, and two records with their frames. */
        used = 24 + 2 * (40 + 20);
    }
    for (size_t offset = 0; offset < used; offset++) {
        copy[offset] ^= (char)(1 << offset % 8);
        simulated_disk_put_file(trial->disk, TRIAL_PATH, name, copy, used < size ? KB : size);
        assert_damage_is_named(trial, name);
        assert_non_null(strstr(trial->error.message, "at offset"));
        copy[offset] ^= (char)(1 << offset % 8);

        simulated_disk_put_file(trial->disk, TRIAL_PATH, name, copy, offset);
        assert_damage_is_named(trial, name);
    }
    simulated_disk_put_file(trial->disk, TRIAL_PATH, name, NULL, 0);
    assert_damage_is_named(trial, name);
    simulated_disk_put_file(trial->disk, TRIAL_PATH, name, copy, size);
    test_free(copy);
}

static void test_any_flipped_bit_cut_or_missing_file_is_named(void **state)
{
    StoreTrial *trial = *state;
    assert_true(trial_open(trial) && trial_append(trial, 20) && trial_checkpoint(trial));
    assert_true(trial_append(trial, 20) && trial_sync(trial));
    trial_close(trial);
    assert_true(trial_open(trial) && trial_append(trial, 20) && trial_append(trial, 20));
    assert_true(trial_sync(trial));
    trial_crash(trial, LOSS_OF_PROCESS);

    damage_file(trial, "manifest");
    damage_file(trial, "checkpoint-0000000002");
    damage_file(trial, "log-0000000003");
    damage_file(trial, "log-0000000004");
    assert_true(trial_open(trial));
    assert_int_equal(trial->record_count, 4);
}

static void test_a_newer_format_is_refused_by_name(void **state)
{
    StoreTrial *trial = *state;
    uint64_t header[3] = {0, 2};
    memcpy(header, "WEIR-MAN", sizeof *header);
    header[2] = hash_bytes(0, header, 2 * sizeof *header);
    simulated_disk_put_file(trial->disk, TRIAL_PATH, "manifest", header, sizeof header);
    assert_false(trial_open(trial));
    assert_string_equal(trial->error.message,
                        "\"data/manifest\" has format version 2, and this Weir reads version 1");
}

static void test_a_folder_of_other_files_is_left_alone(void **state)
{
    StoreTrial *trial = *state;
    simulated_disk_put_file(trial->disk, TRIAL_PATH, "log-of-mine", "x", 1);
    assert_false(trial_open(trial));
    assert_string_equal(trial->error.message, "\"data\" is not a data folder, and is not empty");
    assert_int_equal(simulated_disk_call_count(trial->disk, DISK_CHANGES), 0);
}

static void put_part(StoreTrial *trial, uint64_t object, uint32_t number, char fill)
{
    static char bytes[8 * KB];
    memset(bytes, fill, sizeof bytes);
    PartName name = {object, number};
    assert_true(checkpoint_put(trial->store, name, bytes, sizeof bytes, &trial->error));
}

static void assert_part(StoreTrial *trial, PartName name, char fill)
{
    Buffer bytes;
    buffer_init(&bytes, &trial->memory);
    assert_true(checkpoint_read(trial->store, name, &bytes, &trial->error));
    assert_int_equal(bytes.length, fill != 0 ? 8 * KB : 0);
    assert_true(fill == 0 || bytes.bytes[8 * KB - 1] == fill);
    buffer_release(&bytes);
}

static void test_checkpoints_write_what_changed_and_stay_compact(void **state)
{
    StoreTrial *trial = *state;
    const uint32_t part_count = 48;
    assert_true(trial_open(trial));
    for (uint32_t round = 0; round <= part_count; round++) {
        uint64_t written = simulated_disk_written_bytes(trial->disk);
        assert_true(checkpoint_begin(trial->store, &trial->error));
        for (uint32_t number = part_count; number-- > 0;) {
            put_part(trial, 7, number, number < round ? 'b' : 'a');
        }
        if (round == 0) {
            put_part(trial, 8, 0, 'k');
            put_part(trial, 9, 0, 'd');
        } else {
            assert_true(checkpoint_keep(trial->store, 8, &trial->error));
        }
        assert_true(checkpoint_commit(trial->store, &trial->error));
        written = simulated_disk_written_bytes(trial->disk) - written;
        assert_true(round == 0 || round > 20 || written < 12 * KB);
        assert_true(simulated_disk_used_bytes(trial->disk) < 2 * checkpoint_bytes(trial->store));
        assert_null(simulated_disk_file_name(trial->disk, TRIAL_PATH, 33));
    }
    trial_crash(trial, LOSS_OF_ALL);
    assert_true(trial_open(trial));
    for (uint32_t number = 0; number < part_count; number++) {
        assert_part(trial, (PartName){7, number}, 'b');
    }
    assert_part(trial, (PartName){8, 0}, 'k');
    assert_part(trial, (PartName){9, 0}, 0);
}

static void test_a_backup_is_whole_or_does_not_open(void **state)
{
    (void)state;
    bool is_done = false;
    for (long nth = 1; !is_done; nth++) {
        StoreTrial trial;
        trial_start(&trial, (uint64_t)nth);
        assert_true(trial_open(&trial) && trial_append(&trial, 50) && trial_checkpoint(&trial));
        assert_true(trial_append(&trial, 900) && trial_sync(&trial) && trial_append(&trial, 1));
        Backup *backup = backup_begin(trial.store, "copy", &trial.error);
        assert_non_null(backup);
        assert_true(trial_checkpoint(&trial));

        simulated_disk_set_fault(trial.disk, (Fault){FAULT_CRASH, DISK_CHANGES, nth, 0});
        is_done = backup_run(backup, NULL, &trial.error);
        backup_free(backup);
        trial_crash(&trial, LOSS_OF_CALLS);
        trial.path = "copy";
        trial.record_count = trial.synced_count = 2;
        error_clear(&trial.error);
        if (!trial_open(&trial)) {
            assert_false(is_done);
            assert_non_null(strstr(trial.error.message, "never finished"));
        }
        trial_end(&trial);
    }
}

static void test_a_backup_can_be_canceled_and_made_again(void **state)
{
    StoreTrial *trial = *state;
    assert_true(trial_open(trial) && trial_append(trial, 50) && trial_sync(trial));
    for (int attempt = 0; attempt < 2; attempt++) {
        atomic_bool is_cancelled = attempt == 0;
        Backup *backup = backup_begin(trial->store, "copy", &trial->error);
        assert_int_equal(backup_run(backup, &is_cancelled, &trial->error), attempt == 1);
        backup_free(backup);
    }
    assert_string_equal(trial->error.code, SQLSTATE_CANCELED);
    error_clear(&trial->error);
    assert_null(backup_begin(trial->store, "copy", &trial->error));
    assert_string_equal(trial->error.message, "the folder \"copy\" is not empty");

    size_t size = 0;
    simulated_disk_file(trial->disk, TRIAL_PATH, "log-0000000001", &size)[70] ^= 1;
    error_clear(&trial->error);
    Backup *backup = backup_begin(trial->store, "other", &trial->error);
    assert_false(backup_run(backup, NULL, &trial->error));
    assert_string_equal(trial->error.code, SQLSTATE_DATA_CORRUPTED);
    backup_free(backup);
}

static void assert_private_and_remove(const char *folder, const char *name)
{
    char path[HARNESS_PATH_BYTES];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    struct stat status;
    assert_int_equal(stat(path, &status), 0);
    assert_int_equal(status.st_mode & (S_IRWXG | S_IRWXO), 0);
    assert_int_equal(remove(path), 0);
}

static void test_a_real_folder_is_locked_private_and_within_its_limit(void **state)
{
    StoreTrial trial;
    trial_start(&trial, 1);
    const Harness *harness = *state;
    trial.interface = disk_of_system();
    trial.path = harness_path(harness, "new/data");
    assert_true(trial_open(&trial));

    char holder[40];
    snprintf(holder, sizeof holder, "in use by process %ld", (long)getpid());
    assert_null(store_open(&trial.memory, trial.interface, trial.path, &trial.error));
    assert_non_null(strstr(trial.error.message, holder));

    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){20 * KB, limit.rlim_max});
    bool fits = trial_append(&trial, 15 * KB);
    bool fits_twice = trial_append(&trial, 15 * KB);
    setrlimit(RLIMIT_FSIZE, &limit);
    assert_true(fits && !fits_twice && trial_append(&trial, BULK_BYTES) && trial_sync(&trial));
    trial_close(&trial);
    assert_true(trial_open(&trial));
    trial_end(&trial);

    assert_private_and_remove(harness->folder, "new/data/manifest");
    assert_private_and_remove(harness->folder, "new/data/log-0000000001");
    assert_private_and_remove(harness->folder, "new/data");
    assert_private_and_remove(harness->folder, "new");
}

static int set_up(void **state)
{
    static StoreTrial trial;
    trial_start(&trial, 1);
    *state = &trial;
    return 0;
}

static int tear_down(void **state)
{
    trial_end(*state);
    return 0;
}

#define TRIAL_TEST(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_crash_at_any_call_loses_nothing),
        cmocka_unit_test(test_a_failure_of_any_call_loses_nothing),
        cmocka_unit_test(test_a_fault_during_recovery_loses_nothing),
        TRIAL_TEST(test_short_writes_are_finished),
        TRIAL_TEST(test_a_refused_record_stays_out_when_the_manifest_cannot_be_written),
        cmocka_unit_test(test_running_out_of_memory_loses_nothing),
        TRIAL_TEST(test_a_full_disk_refuses_appends_until_there_is_room),
        TRIAL_TEST(test_a_group_takes_one_sync_and_bulk_is_written_once),
        TRIAL_TEST(test_any_flipped_bit_cut_or_missing_file_is_named),
        TRIAL_TEST(test_a_newer_format_is_refused_by_name),
        TRIAL_TEST(test_a_folder_of_other_files_is_left_alone),
        TRIAL_TEST(test_checkpoints_write_what_changed_and_stay_compact),
        cmocka_unit_test(test_a_backup_is_whole_or_does_not_open),
        TRIAL_TEST(test_a_backup_can_be_canceled_and_made_again),
        HARNESS_TEST(test_a_real_folder_is_locked_private_and_within_its_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
