/* What the parts of the join operator share. */
#ifndef WEIR_OPERATORS_JOIN_H
#define WEIR_OPERATORS_JOIN_H

#include "dataflow/merge.h"
#include "operators/operators.h"
#include "state/index.h"

typedef struct Join {
    Operator base;
    const JoinSpec *spec;
    Merge merge;
    Index sides[2];
    IndexEntry *blanks[2]; /* a row of NULLs, for a side that has no match */
    size_t survivors[2];
    uint64_t shared_version; /* of the index that a side is the difference from */
    int64_t
        row_count; /* of the pairs in its output, which bounds every sum of weights further on */
    int64_t tally; /* the matches so far of the change that is being settled */
} Join;

/* Rows of the output, on their way to becoming a batch. */
typedef struct Matches {
    ChangeList list; /* has the left entries */
    void **right_entries;
} Matches;

/* A change meets a row of the other side; or, where `other` is NULL, it has met them all. */
typedef struct Meeting {
    size_t side;
    IndexEntry *entry;
    Time time;
    int64_t weight;
    IndexEntry *other;
    int64_t other_count;
} Meeting;

typedef struct Meetings {
    Meeting *items;
    size_t count;
} Meetings;

/* Whether a row of that side is in the output for having a match, or for having none. */
static inline bool join_tallies_side(JoinKind kind, size_t side)
{
    return kind == JOIN_FULL || (kind != JOIN_INNER && side == 0);
}

static inline size_t join_first_value(const JoinSpec *spec)
{
    return spec->key_count + spec->inequality_count;
}

/* Whether a NULL in a key or an operand keeps the row from matching anything. */
bool join_row_cannot_match(const JoinSpec *spec, const Batch *batch, size_t row);

/* join_output.c */

bool matches_allocate(Join *join, Matches *matches);
bool matches_flush(Join *join, Matches *matches);
bool matches_add_pair(Join *join, Matches *matches, const Meeting *meeting);

/* For all but an inner join: tests the condition, keeps the tallies, and empties the list. */
bool meetings_settle(Join *join, Meetings *meetings, Matches *matches);

#endif
