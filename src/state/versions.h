/*
 * A relation through time. A version is so many copies of a row, from one moment until another.
 *
 *   histories:  key -> present:  version <-> version <-> ...
 *                      ended:    | version | version | ... |      in the order that they ended
 *
 * Moments are any numbers that never decrease from one change to the next.
 *
 * The ended ones are a Fenwick tree of births: the nth has the earliest of the b that lead up to
 * it, where b is the lowest bit of n. A search for a moment skips each run that is all born later.
 */
#ifndef WEIR_STATE_VERSIONS_H
#define WEIR_STATE_VERSIONS_H

#include "state/row_table.h"

typedef struct Span {
    int64_t born;
    int64_t died;    /* TIME_NEVER while it is present */
    Time died_at;    /* the instant of that moment */
    int64_t holders; /* the owner's count of those that will look for it again */
} Span;

typedef struct Version {
    CountedRow counted;
    Span span;
    struct Version *next; /* these two only while it is present */
    struct Version *previous;
    int64_t earliest_birth; /* of its run, once it has ended */
} Version;

typedef struct History {
    TableRow row;
    Version *present;
    Version **ended;
    size_t ended_count;
    size_t ended_capacity;
    bool has_overlaps; /* it has had two versions at once */
} History;

typedef struct Versions {
    RowTable histories;
    RowTable present; /* by all their columns; its store has the ended ones too */
    size_t ended_count;
    size_t survivors;
} Versions;

/* When a change happens. A version born at `unseen_from` or later can be forgotten as it ends. */
typedef struct Moment {
    int64_t number;
    Time time;
    int64_t unseen_from;
} Moment;

/* One row of a batch, with the hashes of its key and of all of it. */
typedef struct HashedRow {
    const Batch *batch;
    size_t index;
    uint64_t key_hash;
    uint64_t hash;
} HashedRow;

/* A row has its keys, and then its values. */
bool versions_init(Versions *versions, RowType type, size_t key_count, Memory *memory);
void versions_release(Versions *versions);

bool versions_apply(Versions *versions, HashedRow change, Moment moment);

/* Puts back a version that was saved. Those of a key come in the order that they ended. */
bool versions_restore(Versions *versions, HashedRow row, Span span);

/* Now and then, forgets those that ended before `time` and have no holder, and unused keys. */
void versions_sweep(Versions *versions, Time time);

/* Walks the versions of a key at one moment. */
typedef struct VersionCursor {
    const History *history;
    int64_t moment;
    size_t position; /* the ended ones from here to `end` are still to be tried */
    size_t end;
    Version *present;
} VersionCursor;

/* The position of the first ended version that was still there at the moment, or born later. */
size_t history_find(const History *history, int64_t moment);

static inline VersionCursor history_at(const History *history, int64_t moment)
{
    size_t count = history->ended_count;
    bool is_recent = count == 0 || history->ended[count - 1]->span.died <= moment;
    size_t position = is_recent ? count : history_find(history, moment);

    /* Where versions follow one another, only the first that had not ended can have been there. */
    size_t end = history->has_overlaps || position == count ? count : position + 1;
    return (VersionCursor){history, moment, position, end, history->present};
}

/* The usual case: one version is present, and it alone was there at the moment. Else NULL. */
static inline Version *history_only_version(const History *history, int64_t moment)
{
    Version *present = history->present;
    return present != NULL && !history->has_overlaps && present->span.born <= moment ? present
                                                                                     : NULL;
}

/* NULL after the last. */
Version *version_cursor_next(VersionCursor *cursor);

#endif
