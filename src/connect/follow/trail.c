#include "connect/follow/trail.h"
#include "base/steady_clock.h"

#include <limits.h>
#include <stdio.h>
#include <sys/inotify.h>

enum {
    /* A writer may go on in the old file for a while, and so may one of several. */
    LINGER_MS = 5000,
    MOST_LINGERING = 16,
    MOST_NEW_NAME_BYTES = 1 << 20,
};

Trail *trail_create(const File *file, const PathRules *rules, Memory *memory)
{
    Trail *trail = memory_allocate_zeroed(memory, 1, sizeof *trail);
    if (trail == NULL) {
        return NULL;
    }
    trail->memory = memory;
    trail->rules = rules;
    trail->watch = -1;
    arena_init(&trail->arena, memory);
    buffer_init(&trail->new_names, memory);
    trail_rewind(trail, NULL, 0, INT64_MAX);
    const char *path = arena_copy_text(&trail->arena, file->path, strlen(file->path));
    const char *slash = path == NULL ? NULL : strrchr(path, '/');
    trail->file =
        (File){arena_copy_text(&trail->arena, file->name, strlen(file->name)), .path = path};
    trail->base_name = slash != NULL ? slash + 1 : path;
    trail->directory =
        slash != NULL ? arena_copy_text(&trail->arena, path, (size_t)(slash - path) + 1) : "./";
    if (path == NULL || trail->file.name == NULL || trail->directory == NULL) {
        trail_free(trail);
        return NULL;
    }
    return trail;
}

void trail_rewind(Trail *trail, const FileMark *marks, size_t count, int64_t horizon_ns)
{
    while (trail->tails != NULL) {
        Tail *tail = trail->tails;
        trail->tails = tail->next;
        tail_close(tail);
    }
    tail_close(trail->blank);
    trail->blank = NULL;
    trail->current = NULL;
    trail->known_count = 0;
    trail->search_count = 0;
    trail->horizon_ns = horizon_ns;
    trail->sought = marks;
    trail->sought_count = count;
    trail->is_stirred = true;
    trail->written_count = 0;
    trail->found_count = 0;
    trail->may_hear_of_first = true;
}

void trail_free(Trail *trail)
{
    trail_rewind(trail, NULL, 0, 0);
    memory_free(trail->known);
    buffer_release(&trail->new_names);
    arena_release(&trail->arena);
    memory_free(trail);
}

/* The length of a mark and a digit, and of the digits and marks after them. */
static size_t measure_stamp(const char *text)
{
    bool starts_one = text[0] != '\0' && strchr(".-_", text[0]) != NULL && is_digit(text[1]);
    return starts_one ? strspn(text, "0123456789.-_:T") : 0;
}

bool trail_name_extends_own(const Trail *trail, const char *name)
{
    return strncmp(name, trail->base_name, strlen(trail->base_name)) == 0;
}

bool trail_names_rotation(const Trail *trail, const char *name)
{
    const char *own = trail->base_name;
    size_t length = strlen(own);
    if (trail_name_extends_own(trail, name) && name[length] != '\0') {
        return name[length + measure_stamp(name + length)] == '\0' ||
               strcmp(name + length, ".old") == 0;
    }
    const char *extension = strrchr(own, '.');
    size_t stem_length = extension != NULL ? (size_t)(extension - own) : 0;
    if (stem_length == 0 || strncmp(name, own, stem_length) != 0) {
        return false;
    }

    /* `a-1.log` is as likely another log, so there it takes a dot, or the length of a date. */
    size_t stamp_length = measure_stamp(name + stem_length);
    bool is_stamp =
        stamp_length > sizeof "-YYYYMMDD" - 1 || (stamp_length > 0 && name[stem_length] == '.');
    return is_stamp && strcmp(name + stem_length + stamp_length - 1, extension) == 0;
}

bool trail_names_archive(const Trail *trail, const char *path)
{
    const char *slash = strrchr(path, '/');
    char name[NAME_MAX + 1];
    snprintf(name, sizeof name, "%s", slash != NULL ? slash + 1 : path);
    char *ending = strrchr(name, '.');
    if (ending != NULL && (strcmp(ending, ".gz") == 0 || strcmp(ending, ".zst") == 0)) {
        *ending = '\0';
    }
    return trail_names_rotation(trail, name);
}

void trail_note_event(Trail *trail, const char *name, uint32_t mask, uint32_t cookie)
{
    if (strcmp(name, trail->base_name) == 0) {
        trail->is_stirred = true;
        trail->has_new_sibling |= trail->may_be_copied && trail->current != NULL &&
                                  trail->current->first_length < TAIL_FIRST_BYTES;
        trail->written_count += trail->is_newborn && (mask & IN_MODIFY) != 0;
        trail->is_newborn = (mask & IN_CREATE) != 0;
        trail->rename_cookie = (mask & IN_MOVED_FROM) != 0 ? cookie : trail->rename_cookie;
    } else if ((mask & IN_MOVED_TO) != 0 && cookie == trail->rename_cookie &&
               trail->new_names.length < MOST_NEW_NAME_BYTES) {
        trail->is_stirred = true;
        buffer_append(&trail->new_names, name, strlen(name) + 1);
    } else if (trail_names_rotation(trail, name)) {
        trail->is_stirred = true;
        trail->has_new_sibling = true;
    }
}

void trail_end_events(Trail *trail)
{
    if (trail->may_hear_of_first && trail->search_count > 0) {
        trail->written_count = 0;
        trail->is_newborn &= trail->current == NULL;
        trail->may_hear_of_first = false;
    }
}

/* The last is kept for a writer that was never told to open the new file. */
static void seal_old_tails(Trail *trail)
{
    size_t later_count = 0;
    for (const Tail *tail = trail->tails; tail != NULL; tail = tail->next) {
        later_count++;
    }
    int64_t now_ms = steady_clock_ms();
    for (Tail *tail = trail->tails; tail != NULL && tail != trail->current; tail = tail->next) {
        bool is_quiet = now_ms - tail->heard_ms >= LINGER_MS;
        trail->was_truncated |= tail->is_cut && !tail->is_sealed;
        tail->is_sealed |= --later_count > MOST_LINGERING || tail->is_cut ||
                           (is_quiet && (tail->next != NULL || tail_is_deleted(tail)));
    }
}

static bool is_unchanged(const Trail *trail)
{
    struct stat status;
    const Tail *current = trail->current;
    if (current == NULL) {
        return !trail->is_stirred;
    }

    /*
     * A file that has little but its header can be filled, copied and truncated, and look the same.
     */
    return !current->is_cut && !trail->has_new_sibling && stat(trail->file.path, &status) == 0 &&
           status.st_ino == current->inode;
}

bool trail_refresh(Trail *trail, Error *error)
{
    bool is_settled = true;
    if (!is_unchanged(trail) && !trail_search(trail, &is_settled, error)) {
        return false;
    }
    trail->is_stirred = !is_settled;
    if (is_settled) {
        seal_old_tails(trail);
    }
    return true;
}

/* The event that tells a file's new name may be yet to come, so a loss has to show twice. */
uint64_t trail_take_losses(Trail *trail)
{
    if (trail->is_stirred) {
        return 0;
    }
    uint64_t missing_count =
        trail->written_count > trail->found_count ? trail->written_count - trail->found_count : 0;
    uint64_t count =
        missing_count < trail->suspected_count ? missing_count : trail->suspected_count;
    trail->found_count += count;
    trail->suspected_count = missing_count - count;
    return count;
}

void trail_drop(Trail *trail, Tail *tail)
{
    struct stat status;
    if ((!tail->is_cut || tail->has_moved) && fstat(tail->descriptor, &status) == 0 &&
        modified_ns(&status) > trail->horizon_ns) {
        trail->horizon_ns = modified_ns(&status);
    }
    Tail **link = &trail->tails;
    while (*link != tail) {
        link = &(*link)->next;
    }
    *link = tail->next;
    trail->current = trail->current == tail ? NULL : trail->current;
    tail_close(tail);
}
