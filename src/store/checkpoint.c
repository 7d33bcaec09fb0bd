/*
 * Each checkpoint writes one file: the parts that have changed, those that it rescues from files
 * that are mostly dead, and the index of all its parts, old and new.
 */
#include <assert.h>

#include "base/hash.h"
#include "store/internal.h"

enum {
    MOST_OLDER_FILES = 31,
};

bool checkpoint_read(Store *store, PartName name, Buffer *bytes, Error *error)
{
    const Part *part = parts_find(&store->parts, name);
    buffer_clear(bytes);
    return part == NULL ||
           part_read(part, &store->folder, store->manifest.salt, &store->part_file, bytes, error);
}

uint64_t checkpoint_bytes(const Store *store)
{
    uint64_t total = 0;
    for (size_t i = 0; i < store->parts.count; i++) {
        total += store->parts.parts[i].length;
    }
    return total;
}

static void end_draft(Store *store)
{
    file_appender_close(&store->draft.appender);
    parts_release(&store->draft.parts);
    store->draft = (Draft){0};
}

void checkpoint_abandon(Store *store)
{
    if (store->draft.is_begun) {
        folder_remove(&store->folder, store->draft.appender.file.id);
        end_draft(store);
    }
}

bool checkpoint_begin(Store *store, Error *error)
{
    assert(store->log.is_replayed && !store->draft.is_begun);
    FileId id = {FILE_CHECKPOINT, store->manifest.next_file_number++};
    store->draft.is_begun = true;
    if (!file_appender_create(&store->draft.appender, &store->folder, id, error)) {
        checkpoint_abandon(store);
        return false;
    }
    return true;
}

static bool write_part(Draft *draft, Part *part, const void *bytes, Error *error)
{
    part->file_number = draft->appender.file.id.number;
    part->offset = draft->appender.end;
    return file_appender_add(&draft->appender, bytes, part->length, error);
}

bool checkpoint_put(Store *store, PartName name, const void *bytes, size_t length, Error *error)
{
    Draft *draft = &store->draft;
    assert(draft->is_begun);
    Part part = {
        .name = name,
        .length = length,
        .checksum = hash_bytes(store->manifest.salt, bytes, length),
    };
    const Part *latest = parts_find(&store->parts, name);
    bool is_same = latest != NULL && latest->length == length && latest->checksum == part.checksum;
    bool ok = (is_same || write_part(draft, &part, bytes, error)) &&
              parts_add(&draft->parts, store->folder.memory, is_same ? *latest : part);
    draft->has_failed |= !ok;
    return ok;
}

bool checkpoint_keep(Store *store, uint64_t object, Error *error)
{
    (void)error;
    const PartList *latest = &store->parts;
    assert(store->draft.is_begun);
    for (size_t i = parts_seek(latest, (PartName){object, 0});
         i < latest->count && latest->parts[i].name.object == object; i++) {
        if (!parts_add(&store->draft.parts, store->folder.memory, latest->parts[i])) {
            store->draft.has_failed = true;
            return false;
        }
    }
    return true;
}

static uint64_t live_bytes(const PartList *list, uint64_t file_number)
{
    uint64_t total = 0;
    for (size_t i = 0; i < list->count; i++) {
        total += list->parts[i].file_number == file_number ? list->parts[i].length : 0;
    }
    return total;
}

static void drop_shortest(FileList *list)
{
    size_t shortest = 0;
    for (size_t i = 1; i < list->count; i++) {
        if (list->files[i].length < list->files[shortest].length) {
            shortest = i;
        }
    }
    list->count--;
    for (size_t i = shortest; i < list->count; i++) {
        list->files[i] = list->files[i + 1];
    }
}

/* A file stays while half of it is live, so the files take at most twice the room of the parts. */
static bool choose_older_files(const Store *store, FileList *kept)
{
    const FileList *older = &store->manifest.checkpoints;
    for (size_t i = 0; i < older->count; i++) {
        ListedFile file = older->files[i];
        if (live_bytes(&store->draft.parts, file.number) >= file.length / 2 &&
            !file_list_add(kept, store->folder.memory, file)) {
            return false;
        }
    }
    while (kept->count > MOST_OLDER_FILES) {
        drop_shortest(kept);
    }
    return true;
}

static bool rescue_parts(Store *store, const FileList *kept, Error *error)
{
    Draft *draft = &store->draft;
    Buffer bytes;
    buffer_init(&bytes, store->folder.memory);
    bool ok = true;
    for (size_t i = 0; ok && i < draft->parts.count; i++) {
        Part *part = &draft->parts.parts[i];
        if (part->file_number != draft->appender.file.id.number &&
            file_list_find(kept, part->file_number) == NULL) {
            ok = part_read(part, &store->folder, store->manifest.salt, &store->part_file, &bytes,
                           error) &&
                 write_part(draft, part, bytes.bytes, error);
        }
    }
    buffer_release(&bytes);
    file_close(&store->part_file);
    return ok;
}

static bool write_index(Store *store, Manifest *next, Error *error)
{
    FileAppender *appender = &store->draft.appender;
    Buffer index;
    buffer_init(&index, store->folder.memory);
    parts_encode(&store->draft.parts, &index);
    next->index_offset = appender->end;
    next->index_checksum = hash_bytes(next->salt, index.bytes, index.length);
    bool ok = !index.failed && file_appender_add(appender, index.bytes, index.length, error);
    buffer_release(&index);
    return ok;
}

/* Makes the draft's file durable, and lists the checkpoint's files in `next`. */
static bool finish_draft(Store *store, Manifest *next, Error *error)
{
    FileAppender *appender = &store->draft.appender;
    if (store->draft.has_failed) {
        return error_set(error, SQLSTATE_WRONG_STATE, "the checkpoint lacks a part that failed");
    }
    if (!parts_sort(&store->draft.parts)) {
        return error_set(error, SQLSTATE_WRONG_STATE, "the checkpoint has two parts of one name");
    }
    return choose_older_files(store, &next->checkpoints) &&
           rescue_parts(store, &next->checkpoints, error) && write_index(store, next, error) &&
           file_list_add(&next->checkpoints, store->folder.memory,
                         (ListedFile){appender->file.id.number, appender->end}) &&
           file_appender_flush(appender, error) && file_sync(&appender->file, error) &&
           folder_sync(&store->folder, error);
}

static void adopt(Store *store, const Manifest *next)
{
    manifest_release(&store->manifest);
    store->manifest = *next;
    store->is_manifest_stale = false;
    parts_release(&store->parts);
    store->parts = store->draft.parts;
    store->draft.parts = (PartList){0};
    end_draft(store);
    log_forget(store);
    manifest_sweep(&store->manifest, &store->folder);
}

bool checkpoint_commit(Store *store, Error *error)
{
    assert(store->draft.is_begun);
    Manifest next = {
        .salt = store->manifest.salt,
        .next_file_number = store->manifest.next_file_number,
        .first_record_number = store->log.next_number,
    };
    Saving saving =
        finish_draft(store, &next, error) ? manifest_save(&next, &store->folder, error) : NOT_SAVED;
    if (saving == SAVED) {
        adopt(store, &next);
        return true;
    }
    manifest_release(&next);
    if (saving == PERHAPS_SAVED) {
        /* The draft's file can go only once the old manifest is surely back. */
        store->is_manifest_stale = true;
        if (!store_settle_manifest(store, error)) {
            end_draft(store);
        }
    }
    checkpoint_abandon(store);
    return false;
}
