/*
 * Packed rows, found by their leading columns. NULL keys are equal to each other.
 *
 *   slots:  | hash, row | empty | hash, row | ...     open addressing, at most half full
 *   rows:   | row | row | ...                         dense, in an order that no hash decides
 */
#ifndef WEIR_STATE_ROW_TABLE_H
#define WEIR_STATE_ROW_TABLE_H

#include "state/hasher.h"
#include "state/row_store.h"

enum {
    PREFETCH_DISTANCE = 8,
    CACHED_SLOT_COUNT =
        4096, /* a table this small is in the cache, and gains nothing by prefetch */
};

/* The first member of every payload. */
typedef struct TableRow {
    uint32_t hash;
    uint32_t position; /* in `rows` */
} TableRow;

/* The payload of a table that is a bag. */
typedef struct CountedRow {
    TableRow row;
    int64_t count;
} CountedRow;

typedef struct TableSlot {
    uint32_t hash;
    TableRow *row;
} TableSlot;

typedef struct RowTable {
    RowStore store;
    size_t key_count;
    TableSlot *slots;
    size_t slot_count; /* a power of two */
    void **rows;
    size_t count;
    size_t capacity;
} RowTable;

bool row_table_init(RowTable *table, RowType type, size_t key_count, size_t payload_bytes,
                    Memory *memory);
void row_table_release(RowTable *table);
void row_table_clear(RowTable *table);

/* For each of `count` keys, its row or NULL. The array is in `arena`. */
void **row_table_find(const RowTable *table, const Vector *keys, const uint64_t *hashes,
                      size_t count, Arena *arena);

/* The same, but a missing row is added from `columns`, of which the keys are the first. */
void **row_table_intern(RowTable *table, const Vector *columns, const uint64_t *hashes,
                        size_t count, Arena *arena);

/* The same for a batch that is not yet hashed. */
void **row_table_intern_batch(RowTable *table, const Batch *batch, Hasher hasher, Arena *arena);

/* One row of those, for a caller whose lookups depend on each other. */
void *row_table_find_one(const RowTable *table, const Vector *keys, uint64_t hash, size_t index);
void *row_table_intern_one(RowTable *table, const Vector *columns, uint64_t hash, size_t index);

/* Call this once before looking up a batch's keys one by one, and the next before each key. */
void row_table_prefetch_slots(const RowTable *table, const uint64_t *hashes, size_t count);

static inline void row_table_prefetch_row(const RowTable *table, const uint64_t *hashes,
                                          size_t index, size_t count)
{
    if (table->slot_count > CACHED_SLOT_COUNT && index + PREFETCH_DISTANCE < count) {
        size_t at = hashes[index + PREFETCH_DISTANCE] & (table->slot_count - 1);
        __builtin_prefetch(table->slots[at].row);
    }
}

/* Takes the row out of the table but not out of its store, so that it can still be read. */
void row_table_detach(RowTable *table, void *row);
void row_table_remove(RowTable *table, void *row);

/*
 * Removes those of `rows` that are unused. They may repeat and may be NULL. The array is
 * overwritten.
 */
void row_table_sweep(RowTable *table, void **rows, size_t count, bool (*is_unused)(const void *));

bool counted_row_is_unused(const void *row);

/* Adds each row's weight to its count, in a table of CountedRow that is keyed by whole rows. */
bool row_table_add_counts(RowTable *table, const Batch *batch, Hasher hasher, Arena *arena);

/* Visits a table of CountedRow as changes at `time`, in pieces of at most `piece_rows`. */
bool row_table_visit_counted(const RowTable *table, Time time, size_t piece_rows,
                             BatchVisitor visitor, Arena *arena);

#endif
