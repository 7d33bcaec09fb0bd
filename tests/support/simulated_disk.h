/*
 * A disk in memory, which fails and loses what a real one may.
 *
 * Each file and folder has the contents that reads see, and those that are durable. A change waits
 * in between until it is synced. A sync that fails drops some of the waiting sectors for good,
 * though reads still see them and a later sync succeeds, as on Linux. Any thread may use it.
 */
#ifndef WEIR_TESTS_SIMULATED_DISK_H
#define WEIR_TESTS_SIMULATED_DISK_H

#include "base/disk.h"

typedef struct SimulatedDisk SimulatedDisk;

/* The kinds of call that change something. */
enum {
    DISK_WRITES = 1,
    DISK_SYNCS = 2,  /* of files and folders */
    DISK_OTHERS = 4, /* create, reserve, truncate, rename and remove */
    DISK_CHANGES = DISK_WRITES | DISK_SYNCS | DISK_OTHERS,
};

typedef enum FaultKind {
    FAULT_NONE,
    FAULT_ONCE,        /* the call fails; a write may have done a part of its work */
    FAULT_LASTING,     /* so do all later calls of those kinds */
    FAULT_SHORT_WRITE, /* from then on, writes move just half of their bytes */
    FAULT_CRASH,       /* that call and all later ones, reads too, fail and do nothing */
} FaultKind;

typedef struct Fault {
    FaultKind kind;
    unsigned calls; /* the kinds that count */
    long nth;       /* from 1, and from when the fault is set */
    int failure;    /* such as ENOSPC; EIO if it is 0 */
} Fault;

/* What a restart does to the changes that were not synced. */
typedef enum Loss {
    LOSS_OF_PROCESS, /* as kill -9: they go on waiting */
    LOSS_OF_NOTHING,
    LOSS_OF_ALL,
    LOSS_OF_CALLS,   /* of any of them, as if the disk had reordered them */
    LOSS_OF_SECTORS, /* likewise, and a write is torn */
    LOSS_COUNT,
} Loss;

/* The seed decides all that is left to chance. These abort if memory runs out. */
SimulatedDisk *simulated_disk_new(uint64_t seed);
void simulated_disk_free(SimulatedDisk *disk);
const Disk *simulated_disk_interface(SimulatedDisk *disk);

/* Replaces the fault that was set. */
void simulated_disk_set_fault(SimulatedDisk *disk, Fault fault);
bool simulated_disk_has_faulted(const SimulatedDisk *disk);

/* Files cannot grow past this many bytes in all. At first there is no limit. */
void simulated_disk_set_capacity(SimulatedDisk *disk, uint64_t bytes);
uint64_t simulated_disk_used_bytes(const SimulatedDisk *disk);

/* Since it was made. */
long simulated_disk_call_count(const SimulatedDisk *disk, unsigned calls);
uint64_t simulated_disk_written_bytes(const SimulatedDisk *disk);

/* Makes every call fail from now on, so that what is open can be closed without a trace. */
void simulated_disk_crash(SimulatedDisk *disk);

/* Clears the fault. It aborts if a handle is still open. */
void simulated_disk_restart(SimulatedDisk *disk, Loss loss);

/* For looking at files and damaging them, past any fault. A folder is known by its exact path. */

/* The name of a folder's file, in the order of their making, or NULL past the last. */
const char *simulated_disk_file_name(SimulatedDisk *disk, const char *path, size_t index);

/* The bytes that reads see, which may be altered in place. NULL if there is no such file. */
char *simulated_disk_file(SimulatedDisk *disk, const char *path, const char *name, size_t *size);

/* Durably makes or replaces a file, or removes it if `bytes` is NULL. */
void simulated_disk_put_file(SimulatedDisk *disk, const char *path, const char *name,
                             const void *bytes, size_t size);

#endif
