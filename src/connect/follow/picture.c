#include "connect/follow/picture.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>

#include "base/hash.h"

void picture_release(Picture *picture)
{
    tail_close(picture->live);
    for (size_t i = 0; i < picture->count; i++) {
        tail_close(picture->siblings[i].tail);
    }
    arena_release(&picture->arena);
}

static bool is_sibling(const Trail *trail, const char *name)
{
    const Buffer *names = &trail->new_names;
    for (size_t start = 0; start < names->length; start += strlen(names->bytes + start) + 1) {
        if (strcmp(names->bytes + start, name) == 0) {
            return true;
        }
    }
    return trail_names_rotation(trail, name);
}

Acquaintance *trail_find_known(const Trail *trail, ino_t inode)
{
    for (size_t i = 0; i < trail->known_count; i++) {
        if (trail->known[i].mark.inode == inode) {
            return &trail->known[i];
        }
    }
    return NULL;
}

/* What has vanished or is empty gives no tail, and no failure. */
static bool open_tail(const Trail *trail, const File *file, Tail **tail, Error *error)
{
    *tail = tail_open(file->path, trail->memory);
    return *tail != NULL || errno == ENOENT || (errno != ENOMEM && file_error(file, "open", error));
}

/* Links are passed over: nobody rotates a file into one, and it could lead anywhere. */
static bool list_siblings(const Trail *trail, Picture *picture, bool keeps_them)
{
    picture->digest = 0;
    DIR *directory = opendir(trail->directory);
    if (directory == NULL) {
        return true;
    }
    bool is_done = true;
    for (struct dirent *entry; is_done && (entry = readdir(directory)) != NULL;) {
        Sibling sibling = {0};
        if (!is_sibling(trail, entry->d_name) ||
            fstatat(dirfd(directory), entry->d_name, &sibling.status, AT_SYMLINK_NOFOLLOW) != 0 ||
            !S_ISREG(sibling.status.st_mode)) {
            continue;
        }
        picture->digest += hash_bytes(sibling.status.st_ino, entry->d_name, strlen(entry->d_name));
        if (keeps_them) {
            sibling.name = arena_format(&picture->arena, "%s%s", trail->directory, entry->d_name);
            is_done =
                sibling.name != NULL && arena_append(&picture->arena, &picture->siblings,
                                                     &picture->count, &sibling, sizeof sibling);
        }
    }
    closedir(directory);
    return is_done;
}

/*
 * A copy that was made since is newer than the horizon, or within one step of the file system's
 * clock.
 */
static bool is_sought(const Trail *trail, const Sibling *sibling)
{
    const Tail *tail = sibling->tail;
    bool may_be_copy = modified_ns(&sibling->status) == trail->horizon_ns;
    for (size_t i = 0; i < trail->sought_count; i++) {
        FileMark mark = trail->sought[i];
        if (mark.inode == tail->inode ? tail_has_mark(tail, mark)
                                      : may_be_copy && tail_has_telling_mark(tail, mark)) {
            return true;
        }
    }
    return false;
}

bool trail_acquaint(Trail *trail, const Sibling *sibling, bool copies_live)
{
    Acquaintance *known = trail_find_known(trail, sibling->status.st_ino);
    if (known == NULL) {
        if (!memory_reserve(trail->memory, &trail->known, &trail->known_capacity,
                            trail->known_count + 1, sizeof *trail->known)) {
            return false;
        }
        known = &trail->known[trail->known_count++];
    }
    *known = (Acquaintance){tail_mark(sibling->tail), sibling->status.st_size,
                            modified_ns(&sibling->status), trail->search_count, copies_live};
    trail->may_be_copied |= copies_live;
    return true;
}

/* Keeps it open only if it may have to be read, since there can be thousands. */
static bool open_sibling(Trail *trail, const Picture *picture, Sibling *sibling, Error *error)
{
    Acquaintance *known = trail_find_known(trail, sibling->status.st_ino);
    if (known != NULL && known->size == sibling->status.st_size &&
        known->modified_ns == modified_ns(&sibling->status) && !known->copies_live) {
        known->last_search = trail->search_count;
        return true;
    }
    bool is_history =
        trail->search_count == 0 && modified_ns(&sibling->status) <= trail->horizon_ns;
    Error ignored;
    error_clear(&ignored);
    File file = {.name = sibling->name, .path = sibling->name};
    if (!open_tail(trail, &file, &sibling->tail, is_history ? &ignored : error)) {
        return is_history && error_is_set(&ignored);
    }
    Tail *tail = sibling->tail;
    if (tail == NULL || tail->inode != sibling->status.st_ino) {
        return true;
    }
    sibling->is_sought = is_sought(trail, sibling);
    bool is_old = known != NULL ? !known->copies_live && tail_has_telling_mark(tail, known->mark)
                                : is_history && !sibling->is_sought;
    sibling->starts_live = picture->live != NULL && tail_is_start_of(tail, picture->live);
    if (!is_old || sibling->starts_live) {
        return true;
    }
    bool is_done = trail_acquaint(trail, sibling, false);
    tail_close(tail);
    sibling->tail = NULL;
    return is_done;
}

static bool is_still_live(const Trail *trail, Tail *live)
{
    struct stat status;
    bool is_there = stat(trail->file.path, &status) == 0;
    if (live == NULL) {
        Tail *now =
            is_there && status.st_size > 0 ? tail_open(trail->file.path, trail->memory) : NULL;
        tail_close(now);
        return now == NULL;
    }
    return is_there && status.st_ino == live->inode && tail_check(live);
}

bool picture_take(Trail *trail, Picture *picture, bool *is_true, Error *error)
{
    *picture = (Picture){0};
    arena_init(&picture->arena, trail->memory);
    bool is_done = open_tail(trail, &trail->file, &picture->live, error);
    bool was_intact = trail->current == NULL || tail_check(trail->current);
    is_done = is_done && list_siblings(trail, picture, true);
    for (size_t i = 0; is_done && i < picture->count; i++) {
        is_done = open_sibling(trail, picture, &picture->siblings[i], error);
    }
    uint64_t digest = picture->digest;
    *is_true = is_done && list_siblings(trail, picture, false) && picture->digest == digest &&
               is_still_live(trail, picture->live) &&
               was_intact == (trail->current == NULL || tail_check(trail->current));
    return is_done;
}

/* ---- The order ------------------------------------------------------------------------------ */

/* What was known before is older than what was missed. */
static bool are_known_ones_higher(const Picture *picture)
{
    const char *highest_known = NULL;
    const char *lowest_missed = NULL;
    for (size_t i = 0; i < picture->count; i++) {
        const char *name = picture->siblings[i].name;
        if (picture->siblings[i].tail == NULL) {
            highest_known =
                highest_known == NULL || strverscmp(name, highest_known) > 0 ? name : highest_known;
        } else if (lowest_missed == NULL || strverscmp(name, lowest_missed) < 0) {
            lowest_missed = name;
        }
    }
    return highest_known == NULL || lowest_missed == NULL ||
           strverscmp(highest_known, lowest_missed) > 0;
}

/* Whether higher numbers are older, as with logrotate. */
static bool counts_backwards(const Picture *picture)
{
    const Sibling *oldest = picture->siblings;
    const Sibling *newest = picture->siblings;
    for (size_t i = 1; i < picture->count; i++) {
        const Sibling *sibling = &picture->siblings[i];
        oldest = modified_ns(&sibling->status) < modified_ns(&oldest->status) ? sibling : oldest;
        newest = modified_ns(&sibling->status) > modified_ns(&newest->status) ? sibling : newest;
    }
    return oldest != newest ? strverscmp(oldest->name, newest->name) > 0
                            : are_known_ones_higher(picture);
}

/* A file's time moves in steps of some milliseconds, so names must break ties. */
static int compare_ages(const void *left_item, const void *right_item, void *is_backwards)
{
    const Sibling *left = left_item;
    const Sibling *right = right_item;
    if (modified_ns(&left->status) != modified_ns(&right->status)) {
        return modified_ns(&left->status) < modified_ns(&right->status) ? -1 : 1;
    }
    return *(bool *)is_backwards ? strverscmp(right->name, left->name)
                                 : strverscmp(left->name, right->name);
}

void picture_sort(Picture *picture)
{
    bool is_backwards = counts_backwards(picture);
    if (picture->count > 1) {
        qsort_r(picture->siblings, picture->count, sizeof(Sibling), compare_ages, &is_backwards);
    }
}
