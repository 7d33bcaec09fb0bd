/* The parts of a split target, and their files. */
#ifndef WEIR_CONNECT_TARGETS_SPLIT_PARTS_H
#define WEIR_CONNECT_TARGETS_SPLIT_PARTS_H

#include "connect/targets/target_census.h"
#include "connect/targets/target_file.h"

typedef struct Part {
    const char *name; /* its path below the target's folder, up to the number */
    size_t number;    /* of its latest file, from 1; 0 if they have none */
    size_t row_count; /* these three are of that file */
    size_t byte_count;
    Progress progress;
    size_t unsynced_number; /* of the first earlier file that no save has synced, or 0 */
    Buffer lines;
    bool is_due;
    struct Part *next_due;
} Part;

typedef struct SplitTarget {
    Target target;
    NameTable names; /* of `parts` */
    Part **parts;
    size_t part_count;
    Part *first_due; /* those that have something to write */
    size_t waiting_bytes;
    TargetCensus census; /* of a replay with `append` */
    Buffer period;       /* what the names of the rows at hand end in */
    Buffer key;
    Buffer path;
    Buffer text;

    /* During a write or a flush. */
    Error *error;
    bool has_failed;
} SplitTarget;

/* Adds it if it is new. NULL if memory runs out. */
Part *split_part_named(SplitTarget *self, const char *name, size_t length);
void split_mark_due(SplitTarget *self, Part *part);

/* A failure sets `has_failed`, and costs only that part's lines. */
void split_write_part(SplitTarget *self, Part *part);
void split_write_due_parts(SplitTarget *self);

/* Finishes the part's file, and turns to its next. False if memory runs out. */
bool split_roll(SplitTarget *self, Part *part);

/* Of its TargetClass. */
bool split_save(Target *target, Buffer *state, Error *error);
bool split_load(Target *target, WordReader *state);
bool split_end_replay(Target *target, Error *error);

#endif
