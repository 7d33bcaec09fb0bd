/*
 * Looking through a trail's directory after a rotation.
 *
 * All is first opened, and then the directory is looked at again. Only if nothing has moved is the
 * picture true of one moment, and taken. Each rotated file in it is one of these:
 *
 *   a generation that is held, under its new name       nothing to do
 *   a copy of one that was truncated                    that one goes on in the copy
 *   a copy of the current one, or one that is known     nothing to do
 *   any other                                           a generation that was missed
 */
#include "connect/follow/trail.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>

#include "base/hash.h"

enum {
    MOST_TRIES = 8,
    SEARCHES_TO_FORGET = 1000,
};

typedef struct Sibling {
    const char *name;
    struct stat status;
    Tail *tail; /* NULL if it is known and unchanged */
    bool is_missed;
} Sibling;

typedef struct Picture {
    Arena arena;
    Tail *live; /* NULL if the file is empty or not there */
    Sibling *siblings;
    size_t count;
    uint64_t digest; /* of their names and inodes */
} Picture;

/* ---- Taking a picture ----------------------------------------------------------------------- */

static void picture_release(Picture *picture)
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

static Acquaintance *find_known(const Trail *trail, ino_t inode)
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

static bool has_sought_mark(const Trail *trail, const Tail *tail)
{
    for (size_t i = 0; i < trail->sought_count; i++) {
        if (tail_has_mark(tail, trail->sought[i])) {
            return true;
        }
    }
    return false;
}

static bool acquaint(Trail *trail, const Sibling *sibling, FileMark mark)
{
    Acquaintance *known = find_known(trail, sibling->status.st_ino);
    if (known == NULL) {
        if (!memory_reserve(trail->memory, &trail->known, &trail->known_capacity,
                            trail->known_count + 1, sizeof *trail->known)) {
            return false;
        }
        known = &trail->known[trail->known_count++];
    }
    *known = (Acquaintance){mark, sibling->status.st_size, modified_ns(&sibling->status),
                            trail->search_count};
    return true;
}

static bool has_cut_tail(const Trail *trail)
{
    const Tail *tail = trail->tails;
    while (tail != NULL && !(tail->is_cut && !tail->is_sealed)) {
        tail = tail->next;
    }
    return tail != NULL;
}

static Tail *find_original(const Trail *trail, const Tail *copy)
{
    for (Tail *tail = trail->tails; tail != NULL; tail = tail->next) {
        if (tail->is_cut && !tail->is_sealed && tails_start_alike(tail, copy)) {
            return tail;
        }
    }
    return NULL;
}

/* Keeps it open only if it may have to be read, since there can be thousands. */
static bool open_sibling(Trail *trail, Sibling *sibling, Error *error)
{
    Acquaintance *known = find_known(trail, sibling->status.st_ino);
    if (known != NULL && known->size == sibling->status.st_size &&
        known->modified_ns == modified_ns(&sibling->status) && !has_cut_tail(trail)) {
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
    bool is_old = known != NULL ? tail_has_mark(tail, known->mark)
                                : is_history && !has_sought_mark(trail, tail);
    if (!is_old || find_original(trail, tail) != NULL) {
        return true;
    }
    FileMark mark = tail_mark(tail);
    tail_close(tail);
    sibling->tail = NULL;
    return acquaint(trail, sibling, mark);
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

static bool take_picture(Trail *trail, Picture *picture, bool *is_true, Error *error)
{
    *picture = (Picture){0};
    arena_init(&picture->arena, trail->memory);
    bool is_done = open_tail(trail, &trail->file, &picture->live, error);
    bool was_intact = trail->current == NULL || tail_check(trail->current);
    is_done = is_done && list_siblings(trail, picture, true);
    for (size_t i = 0; is_done && i < picture->count; i++) {
        is_done = open_sibling(trail, &picture->siblings[i], error);
    }
    uint64_t digest = picture->digest;
    *is_true = is_done && list_siblings(trail, picture, false) && picture->digest == digest &&
               is_still_live(trail, picture->live) &&
               was_intact == (trail->current == NULL || tail_check(trail->current));
    return is_done;
}

/* ---- Acting on it --------------------------------------------------------------------------- */

static Tail *find_held(const Trail *trail, const Tail *opened)
{
    for (Tail *tail = trail->tails; tail != NULL; tail = tail->next) {
        if (!tail->is_cut && tail->inode == opened->inode) {
            return tail;
        }
    }
    return NULL;
}

static bool sort_out(Trail *trail, const Picture *picture, Sibling *sibling)
{
    Tail *tail = sibling->tail;
    if (tail == NULL) {
        return true;
    }
    if (!acquaint(trail, sibling, tail_mark(tail))) {
        return false;
    }
    Tail *original = find_original(trail, tail);
    if (find_held(trail, tail) == NULL && original != NULL) {
        tail_move_to(original, tail);
        original->is_sealed = true;
        sibling->tail = NULL;
        return true;
    }
    bool copies_live = picture->live != NULL && tails_start_alike(picture->live, tail);
    sibling->is_missed = find_held(trail, tail) == NULL && !copies_live;
    return true;
}

/* What was known before is older than what was missed. */
static bool are_known_ones_higher(const Picture *picture)
{
    const char *highest_known = NULL;
    const char *lowest_missed = NULL;
    for (size_t i = 0; i < picture->count; i++) {
        const char *name = picture->siblings[i].name;
        if (!picture->siblings[i].is_missed) {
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

static void append_tail(Trail *trail, Tail **tail)
{
    Tail **link = &trail->tails;
    while (*link != NULL) {
        link = &(*link)->next;
    }
    *link = *tail;
    *tail = NULL;
    trail->found_count += trail->search_count > 0;
}

/* If it is still in the picture, it is met there. */
static void rescue_blank(Trail *trail, const Picture *picture)
{
    Tail *blank = trail->blank;
    bool is_gone = blank != NULL && (picture->live == NULL || picture->live->inode != blank->inode);
    for (size_t i = 0; is_gone && i < picture->count; i++) {
        is_gone = picture->siblings[i].status.st_ino != blank->inode;
    }
    struct stat status;
    is_gone = is_gone && (stat(trail->file.path, &status) != 0 || status.st_ino != blank->inode);
    if (is_gone && tail_begin(blank)) {
        append_tail(trail, &trail->blank);
    }
}

static bool hold_blank(Trail *trail)
{
    struct stat status;
    if (trail->current == NULL && trail->blank != NULL && stat(trail->file.path, &status) == 0 &&
        status.st_ino == trail->blank->inode) {
        return true;
    }
    tail_close(trail->blank);
    trail->blank = trail->current == NULL ? tail_hold(trail->file.path, trail->memory) : NULL;
    return trail->blank != NULL || trail->current != NULL || errno != ENOMEM;
}

static void forget_the_absent(Trail *trail)
{
    size_t kept_count = 0;
    for (size_t i = 0; i < trail->known_count; i++) {
        if (trail->search_count - trail->known[i].last_search < SEARCHES_TO_FORGET) {
            trail->known[kept_count++] = trail->known[i];
        }
    }
    trail->known_count = kept_count;
}

/* On a first run, all that has been rotated so far is history. */
static void set_horizon(Trail *trail, const Picture *picture)
{
    trail->horizon_ns = 0;
    for (size_t i = 0; i < picture->count; i++) {
        int64_t time_ns = modified_ns(&picture->siblings[i].status);
        trail->horizon_ns = time_ns > trail->horizon_ns ? time_ns : trail->horizon_ns;
    }
}

static void find_current(Trail *trail, Picture *picture)
{
    Tail *former = trail->current;
    if (former != NULL) {
        former->heard_ms = steady_ms();
    }
    if (former != NULL && former->next == NULL && !former->is_cut && picture->live != NULL &&
        tail_is_replaced_by(former, picture->live)) {
        tail_move_to(former, picture->live);
        picture->live = NULL;
        trail->found_count += trail->written_count > trail->found_count;
        return;
    }
    trail->current = picture->live == NULL ? NULL : find_held(trail, picture->live);
    if (trail->current == NULL && picture->live != NULL) {
        trail->current = picture->live;
        append_tail(trail, &picture->live);
    }
}

static bool act_on(Trail *trail, Picture *picture)
{
    for (size_t i = 0; i < picture->count; i++) {
        if (!sort_out(trail, picture, &picture->siblings[i])) {
            return false;
        }
    }
    rescue_blank(trail, picture);
    bool is_backwards = counts_backwards(picture);
    if (picture->count > 1) {
        qsort_r(picture->siblings, picture->count, sizeof(Sibling), compare_ages, &is_backwards);
    }
    for (size_t i = 0; i < picture->count; i++) {
        if (picture->siblings[i].is_missed) {
            append_tail(trail, &picture->siblings[i].tail);
        }
    }
    find_current(trail, picture);
    if (trail->horizon_ns == INT64_MAX) {
        set_horizon(trail, picture);
    }
    trail->sought_count = 0;
    trail->search_count++;
    buffer_clear(&trail->new_names);
    forget_the_absent(trail);
    return hold_blank(trail);
}

bool trail_search(Trail *trail, bool *is_settled, Error *error)
{
    bool is_done = !trail->new_names.failed;
    *is_settled = false;
    for (int tries = 0; is_done && !*is_settled && tries < MOST_TRIES; tries++) {
        Picture picture;
        is_done = take_picture(trail, &picture, is_settled, error) &&
                  (!*is_settled || act_on(trail, &picture));
        picture_release(&picture);
    }
    return is_done;
}
