/*
 * Where a target's files lie, and what they are called.
 *
 *   out/readings.csv    ->    out/room=a/readings-2024-03-01T10-00-00-000002.csv
 *                                 |               |                   |
 *                                 partition_by    roll                roll_rows, roll_size
 */
#ifndef WEIR_CONNECT_TARGETS_TARGET_PATH_H
#define WEIR_CONNECT_TARGETS_TARGET_PATH_H

#include "engine/target.h"

typedef struct TargetPath {
    const char *whole;  /* absolute, with no link among its folders */
    const char *folder; /* this and the next two are the parts of that; it ends in a slash */
    const char *stem;
    const char *extension; /* with its dot, or empty */
} TargetPath;

/* Fills in its `path`, and its `file` if that is there. A folder for partitions is made. */
bool target_locate(Target *target, Error *error);

/* Appends `column=value/`. No value can lead out of that folder, or make its name too long. */
void target_path_add_partition(Buffer *path, const char *column, const Vector *values, size_t row,
                               Buffer *scratch);

/* Appends a dash and the start of a period. */
void target_path_add_period(Buffer *path, Time start, int64_t length, TimeKind clock);

/* Makes the folders of `path` that are missing after its first `known_length` bytes. Sets errno. */
bool target_path_make_folders(char *path, size_t known_length);

#endif
