/* The manifest says which files make up a folder. Replacing it is the one atomic step. */
#ifndef WEIR_STORE_MANIFEST_H
#define WEIR_STORE_MANIFEST_H

#include "store/folder.h"

typedef struct ListedFile {
    uint64_t number;
    uint64_t length; /* 0 for a last segment that is still open */
} ListedFile;

typedef struct FileList {
    ListedFile *files;
    size_t count;
    size_t capacity;
} FileList;

typedef struct Manifest {
    uint64_t salt; /* of the checksums of records and parts, so that no input can forge one */
    uint64_t next_file_number;
    uint64_t first_record_number;
    uint64_t index_offset; /* the index of parts runs from here to the end of the last checkpoint */
    uint64_t index_checksum;
    FileList checkpoints;
    FileList segments;
} Manifest;

typedef enum Saving {
    SAVED,
    NOT_SAVED,
    PERHAPS_SAVED, /* a crash may leave either manifest, so the files of both must stay */
} Saving;

bool file_list_add(FileList *list, Memory *memory, ListedFile file);
const ListedFile *file_list_find(const FileList *list, uint64_t number);
ListedFile *file_list_last(const FileList *list);

/* These fill a zeroed manifest, which is to be released even after a failure. */
bool manifest_load(Manifest *manifest, const Folder *folder, Error *error);
bool manifest_copy(Manifest *copy, const Manifest *manifest, Memory *memory);
void manifest_release(Manifest *manifest);

/* The files that it lists must be durable, and their names too. */
Saving manifest_save(const Manifest *manifest, const Folder *folder, Error *error);

/* Removes those of Weir's files that the folder's durable manifest has no use for. */
void manifest_sweep(const Manifest *manifest, const Folder *folder);

#endif
