#include "store/folder.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "base/words.h"

enum {
    MAGIC_BYTES = 8,
    COPY_BYTES = 1024 * 1024,
};

static const struct {
    const char *name;
    const char *magic;
} KINDS[] = {
    [FILE_SEGMENT] = {"log-", "WEIR-LOG"},
    [FILE_CHECKPOINT] = {"checkpoint-", "WEIR-CKP"},
    [FILE_MANIFEST] = {"manifest", "WEIR-MAN"},
    [FILE_NEXT_MANIFEST] = {"manifest.next", "WEIR-MAN"},
    [FILE_BACKUP_FLAG] = {"unfinished-backup", "WEIR-BAK"},
};

static const char RESTORE_HINT[] =
    "restore the folder from a backup, or move it away to start with nothing";

static bool has_number(FileKind kind)
{
    return kind == FILE_SEGMENT || kind == FILE_CHECKPOINT;
}

FileName file_name_of(FileId id)
{
    FileName name;
    if (has_number(id.kind)) {
        snprintf(name.text, sizeof name.text, "%s%010" PRIu64, KINDS[id.kind].name, id.number);
    } else {
        snprintf(name.text, sizeof name.text, "%s", KINDS[id.kind].name);
    }
    return name;
}

FileId file_id_of(const char *name)
{
    for (FileKind kind = 0; kind < FILE_FOREIGN; kind++) {
        size_t length = strlen(KINDS[kind].name);
        if (strncmp(name, KINDS[kind].name, length) == 0) {
            FileId id = {kind, strtoull(name + length, NULL, 10)};
            if (strcmp(name, file_name_of(id).text) == 0) {
                return id;
            }
        }
    }
    return (FileId){.kind = FILE_FOREIGN};
}

/* True if there was no failure. `name` is NULL for the folder itself. */
static bool check(const Folder *folder, const char *name, const char *verb, int failure,
                  Error *error)
{
    if (failure == 0) {
        return true;
    }
    char reason[128];
    error_set(error, disk_is_full(failure) ? SQLSTATE_DISK_FULL : SQLSTATE_IO_ERROR,
              "cannot %s \"%s%s%s\": %s", verb, folder->path, name != NULL ? "/" : "",
              name != NULL ? name : "", strerror_r(failure, reason, sizeof reason));
    if (failure == EFBIG) {
        return error_hint(error, "raise the limit on the size of a file (ulimit -f)");
    }
    if (disk_is_full(failure)) {
        return error_hint(error, "make room on the disk, and try again");
    }
    return error_hint(error, "check the disk, and that this user may read and write the folder");
}

static bool check_file(const File *file, const char *verb, int failure, Error *error)
{
    return failure == 0 || check(file->folder, file_name_of(file->id).text, verb, failure, error);
}

static bool lock(const Folder *folder, Error *error)
{
    long holder = 0;
    int failure = folder->disk->lock_folder(folder->disk->context, folder->handle, &holder);
    if (failure != EWOULDBLOCK) {
        return check(folder, NULL, "lock", failure, error);
    }
    char who[40] = "another process";
    if (holder != 0) {
        snprintf(who, sizeof who, "process %ld", holder);
    }
    error_set(error, SQLSTATE_OBJECT_IN_USE, "the folder \"%s\" is in use by %s", folder->path,
              who);
    return error_hint(error, "stop that process, or choose another folder");
}

bool folder_open(Folder *folder, Memory *memory, const Disk *disk, const char *path, Error *error)
{
    *folder = (Folder){memory, disk, memory_copy_text(memory, path), NO_HANDLE};
    if (folder->path == NULL) {
        return false;
    }
    int handle = NO_HANDLE;
    int failure = disk->open_folder(disk->context, path, &handle);
    if (!check(folder, NULL, "open the folder", failure, error)) {
        return false;
    }
    folder->handle = handle;
    return lock(folder, error);
}

void folder_close(Folder *folder)
{
    if (folder->path != NULL && folder->handle != NO_HANDLE) {
        folder->disk->close(folder->disk->context, folder->handle);
    }
    memory_free(folder->path);
    folder->path = NULL;
}

static void count_name(void *context, const char *name)
{
    Census *census = context;
    /* The root of a file system has this, however empty it is. */
    if (strcmp(name, "lost+found") == 0) {
        return;
    }
    FileKind kind = file_id_of(name).kind;
    census->counts[kind]++;
    if (kind == FILE_FOREIGN) {
        census->foreign_name = excerpt_of(name, strlen(name));
    }
}

bool folder_take_census(const Folder *folder, Census *census, Error *error)
{
    const Disk *disk = folder->disk;
    *census = (Census){0};
    int failure = disk->list_folder(disk->context, folder->handle, count_name, census);
    return check(folder, NULL, "list", failure, error);
}

bool folder_sync(const Folder *folder, Error *error)
{
    const Disk *disk = folder->disk;
    return check(folder, NULL, "sync", disk->sync_folder(disk->context, folder->handle), error);
}

bool folder_rename(const Folder *folder, FileId id, FileId new_id, Error *error)
{
    const Disk *disk = folder->disk;
    FileName name = file_name_of(id);
    int failure = disk->rename(disk->context, folder->handle, name.text, file_name_of(new_id).text);
    return check(folder, name.text, "rename", failure, error);
}

void folder_remove(const Folder *folder, FileId id)
{
    folder->disk->remove(folder->disk->context, folder->handle, file_name_of(id).text);
}

bool folder_report_missing(const Folder *folder, FileId id, Error *error)
{
    error_set(error, SQLSTATE_DATA_CORRUPTED, "\"%s/%s\" is missing", folder->path,
              file_name_of(id).text);
    return error_hint(error, "%s", RESTORE_HINT);
}

bool file_report_damage(const File *file, uint64_t offset, const char *what, Error *error)
{
    error_set(error, SQLSTATE_DATA_CORRUPTED, "\"%s/%s\" is damaged at offset %" PRIu64 ": %s",
              file->folder->path, file_name_of(file->id).text, offset, what);
    return error_hint(error, "%s", RESTORE_HINT);
}

static bool open_handle(File *file, const Folder *folder, FileId id, OpenMode mode, Error *error)
{
    const Disk *disk = folder->disk;
    FileName name = file_name_of(id);
    *file = (File){.id = id};
    int failure = disk->open(disk->context, folder->handle, name.text, mode, &file->handle);
    if (failure == ENOENT && mode != OPEN_NEW) {
        folder_report_missing(folder, id, error);
        return false;
    }
    if (failure != 0) {
        check(folder, name.text, mode == OPEN_NEW ? "create" : "open", failure, error);
        return false;
    }
    file->folder = folder;
    return true;
}

bool file_create(File *file, const Folder *folder, FileId id, Error *error)
{
    if (!open_handle(file, folder, id, OPEN_NEW, error)) {
        return false;
    }
    Buffer header;
    buffer_init(&header, folder->memory);
    buffer_append(&header, KINDS[id.kind].magic, MAGIC_BYTES);
    words_put(&header, FORMAT_VERSION);
    words_put(&header, hash_bytes(0, header.bytes, header.length));
    bool ok = !header.failed && file_write(file, 0, header.bytes, header.length, error);
    buffer_release(&header);
    return ok;
}

/* The header has its own checksum, so that a damaged version is not taken for a newer one. */
static bool check_header(const File *file, const char *header, Error *error)
{
    WordReader words = {header + MAGIC_BYTES, FILE_HEADER_BYTES - MAGIC_BYTES, false};
    uint64_t version = words_take(&words);
    uint64_t checksum = words_take(&words);
    if (memcmp(header, KINDS[file->id.kind].magic, MAGIC_BYTES) != 0) {
        return file_report_damage(file, 0, "it does not start as Weir's files do", error);
    }
    if (checksum != hash_bytes(0, header, FILE_HEADER_BYTES - sizeof checksum)) {
        return file_report_damage(file, 0, "the header fails its checksum", error);
    }
    if (version != FORMAT_VERSION) {
        error_set(error, SQLSTATE_NOT_SUPPORTED,
                  "\"%s/%s\" has format version %" PRIu64 ", and this Weir reads version %d",
                  file->folder->path, file_name_of(file->id).text, version, FORMAT_VERSION);
        return error_hint(error, "open the folder with the newer Weir that wrote it");
    }
    return true;
}

bool file_open(File *file, const Folder *folder, FileId id, OpenMode mode, uint64_t *size,
               Error *error)
{
    const Disk *disk = folder->disk;
    Buffer header;
    buffer_init(&header, folder->memory);
    bool ok =
        open_handle(file, folder, id, mode, error) &&
        check_file(file, "measure", disk->measure(disk->context, file->handle, size), error) &&
        file_read(file, 0, FILE_HEADER_BYTES, &header, error) &&
        check_header(file, header.bytes, error);
    buffer_release(&header);
    return ok;
}

void file_close(File *file)
{
    if (file->folder != NULL) {
        file->folder->disk->close(file->folder->disk->context, file->handle);
        file->folder = NULL;
    }
}

bool file_read(const File *file, uint64_t offset, size_t length, Buffer *bytes, Error *error)
{
    const Disk *disk = file->folder->disk;
    char *room = buffer_reserve(bytes, length);
    if (room == NULL) {
        return false;
    }
    for (size_t done = 0, count = 0; done < length; done += count) {
        int failure = disk->read(disk->context, file->handle, offset + done, room + done,
                                 length - done, &count);
        if (!check_file(file, "read", failure, error)) {
            return false;
        }
        if (count == 0) {
            return file_report_damage(file, offset + done, "the file is cut short", error);
        }
    }
    bytes->length += length;
    return true;
}

bool file_write(const File *file, uint64_t offset, const void *bytes, size_t length, Error *error)
{
    const Disk *disk = file->folder->disk;
    for (size_t done = 0, count = 0; done < length; done += count) {
        int failure = disk->write(disk->context, file->handle, offset + done,
                                  (const char *)bytes + done, length - done, &count);
        if (!check_file(file, "write", failure, error)) {
            return false;
        }
    }
    return true;
}

bool file_copy(const File *from, const File *to, uint64_t start, uint64_t end,
               const atomic_bool *is_cancelled, Error *error)
{
    Buffer piece;
    buffer_init(&piece, to->folder->memory);
    bool ok = true;
    for (uint64_t offset = start; ok && offset < end; offset += COPY_BYTES) {
        size_t length = end - offset < COPY_BYTES ? end - offset : COPY_BYTES;
        buffer_clear(&piece);
        if (is_cancelled != NULL && atomic_load(is_cancelled)) {
            ok = error_set(error, SQLSTATE_CANCELED, "the backup was canceled");
        } else {
            ok = file_read(from, offset, length, &piece, error) &&
                 file_write(to, offset, piece.bytes, length, error);
        }
    }
    buffer_release(&piece);
    return ok;
}

bool file_reserve(const File *file, uint64_t size, uint64_t new_size, Error *error)
{
    const Disk *disk = file->folder->disk;
    int failure = disk->reserve(disk->context, file->handle, size, new_size);
    if (failure != 0) {
        file_shorten(file, size);
    }
    return check_file(file, "extend", failure, error);
}

void file_shorten(const File *file, uint64_t size)
{
    const Disk *disk = file->folder->disk;
    disk->truncate(disk->context, file->handle, size);
}

bool file_sync(const File *file, Error *error)
{
    const Disk *disk = file->folder->disk;
    return check_file(file, "sync", disk->sync(disk->context, file->handle), error);
}
