#include "base/path.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MOST_LINKS = 40, /* as in Linux */
};

/* A way down from a limit's folder. */
typedef struct Walk {
    const PathLimit *limit;
    size_t folder_length;
    char place[PATH_MAX]; /* how far it has come: no link, and no slash at the end */
    char rest[PATH_MAX];
    int link_count;
} Walk;

bool path_limit_init(PathLimit *limit, const char *folder, Arena *arena, Error *error)
{
    char resolved[PATH_MAX] = "";
    struct stat status;
    if (folder[0] != '\0' && (realpath(folder, resolved) == NULL || stat(resolved, &status) != 0 ||
                              !S_ISDIR(status.st_mode))) {
        error_set(error, SQLSTATE_UNDEFINED_FILE, "there is no folder \"%s\" that can be reached",
                  folder);
        return error_hint(error, "make it first, or correct the path");
    }
    limit->folder = arena_copy_text(arena, resolved, strlen(resolved));
    limit->spelling =
        folder[0] == '/' ? arena_copy_text(arena, folder, strlen(folder)) : limit->folder;
    return limit->folder != NULL && limit->spelling != NULL;
}

const char *path_directory(const PathRules *rules, PathUse use)
{
    const char *directory =
        path_is_limited(rules, use) ? rules->limits[use].folder : rules->directory;
    return directory != NULL && directory[0] != '\0' ? directory : NULL;
}

/* Moves to the next name in a path that is not ".", and gives its length: 0 at the end. */
static size_t next_name(const char **path)
{
    for (;; (*path)++) {
        *path += strspn(*path, "/");
        size_t length = strcspn(*path, "/");
        if (length != 1 || **path != '.') {
            return length;
        }
    }
}

/* What follows the folder in an absolute path. NULL if that does not start with it. */
static const char *skip_folder(const char *path, const char *folder)
{
    for (size_t length = next_name(&folder); length > 0; length = next_name(&folder)) {
        if (next_name(&path) != length || memcmp(path, folder, length) != 0) {
            return NULL;
        }
        path += length;
        folder += length;
    }
    return path;
}

/* Makes `path`, and then `after`, the rest of the way. */
static bool turn_to(Walk *walk, const char *path, const char *after)
{
    if (path[0] == '/') {
        const char *inside = skip_folder(path, walk->limit->folder);
        path = inside != NULL ? inside : skip_folder(path, walk->limit->spelling);
        walk->place[walk->folder_length] = '\0';
    }
    char rest[PATH_MAX];
    if (path == NULL || snprintf(rest, sizeof rest, "%s/%s", path, after) >= (int)sizeof rest) {
        return false;
    }
    memcpy(walk->rest, rest, strlen(rest) + 1);
    return true;
}

static bool step_up(Walk *walk)
{
    if (strlen(walk->place) == walk->folder_length) {
        return walk->folder_length == 0;
    }
    *strrchr(walk->place, '/') = '\0';
    return true;
}

/* Goes to the name at `*next`, or to the start of where it leads if it is a link. */
static bool step_down(Walk *walk, const char **next, size_t length)
{
    size_t parent_length = strlen(walk->place);
    if (parent_length + 1 + length >= sizeof walk->place) {
        return false;
    }
    snprintf(walk->place + parent_length, length + 2, "/%.*s", (int)length, *next);
    *next += length;

    /* It is no link, or else whoever opens it gets no further than this call did. */
    char target[PATH_MAX];
    ssize_t target_length = readlink(walk->place, target, sizeof target - 1);
    if (target_length < 0) {
        return errno == EINVAL || errno == ENOENT || errno == ENOTDIR || errno == EACCES ||
               errno == ENAMETOOLONG;
    }
    target[target_length] = '\0';
    walk->place[parent_length] = '\0';
    bool is_followed = ++walk->link_count <= MOST_LINKS && turn_to(walk, target, *next);
    *next = walk->rest;
    return is_followed;
}

static bool stays_inside(const PathLimit *limit, const char *name)
{
    Walk walk = {limit,
                 .folder_length = strcmp(limit->folder, "/") == 0 ? 0 : strlen(limit->folder)};
    memcpy(walk.place, limit->folder, walk.folder_length);
    bool is_inside = turn_to(&walk, name, "");
    const char *next = walk.rest;
    for (size_t length = next_name(&next); is_inside && length > 0; length = next_name(&next)) {
        if (length == 2 && memcmp(next, "..", 2) == 0) {
            is_inside = step_up(&walk);
            next += length;
        } else {
            is_inside = step_down(&walk, &next, length);
        }
    }
    return is_inside;
}

bool path_check(const PathRules *rules, PathUse use, const char *name, Error *error)
{
    const PathLimit *limit = &rules->limits[use];
    if (limit->folder == NULL || (limit->folder[0] != '\0' && stays_inside(limit, name))) {
        return true;
    }
    const char *things = use == PATH_OF_FILE ? "files" : "libraries";
    const char *option = use == PATH_OF_FILE ? "--allow-files" : "--plugins";
    error_set(error, SQLSTATE_PATH_REFUSED, "permission denied for \"%s\"",
              excerpt_of(name, strlen(name)).text);
    if (limit->folder[0] == '\0') {
        error_detail(error, "SQL may reach no %s here", things);
        return error_hint(error, "start the server with %s DIR, and keep the %s in that folder",
                          option, things);
    }
    error_detail(error, "the path leads out of the one folder that SQL may reach %s in", things);
    return error_hint(error, "give a path inside the folder of %s DIR, where relative ones start",
                      option);
}

bool path_is_standard_input(const char *name)
{
    return strcmp(name, "stdin") == 0 || strcmp(name, "-") == 0 || strcmp(name, "/dev/stdin") == 0;
}

bool path_check_standard(const PathRules *rules, const char *name, Error *error)
{
    if (!path_is_limited(rules, PATH_OF_FILE)) {
        return true;
    }
    error_set(error, SQLSTATE_PATH_REFUSED, "permission denied for %s", name);
    error_detail(error, "it is the server's own");
    return error_hint(error, "use COPY with STDIN or STDOUT, or a file under --allow-files DIR");
}

const char *path_find(const PathRules *rules, PathUse use, const char *name, Arena *arena,
                      Error *error)
{
    const char *directory = path_directory(rules, use);
    if (!path_check(rules, use, name, error)) {
        return NULL;
    }
    return name[0] == '/' ? name
                          : arena_format(arena, "%s/%s", directory != NULL ? directory : ".", name);
}
