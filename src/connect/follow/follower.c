#include "connect/follow/follower.h"

#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdalign.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/inotify.h>
#include <sys/timerfd.h>
#include <unistd.h>

enum {
    TIMER_NS = 250000000,
    EVENT_BYTES = 16 << 10,
    MOST_READS = 64, /* lest a busy directory keep the caller */
    WATCHED_EVENTS = IN_CREATE | IN_MODIFY | IN_MOVED_FROM | IN_MOVED_TO | IN_DELETE,
};

static bool add_trail(Follower *follower, const File *file)
{
    Trail **link = &follower->trails;
    while (*link != NULL) {
        link = &(*link)->next;
    }
    Trail *trail = trail_create(file, follower->terms->rules, follower->memory);
    if (trail != NULL) {
        trail->watch = inotify_add_watch(follower->events, trail->directory, WATCHED_EVENTS);
    }
    *link = trail;
    return trail != NULL;
}

static bool is_beside(const Trail *trail, const char *path)
{
    const char *slash = strrchr(path, '/');
    size_t length = slash != NULL ? (size_t)(slash - path) + 1 : 0;
    return (size_t)(trail->base_name - trail->file.path) == length &&
           strncmp(trail->file.path, path, length) == 0;
}

/* A name such as `a.log.1` that turns up later is surely what the trail has read. */
static void remark_on_archive(const Follower *follower, const Trail *trail, const File *file)
{
    const char *name = file->path + (trail->base_name - trail->file.path);
    if (trail->search_count == 0 || !trail_name_extends_own(trail, name)) {
        char message[512];
        snprintf(message, sizeof message,
                 "\"%s\" is taken for what \"%s\" was rotated to, and is not followed", file->name,
                 trail->file.name);
        file_terms_remark(
            follower->terms,
            (Remark){
                message,
                "to read such files, leave out --follow, or use a pattern that matches only them"});
    }
}

/*
 * A pattern such as `a.log*` also finds what its files are rotated to, and compressed to after
 * that.
 */
static bool is_followed(const Follower *follower, const File *file)
{
    struct stat status;
    bool is_there = stat(file->path, &status) == 0;
    for (const Trail *trail = follower->trails; trail != NULL; trail = trail->next) {
        if (strcmp(trail->file.path, file->path) == 0) {
            return true;
        }
        for (const Tail *tail = trail->tails; is_there && tail != NULL; tail = tail->next) {
            if (tail->inode == status.st_ino && is_beside(trail, file->path)) {
                return true;
            }
        }
        if (is_beside(trail, file->path) && trail_names_archive(trail, file->path)) {
            remark_on_archive(follower, trail, file);
            return true;
        }
    }
    return false;
}

/*
 * `a.log.1` stands for `a.log`, which may be between two rotations, if a pattern would take that.
 */
static bool add_match(Follower *follower, const File *file)
{
    char name[PATH_MAX];
    char path[PATH_MAX];
    const char *dot = strrchr(file->name, '.');
    size_t digit_count = dot != NULL ? strlen(dot + 1) : 0;
    bool is_numbered =
        digit_count >= 1 && digit_count <= 3 && strspn(dot + 1, "0123456789") == digit_count;
    if (is_numbered) {
        snprintf(name, sizeof name, "%.*s", (int)(dot - file->name), file->name);
        snprintf(path, sizeof path, "%.*s", (int)(strlen(file->path) - digit_count - 1),
                 file->path);
        const char *extension = strrchr(name, '.');
        is_numbered = extension != NULL && isalpha((unsigned char)extension[1]) &&
                      strchr(extension, '/') == NULL;
    }
    File live = {name, .path = path};
    for (size_t i = 0; is_numbered && i < follower->pattern_count; i++) {
        if (fnmatch(follower->patterns[i].text, name, FNM_PATHNAME | FNM_PERIOD) == 0 &&
            !is_followed(follower, &live) && !add_trail(follower, &live)) {
            return false;
        }
    }
    return is_followed(follower, file) || add_trail(follower, file);
}

static bool expand_patterns(Follower *follower, Error *error)
{
    Arena arena;
    arena_init(&arena, follower->memory);
    File *files = NULL;
    size_t count = 0;
    bool is_done = true;
    for (size_t i = 0; is_done && i < follower->pattern_count; i++) {
        is_done = file_pattern_expand(&follower->patterns[i], &arena, &files, &count, error);
    }
    for (size_t i = 0; is_done && i < count; i++) {
        is_done = add_match(follower, &files[i]);
    }
    arena_release(&arena);
    follower->has_new_file = false;
    return is_done;
}

static void stir_all(Follower *follower)
{
    follower->has_new_file = true;
    for (Trail *trail = follower->trails; trail != NULL; trail = trail->next) {
        trail->is_stirred = true;
        if (trail->watch < 0) {
            trail->watch = inotify_add_watch(follower->events, trail->directory, WATCHED_EVENTS);
        }
    }
}

static void take_event(Follower *follower, const struct inotify_event *event)
{
    if ((event->mask & IN_Q_OVERFLOW) != 0) {
        stir_all(follower);
    }
    follower->has_new_file |= (event->mask & (IN_CREATE | IN_MOVED_TO)) != 0;
    for (Trail *trail = follower->trails; trail != NULL; trail = trail->next) {
        if (trail->watch == event->wd && event->len > 0) {
            trail_note_event(trail, event->name, event->mask, event->cookie);
        } else if (trail->watch == event->wd && (event->mask & IN_IGNORED) != 0) {
            trail->watch = -1;
        }
    }
}

static void take_events(Follower *follower)
{
    alignas(struct inotify_event) char bytes[EVENT_BYTES];
    ssize_t length = 1;
    for (int i = 0; length > 0 && i < MOST_READS; i++) {
        length = read(follower->events, bytes, sizeof bytes);
        for (ssize_t start = 0; start < length;) {
            const struct inotify_event *event = (const struct inotify_event *)(bytes + start);
            take_event(follower, event);
            start += (ssize_t)(sizeof *event + event->len);
        }
    }
    for (Trail *trail = follower->trails; trail != NULL; trail = trail->next) {
        trail_end_events(trail);
    }
    uint64_t ticks;
    if (read(follower->timer, &ticks, sizeof ticks) > 0) {
        stir_all(follower);
    }
}

/* The trails go first, so that a file which they have just been rotated to is not taken as new. */
bool follower_refresh(Follower *follower, Error *error)
{
    take_events(follower);
    Trail **link = &follower->trails;
    for (int round = 0; round < 2; round++) {
        for (; *link != NULL; link = &(*link)->next) {
            if (!trail_refresh(*link, error)) {
                return false;
            }
        }
        if (follower->has_new_file && !expand_patterns(follower, error)) {
            return false;
        }
    }
    return true;
}

static bool wake_on(const Follower *follower, int descriptor)
{
    struct epoll_event event = {.events = EPOLLIN};
    return epoll_ctl(follower->descriptor, EPOLL_CTL_ADD, descriptor, &event) == 0;
}

static bool open_descriptors(Follower *follower, const FileSet *set, Error *error)
{
    follower->events = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    follower->descriptor = epoll_create1(EPOLL_CLOEXEC);
    follower->timer = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC);
    struct itimerspec period = {{.tv_nsec = TIMER_NS}, {.tv_nsec = TIMER_NS}};
    bool is_open = follower->descriptor >= 0 && follower->timer >= 0 &&
                   timerfd_settime(follower->timer, 0, &period, NULL) == 0 &&
                   wake_on(follower, follower->timer) &&
                   (follower->events < 0 || wake_on(follower, follower->events));
    return is_open || file_error(&(File){.name = set->terms->name}, "follow", error);
}

Follower *follower_open(const FileSet *set, const FilePattern *patterns, size_t pattern_count,
                        Error *error)
{
    Follower *follower = memory_allocate(set->memory, sizeof *follower);
    if (follower == NULL) {
        return NULL;
    }
    *follower =
        (Follower){set->memory, set->terms, .patterns = patterns, .pattern_count = pattern_count};
    bool is_open = open_descriptors(follower, set, error);
    for (size_t i = 0; is_open && i < set->count; i++) {
        is_open = pattern_count > 0 ? add_match(follower, &set->files[i])
                                    : add_trail(follower, &set->files[i]);
    }
    if (!is_open || !follower_refresh(follower, error)) {
        follower_close(follower);
        return NULL;
    }
    return follower;
}

void follower_close(Follower *follower)
{
    if (follower == NULL) {
        return;
    }
    while (follower->trails != NULL) {
        Trail *trail = follower->trails;
        follower->trails = trail->next;
        trail_free(trail);
    }
    const int descriptors[] = {follower->events, follower->timer, follower->descriptor};
    for (size_t i = 0; i < sizeof descriptors / sizeof *descriptors; i++) {
        if (descriptors[i] >= 0) {
            close(descriptors[i]);
        }
    }
    memory_free(follower);
}
