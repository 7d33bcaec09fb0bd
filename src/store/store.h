/*
 * A data folder: the latest checkpoint, and the log of what has happened since.
 *
 * The store knows bytes, and not what they mean. Whatever fails leaves the folder so that it opens
 * to all that was synced. All calls come from one thread, but `backup_run`.
 */
#ifndef WEIR_STORE_STORE_H
#define WEIR_STORE_STORE_H

#include "base/buffer.h"
#include "base/disk.h"
#include "base/error.h"

typedef struct Store Store;
typedef struct Backup Backup;

/* Makes the folder if need be, and locks it. NULL on failure. `disk` outlives the store. */
Store *store_open(Memory *memory, const Disk *disk, const char *path, Error *error);

/* Drops the records that are not synced, and seals the rest. It may be NULL. */
void store_close(Store *store);

/* The log. */

typedef bool RecordVisitor(void *context, const char *bytes, size_t length);

/*
 * Visits each record that came after the checkpoint, in order, until `visit` fails. It comes once,
 * before any append, checkpoint or backup. A torn tail is cut off, and any other damage is an error
 * that names its place. The whole log is checked and made durable before the first visit.
 */
bool log_replay(Store *store, RecordVisitor *visit, void *context, Error *error);

/*
 * Adds a record, for which there is then room on the disk. A failure, as of a full disk, adds
 * nothing. If the device itself fails, the records since the last sync are lost too: then appends
 * fail, and the log is not synced, until `log_sync` has reported that.
 */
bool log_append(Store *store, const void *bytes, size_t length, Error *error);

/*
 * Makes the appended records durable. After a failure those since the last sync are taken out of
 * the log, and appends can go on.
 */
bool log_sync(Store *store, Error *error);
bool log_is_synced(const Store *store);

/* Of the records since the checkpoint, with their frames. */
uint64_t log_bytes(const Store *store);

/* Checkpoints. One is a set of parts, and stands for all the records before it, synced or not. */

typedef struct PartName {
    uint64_t object;
    uint32_t number;
} PartName;

/* Replaces `bytes` with a part of the latest checkpoint, or with nothing if it has none such. */
bool checkpoint_read(Store *store, PartName name, Buffer *bytes, Error *error);

/* Of all its parts. */
uint64_t checkpoint_bytes(const Store *store);

/* Starts an empty one. No record is appended until it is committed or abandoned. */
bool checkpoint_begin(Store *store, Error *error);

/* A part that equals the latest checkpoint's is not written again. No name may come twice. */
bool checkpoint_put(Store *store, PartName name, const void *bytes, size_t length, Error *error);

/* Takes over all the parts that the object has in the latest checkpoint. */
bool checkpoint_keep(Store *store, uint64_t object, Error *error);

/* Makes it the latest, durably, and trims the log. A failure abandons it. */
bool checkpoint_commit(Store *store, Error *error);

/* Does nothing if none is begun. */
void checkpoint_abandon(Store *store);

/* Backups. */

/*
 * Holds on to what is synced now, to copy it into a folder that is new or empty, or that an
 * unfinished backup has left. It may outlive the store, but not the store's memory.
 */
Backup *backup_begin(Store *store, const char *path, Error *error);

/* Copies, checks and syncs, on any thread, while the store goes on. A partial backup never opens.
 */
bool backup_run(Backup *backup, const atomic_bool *is_cancelled, Error *error);
void backup_free(Backup *backup);

#endif
