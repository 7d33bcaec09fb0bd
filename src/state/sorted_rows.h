/*
 * Packed rows in order, each with a weight: a B+ tree that counts.
 *
 *   inner node:  | first row, weight, child | first row, weight, child | ...
 *   leaf:        | row, weight | row, weight | ...
 *
 * A row of weight w takes up w offsets. Finding the offset of a value and the row at an offset
 * are both logarithmic, and changes are made by offset. The tree does not own its rows.
 */
#ifndef WEIR_STATE_SORTED_ROWS_H
#define WEIR_STATE_SORTED_ROWS_H

#include "data/sort.h"
#include "state/row_store.h"

typedef struct SortedNode SortedNode;

/* Starts zeroed. */
typedef struct SortedRows {
    SortedNode *root;
    int64_t weight;
} SortedRows;

/* What all the trees over one store have in common. Their nodes come from its heap. */
typedef struct RowOrder {
    RowStore *store;
    SortOrder order;
    Value *probe; /* room for the latest Probe */
} RowOrder;

/* Values for the first `count` keys of an order. */
typedef struct Probe {
    const Value *values;
    size_t count;
} Probe;

/* Valid until the tree changes. Past the end, `row` is NULL. */
typedef struct SortedCursor {
    void *row;
    int64_t offset; /* of the row's first copy */
    int64_t weight;
    const SortedRows *tree;
    const SortedNode *leaf;
    size_t slot;
} SortedCursor;

bool row_order_init(RowOrder *order, RowStore *store, SortOrder keys);

/* Each of these is valid until the next. */
Probe probe_of_row(const RowOrder *order, const void *row, size_t key_count);
Probe probe_of_columns(const RowOrder *order, const Vector *columns, size_t index);

/* Negative if the probe comes before the row. */
int probe_compare(const RowOrder *order, Probe probe, const void *row);

/* The offsets at which the rows that equal the probe start, and end. */
int64_t sorted_rows_start_of(const SortedRows *tree, const RowOrder *order, Probe probe);
int64_t sorted_rows_end_of(const SortedRows *tree, const RowOrder *order, Probe probe);

SortedCursor sorted_rows_at(const SortedRows *tree, int64_t offset);
void sorted_cursor_next(SortedCursor *cursor);

/* `offset` lies between two rows. */
bool sorted_rows_insert(SortedRows *tree, const RowOrder *order, int64_t offset, void *row,
                        int64_t weight);

/* Adds to the weight of the row at `offset`, which leaves the tree if that comes to zero. */
void sorted_rows_adjust(SortedRows *tree, const RowOrder *order, int64_t offset, int64_t change);

#endif
