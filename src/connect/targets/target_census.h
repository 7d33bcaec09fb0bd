/*
 * The files that a split target with `append` may yet come to, and their lengths at a save.
 *
 * Nothing else could tell a replay which of a file's rows were there before it was first written.
 */
#ifndef WEIR_CONNECT_TARGETS_TARGET_CENSUS_H
#define WEIR_CONNECT_TARGETS_TARGET_CENSUS_H

#include "base/words.h"
#include "connect/targets/target_class.h"
#include "format/name_table.h"

/* All zeros is one that has not been loaded. */
typedef struct TargetCensus {
    const char *bytes; /* as they were taken: each file's path below the folder, and its length */
    size_t length;
    NameTable files; /* whose `index` is a length */
} TargetCensus;

/* Appends what the target's folder holds now. Returns 0 or an errno. */
int target_census_take(const Target *target, Buffer *bytes);

bool target_census_load(TargetCensus *census, const char *bytes, size_t length, Arena *arena);

/* Whether the file at a whole path was there. If not, its length is 0. */
bool target_census_find(const TargetCensus *census, const Target *target, const char *path,
                        uint64_t *length);

#endif
