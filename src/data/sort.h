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

/* Stable. `spare` has room for `count` rows. */
void sort_rows(uint32_t *rows, uint32_t *spare, size_t count, const Vector *columns,
               SortOrder order);

#endif
