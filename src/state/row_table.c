#include "state/row_table.h"

enum {
    FIRST_SLOT_COUNT = 16,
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

static TableRow *add_row(RowTable *table, const Vector *columns, uint32_t hash, size_t index)
{
    if ((table->count * 2 >= table->slot_count && !double_slots(table)) ||
        !memory_reserve(memory_of(table), &table->rows, &table->capacity, table->count + 1,
                        sizeof *table->rows)) {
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

void **row_table_find(const RowTable *table, const Vector *keys, const uint64_t *hashes,
                      size_t count, Arena *arena)
{
    void **rows = arena_allocate(arena, count * sizeof *rows);
    row_table_prefetch_slots(table, hashes, count);
    for (size_t i = 0; rows != NULL && i < count; i++) {
        row_table_prefetch_row(table, hashes, i, count);
        rows[i] = probe(table, keys, (uint32_t)hashes[i], i)->row;
    }
    return rows;
}

/*
 * The commonest key is one word that is never NULL. This finds such keys in half the time that the
 * general probe takes, and stops at the first row whose key it does not find.
 */
static size_t find_words(const RowTable *table, const uint64_t *words, const uint64_t *hashes,
                         size_t index, size_t count, void **rows)
{
    const RowTable local = {.slots = table->slots, .slot_count = table->slot_count};
    size_t mask = local.slot_count - 1;
    size_t offset = table->store.columns[0].offset;
    size_t null_offset = table->store.nulls_offset;
    for (; index < count; index++) {
        row_table_prefetch_row(&local, hashes, index, count);
        size_t at = hashes[index] & mask;
        while (local.slots[at].hash != (uint32_t)hashes[index] && local.slots[at].row != NULL) {
            at = (at + 1) & mask;
        }
        char *row = (char *)local.slots[at].row;
        if (row == NULL || *(const uint64_t *)(row + offset) != words[index] || row[null_offset]) {
            break;
        }
        rows[index] = row;
    }
    return index;
}

void **row_table_intern(RowTable *table, const Vector *columns, const uint64_t *hashes,
                        size_t count, Arena *arena)
{
    void **rows = arena_allocate(arena, count * sizeof *rows);
    row_table_prefetch_slots(table, hashes, count);
    bool has_word_keys =
        table->key_count == 1 && type_width(columns[0].type) == 8 && columns[0].nulls == NULL;
    for (size_t i = 0; rows != NULL && i < count; i++) {
        if (has_word_keys) {
            i = find_words(table, columns[0].values, hashes, i, count, rows);
        }
        for (; table->key_count == 0 && table->count > 0 && i < count; i++) {
            rows[i] = table->rows[0];
        }
        if (i == count) {
            break;
        }
        row_table_prefetch_row(table, hashes, i, count);
        TableRow *row = probe(table, columns, (uint32_t)hashes[i], i)->row;
        if (row == NULL) {
            row = add_row(table, columns, (uint32_t)hashes[i], i);
        }
        if (row == NULL) {
            return NULL;
        }
        rows[i] = row;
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
