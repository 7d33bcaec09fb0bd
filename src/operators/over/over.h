/* What the parts of the over operator share. */
#ifndef WEIR_OPERATORS_OVER_OVER_H
#define WEIR_OPERATORS_OVER_OVER_H

#include "operators/sorted_state.h"

/* Offsets in a partition, from `start` up to `end`. */
typedef struct Span {
    int64_t start;
    int64_t end;
} Span;

/* One copy of an input row. Its columns are followed by its results, as last emitted. */
typedef struct OverRow {
    uint32_t slot; /* of its latest results in the batch that is being made, or 0 */
    bool is_shown;
} OverRow;

/* For each aggregate there follows a Span, and an accumulator that holds just those rows. */
typedef struct OverPartition {
    SortedPartition sorted;
    int64_t dropped; /* the rows before its first, which only a forward operator forgets */
    int64_t settled; /* forward: the rows that have their results */
    bool is_emptied; /* it is listed as such */
} OverPartition;

/* A row that came or went at this instant, and the offsets of its copies, or of their gap. */
typedef struct OverChange {
    OverPartition *partition;
    OverRow *row;
    Span span;
} OverChange;

/* One call's share of the batch that is being made. */
typedef struct OverColumn {
    Accumulator accumulator;
    AccumulatorContext context;
    size_t span_offset; /* within a partition */
    Vector results;     /* by slot */
    ChangeList steps;   /* rows to add, to remove, or with no weight to read the result after */
    void **partitions;  /* for each step */
    uint32_t *slots;
} OverColumn;

typedef struct Over {
    Operator base;
    const OverSpec *spec;
    SortedState state;
    Heap heap;
    Buffer buffer;
    OverColumn *columns;

    Time instant;
    OverChange *changes;
    size_t change_count;
    size_t change_capacity;
    void **emptied; /* partitions that have been without rows in this step */
    size_t emptied_count;
    size_t emptied_capacity;

    ChangeList pending; /* within a call: rows that have new results (1) or have gone (−1) */
    Arena copies;       /* what must last until those are emitted */
    bool last_changed;  /* whether the last row that was pending had other results than before */
} Over;

static inline Span *over_held_span(const OverColumn *column, OverPartition *partition)
{
    return (Span *)((char *)partition + column->span_offset);
}

static inline OverRow *over_row_at(const OverPartition *partition, int64_t offset)
{
    return sorted_rows_at(&partition->sorted.rows, offset).row;
}

/* frames.c */

/* The frame of the row at `offset`. It may end before it starts. */
Span over_frame(Over *over, const OverPartition *partition, int64_t offset, const Frame *frame);

/*
 * For a frame with an unbounded edge: whether a change that leaves one row's result as it was also
 * leaves those of the rows further from it.
 */
bool over_call_converges(const OverCall *call);

/* results.c */

/* A call that makes results lies between these two. */
bool over_begin(Over *over);
bool over_flush(Over *over);

/* Keeps the accumulators in step with a row that has come (1) or is about to go (−1). */
bool over_note_row(Over *over, OverPartition *partition, int64_t offset, OverRow *row,
                   int64_t sign);

/* Computes the results of these rows, and emits those that differ from what was emitted. */
bool over_compute(Over *over, OverPartition *partition, Span rows);

/* settle.c */

/* Brings up to date all that the changes of the instant affect. */
bool over_settle(Over *over);

#endif
