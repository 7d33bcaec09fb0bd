/* What the files of this folder share. */
#ifndef WEIR_STORE_INTERNAL_H
#define WEIR_STORE_INTERNAL_H

#include "store/appender.h"
#include "store/parts.h"
#include "store/segment.h"

typedef struct Log {
    bool is_replayed;
    uint64_t next_number;
    uint64_t next_number_when_synced;
    uint64_t sealed_bytes; /* of the records in the sealed segments */

    /* The open segment, if there is one: synced_offset <= tail.end < reserved_offset. */
    FileAppender tail;
    uint64_t synced_offset;
    uint64_t filled_offset; /* the blocks before it have been written once */
    uint64_t reserved_offset;

    /* Set if an append has lost the unsynced records, which the next sync has yet to report. */
    Error loss;
} Log;

/* A checkpoint that is begun. */
typedef struct Draft {
    bool is_begun;
    bool has_failed;
    FileAppender appender;
    PartList parts;
} Draft;

struct Store {
    Folder folder;
    Manifest manifest;
    bool is_manifest_stale; /* the disk may have another, so no record can be appended yet */
    Log log;
    PartList parts;
    File part_file; /* the one that was last read */
    Draft draft;
};

/* Saves the manifest if it is stale. */
bool store_settle_manifest(Store *store, Error *error);

/* Ends the open segment, if there is one, with its last synced record. */
void log_seal(Store *store);

/* For when a checkpoint stands for all the records. */
void log_forget(Store *store);

#endif
