/*
 * A trail's file and its rotated ones, as they were at one moment.
 *
 * All is first opened, and then the directory is looked at again. Only if nothing has moved is the
 * picture true.
 */
#ifndef WEIR_CONNECT_FOLLOW_PICTURE_H
#define WEIR_CONNECT_FOLLOW_PICTURE_H

#include "connect/follow/trail.h"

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

/* It must be released, even if this fails. Files that are plainly old become known on the way. */
bool picture_take(Trail *trail, Picture *picture, bool *is_true, Error *error);
void picture_release(Picture *picture);

/* Puts the oldest sibling first. */
void picture_sort(Picture *picture);

/* NULL if the trail has not met that file. */
Acquaintance *trail_find_known(const Trail *trail, ino_t inode);

/* Makes a sibling that has a tail known, as it is now. */
bool trail_acquaint(Trail *trail, const Sibling *sibling, bool copies_live);

#endif
