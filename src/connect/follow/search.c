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
 *
 * But `a.2.log` is taken for another writer's file while `a.log` has not been rotated. A start that
 * two files share proves little, since it may be a header.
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
    bool is_sought;
    bool starts_live; /* all that it has is how the live file starts */
} Sibling;

typedef struct Picture {
    Arena arena;
    Tail *live; /* NULL if the file is empty or not there */
    Sibling *siblings;
    size_t count;
    uint64_t digest;          /* of their names and inodes */
    bool has_same_generation; /* under the name, as at the last look or in the last run */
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

/* A copy that was made since is newer than the horizon, or within one step of the file system's
 * clock. */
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

static bool acquaint(Trail *trail, const Sibling *sibling, bool copies_live)
{
    Acquaintance *known = find_known(trail, sibling->status.st_ino);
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
    Acquaintance *known = find_known(trail, sibling->status.st_ino);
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
    bool is_done = acquaint(trail, sibling, false);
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

/* Whether a sibling starts with this mark, and the live file is not how it goes on. */
static bool is_forked(const Picture *picture, FileMark mark)
{
    for (size_t i = 0; i < picture->count; i++) {
        const Sibling *sibling = &picture->siblings[i];
        if (sibling->tail != NULL && !sibling->is_sought && tail_has_mark(sibling->tail, mark) &&
            !sibling->starts_live) {
            return true;
        }
    }
    return false;
}

/* Also finds a truncation that has left all that was read as it was. */
static bool has_kept_generation(Trail *trail, const Picture *picture)
{
    const Tail *live = picture->live;
    Tail *current = trail->current;
    FileMark mark = current != NULL ? tail_mark(current) : (FileMark){0};
    mark = trail->sought_count > 0 ? trail->sought[trail->sought_count - 1] : mark;
    if (live == NULL || live->inode != mark.inode || !tail_has_mark(live, mark) ||
        (current != NULL && current->is_cut)) {
        return false;
    }
    bool is_cut = is_forked(picture, mark);
    if (current != NULL) {
        current->is_cut = is_cut;
    }
    return !is_cut;
}

static bool take_picture(Trail *trail, Picture *picture, bool *is_true, Error *error)
{
    *picture = (Picture){0};
    arena_init(&picture->arena, trail->memory);
    bool is_done = open_tail(trail, &trail->file, &picture->live, error);
    bool was_intact = trail->current == NULL || tail_check(trail->current);
    is_done = is_done && list_siblings(trail, picture, true);
    for (size_t i = 0; is_done && i < picture->count; i++) {
        is_done = open_sibling(trail, picture, &picture->siblings[i], error);
    }
    picture->has_same_generation = is_done && has_kept_generation(trail, picture);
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

/* The sibling that has the most of its start; of several, the oldest. Or NULL. */
static Sibling *find_copy(const Trail *trail, const Picture *picture, const Tail *original)
{
    Sibling *best = NULL;
    size_t best_length = 0;
    for (size_t i = 0; i < picture->count; i++) {
        Sibling *sibling = &picture->siblings[i];
        bool is_free = sibling->tail != NULL && find_held(trail, sibling->tail) == NULL;
        size_t length = is_free ? tails_common_start(original, sibling->tail) : 0;
        best = length > best_length ? sibling : best;
        best_length = length > best_length ? length : best_length;
    }
    return best;
}

static bool move_to_copies(Trail *trail, const Picture *picture)
{
    for (Tail *tail = trail->tails; tail != NULL; tail = tail->next) {
        Sibling *copy = tail->is_cut && !tail->is_sealed ? find_copy(trail, picture, tail) : NULL;
        if (copy == NULL) {
            continue;
        }
        if (!acquaint(trail, copy, false)) {
            return false;
        }
        tail_move_to(tail, copy->tail);
        tail->is_sealed = true;
        copy->tail = NULL;
    }
    return true;
}

static bool sort_out(Trail *trail, const Picture *picture, Sibling *sibling)
{
    Tail *tail = sibling->tail;
    if (tail == NULL) {
        return true;
    }
    const Acquaintance *known = find_known(trail, tail->inode);
    bool is_known = known != NULL && known->modified_ns == modified_ns(&sibling->status) &&
                    known->size == sibling->status.st_size;
    bool is_held = find_held(trail, tail) != NULL;
    bool copies_live = !is_held && !sibling->is_sought && sibling->starts_live;
    bool is_foreign = picture->has_same_generation && !sibling->is_sought &&
                      !trail_name_extends_own(trail, sibling->name + strlen(trail->directory));

    /* It may as well be a generation that had only its header. */
    trail->found_count += copies_live && !is_known && trail->search_count > 0;

    /* It copied rows that are now gone from the live file, and the reader never met them there. */
    bool was_lost = is_known && known->copies_live && picture->has_same_generation;
    if (!acquaint(trail, sibling, copies_live)) {
        return false;
    }
    if (!is_held && !copies_live && !is_foreign && (!is_known || was_lost)) {
        append_tail(trail, &sibling->tail);
    }
    return true;
}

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

/* rsync and editors put a longer copy in a file's place. */
static void find_current(Trail *trail, Picture *picture)
{
    Tail *former = trail->current;
    if (former != NULL) {
        former->heard_ms = steady_ms();
    }
    if (former != NULL && former->next == NULL && !former->is_cut && picture->live != NULL &&
        tail_is_deleted(former) && tail_is_start_of(former, picture->live)) {
        tail_move_to(former, picture->live);
        picture->live = NULL;
        trail->found_count++;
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
    bool is_backwards = counts_backwards(picture);
    if (picture->count > 1) {
        qsort_r(picture->siblings, picture->count, sizeof(Sibling), compare_ages, &is_backwards);
    }
    trail->has_new_sibling = false;
    trail->may_be_copied = false;
    rescue_blank(trail, picture);
    bool is_done = move_to_copies(trail, picture);
    for (size_t i = 0; is_done && i < picture->count; i++) {
        is_done = sort_out(trail, picture, &picture->siblings[i]);
    }
    if (!is_done) {
        return false;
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

    /* The name may have come to be a link. */
    bool is_done =
        !trail->new_names.failed &&
        (trail->rules == NULL || path_check(trail->rules, PATH_OF_FILE, trail->file.name, error));
    *is_settled = false;
    for (int tries = 0; is_done && !*is_settled && tries < MOST_TRIES; tries++) {
        Picture picture;
        is_done = take_picture(trail, &picture, is_settled, error) &&
                  (!*is_settled || act_on(trail, &picture));
        picture_release(&picture);
    }
    return is_done;
}
