#include "connect/targets/target_census.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>

typedef struct Walk {
    const Target *target;
    Buffer *bytes;
    char path[PATH_MAX];
} Walk;

static bool may_be_own_file(const TargetPath *path, const char *name)
{
    size_t length = strlen(name);
    size_t extension_length = strlen(path->extension);
    return strncmp(name, path->stem, strlen(path->stem)) == 0 && length >= extension_length &&
           strcmp(name + length - extension_length, path->extension) == 0;
}

static void add_file(Walk *walk)
{
    struct stat status;
    if (stat(walk->path, &status) == 0) {
        const char *name = walk->path + strlen(walk->target->path.folder);
        words_put_bytes(walk->bytes, name, strlen(name));
        words_put(walk->bytes, (uint64_t)status.st_size);
    }
}

/* The walk's path is a folder's, with its slash, that has `depth` levels of partitions below it. */
static int walk_folder(Walk *walk, size_t depth)
{
    DIR *entries = opendir(walk->path);
    if (entries == NULL) {
        return errno == ENOENT || errno == ENOTDIR || errno == EACCES ? 0 : errno;
    }
    char *end = walk->path + strlen(walk->path);
    size_t room = sizeof walk->path - (size_t)(end - walk->path);
    int number = 0;
    for (const struct dirent *entry; number == 0 && (entry = readdir(entries)) != NULL;) {
        const char *name = entry->d_name;
        if ((size_t)snprintf(end, room, "%s%s", name, depth > 0 ? "/" : "") >= room) {
            continue;
        }
        if (depth > 0 && strchr(name, '=') != NULL) {
            number = walk_folder(walk, depth - 1);
        } else if (depth == 0 && may_be_own_file(&walk->target->path, name)) {
            add_file(walk);
        }
    }
    closedir(entries);
    return number;
}

int target_census_take(const Target *target, Buffer *bytes)
{
    Walk walk = {.target = target, .bytes = bytes};
    snprintf(walk.path, sizeof walk.path, "%s", target->path.folder);
    return walk_folder(&walk, target->options.partition_count);
}

bool target_census_load(TargetCensus *census, const char *bytes, size_t length, Arena *arena)
{
    *census = (TargetCensus){.bytes = arena_copy_text(arena, bytes, length), .length = length};
    WordReader words = {census->bytes, length, false};
    bool ok = census->bytes != NULL;
    while (ok && words.length > 0 && !words.failed) {
        Name name;
        name.bytes = words_take_bytes(&words, &name.length);
        name.index = words_take(&words);
        ok = name_table_add(&census->files, name, arena);
    }
    return ok;
}

bool target_census_find(const TargetCensus *census, const Target *target, const char *path,
                        uint64_t *length)
{
    const char *name = path + strlen(target->path.folder);
    NameMatch match = name_table_find(&census->files, name, strlen(name));
    *length = match.is_exact ? match.index : 0;
    return match.is_exact;
}
