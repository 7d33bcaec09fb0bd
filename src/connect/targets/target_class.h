/* What a connector gives to `targets.c`, and what all targets have in common. */
#ifndef WEIR_CONNECT_TARGETS_TARGET_CLASS_H
#define WEIR_CONNECT_TARGETS_TARGET_CLASS_H

#include <sys/stat.h>

#include "base/words.h"
#include "connect/targets/target_options.h"
#include "connect/targets/target_path.h"

typedef struct TargetClass {
    size_t size; /* of a struct that starts with a Target; all but that is zeroed at first */

    /* NULL in a class whose options are those of files. */
    bool (*configure)(Target *target, const TargetRequest *request, Error *error);

    /* Whether the two, which may be of different classes, must be one target. */
    bool (*meets)(const Target *target, const Target *other);

    bool (*start)(Target *target, Error *error);
    bool (*write)(Target *target, const Batch *rows, Error *error);
    bool (*flush)(Target *target, Error *error);

    /* NULL in a class that has nothing to save. `state` is NULL for the moment of opening. */
    bool (*save)(Target *target, Buffer *state, Error *error);
    bool (*load)(Target *target, WordReader *state);
    bool (*end_replay)(Target *target, Error *error); /* may be NULL in any */

    /* Called also if `start` failed. */
    void (*close)(Target *target);

    /* Frees what `configure` has made, also if that failed. May be NULL. */
    void (*release)(Target *target);
} TargetClass;

struct Target {
    const TargetClass *class;
    weir *engine;
    Target *next;
    size_t holders; /* how many times it was opened and not closed */
    Arena arena;
    const char *name; /* as the user wrote it */
    const PathRules *path_rules;
    TargetOptions options;
    weir_result *result;      /* its columns, with `_time` and `_diff` */
    TargetPath path;          /* zeros unless it writes files */
    struct stat file;         /* of the one file that it writes; zeros if there is none */
    bool was_named_as_source; /* so the file keeps its old contents unless rows come */
    TargetGate *gate;         /* or NULL */
    bool is_under_way;        /* it has been loaded, written or flushed */
    bool is_replaying;
    bool is_behind; /* its disk was full, and it leaves the rest to the next replay */
};

extern const TargetClass STDOUT_TARGET_CLASS;
extern const TargetClass FILE_TARGET_CLASS;
extern const TargetClass SPLIT_TARGET_CLASS;

/* Makes its result, whose rows are in the style of its options. */
bool target_create_result(Target *target, const TargetRequest *request);

/* Passes the rows to the handler of its result, as they are printed. */
bool target_present(Target *target, const Batch *rows, Error *error);

/* Whether the rows of either would make sense under the header of the other. */
bool target_has_same_columns(const Target *target, const Target *other);

/* The `meets` of those that write files. */
bool target_has_same_path(const Target *target, const Target *other);

/* What each of its files starts with. It may be empty. */
const char *target_header(const Target *target);

#endif
