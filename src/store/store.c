#include "base/hash.h"
#include "store/internal.h"

static bool start_new_folder(Store *store, const Census *census, Error *error)
{
    const Folder *folder = &store->folder;
    if (census->counts[FILE_SEGMENT] + census->counts[FILE_CHECKPOINT] > 0) {
        return folder_report_missing(folder, (FileId){.kind = FILE_MANIFEST}, error);
    }
    if (census->counts[FILE_FOREIGN] > 0) {
        error_set(error, SQLSTATE_WRONG_STATE, "\"%s\" is not a data folder, and is not empty",
                  folder->path);
        error_detail(error, "it holds \"%s\", and no manifest", census->foreign_name.text);
        return error_hint(error, "name a folder that is new or empty, or one that Weir has made");
    }
    store->manifest = (Manifest){
        .salt = hash_random_seed(),
        .next_file_number = 1,
        .first_record_number = 1,
    };
    return manifest_save(&store->manifest, folder, error) == SAVED;
}

static bool load(Store *store, Error *error)
{
    const Folder *folder = &store->folder;
    Census census;
    if (!folder_take_census(folder, &census, error)) {
        return false;
    }
    if (census.counts[FILE_MANIFEST] > 0) {
        return manifest_load(&store->manifest, folder, error) &&
               parts_load(&store->parts, folder, &store->manifest, error);
    }
    if (census.counts[FILE_BACKUP_FLAG] > 0) {
        error_set(error, SQLSTATE_DATA_CORRUPTED, "\"%s\" is a backup that was never finished",
                  folder->path);
        return error_hint(error, "make the backup again");
    }
    return start_new_folder(store, &census, error);
}

Store *store_open(Memory *memory, const Disk *disk, const char *path, Error *error)
{
    Store *store = memory_allocate_zeroed(memory, 1, sizeof *store);
    if (store == NULL) {
        return NULL;
    }
    if (!folder_open(&store->folder, memory, disk, path, error) || !load(store, error)) {
        store_close(store);
        return NULL;
    }
    return store;
}

void store_close(Store *store)
{
    if (store == NULL) {
        return;
    }
    checkpoint_abandon(store);
    Error ignored = {0};
    store_settle_manifest(store, &ignored);
    log_seal(store);
    file_close(&store->part_file);
    parts_release(&store->parts);
    manifest_release(&store->manifest);
    folder_close(&store->folder);
    memory_free(store);
}

bool store_settle_manifest(Store *store, Error *error)
{
    if (store->is_manifest_stale) {
        store->is_manifest_stale = manifest_save(&store->manifest, &store->folder, error) != SAVED;
    }
    return !store->is_manifest_stale;
}
