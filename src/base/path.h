/*
 * Where the paths in SQL start, and how far they may lead.
 *
 * Under a limit a path is followed a name at a time, and is refused at the first step that would
 * leave the folder. Nothing outside is looked at, so a refusal says nothing of what is there.
 */
#ifndef WEIR_BASE_PATH_H
#define WEIR_BASE_PATH_H

#include "base/arena.h"
#include "base/error.h"

#define SQLSTATE_PATH_REFUSED "42501"

typedef enum PathUse {
    PATH_OF_FILE,
    PATH_OF_PLUGIN,
    PATH_USE_COUNT,
} PathUse;

typedef struct PathLimit {
    const char *folder;   /* absolute, with no links. NULL for no limit, and "" to allow nothing */
    const char *spelling; /* the same as it was given, which an absolute path may start with */
} PathLimit;

/* All zeros allows everything, from the working directory. */
typedef struct PathRules {
    const char *directory; /* where relative paths start if there is no limit; may be NULL */
    PathLimit limits[PATH_USE_COUNT];
} PathRules;

/* `folder` must be there, or be empty. */
bool path_limit_init(PathLimit *limit, const char *folder, Arena *arena, Error *error);

static inline bool path_is_limited(const PathRules *rules, PathUse use)
{
    return rules->limits[use].folder != NULL;
}

/* Where relative paths start. NULL for the working directory. */
const char *path_directory(const PathRules *rules, PathUse use);

/* Whether the rules allow the path. What it names need not be there yet. */
bool path_check(const PathRules *rules, PathUse use, const char *name, Error *error);

bool path_is_standard_input(const char *name);

/* For `stdin` and `stdout`, which any limit on files refuses. */
bool path_check_standard(const PathRules *rules, const char *name, Error *error);

/* Checks the path, and gives it in a form that can be opened. NULL on failure. */
const char *path_find(const PathRules *rules, PathUse use, const char *name, Arena *arena,
                      Error *error);

#endif
