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
} RowOrder;

/* Values for the first `count` keys of an order. They are read only as far as they are needed. */
typedef struct Probe {
    size_t count;
    const void *row;       /* they are in this row of the store; */
    const Vector *columns; /* or at `index` of these, which are as the store's; */
    size_t index;
    const Value *value; /* or there is just this one */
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

static inline Probe probe_of_row(const void *row, size_t key_count)
{
    return (Probe){key_count, .row = row};
}

static inline Probe probe_of_columns(const Vector *columns, size_t index, size_t key_count)
{
    return (Probe){key_count, .columns = columns, .index = index};
}

static inline Probe probe_of_value(const Value *value)
{
    return (Probe){1, .value = value};
}

/* Negative if the probe comes before the row. */
int probe_compare(const RowOrder *order, const Probe *probe, const void *row);

/* The offsets at which the rows that equal the probe start, and end. */
int64_t sorted_rows_start_of(const SortedRows *tree, const RowOrder *order, const Probe *probe);
int64_t sorted_rows_end_of(const SortedRows *tree, const RowOrder *order, const Probe *probe);

SortedCursor sorted_rows_at(const SortedRows *tree, int64_t offset);
void sorted_cursor_next(SortedCursor *cursor);

/* `offset` lies between two rows. */
bool sorted_rows_insert(SortedRows *tree, const RowOrder *order, int64_t offset, void *row,
                        int64_t weight);

/* Adds to the weight of the row at `offset`, which leaves the tree if that comes to zero. */
void sorted_rows_adjust(SortedRows *tree, const RowOrder *order, int64_t offset, int64_t change);

#endif
