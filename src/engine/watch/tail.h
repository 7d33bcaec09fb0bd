/*
 * A stream's rows since a display last looked.
 *
 * It keeps one row of each stretch of `stride`. When those are too many, the stride doubles, and
 * each two stretches keep one of their two rows. A hash says which, or sensors that take turns
 * would all be hidden but one. The first row and the latest are always kept.
 */
#ifndef WEIR_ENGINE_WATCH_TAIL_H
#define WEIR_ENGINE_WATCH_TAIL_H

#include "state/row_buffer.h"

/* A zeroed one can be released. */
typedef struct Tail {
    RowBuffer kept;
    RowBuffer latest; /* empty if that row is among the kept */
    size_t most_rows;
    int64_t row_count;    /* so far */
    int64_t first_number; /* of the rows since it was drained; they count from 1 */
    int64_t stride;
} Tail;

/* The types must outlive it. It has room for at least 2 rows. */
void tail_init(Tail *tail, RowType type, size_t most_rows, Memory *memory);
void tail_release(Tail *tail);

bool tail_add(Tail *tail, const Batch *rows, Arena *arena);

/* Visits what it has, and starts afresh. `numbers` has room for `most_rows`, and gets theirs. */
bool tail_drain(Tail *tail, BatchVisitor visitor, int64_t *numbers);

#endif
