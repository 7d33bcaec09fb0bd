/* A locked folder and its files: their names, their common header, and what is said of a failure.
 */
#ifndef WEIR_STORE_FOLDER_H
#define WEIR_STORE_FOLDER_H

#include "base/buffer.h"
#include "base/disk.h"
#include "base/error.h"

enum {
    FORMAT_VERSION = 1,
    FILE_HEADER_BYTES = 24,
};

typedef enum FileKind {
    FILE_SEGMENT,
    FILE_CHECKPOINT,
    FILE_MANIFEST,
    FILE_NEXT_MANIFEST,
    FILE_BACKUP_FLAG,
    FILE_FOREIGN,
} FileKind;

/* Only segments and checkpoint files have a number. */
typedef struct FileId {
    FileKind kind;
    uint64_t number;
} FileId;

typedef struct FileName {
    char text[40];
} FileName;

typedef struct Folder {
    Memory *memory;
    const Disk *disk;
    char *path; /* NULL unless it is open */
    int handle;
} Folder;

typedef struct File {
    const Folder *folder; /* NULL unless it is open */
    FileId id;
    int handle;
} File;

/* What a folder holds. */
typedef struct Census {
    size_t counts[FILE_FOREIGN + 1];
    Excerpt foreign_name; /* of one */
} Census;

FileName file_name_of(FileId id);
FileId file_id_of(const char *name);

/* Makes it if need be, and locks it. It is to be closed even after a failure. */
bool folder_open(Folder *folder, Memory *memory, const Disk *disk, const char *path, Error *error);
void folder_close(Folder *folder);

bool folder_take_census(const Folder *folder, Census *census, Error *error);
bool folder_sync(const Folder *folder, Error *error);
bool folder_rename(const Folder *folder, FileId id, FileId new_id, Error *error);

/* A file that stays is a leftover, which a later sweep finds. */
void folder_remove(const Folder *folder, FileId id);

/* Makes a file that holds just its header. It is to be closed even after a failure. */
bool file_create(File *file, const Folder *folder, FileId id, Error *error);

/* Opens a file that must be there, checks its header, and gives its size. It is closed likewise. */
bool file_open(File *file, const Folder *folder, FileId id, OpenMode mode, uint64_t *size,
               Error *error);
void file_close(File *file);

/* Adds `length` bytes to the buffer. A file that ends before them is damaged. */
bool file_read(const File *file, uint64_t offset, size_t length, Buffer *bytes, Error *error);
bool file_write(const File *file, uint64_t offset, const void *bytes, size_t length, Error *error);

/* Copies the bytes from `start` up to `end`, to the same place. `is_cancelled` may be NULL. */
bool file_copy(const File *from, const File *to, uint64_t start, uint64_t end,
               const atomic_bool *is_cancelled, Error *error);

/* After a failure it has its old size, as far as the disk allows. */
bool file_reserve(const File *file, uint64_t size, uint64_t new_size, Error *error);

/* Gives back the room past `size`, if the disk allows. */
void file_shorten(const File *file, uint64_t size);
bool file_sync(const File *file, Error *error);

/* These return false. */
bool file_report_damage(const File *file, uint64_t offset, const char *what, Error *error);
bool folder_report_missing(const Folder *folder, FileId id, Error *error);

#endif
