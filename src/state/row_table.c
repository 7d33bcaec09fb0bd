#include "state/row_table.h"

enum {
    FIRST_SLOT_COUNT = 16,
    SPARSE_SLOT_COUNT = 16384,
};

#define DETACHED UINT32_MAX

static Memory *memory_of(const RowTable *table)
{
    return table->store.heap.slabs.memory;
}

bool row_table_init(RowTable *table, RowType type, size_t key_count, size_t payload_bytes,
                    Memory *memory)
{
    *table = (RowTable){.key_count = key_count, .slot_count = FIRST_SLOT_COUNT};
    table->slots = memory_allocate_zeroed(memory, FIRST_SLOT_COUNT, sizeof *table->slots);
    return row_store_init(&table->store, type, payload_bytes, memory) && table->slots != NULL;
}

void row_table_release(RowTable *table)
{
    row_store_release(&table->store);
    memory_free(table->slots);
    memory_free(table->rows);
    *table = (RowTable){0};
}

/* Costs what the table holds, however large it once was. */
void row_table_clear(RowTable *table)
{
    size_t mask = table->slot_count - 1;
    for (size_t i = 0; i < table->count; i++) {
        const TableRow *row = table->rows[i];
        for (size_t at = row->hash & mask; table->slots[at].row != NULL; at = (at + 1) & mask) {
            table->slots[at].row = NULL;
        }
    }
    table->count = 0;
    heap_clear(&table->store.heap);
    table->store.count = 0;
}

/* The slot that holds the key, or the empty one where it belongs. */
static inline TableSlot *probe(const RowTable *table, const Vector *keys, uint32_t hash,
                               size_t index)
{
    size_t mask = table->slot_count - 1;
    for (size_t at = hash & mask;; at = (at + 1) & mask) {
        TableSlot *slot = &table->slots[at];
        if (slot->row == NULL ||
            (slot->hash == hash &&
             row_store_matches(&table->store, slot->row, keys, table->key_count, index))) {
            return slot;
        }
    }
}

void row_table_prefetch_slots(const RowTable *table, const uint64_t *hashes, size_t count)
{
    const TableSlot *slots = table->slots;
    size_t mask = table->slot_count - 1;
    for (size_t i = 0; mask >= CACHED_SLOT_COUNT && i < count; i++) {
        __builtin_prefetch(&slots[hashes[i] & mask]);
    }
}

static void place(TableSlot *slots, size_t mask, TableSlot slot)
{
    size_t at = slot.hash & mask;
    while (slots[at].row != NULL) {
        at = (at + 1) & mask;
    }
    slots[at] = slot;
}

static bool double_slots(RowTable *table)
{
    size_t slot_count = table->slot_count * 2;
    TableSlot *slots = NULL;
    if (slot_count <= UINT32_MAX) {
        slots = memory_allocate_zeroed(memory_of(table), slot_count, sizeof *slots);
    }
    if (slots == NULL) {
        return false;
    }
    for (size_t i = 0; i < table->slot_count; i++) {
        if (table->slots[i].row != NULL) {
            place(slots, slot_count - 1, table->slots[i]);
        }
    }
    memory_free(table->slots);
    table->slots = slots;
    table->slot_count = slot_count;
    return true;
}

/* A second probe is a mispredicted branch, so while slots fit the cache, more cost less. */
static bool is_crowded(const RowTable *table)
{
    return table->count * (table->slot_count < SPARSE_SLOT_COUNT ? 6 : 2) >= table->slot_count;
}

static TableRow *add_row(RowTable *table, const Vector *columns, uint32_t hash, size_t index)
{
    if ((is_crowded(table) && !double_slots(table)) ||
        (table->count == table->capacity &&
         !memory_reserve(memory_of(table), &table->rows, &table->capacity, table->count + 1,
                         sizeof *table->rows))) {
        return NULL;
    }
    TableRow *row = row_store_add(&table->store, columns, index);
    if (row == NULL) {
        return NULL;
    }
    *row = (TableRow){hash, (uint32_t)table->count};
    table->rows[table->count++] = row;
    place(table->slots, table->slot_count - 1, (TableSlot){hash, row});
    return row;
}

void *row_table_find_one(const RowTable *table, const Vector *keys, uint64_t hash, size_t index)
{
    return probe(table, keys, (uint32_t)hash, index)->row;
}

void *row_table_intern_one(RowTable *table, const Vector *columns, uint64_t hash, size_t index)
{
    TableRow *row = probe(table, columns, (uint32_t)hash, index)->row;
    return row != NULL ? row : add_row(table, columns, (uint32_t)hash, index);
}

/*
 * A batch is looked up in passes, each a short loop that the processor can run far ahead in. The
 * first goes by hash alone. Then each key column is checked, and the rare row that fails is
 * probed for in full.
 */
static void find_by_hash(const RowTable *table, const uint64_t *hashes, size_t count,
                         void **restrict rows)
{
    const TableSlot *slots = table->slots;
    size_t mask = table->slot_count - 1;
    row_table_prefetch_slots(table, hashes, count);
    for (size_t i = 0; i < count; i++) {
        size_t at = hashes[i] & mask;
        while (slots[at].hash != (uint32_t)hashes[i] && slots[at].row != NULL) {
            at = (at + 1) & mask;
        }
        rows[i] = slots[at].row;
        __builtin_prefetch(slots[at].row);
    }
}

typedef struct Lookup {
    const RowTable *table;
    const Vector *keys;
    const uint64_t *hashes;
    size_t count;
    void **rows;
} Lookup;

static void find_exactly(const Lookup *lookup, size_t index)
{
    lookup->rows[index] =
        row_table_find_one(lookup->table, lookup->keys, lookup->hashes[index], index);
}

static inline void check_values(const Lookup *lookup, size_t column, Storage storage)
{
    size_t width = storage <= STORAGE_FLOAT ? 8 : 16;
    size_t offset = lookup->table->store.columns[column].offset;
    const char *values = lookup->keys[column].values;
    void *const *rows = lookup->rows;
    size_t count = lookup->count;
    for (size_t i = 0; i < count; i++) {
        const char *row = rows[i];
        if (row != NULL && !datum_is_identical(storage, row + offset, values + i * width)) {
            find_exactly(lookup, i);
        }
    }
}

static void check_nulls(const Lookup *lookup, size_t column)
{
    size_t offset = lookup->table->store.nulls_offset + column;
    for (size_t i = 0; i < lookup->count; i++) {
        const bool *row = lookup->rows[i];
        if (row != NULL && row[offset] != vector_is_null(&lookup->keys[column], i)) {
            find_exactly(lookup, i);
        }
    }
}

static void check_column(const Lookup *lookup, size_t column)
{
    PackedColumn packed = lookup->table->store.columns[column];
    if (packed.storage <= STORAGE_FLOAT) {
        check_values(lookup, column, STORAGE_INTEGER);
    } else if (packed.storage == STORAGE_STRING) {
        check_values(lookup, column, STORAGE_STRING);
    } else {
        check_values(lookup, column, STORAGE_DECIMAL);
    }
    if (packed.has_had_null || lookup->keys[column].nulls != NULL) {
        check_nulls(lookup, column);
    }
}

void **row_table_find(const RowTable *table, const Vector *keys, const uint64_t *hashes,
                      size_t count, Arena *arena)
{
    Lookup lookup = {table, keys, hashes, count, arena_allocate(arena, count * sizeof(void *))};
    if (lookup.rows == NULL || count == 0) {
        return lookup.rows;
    }
    find_by_hash(table, hashes, count, lookup.rows);
    for (size_t column = 0; column < table->key_count; column++) {
        check_column(&lookup, column);
    }
    return lookup.rows;
}

void **row_table_intern(RowTable *table, const Vector *columns, const uint64_t *hashes,
                        size_t count, Arena *arena)
{
    void **rows = row_table_find(table, columns, hashes, count, arena);
    for (size_t i = 0; rows != NULL && i < count; i++) {
        if (rows[i] == NULL) {
            rows[i] = row_table_intern_one(table, columns, hashes[i], i);
        }
        if (rows[i] == NULL) {
            return NULL;
        }
    }
    return rows;
}

void **row_table_intern_batch(RowTable *table, const Batch *batch, Hasher hasher, Arena *arena)
{
    uint64_t *hashes = hash_rows(hasher, batch->columns, table->key_count, batch->count, arena);
    return hashes == NULL ? NULL
                          : row_table_intern(table, batch->columns, hashes, batch->count, arena);
}

/* Later slots move back over the hole where they may, so no tombstone is needed. */
static void empty_slot(RowTable *table, size_t hole)
{
    size_t mask = table->slot_count - 1;
    for (size_t at = (hole + 1) & mask; table->slots[at].row != NULL; at = (at + 1) & mask) {
        size_t distance_from_home = (at - table->slots[at].hash) & mask;
        if (distance_from_home >= ((at - hole) & mask)) {
            table->slots[hole] = table->slots[at];
            hole = at;
        }
    }
    table->slots[hole].row = NULL;
}

void row_table_detach(RowTable *table, void *row)
{
    TableRow *leaving = row;
    size_t mask = table->slot_count - 1;
    size_t at = leaving->hash & mask;
    while (table->slots[at].row != leaving) {
        at = (at + 1) & mask;
    }
    empty_slot(table, at);

    TableRow *last = table->rows[--table->count];
    last->position = leaving->position;
    table->rows[last->position] = last;
    leaving->position = DETACHED;
}

void row_table_remove(RowTable *table, void *row)
{
    row_table_detach(table, row);
    row_store_remove(&table->store, row);
}

void row_table_sweep(RowTable *table, void **rows, size_t count, bool (*is_unused)(const void *))
{
    size_t detached = 0;
    for (size_t i = 0; i < count; i++) {
        TableRow *row = rows[i];
        if (row != NULL && row->position != DETACHED && is_unused(row)) {
            row_table_detach(table, row);
            rows[detached++] = row;
        }
    }
    for (size_t i = 0; i < detached; i++) {
        row_store_remove(&table->store, rows[i]);
    }
}

bool counted_row_is_unused(const void *row)
{
    return ((const CountedRow *)row)->count == 0;
}

bool row_table_add_counts(RowTable *table, const Batch *batch, Hasher hasher, Arena *arena)
{
    void **rows = row_table_intern_batch(table, batch, hasher, arena);
    if (rows == NULL) {
        return false;
    }
    for (size_t i = 0; i < batch->count; i++) {
        ((CountedRow *)rows[i])->count += batch_weight(batch, i);
    }
    row_table_sweep(table, rows, batch->count, counted_row_is_unused);
    return true;
}

bool row_table_visit_counted(const RowTable *table, Time time, size_t piece_rows,
                             BatchVisitor visitor, Arena *arena)
{
    ChangeList list;
    if (!change_list_allocate(&list, piece_rows, arena)) {
        return false;
    }
    for (size_t i = 0; i < table->count; i++) {
        CountedRow *row = table->rows[i];
        change_list_add(&list, row, time, row->count);
        if (change_list_is_full(&list) &&
            !change_list_flush(&list, &table->store, visitor, arena)) {
            return false;
        }
    }
    return change_list_flush(&list, &table->store, visitor, arena);
}
