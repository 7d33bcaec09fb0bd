#include "store/parts.h"

#include <stdlib.h>

#include "base/hash.h"
#include "base/words.h"

enum {
    PART_WORDS = 6,
};

bool parts_add(PartList *list, Memory *memory, Part part)
{
    if (!memory_reserve(memory, &list->parts, &list->capacity, list->count + 1, sizeof part)) {
        return false;
    }
    list->parts[list->count++] = part;
    return true;
}

void parts_release(PartList *list)
{
    memory_free(list->parts);
    *list = (PartList){0};
}

static int compare_names(PartName left, PartName right)
{
    if (left.object != right.object) {
        return left.object < right.object ? -1 : 1;
    }
    return (left.number > right.number) - (left.number < right.number);
}

static int compare_parts(const void *left, const void *right)
{
    return compare_names(((const Part *)left)->name, ((const Part *)right)->name);
}

static bool is_ascending(const PartList *list)
{
    for (size_t i = 1; i < list->count; i++) {
        if (compare_parts(&list->parts[i - 1], &list->parts[i]) >= 0) {
            return false;
        }
    }
    return true;
}

bool parts_sort(PartList *list)
{
    if (list->count > 1) {
        qsort(list->parts, list->count, sizeof *list->parts, compare_parts);
    }
    return is_ascending(list);
}

size_t parts_seek(const PartList *list, PartName name)
{
    size_t low = 0;
    size_t high = list->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (compare_names(list->parts[middle].name, name) < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

const Part *parts_find(const PartList *list, PartName name)
{
    size_t place = parts_seek(list, name);
    bool is_found = place < list->count && compare_names(list->parts[place].name, name) == 0;
    return is_found ? &list->parts[place] : NULL;
}

void parts_encode(const PartList *list, Buffer *index)
{
    words_put(index, list->count);
    for (size_t i = 0; i < list->count; i++) {
        const Part *part = &list->parts[i];
        words_put(index, part->name.object);
        words_put(index, part->name.number);
        words_put(index, part->file_number);
        words_put(index, part->offset);
        words_put(index, part->length);
        words_put(index, part->checksum);
    }
}

static Part take_part(WordReader *words)
{
    Part part;
    part.name.object = words_take(words);
    part.name.number = (uint32_t)words_take(words);
    part.file_number = words_take(words);
    part.offset = words_take(words);
    part.length = words_take(words);
    part.checksum = words_take(words);
    return part;
}

static bool lies_in_a_file(const Part *part, const Manifest *manifest)
{
    const ListedFile *file = file_list_find(&manifest->checkpoints, part->file_number);
    return file != NULL && part->offset <= file->length &&
           part->length <= file->length - part->offset;
}

static bool decode(PartList *list, const File *file, const Manifest *manifest, const Buffer *index,
                   Error *error)
{
    uint64_t offset = manifest->index_offset;
    if (hash_bytes(manifest->salt, index->bytes, index->length) != manifest->index_checksum) {
        return file_report_damage(file, offset, "the index fails its checksum", error);
    }
    WordReader words = {index->bytes, index->length, false};
    size_t count = words_take_count(&words, PART_WORDS);
    bool is_sound = true;
    for (size_t i = 0; is_sound && i < count; i++) {
        Part part = take_part(&words);
        is_sound = lies_in_a_file(&part, manifest);
        if (!parts_add(list, index->memory, part)) {
            return false;
        }
    }
    if (!is_sound || !words_are_finished(&words) || !is_ascending(list)) {
        return file_report_damage(file, offset, "the index disagrees with the manifest", error);
    }
    return true;
}

bool parts_load(PartList *list, const Folder *folder, const Manifest *manifest, Error *error)
{
    const FileList *files = &manifest->checkpoints;
    Buffer index;
    buffer_init(&index, folder->memory);
    bool ok = true;
    for (size_t i = 0; ok && i < files->count; i++) {
        ListedFile listed = files->files[i];
        File file;
        uint64_t size = 0;
        ok = file_open(&file, folder, (FileId){FILE_CHECKPOINT, listed.number}, OPEN_TO_READ, &size,
                       error);
        if (ok && size < listed.length) {
            ok = file_report_damage(&file, size, "the file is cut short", error);
        }
        if (ok && i + 1 == files->count) {
            uint64_t offset = manifest->index_offset;
            ok = file_read(&file, offset, listed.length - offset, &index, error) &&
                 decode(list, &file, manifest, &index, error);
        }
        file_close(&file);
    }
    buffer_release(&index);
    return ok;
}

bool part_read(const Part *part, const Folder *folder, uint64_t salt, File *file, Buffer *bytes,
               Error *error)
{
    buffer_clear(bytes);
    if (file->folder == NULL || file->id.number != part->file_number) {
        FileId id = {FILE_CHECKPOINT, part->file_number};
        uint64_t size = 0;
        file_close(file);
        if (!file_open(file, folder, id, OPEN_TO_READ, &size, error)) {
            file_close(file);
            return false;
        }
    }
    if (!file_read(file, part->offset, part->length, bytes, error)) {
        return false;
    }
    if (hash_bytes(salt, bytes->bytes, bytes->length) != part->checksum) {
        buffer_clear(bytes);
        return file_report_damage(file, part->offset, "a part fails its checksum", error);
    }
    return true;
}
