/*
 * What a picture of a trail's directory shows to have happened. Each rotated file is one of these:
 *
 *   a generation that is held, under its new name       nothing to do
 *   a copy of one that was truncated                    that one goes on in the copy
 *   a copy of the current one, or one that is known     nothing to do
 *   any other                                           a generation that was missed
 *
 * But `a.2.log` is taken for another writer's file while `a.log` has not been rotated. A start that
 * two files share proves little, since it may be a header.
 */
#include "base/steady_clock.h"
#include "connect/follow/picture.h"

#include <errno.h>

enum {
    MOST_TRIES = 8,
    SEARCHES_TO_FORGET = 1000,
};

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
static bool has_kept_generation(const Trail *trail, const Picture *picture)
{
    const Tail *live = picture->live;
    const Tail *current = trail->current;
    FileMark mark = current != NULL ? tail_mark(current) : (FileMark){0};
    mark = trail->sought_count > 0 ? trail->sought[trail->sought_count - 1] : mark;
    return live != NULL && live->inode == mark.inode && tail_has_mark(live, mark) &&
           (current == NULL || !current->is_cut) && !is_forked(picture, mark);
}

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

/*
 * The sibling that has the most of its start. Of several, the oldest, unless another goes on from
 * that.
 */
static Sibling *find_copy(const Trail *trail, const Picture *picture, const Tail *original)
{
    Sibling *best = NULL;
    size_t best_length = 0;
    for (size_t i = 0; i < picture->count; i++) {
        Sibling *sibling = &picture->siblings[i];
        const Tail *tail = sibling->tail;
        if (tail == NULL || find_held(trail, tail) != NULL ||
            (sibling->starts_live && tail->first_length > original->first_length)) {
            continue;
        }
        size_t length = tails_common_start(original, tail);
        if (length > best_length ||
            (best != NULL && length == best_length && tail_is_start_of(best->tail, tail))) {
            best = sibling;
            best_length = length;
        }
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
        if (!trail_acquaint(trail, copy, false)) {
            return false;
        }
        tail_move_to(tail, copy->tail);
        tail->is_sealed = true;
        copy->tail = NULL;
    }
    return true;
}

static bool starts_held(const Trail *trail, const Tail *opened)
{
    const Tail *tail = trail->tails;
    while (tail != NULL && !tail_is_start_of(opened, tail)) {
        tail = tail->next;
    }
    return tail != NULL;
}

static bool sort_out(Trail *trail, const Picture *picture, Sibling *sibling)
{
    Tail *tail = sibling->tail;
    if (tail == NULL) {
        return true;
    }
    const Acquaintance *known = trail_find_known(trail, tail->inode);
    bool is_known = known != NULL && known->modified_ns == modified_ns(&sibling->status) &&
                    known->size == sibling->status.st_size;
    bool is_held = find_held(trail, tail) != NULL;
    bool copies_live = !is_held && !sibling->is_sought && sibling->starts_live;
    bool is_foreign = picture->has_same_generation && !sibling->is_sought &&
                      !trail_name_extends_own(trail, sibling->name + strlen(trail->directory));

    /* It may as well be a generation that had only its header. */
    trail->found_count += copies_live && !is_known && trail->search_count > 0;

    /* It copied rows that are now gone from the live file, and the reader never met them there. */
    bool was_lost = is_known && known->copies_live && !copies_live && !starts_held(trail, tail);
    if (!trail_acquaint(trail, sibling, copies_live)) {
        return false;
    }
    if (!is_held && !copies_live && !is_foreign && (!is_known || was_lost)) {
        append_tail(trail, &sibling->tail);
    }
    return true;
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
        former->heard_ms = steady_clock_ms();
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
    picture_sort(picture);
    picture->has_same_generation = has_kept_generation(trail, picture);
    if (trail->current != NULL && picture->live != NULL &&
        picture->live->inode == trail->current->inode) {
        trail->current->is_cut = !picture->has_same_generation;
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
        is_done = picture_take(trail, &picture, is_settled, error) &&
                  (!*is_settled || act_on(trail, &picture));
        picture_release(&picture);
    }
    return is_done;
}
