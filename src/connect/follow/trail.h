/*
 * The generations of the file that has one name, in order and each once.
 *
 * When the name comes to mean another file, or its file is truncated, the directory is searched for
 * rotated files that have not been met. So generations that came and went while nobody looked are
 * found too, after a stall as after a restart.
 */
#ifndef WEIR_CONNECT_FOLLOW_TRAIL_H
#define WEIR_CONNECT_FOLLOW_TRAIL_H

#include "connect/file_set.h"

/* A rotated file that has been read, or is older than the trail. */
typedef struct Acquaintance {
    FileMark mark;
    int64_t size; /* with the time, it shows that the mark still holds */
    int64_t modified_ns;
    uint64_t last_search;
    bool copies_live; /* so it may be where a truncated generation goes on */
} Acquaintance;

typedef struct Trail {
    struct Trail *next;
    Memory *memory;
    Arena arena;
    File file;
    const PathRules *rules; /* may be NULL */
    const char *directory;
    const char *base_name;
    int watch;

    Tail *tails;   /* oldest first */
    Tail *current; /* the one that has the name, or NULL */
    Tail *blank; /* or else the empty file that had it, in case that is written and then removed */
    Cell header; /* of the latest generation that had one; the reader keeps it */
    bool has_contender; /* likewise the reader's */

    Acquaintance *known;
    size_t known_count;
    size_t known_capacity;
    uint64_t search_count;

    /* A rotated file that is no newer is history, unless it has one of the marks. */
    int64_t horizon_ns;
    const FileMark *sought;
    size_t sought_count;

    /* From the directory's events. */
    Buffer new_names; /* that the file was renamed to since the last search, each with its NUL */
    uint32_t rename_cookie;
    bool is_stirred;
    bool has_new_sibling;
    bool may_be_copied; /* the last search met a copy, so a truncation may follow */
    bool is_newborn;
    uint64_t written_count; /* of the files that were made under the name, and then written */
    uint64_t found_count;
    uint64_t suspected_count; /* of losses, when they were last asked for */
    bool may_hear_of_first;   /* the making of files that the first search has found */
    bool was_truncated;       /* with no copy; the reader clears it */
} Trail;

Trail *trail_create(const File *file, const PathRules *rules, Memory *memory);
void trail_free(Trail *trail);

/* Starts afresh, for a run that knows these marks and this horizon. It has no tails then. */
void trail_rewind(Trail *trail, const FileMark *marks, size_t count, int64_t horizon_ns);

bool trail_name_extends_own(const Trail *trail, const char *name);

/* Whether a name is this one with a number or a date added, as in `a.log.1` or `a-20240301.log`. */
bool trail_names_rotation(const Trail *trail, const char *name);

/* Whether a path ends in such a name, or in one with the ending of a compressed file. */
bool trail_names_archive(const Trail *trail, const char *path);

/* Takes an event of inotify's in its directory. */
void trail_note_event(Trail *trail, const char *name, uint32_t mask, uint32_t cookie);

/* After all the events that have come. */
void trail_end_events(Trail *trail);

/* Appends the generations that are new to `tails`, and seals those that are through. */
bool trail_refresh(Trail *trail, Error *error);

/* How many generations are known to have vanished unread, since this was last asked. */
uint64_t trail_take_losses(Trail *trail);

/* Closes one that has been read to its end. */
void trail_drop(Trail *trail, Tail *tail);

/* search.c. It is not `is_settled` if the directory kept changing, and then nothing is changed. */
bool trail_search(Trail *trail, bool *is_settled, Error *error);

#endif
