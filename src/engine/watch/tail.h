/*
 * A stream's rows since a display last looked.
 *
 * It keeps each `stride`-th of them. When those are too many, it drops every other and doubles the
 * stride. The latest row is kept too, so that a tail always ends where its stream does.
 */
#ifndef WEIR_ENGINE_WATCH_TAIL_H
#define WEIR_ENGINE_WATCH_TAIL_H

#include "state/row_buffer.h"

/* A zeroed one can be released. */
typedef struct Tail {
    RowBuffer kept;
    RowBuffer latest; /* empty if that row is among the kept */
    size_t most_rows;
    int64_t row_count;   /* so far */
    int64_t first_place; /* the number of the first kept row, from 1 */
    int64_t stride;
} Tail;

/* The types must outlive it. It has room for at least 2 rows. */
void tail_init(Tail *tail, RowType type, size_t most_rows, Memory *memory);
void tail_release(Tail *tail);

bool tail_add(Tail *tail, const Batch *rows, Arena *arena);

/* Visits what it has, and starts afresh. */
bool tail_drain(Tail *tail, BatchVisitor visitor);

#endif
