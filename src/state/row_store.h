/*
 * Packed rows at fixed addresses.
 *
 *   | payload: the owner's own struct | value | value | ... | a NULL flag for each value |
 *
 * A row's address is that of its payload, which starts zeroed.
 */
#ifndef WEIR_STATE_ROW_STORE_H
#define WEIR_STATE_ROW_STORE_H

#include "data/batch.h"
#include "state/heap.h"

typedef struct PackedColumn {
    Storage storage;
    uint32_t offset;
    bool has_had_null; /* until then, nobody need read its flags */
} PackedColumn;

typedef struct RowStore {
    RowType type;
    PackedColumn *columns;
    size_t payload_bytes;
    size_t nulls_offset;
    size_t row_bytes;
    bool has_strings;
    size_t count; /* of its rows, but for blank ones */
    Heap heap;
} RowStore;

/* The types must outlive the store, and the store must not move. */
bool row_store_init(RowStore *store, RowType type, size_t payload_bytes, Memory *memory);
void row_store_release(RowStore *store);

/* Lets it also read the rows of another store of the same types and payload, whatever those hold.
 */
void row_store_accept_foreign_rows(RowStore *store);

/* Packs row `index` of the columns. */
void *row_store_add(RowStore *store, const Vector *columns, size_t index);
void row_store_remove(RowStore *store, void *row);

/* A row that reads as the store's own do, but lies in the arena, and has no payload to speak of. */
void *row_store_borrow(RowStore *store, const Vector *columns, size_t index, Arena *arena);

/* A row whose values are all NULL. */
void *row_store_add_blank(RowStore *store);

static inline const void *row_store_datum(const RowStore *store, const void *row, size_t column)
{
    return (const char *)row + store->columns[column].offset;
}

static inline bool row_store_is_null(const RowStore *store, const void *row, size_t column)
{
    return ((const bool *)row)[store->nulls_offset + column];
}

/* A long string is borrowed from the row. */
static inline Value row_store_get(const RowStore *store, const void *row, size_t column)
{
    PackedColumn packed = store->columns[column];
    const uint64_t *words = row_store_datum(store, row, column);
    return (Value){.as.words = {words[0], packed.storage <= STORAGE_FLOAT ? 0 : words[1]},
                   .is_null = row_store_is_null(store, row, column)};
}

/* The string that was there is retired, not freed. */
bool row_store_set(RowStore *store, void *row, size_t column, Value value);

/* Whether the row's first `count` values are identical to those at `index` of the columns. */
static inline bool row_store_matches(const RowStore *store, const void *row, const Vector *columns,
                                     size_t count, size_t index)
{
    const char *bytes = row;
    for (size_t i = 0; i < count; i++) {
        PackedColumn packed = store->columns[i];
        size_t width = packed.storage <= STORAGE_FLOAT ? 8 : 16;
        const char *value = (const char *)columns[i].values + index * width;
        if (!datum_is_identical(packed.storage, bytes + packed.offset, value) ||
            (bool)bytes[store->nulls_offset + i] != vector_is_null(&columns[i], index)) {
            return false;
        }
    }
    return true;
}

bool row_store_gather_column(const RowStore *store, size_t column, void *const *rows, size_t count,
                             Vector *vector, Arena *arena);

/* Unpacks rows into `columns`, which has room for all of the store's. */
bool row_store_gather(const RowStore *store, void *const *rows, size_t count, Vector *columns,
                      Arena *arena);

/* A change to a packed row, with a value for an output that has one more column. */
typedef struct RowChange {
    void *row;
    Time time;
    int64_t weight;
    Value mark;
} RowChange;

/* Changes to packed rows, collected one at a time on their way to becoming a batch. */
typedef struct ChangeList {
    void **rows;
    Time *times;
    int64_t *weights;
    size_t count;
    size_t capacity;
} ChangeList;

bool change_list_allocate(ChangeList *list, size_t capacity, Arena *arena);

static inline void change_list_add(ChangeList *list, void *row, Time time, int64_t weight)
{
    list->rows[list->count] = row;
    list->times[list->count] = time;
    list->weights[list->count] = weight;
    list->count++;
}

static inline bool change_list_is_full(const ChangeList *list)
{
    return list->count == list->capacity;
}

/* Visits the changes as one batch, if there are any, and empties the list. */
bool change_list_flush(ChangeList *list, const RowStore *store, BatchVisitor visitor, Arena *arena);

#endif
