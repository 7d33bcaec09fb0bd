/*
 * Several files that are read side by side: those of a pattern, and the generations of followed
 * ones.
 *
 * Each member has a reader of its own while it is needed. The next row is always that of the member
 * whose next row is earliest, so a row is late in the whole only if it is late in its own file.
 */
#ifndef WEIR_CONNECT_GROUP_GROUP_H
#define WEIR_CONNECT_GROUP_GROUP_H

#include "connect/follow/follower.h"

typedef struct Member {
    File file;
    Trail *trail;    /* if it is followed */
    Source *reader;  /* NULL before its turn, and after its end */
    Buffer position; /* while it has no reader */
    bool has_ended;
    bool is_claimed;      /* by a saved position, while those are restored */
    bool has_left_header; /* with its trail, for the generations after it */
    bool knows_time;      /* of its next row, though it has no reader */
    Time next_time;

    /* Of the reader's latest arrival. */
    Arrival arrival;
    size_t taken_count;
    Time *times;
    size_t times_capacity;
} Member;

/* One row of the group's latest arrival. */
typedef struct Pick {
    Member *member;
    size_t row;
} Pick;

typedef struct Group {
    Source source;
    FileTerms *terms;
    Follower *follower; /* or NULL */
    Member **members;   /* a trail's are in the order of its generations */
    size_t count;
    size_t capacity;
    FieldList fields;
    size_t needed_count;
    bool has_times;
    bool is_resumed; /* some member has been read in an earlier run */

    Arena scratch; /* for one arrival */
    Pick *picks;
    const Trail *broken_trail; /* whose last generation was not found again; to be reported */
} Group;

/* Takes the set's terms over if it succeeds, and borrows the patterns. */
Source *group_open(FileSet set, const FilePattern *patterns, size_t pattern_count, Error *error);

/* members.c */

bool group_add_member(Group *group, File file, Trail *trail);
void group_remove_member(Group *group, size_t index);

/* Gives a member to each generation that the follower has found. */
bool group_refresh(Group *group, Error *error);

/* Reads on if it has no rows waiting. It then has some, or another kind of arrival. */
bool member_fill(Group *group, Member *member, size_t max_rows, Error *error);

/* Closes its reader, and keeps its position. */
bool member_park(Member *member, Error *error);

bool member_tell(const Member *member, Buffer *position, Error *error);
bool trail_keep_header(Trail *trail, Cell header);

static inline bool member_has_rows(const Member *member)
{
    return member->reader != NULL && member->arrival.kind == ARRIVAL_ROWS &&
           member->taken_count < member->arrival.count;
}

/* merge.c */

/* Gives the next rows; or else the member that has to be opened first; or else neither. */
bool group_merge(Group *group, size_t max_rows, Arrival *arrival, Member **awaited);

/* group_position.c */

bool group_tell(Source *source, size_t rows_taken, Buffer *position, Error *error);
bool group_seek(Source *source, const char *position, size_t length, Error *error);

#endif
