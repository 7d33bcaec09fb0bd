/* Putting rows in the order of their values. */
#ifndef WEIR_DATA_SORT_H
#define WEIR_DATA_SORT_H

#include "data/batch.h"

typedef struct SortKey {
    size_t column;
    bool is_descending;
    bool nulls_first;
} SortKey;

typedef struct SortOrder {
    const SortKey *keys;
    size_t count;
} SortOrder;

/* Negative if the left row comes first. Both have the same types. */
int sort_compare(const Vector *left, size_t left_row, const Vector *right, size_t right_row,
                 SortOrder order);

/* Stable. `spare` has room for `count` rows. */
void sort_rows(uint32_t *rows, uint32_t *spare, size_t count, const Vector *columns,
               SortOrder order);

#endif
