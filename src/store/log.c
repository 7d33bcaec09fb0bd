/*
 * The log's open end.
 *
 * A segment is written by one process, until it closes the store, commits a checkpoint, or meets a
 * failure. It is then sealed: the manifest gives its length, and whatever lies past that is dead.
 * The next append starts another. So no byte of a doubtful tail is ever built upon.
 */
#include <assert.h>
#include <string.h>

#include "base/hash.h"
#include "store/internal.h"

enum {
    BLOCK_BYTES = 4096,
    SMALLEST_GROWTH_BYTES = 64 * 1024,
    LARGEST_GROWTH_BYTES = 32 * 1024 * 1024,
    SMALL_GROUP_BYTES = 16 * 1024,
    FILL_BYTES = 256 * 1024,
};

static bool has_open_segment(const Log *log)
{
    return log->tail.file.folder != NULL;
}

static uint64_t seed_of_tail(const Store *store)
{
    return segment_seed(&store->manifest, store->log.tail.file.id.number);
}

/* Vouches for the synced records, and cuts off any that follow them. */
static bool write_mark(Store *store, Error *error)
{
    Log *log = &store->log;
    Frame mark = {log->next_number_when_synced, LENGTH_OF_MARK, log->synced_offset, 0};
    char bytes[FRAME_BYTES];
    frame_encode(mark, seed_of_tail(store), log->synced_offset, bytes);
    return file_write(&log->tail.file, log->synced_offset, bytes, sizeof bytes, error);
}

void log_seal(Store *store)
{
    Log *log = &store->log;
    Error ignored = {0};
    if (has_open_segment(log)) {
        file_list_last(&store->manifest.segments)->length = log->synced_offset;
        log->sealed_bytes += log->synced_offset - FILE_HEADER_BYTES;
        log->next_number = log->next_number_when_synced;
        store->is_manifest_stale = true;
        if (store_settle_manifest(store, &ignored)) {
            file_shorten(&log->tail.file, log->synced_offset);
        } else if (write_mark(store, &ignored)) {
            /* A mark needs no new room, and does the seal's work until the manifest is saved. */
            file_sync(&log->tail.file, &ignored);
        }
        file_appender_close(&log->tail);
    }
}

void log_forget(Store *store)
{
    Log *log = &store->log;
    file_appender_close(&log->tail);
    log->next_number_when_synced = log->next_number;
    log->sealed_bytes = 0;
    error_clear(&log->loss);
}

static bool is_for_lack_of_room(const Error *error)
{
    return strcmp(error->code, SQLSTATE_DISK_FULL) == 0;
}

/* Passes a failure on, unless it is for lack of room. */
static bool is_tolerable(const Error *failure, Error *error)
{
    if (!is_for_lack_of_room(failure) && !error_is_set(error)) {
        *error = *failure;
    }
    return is_for_lack_of_room(failure);
}

/*
 * Records that nothing vouches for may be only in the kernel's cache, and after a failed sync it
 * even takes them for written. So they are written again. A file system that needs room for that,
 * and has none, gets just the sync.
 */
static bool secure_tail(const File *file, LogEnd end, Error *error)
{
    if (end.synced_offset == end.offset) {
        return true;
    }
    Error failure = {0};
    return (file_copy(file, file, end.synced_offset, end.offset, NULL, &failure) ||
            is_tolerable(&failure, error)) &&
           file_sync(file, error);
}

static bool seal_after_crash(Store *store, LogEnd end, Error *error)
{
    Log *log = &store->log;
    FileId id = {FILE_SEGMENT, file_list_last(&store->manifest.segments)->number};
    uint64_t size = 0;
    if (!file_open(&log->tail.file, &store->folder, id, OPEN_TO_CHANGE, &size, error) ||
        !secure_tail(&log->tail.file, end, error)) {
        file_close(&log->tail.file);
        return false;
    }
    log->synced_offset = end.offset;
    log_seal(store);
    return true;
}

/* Makes what was found durable, before anything is done because of it. */
static bool recover(Store *store, LogEnd end, Error *error)
{
    Log *log = &store->log;
    const FileList *segments = &store->manifest.segments;
    if (!folder_sync(&store->folder, error)) {
        return false;
    }
    manifest_sweep(&store->manifest, &store->folder);
    log->next_number = end.next_number;
    log->next_number_when_synced = end.next_number;
    for (size_t i = 0; i < segments->count; i++) {
        if (segments->files[i].length == 0) {
            return seal_after_crash(store, end, error);
        }
        log->sealed_bytes += segments->files[i].length - FILE_HEADER_BYTES;
    }
    return true;
}

bool log_replay(Store *store, RecordVisitor *visit, void *context, Error *error)
{
    assert(!store->log.is_replayed);
    LogEnd end;
    store->log.is_replayed =
        segments_read(&store->folder, &store->manifest, NULL, NULL, &end, error) &&
        recover(store, end, error) &&
        segments_read(&store->folder, &store->manifest, visit, context, &end, error);
    return store->log.is_replayed;
}

static uint64_t round_up_to_block(uint64_t size)
{
    return (size + BLOCK_BYTES - 1) / BLOCK_BYTES * BLOCK_BYTES;
}

/* Doubles the segment, within limits. A disk that lacks the room is asked for less and less. */
static bool grow(Log *log, uint64_t needed_offset, Error *error)
{
    uint64_t size = log->reserved_offset;
    uint64_t growth = size < SMALLEST_GROWTH_BYTES ? SMALLEST_GROWTH_BYTES : size;
    growth = growth > LARGEST_GROWTH_BYTES ? LARGEST_GROWTH_BYTES : growth;
    for (; size + growth > needed_offset + BLOCK_BYTES; growth /= 4) {
        Error failure = {0};
        uint64_t new_size = (size + growth) / BLOCK_BYTES * BLOCK_BYTES;
        if (file_reserve(&log->tail.file, size, new_size, &failure)) {
            log->reserved_offset = new_size;
            return true;
        }
        if (!is_tolerable(&failure, error)) {
            return false;
        }
    }
    if (!file_reserve(&log->tail.file, size, round_up_to_block(needed_offset), error)) {
        return false;
    }
    log->reserved_offset = round_up_to_block(needed_offset);
    return true;
}

static Saving list_segment(Store *store, uint64_t number, Error *error)
{
    FileList *segments = &store->manifest.segments;
    if (!file_list_add(segments, store->folder.memory, (ListedFile){.number = number})) {
        return NOT_SAVED;
    }
    Saving saving = manifest_save(&store->manifest, &store->folder, error);
    if (saving != SAVED) {
        segments->count--;
    }
    if (saving != NOT_SAVED) {
        store->is_manifest_stale = saving == PERHAPS_SAVED;
    }
    return saving;
}

static bool start_segment(Store *store, uint64_t room, Error *error)
{
    Log *log = &store->log;
    FileId id = {FILE_SEGMENT, store->manifest.next_file_number++};
    log->synced_offset = FILE_HEADER_BYTES;
    log->filled_offset = FILE_HEADER_BYTES;
    log->reserved_offset = FILE_HEADER_BYTES;
    bool is_ready = file_appender_create(&log->tail, &store->folder, id, error) &&
                    grow(log, FILE_HEADER_BYTES + room, error) &&
                    file_sync(&log->tail.file, error) && folder_sync(&store->folder, error);
    Saving saving = is_ready ? list_segment(store, id.number, error) : NOT_SAVED;
    if (saving != SAVED) {
        file_appender_close(&log->tail);
    }
    if (saving == NOT_SAVED) {
        folder_remove(&store->folder, id);
    }
    return saving == SAVED;
}

static bool report(const Error *failure, Error *error)
{
    if (!error_is_set(error)) {
        *error = *failure;
    }
    return false;
}

/* For a write or a sync that fails within an append. */
static bool abandon_tail(Store *store, const Error *failure, Error *error)
{
    if (!log_is_synced(store)) {
        store->log.loss = *failure;
    }
    log_seal(store);
    return report(failure, error);
}

static bool make_room(Store *store, uint64_t room, Error *error)
{
    Log *log = &store->log;
    if (!has_open_segment(log)) {
        return start_segment(store, room, error);
    }
    if (!store_settle_manifest(store, error)) {
        return false;
    }
    if (log->tail.end + room <= log->reserved_offset) {
        return true;
    }
    Error failure = {0};
    return grow(log, log->tail.end + room, error) &&
           (file_sync(&log->tail.file, &failure) || abandon_tail(store, &failure, error));
}

bool log_append(Store *store, const void *bytes, size_t length, Error *error)
{
    Log *log = &store->log;
    assert(log->is_replayed && !store->draft.is_begun);
    if (error_is_set(&log->loss)) {
        return report(&log->loss, error);
    }
    if (!make_room(store, FRAME_BYTES + length + FRAME_BYTES, error) ||
        !file_appender_prepare(&log->tail, FRAME_BYTES, length)) {
        return false;
    }
    uint64_t seed = seed_of_tail(store);
    Frame frame = {log->next_number, length, log->synced_offset, hash_bytes(seed, bytes, length)};
    char frame_bytes[FRAME_BYTES];
    frame_encode(frame, seed, log->tail.end, frame_bytes);

    Error failure;
    error_clear(&failure);
    if (!file_appender_add(&log->tail, frame_bytes, sizeof frame_bytes, &failure) ||
        !file_appender_add(&log->tail, bytes, length, &failure)) {
        return abandon_tail(store, &failure, error);
    }
    log->next_number++;
    return true;
}

/*
 * The first write to a reserved block changes the file's metadata, which a sync must then wait for
 * too. So small groups find their blocks written with zeros, many at a time. A large group bears
 * that cost more easily than being written twice.
 */
static bool fill_ahead(Log *log, Error *error)
{
    static char zeros[FILL_BYTES];
    uint64_t end = log->tail.end;
    if (end + FRAME_BYTES <= log->filled_offset || end - log->synced_offset > SMALL_GROUP_BYTES) {
        return true;
    }
    uint64_t wanted = (end + FILL_BYTES) / BLOCK_BYTES * BLOCK_BYTES;
    log->filled_offset = wanted < log->reserved_offset ? wanted : log->reserved_offset;
    return file_write(&log->tail.file, end, zeros, log->filled_offset - end, error);
}

bool log_sync(Store *store, Error *error)
{
    Log *log = &store->log;
    if (error_is_set(&log->loss)) {
        report(&log->loss, error);
        error_clear(&log->loss);
        return false;
    }
    if (log_is_synced(store)) {
        return true;
    }
    if (!file_appender_flush(&log->tail, error) || !fill_ahead(log, error) ||
        !file_sync(&log->tail.file, error)) {
        log_seal(store);
        return false;
    }
    log->synced_offset = log->tail.end;
    log->next_number_when_synced = log->next_number;

    /* Nothing waits for the mark. Without it, damage to the last group would pass for a tear. */
    Error ignored;
    error_clear(&ignored);
    if (!write_mark(store, &ignored)) {
        log_seal(store);
    }
    return true;
}

bool log_is_synced(const Store *store)
{
    const Log *log = &store->log;
    return log->next_number == log->next_number_when_synced && !error_is_set(&log->loss);
}

uint64_t log_bytes(const Store *store)
{
    const Log *log = &store->log;
    return log->sealed_bytes + (has_open_segment(log) ? log->tail.end - FILE_HEADER_BYTES : 0);
}
