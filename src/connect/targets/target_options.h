/* The WITH options of files and `stdout`. */
#ifndef WEIR_CONNECT_TARGETS_TARGET_OPTIONS_H
#define WEIR_CONNECT_TARGETS_TARGET_OPTIONS_H

#include "engine/target.h"

typedef struct TargetOptions {
    TextStyle style;
    bool appends;
    size_t *partition_columns; /* among those of the target's result */
    size_t partition_count;

    /* 0 where none was given. */
    int64_t roll_ticks;
    size_t roll_rows;
    size_t roll_bytes;
} TargetOptions;

/* Whether they ask for more than one file. */
bool target_options_split_files(const AstTarget *ast);

/* Reads all but `partition_by`, for which the columns must be known. */
bool target_options_read(TargetOptions *options, const TargetRequest *request, bool is_file,
                         Arena *arena, Error *error);
bool target_options_find_partitions(TargetOptions *options, const AstTarget *ast,
                                    const weir_result *result, Arena *arena, Error *error);

/* An option that keeps two targets from sharing their files, or NULL. */
const char *target_options_difference(const TargetOptions *left, const TargetOptions *right);

#endif
