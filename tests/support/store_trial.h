/*
 * A store on a simulated disk, beside a model of what it must hold.
 *
 * A record's bytes follow from a serial number that no other has. A checkpoint holds the serial
 * numbers of the records that it stands for, in one part, and a part that never changes.
 */
#ifndef WEIR_TESTS_STORE_TRIAL_H
#define WEIR_TESTS_STORE_TRIAL_H

#include "store/store.h"
#include "support/simulated_disk.h"

#define TRIAL_PATH "data"

enum {
    MOST_TRIAL_RECORDS = 64,
};

typedef struct StoreTrial {
    Memory memory;
    long allocations_until_failure; /* one fails as this counts down to 0 */
    SimulatedDisk *disk;
    const Disk *interface;
    const char *path;
    Store *store;
    Error error;

    uint8_t serials[MOST_TRIAL_RECORDS]; /* of the records, in order */
    size_t record_count;
    size_t synced_count;
    size_t lengths[MOST_TRIAL_RECORDS]; /* by serial number */
    uint8_t next_serial;
    bool may_keep_refused; /* as when the disk fails so that nothing can be taken back */
} StoreTrial;

void trial_start(StoreTrial *trial, uint64_t seed);

/* Fails the test if memory is left behind. */
void trial_end(StoreTrial *trial);

/* Opens and replays. If that succeeds, it fails the test unless the model allows what was found. */
bool trial_open(StoreTrial *trial);
void trial_close(StoreTrial *trial);
void trial_crash(StoreTrial *trial, Loss loss);

bool trial_append(StoreTrial *trial, size_t length);
bool trial_sync(StoreTrial *trial);
bool trial_checkpoint(StoreTrial *trial);

#endif
