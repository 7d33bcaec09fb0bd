/* The index of a checkpoint: where each of its parts lies. */
#ifndef WEIR_STORE_PARTS_H
#define WEIR_STORE_PARTS_H

#include "store/manifest.h"
#include "store/store.h"

typedef struct Part {
    PartName name;
    uint64_t file_number;
    uint64_t offset;
    uint64_t length;
    uint64_t checksum;
} Part;

typedef struct PartList {
    Part *parts;
    size_t count;
    size_t capacity;
} PartList;

bool parts_add(PartList *list, Memory *memory, Part part);
void parts_release(PartList *list);

/* Puts them in the order of their names. False if two have the same. */
bool parts_sort(PartList *list);

/* These take a sorted list. The first gives the place of the first part that is not before `name`.
 */
size_t parts_seek(const PartList *list, PartName name);
const Part *parts_find(const PartList *list, PartName name);
void parts_encode(const PartList *list, Buffer *index);

/* Reads the index, and checks that each file of the checkpoint is there in its full length. */
bool parts_load(PartList *list, const Folder *folder, const Manifest *manifest, Error *error);

/* Replaces `bytes` with the part, checked. `file` stays open for the next call, or is closed. */
bool part_read(const Part *part, const Folder *folder, uint64_t salt, File *file, Buffer *bytes,
               Error *error);

#endif
