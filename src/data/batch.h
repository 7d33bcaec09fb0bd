/*
 * Rows in columns, each with a time and a signed weight.
 *
 * Times never decrease, so one batch can span many instants. A batch is a view: whoever is handed
 * one may read it until that call returns, and copies what it wants to keep.
 */
#ifndef WEIR_DATA_BATCH_H
#define WEIR_DATA_BATCH_H

#include "base/arena.h"
#include "data/time.h"
#include "data/vector.h"

typedef struct RowType {
    const Type *types;
    size_t count;
} RowType;

/* A number for each row. Without `each`, every row has `all`. */
typedef struct Series {
    const int64_t *each;
    int64_t all;
} Series;

typedef struct Batch {
    size_t count;
    const Vector *columns;
    size_t column_count;
    Series times;
    Series weights;
} Batch;

static inline int64_t series_at(Series series, size_t row)
{
    return series.each != NULL ? series.each[row] : series.all;
}

static inline Series series_slice(Series series, size_t start)
{
    return (Series){series.each == NULL ? NULL : series.each + start, series.all};
}

static inline Time batch_time(const Batch *batch, size_t row)
{
    return series_at(batch->times, row);
}

static inline Time batch_last_time(const Batch *batch)
{
    return batch_time(batch, batch->count - 1);
}

static inline int64_t batch_weight(const Batch *batch, size_t row)
{
    return series_at(batch->weights, row);
}

bool series_never_falls(Series series, size_t count);
void series_copy(int64_t *numbers, Series series, size_t count);

/* The series as an array, for loops that should not branch on its form. */
const int64_t *series_expand(Series series, size_t count, Arena *arena);

size_t times_count_through(const Time *times, size_t count, Time time);

/* How many rows have a time at or before `time`. */
static inline size_t batch_count_through(const Batch *batch, Time time)
{
    if (batch->count == 0 || batch_last_time(batch) <= time) {
        return batch->count;
    }
    return batch_time(batch, 0) > time ? 0
                                       : times_count_through(batch->times.each, batch->count, time);
}

/* Whether a choice of rows is just all the `total` that there are, in their order. */
bool rows_are_all(const uint32_t *rows, size_t count, size_t total);

/* Each of these makes a view in `arena`, whose long strings stay where they were. */
bool batch_slice(Batch *slice, const Batch *source, size_t start, size_t count, Arena *arena);
bool batch_gather(Batch *batch, const Batch *source, const uint32_t *rows, size_t count,
                  Arena *arena);

/* The same rows, all at one time, with their weights multiplied by `sign`. */
bool batch_as_changes(Batch *changes, const Batch *source, Time time, int64_t sign, Arena *arena);

/* Each to the next multiple of the period. There is at least one row. */
bool batch_round_times_up(Batch *batch, int64_t period, Arena *arena);

bool batch_pick_columns(Batch *batch, const Batch *source, const size_t *columns, size_t count,
                        Arena *arena);

/* Receives batches from something that makes several. Returning false stops it. */
typedef struct BatchVisitor {
    bool (*visit)(void *context, const Batch *batch);
    void *context;
} BatchVisitor;

/* Visits all the rows, if there are any, in pieces of at most `piece_rows`. */
bool batch_visit_pieces(const Batch *source, size_t piece_rows, BatchVisitor visitor, Arena *arena);

/* Visits the given rows of `source`, in pieces of at most `piece_rows`. */
bool batch_visit_rows(const Batch *source, const uint32_t *rows, size_t count, size_t piece_rows,
                      BatchVisitor visitor, Arena *arena);

/* Likewise for each row as often as its weight says, with a weight of 1 or -1. */
bool batch_visit_copies(const Batch *source, size_t piece_rows, BatchVisitor visitor, Arena *arena);

#endif
