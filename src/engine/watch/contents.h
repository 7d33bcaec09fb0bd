/* The rows of a changing relation, of which a display wants only the first. */
#ifndef WEIR_ENGINE_WATCH_CONTENTS_H
#define WEIR_ENGINE_WATCH_CONTENTS_H

#include "data/sort.h"
#include "state/row_table.h"

/* It must not move. A zeroed one can be released. */
typedef struct Contents {
    RowTable rows;
    Hasher hasher;
    SortOrder order;
    int64_t row_count; /* each copy counts */
    Time changed_at;   /* or TIME_BEFORE_ALL */
} Contents;

/* The types and the order must outlive it. */
bool contents_init(Contents *contents, RowType type, SortOrder order, Hasher hasher,
                   Memory *memory);
void contents_release(Contents *contents);

bool contents_apply(Contents *contents, const Batch *changes, Arena *arena);

/* Up to `most` rows, with a row for each copy. Their long strings last until the next change. */
bool contents_read_first(Contents *contents, size_t most, Batch *first, Arena *arena);

#endif
