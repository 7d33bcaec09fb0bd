#include "support/store_trial.h"

#include <stdlib.h>
#include <string.h>

#include "support/harness.h"

static const PartName SERIALS = {1, 0};
static const PartName CONSTANT = {2, 0};

typedef struct Found {
    const StoreTrial *trial;
    uint8_t serials[MOST_TRIAL_RECORDS];
    size_t count;
} Found;

static void *resize(void *context, void *block, size_t size)
{
    StoreTrial *trial = context;
    if (size == 0) {
        free(block);
        return NULL;
    }
    return --trial->allocations_until_failure == 0 ? NULL : realloc(block, size);
}

void trial_start(StoreTrial *trial, uint64_t seed)
{
    *trial = (StoreTrial){.disk = simulated_disk_new(seed), .path = TRIAL_PATH, .next_serial = 1};
    trial->interface = simulated_disk_interface(trial->disk);
    memory_init_root(&trial->memory, (Allocator){resize, trial});
}

void trial_end(StoreTrial *trial)
{
    trial_close(trial);
    simulated_disk_free(trial->disk);
    assert_int_equal(memory_used_bytes(&trial->memory), 0);
}

/* A record is its serial number, repeated. An empty one has the number 0. */
static bool add_found(void *context, const char *bytes, size_t length)
{
    Found *found = context;
    uint8_t serial = length > 0 ? (uint8_t)bytes[0] : 0;
    assert_int_equal(length, found->trial->lengths[serial]);
    assert_true(length == 0 || memcmp(bytes, bytes + 1, length - 1) == 0);
    found->serials[found->count++] = serial;
    return true;
}

static bool read_store(StoreTrial *trial, Found *found)
{
    Buffer part;
    buffer_init(&part, &trial->memory);
    bool ok = checkpoint_read(trial->store, CONSTANT, &part, &trial->error) &&
              checkpoint_read(trial->store, SERIALS, &part, &trial->error);
    for (size_t i = 0; ok && i < part.length; i++) {
        found->serials[found->count++] = (uint8_t)part.bytes[i];
    }
    buffer_release(&part);
    return ok && log_replay(trial->store, add_found, found, &trial->error);
}

bool trial_open(StoreTrial *trial)
{
    Found found = {.trial = trial};
    trial->store = store_open(&trial->memory, trial->interface, trial->path, &trial->error);
    if (trial->store == NULL || !read_store(trial, &found)) {
        trial_close(trial);
        return false;
    }
    assert_in_range(found.count, trial->synced_count, trial->record_count);
    assert_memory_equal(found.serials, trial->serials, found.count);
    trial->record_count = found.count;
    trial->synced_count = found.count;
    return true;
}

void trial_close(StoreTrial *trial)
{
    store_close(trial->store);
    trial->store = NULL;
}

void trial_crash(StoreTrial *trial, Loss loss)
{
    simulated_disk_crash(trial->disk);
    trial_close(trial);
    simulated_disk_restart(trial->disk, loss);
}

bool trial_append(StoreTrial *trial, size_t length)
{
    uint8_t serial = length > 0 ? trial->next_serial++ : 0;
    char *bytes = malloc(length + 1);
    assert_non_null(bytes);
    memset(bytes, serial, length);
    trial->lengths[serial] = length;
    bool ok = log_append(trial->store, bytes, length, &trial->error);
    free(bytes);
    if (ok) {
        trial->serials[trial->record_count++] = serial;
    }
    return ok;
}

bool trial_sync(StoreTrial *trial)
{
    bool had_records = !log_is_synced(trial->store);
    bool ok = log_sync(trial->store, &trial->error);
    if (ok && had_records) {
        trial->synced_count = trial->record_count;
    } else if (!ok && !trial->may_keep_refused) {
        trial->record_count = trial->synced_count;
    }
    return ok;
}

bool trial_checkpoint(StoreTrial *trial)
{
    static const char constant[400] = "constant";
    Store *store = trial->store;
    Error *error = &trial->error;
    if (!checkpoint_begin(store, error) ||
        !checkpoint_put(store, CONSTANT, constant, sizeof constant, error) ||
        !checkpoint_put(store, SERIALS, trial->serials, trial->record_count, error) ||
        !checkpoint_commit(store, error)) {
        checkpoint_abandon(store);
        return false;
    }
    trial->synced_count = trial->record_count;
    return true;
}
