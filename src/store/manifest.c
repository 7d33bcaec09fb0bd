#include "store/manifest.h"

#include "base/hash.h"
#include "base/words.h"

enum {
    LARGEST_MANIFEST_BYTES = 64 * 1024 * 1024,
};

static const FileId CURRENT = {.kind = FILE_MANIFEST};
static const FileId NEXT = {.kind = FILE_NEXT_MANIFEST};

bool file_list_add(FileList *list, Memory *memory, ListedFile file)
{
    if (!memory_reserve(memory, &list->files, &list->capacity, list->count + 1, sizeof file)) {
        return false;
    }
    list->files[list->count++] = file;
    return true;
}

const ListedFile *file_list_find(const FileList *list, uint64_t number)
{
    for (size_t i = 0; i < list->count; i++) {
        if (list->files[i].number == number) {
            return &list->files[i];
        }
    }
    return NULL;
}

ListedFile *file_list_last(const FileList *list)
{
    return &list->files[list->count - 1];
}

static bool take_list(FileList *list, Memory *memory, WordReader *words)
{
    size_t count = words_take_count(words, 2);
    for (size_t i = 0; i < count; i++) {
        ListedFile file;
        file.number = words_take(words);
        file.length = words_take(words);
        if (!file_list_add(list, memory, file)) {
            return false;
        }
    }
    return true;
}

static bool is_sound_list(const FileList *list, uint64_t next_number, bool may_end_open)
{
    uint64_t previous = 0;
    for (size_t i = 0; i < list->count; i++) {
        ListedFile file = list->files[i];
        bool is_open = may_end_open && i + 1 == list->count && file.length == 0;
        if (file.number <= previous || file.number >= next_number ||
            (file.length < FILE_HEADER_BYTES && !is_open)) {
            return false;
        }
        previous = file.number;
    }
    return true;
}

static bool is_sound(const Manifest *manifest)
{
    const FileList *checkpoints = &manifest->checkpoints;
    uint64_t next_number = manifest->next_file_number;
    return next_number > 0 && next_number <= INT64_MAX && manifest->first_record_number > 0 &&
           manifest->first_record_number <= INT64_MAX &&
           is_sound_list(checkpoints, next_number, false) &&
           is_sound_list(&manifest->segments, next_number, true) &&
           (checkpoints->count == 0 ||
            manifest->index_offset < file_list_last(checkpoints)->length);
}

static bool decode(Manifest *manifest, const File *file, const Buffer *bytes, Error *error)
{
    WordReader whole = {bytes->bytes, bytes->length, false};
    WordReader words = {0};
    words.bytes = words_take_bytes(&whole, &words.length);
    if (words_take(&whole) != hash_bytes(0, words.bytes, words.length) ||
        !words_are_finished(&whole)) {
        return file_report_damage(file, FILE_HEADER_BYTES, "it fails its checksum", error);
    }
    manifest->salt = words_take(&words);
    manifest->next_file_number = words_take(&words);
    manifest->first_record_number = words_take(&words);
    manifest->index_offset = words_take(&words);
    manifest->index_checksum = words_take(&words);
    if (!take_list(&manifest->checkpoints, bytes->memory, &words) ||
        !take_list(&manifest->segments, bytes->memory, &words)) {
        return false;
    }
    if (!words_are_finished(&words) || !is_sound(manifest)) {
        return file_report_damage(file, FILE_HEADER_BYTES, "its fields disagree", error);
    }
    return true;
}

bool manifest_load(Manifest *manifest, const Folder *folder, Error *error)
{
    File file;
    uint64_t size = 0;
    Buffer bytes;
    buffer_init(&bytes, folder->memory);
    bool ok = file_open(&file, folder, CURRENT, OPEN_TO_READ, &size, error);
    if (ok && size > LARGEST_MANIFEST_BYTES) {
        ok = file_report_damage(&file, LARGEST_MANIFEST_BYTES, "it is too long", error);
    }
    ok = ok && file_read(&file, FILE_HEADER_BYTES, size - FILE_HEADER_BYTES, &bytes, error) &&
         decode(manifest, &file, &bytes, error);
    buffer_release(&bytes);
    file_close(&file);
    return ok;
}

static bool copy_list(FileList *copy, const FileList *list, Memory *memory)
{
    for (size_t i = 0; i < list->count; i++) {
        if (!file_list_add(copy, memory, list->files[i])) {
            return false;
        }
    }
    return true;
}

bool manifest_copy(Manifest *copy, const Manifest *manifest, Memory *memory)
{
    *copy = *manifest;
    copy->checkpoints = (FileList){0};
    copy->segments = (FileList){0};
    return copy_list(&copy->checkpoints, &manifest->checkpoints, memory) &&
           copy_list(&copy->segments, &manifest->segments, memory);
}

void manifest_release(Manifest *manifest)
{
    memory_free(manifest->checkpoints.files);
    memory_free(manifest->segments.files);
    *manifest = (Manifest){0};
}

static void put_list(Buffer *bytes, const FileList *list)
{
    words_put(bytes, list->count);
    for (size_t i = 0; i < list->count; i++) {
        words_put(bytes, list->files[i].number);
        words_put(bytes, list->files[i].length);
    }
}

static bool encode(const Manifest *manifest, Buffer *bytes)
{
    Buffer body;
    buffer_init(&body, bytes->memory);
    words_put(&body, manifest->salt);
    words_put(&body, manifest->next_file_number);
    words_put(&body, manifest->first_record_number);
    words_put(&body, manifest->index_offset);
    words_put(&body, manifest->index_checksum);
    put_list(&body, &manifest->checkpoints);
    put_list(&body, &manifest->segments);

    words_put_bytes(bytes, body.bytes, body.length);
    words_put(bytes, hash_bytes(0, body.bytes, body.length));
    bool ok = !body.failed && !bytes->failed;
    buffer_release(&body);
    return ok;
}

Saving manifest_save(const Manifest *manifest, const Folder *folder, Error *error)
{
    File file = {0};
    Buffer bytes;
    buffer_init(&bytes, folder->memory);
    bool is_written = encode(manifest, &bytes) && file_create(&file, folder, NEXT, error) &&
                      file_write(&file, FILE_HEADER_BYTES, bytes.bytes, bytes.length, error) &&
                      file_sync(&file, error);
    file_close(&file);
    buffer_release(&bytes);
    if (!is_written) {
        folder_remove(folder, NEXT);
        return NOT_SAVED;
    }
    bool is_durable = folder_rename(folder, NEXT, CURRENT, error) && folder_sync(folder, error);
    return is_durable ? SAVED : PERHAPS_SAVED;
}

typedef struct Sweep {
    const Manifest *manifest;
    const Folder *folder;
} Sweep;

static bool is_leftover(const Manifest *manifest, FileId id)
{
    switch (id.kind) {
    case FILE_SEGMENT:
        return file_list_find(&manifest->segments, id.number) == NULL;
    case FILE_CHECKPOINT:
        return file_list_find(&manifest->checkpoints, id.number) == NULL;
    default:
        return id.kind == FILE_NEXT_MANIFEST;
    }
}

static void sweep_name(void *context, const char *name)
{
    const Sweep *sweep = context;
    FileId id = file_id_of(name);
    if (is_leftover(sweep->manifest, id)) {
        folder_remove(sweep->folder, id);
    }
}

void manifest_sweep(const Manifest *manifest, const Folder *folder)
{
    Sweep sweep = {manifest, folder};
    folder->disk->list_folder(folder->disk->context, folder->handle, sweep_name, &sweep);
}
