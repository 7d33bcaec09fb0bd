/*
 * A backup holds the store's files open, so they stay readable when the store removes them, and it
 * shares nothing else with the store. What is synced of a file never changes.
 *
 * The copy gets its manifest last. Until then a flag tells it from a folder that is new.
 */
#include <assert.h>

#include "store/internal.h"

typedef struct HeldFile {
    File file;
    uint64_t length;
} HeldFile;

struct Backup {
    Folder source; /* just for its name and its disk */
    Folder folder;
    Manifest manifest;
    HeldFile *held;
    size_t held_count;
};

static const FileId FLAG = {.kind = FILE_BACKUP_FLAG};

static bool hold_files(Backup *backup, const Store *store, FileKind kind, const FileList *list,
                       Error *error)
{
    for (size_t i = 0; i < list->count; i++) {
        HeldFile *held = &backup->held[backup->held_count++];
        FileId id = {kind, list->files[i].number};
        uint64_t size = 0;
        if (!file_open(&held->file, &store->folder, id, OPEN_TO_READ, &size, error)) {
            return false;
        }
        held->file.folder = &backup->source;
        held->length = list->files[i].length;
    }
    return true;
}

static bool hold_store(Backup *backup, const Store *store, Error *error)
{
    Memory *memory = store->folder.memory;
    Manifest *manifest = &backup->manifest;
    backup->source = store->folder;
    backup->source.handle = NO_HANDLE;
    backup->source.path = memory_copy_text(memory, store->folder.path);
    if (backup->source.path == NULL || !manifest_copy(manifest, &store->manifest, memory)) {
        return false;
    }
    if (manifest->segments.count > 0 && file_list_last(&manifest->segments)->length == 0) {
        file_list_last(&manifest->segments)->length = store->log.synced_offset;
    }
    size_t count = manifest->checkpoints.count + manifest->segments.count;
    backup->held = memory_allocate_zeroed(memory, count + 1, sizeof *backup->held);
    return backup->held != NULL &&
           hold_files(backup, store, FILE_CHECKPOINT, &manifest->checkpoints, error) &&
           hold_files(backup, store, FILE_SEGMENT, &manifest->segments, error);
}

/* What an unfinished backup has left may be written over. */
static bool check_is_vacant(const Folder *folder, Error *error)
{
    Census census;
    if (!folder_take_census(folder, &census, error)) {
        return false;
    }
    const size_t *counts = census.counts;
    size_t copy_count = counts[FILE_SEGMENT] + counts[FILE_CHECKPOINT];
    if (counts[FILE_MANIFEST] + counts[FILE_FOREIGN] > 0 ||
        (copy_count > 0 && counts[FILE_BACKUP_FLAG] == 0)) {
        error_set(error, SQLSTATE_WRONG_STATE, "the folder \"%s\" is not empty", folder->path);
        return error_hint(error, "a backup needs a folder that is new or empty");
    }
    return true;
}

static bool raise_flag(const Folder *folder, Error *error)
{
    File flag;
    bool ok = file_create(&flag, folder, FLAG, error) && folder_sync(folder, error);
    file_close(&flag);
    return ok;
}

Backup *backup_begin(Store *store, const char *path, Error *error)
{
    assert(store->log.is_replayed);
    const Folder *source = &store->folder;
    Backup *backup = memory_allocate_zeroed(source->memory, 1, sizeof *backup);
    if (backup == NULL) {
        return NULL;
    }
    if (!hold_store(backup, store, error) ||
        !folder_open(&backup->folder, source->memory, source->disk, path, error) ||
        !check_is_vacant(&backup->folder, error) || !raise_flag(&backup->folder, error)) {
        backup_free(backup);
        return NULL;
    }
    return backup;
}

static bool copy_files(const Backup *backup, const atomic_bool *is_cancelled, Error *error)
{
    bool ok = true;
    for (size_t i = 0; ok && i < backup->held_count; i++) {
        const HeldFile *held = &backup->held[i];
        File copy;
        ok = file_create(&copy, &backup->folder, held->file.id, error) &&
             file_copy(&held->file, &copy, FILE_HEADER_BYTES, held->length, is_cancelled, error) &&
             file_sync(&copy, error);
        file_close(&copy);
    }
    return ok && folder_sync(&backup->folder, error);
}

/* Damage is better found now than when the backup is needed. */
static bool check_copy(const Backup *backup, Error *error)
{
    const Folder *folder = &backup->folder;
    PartList list = {0};
    File file = {0};
    Buffer bytes;
    buffer_init(&bytes, folder->memory);
    LogEnd end;
    bool ok = segments_read(folder, &backup->manifest, NULL, NULL, &end, error) &&
              parts_load(&list, folder, &backup->manifest, error);
    for (size_t i = 0; ok && i < list.count; i++) {
        ok = part_read(&list.parts[i], folder, backup->manifest.salt, &file, &bytes, error);
    }
    buffer_release(&bytes);
    file_close(&file);
    parts_release(&list);
    return ok || error_detail(error, "it is a copy of the file in \"%s\"", backup->source.path);
}

bool backup_run(Backup *backup, const atomic_bool *is_cancelled, Error *error)
{
    const Folder *folder = &backup->folder;
    const Manifest nothing = {0};
    manifest_sweep(&nothing, folder);
    bool is_copied = copy_files(backup, is_cancelled, error) && check_copy(backup, error);
    Saving saving = is_copied ? manifest_save(&backup->manifest, folder, error) : NOT_SAVED;
    if (saving == SAVED) {
        folder_remove(folder, FLAG);
    } else if (saving == NOT_SAVED) {
        manifest_sweep(&nothing, folder);
    }
    return saving == SAVED;
}

void backup_free(Backup *backup)
{
    if (backup == NULL) {
        return;
    }
    for (size_t i = 0; i < backup->held_count; i++) {
        file_close(&backup->held[i].file);
    }
    memory_free(backup->held);
    manifest_release(&backup->manifest);
    folder_close(&backup->folder);
    folder_close(&backup->source);
    memory_free(backup);
}
