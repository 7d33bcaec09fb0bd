/*
 * The trails of a followed source, and one descriptor that is readable when any may have news.
 *
 * inotify only wakes it. A timer does so too, for file systems that give no events.
 */
#ifndef WEIR_CONNECT_FOLLOW_FOLLOWER_H
#define WEIR_CONNECT_FOLLOW_FOLLOWER_H

#include "connect/files.h"
#include "connect/follow/trail.h"

typedef struct Follower {
    Memory *memory;
    FileTerms *terms;
    int descriptor;
    int events; /* negative if the system has none to spare */
    int timer;
    Trail *trails;
    const FilePattern *patterns;
    size_t pattern_count;
    bool has_new_file; /* something has been made in a directory since the patterns were expanded */
} Follower;

/* Borrows the patterns. The files are those that are named or match now. */
Follower *follower_open(const FileSet *set, const FilePattern *patterns, size_t pattern_count,
                        Error *error);
void follower_close(Follower *follower);

/* Brings the trails up to date. Whatever happens afterwards makes the descriptor readable. */
bool follower_refresh(Follower *follower, Error *error);

#endif
