/*
 * Changes that wait to be netted: summed within each instant, for each distinct row.
 *
 * An instant that stays open is netted in place whenever it has doubled, so the netter holds no
 * more than about twice its net size.
 */
#ifndef WEIR_STATE_NETTER_H
#define WEIR_STATE_NETTER_H

#include "data/sort.h"
#include "state/hasher.h"
#include "state/row_buffer.h"

typedef struct Netter {
    RowBuffer rows;
    RowBuffer spare;
    Hasher hasher;
    SortOrder order; /* of an instant's removals, and of its insertions; else as they came */
    size_t piece_rows;
    size_t netted_count; /* the rows that were left by the last netting in place */
} Netter;

void netter_init(Netter *netter, RowType type, SortOrder order, Hasher hasher, size_t piece_rows,
                 Memory *memory);
void netter_release(Netter *netter);

bool netter_add(Netter *netter, const Batch *batch, Arena *arena);

/* Visits the net changes of a batch of whole instants, and keeps nothing. */
bool netter_pass(const Netter *netter, const Batch *batch, BatchVisitor visitor, Arena *arena);

/* The earliest instant that is held, or TIME_NEVER. */
Time netter_first_time(const Netter *netter);

/* Moves what is held before `time` to that instant. */
void netter_fold_into(Netter *netter, Time time);

/* Visits the net changes of the instants through `time`, removals first, and keeps them. */
bool netter_read(Netter *netter, Time time, BatchVisitor visitor, Arena *arena);

/* The same, and forgets them. */
bool netter_drain(Netter *netter, Time time, BatchVisitor visitor, Arena *arena);

#endif
