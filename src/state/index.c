#include "state/index.h"

#include <assert.h>

enum {
    VISIT_ROWS = 256,
};

static size_t key_count_of(const Index *index)
{
    return index->keys.key_count;
}

/* How many leading columns of a row its entry leaves out. */
static size_t omitted_columns(const Index *index)
{
    return index->shape.expiry == EXPIRY_ANY ? 0 : key_count_of(index);
}

static size_t entry_bytes(IndexShape shape)
{
    if (shape.has_tallies) {
        return sizeof(IndexEntry);
    }
    return shape.expiry == EXPIRY_ANY ? offsetof(IndexEntry, tally)
                                      : offsetof(IndexEntry, previous);
}

bool index_init(Index *index, IndexShape shape, Hasher hasher, Memory *memory)
{
    *index = (Index){.shape = shape, .hasher = hasher};
    bool is_ordered = shape.order.count > 0;
    RowType key_type = {shape.row_type.types, shape.key_count};
    size_t key_bytes = is_ordered ? sizeof(IndexKey) : offsetof(IndexKey, sorted);
    if (!row_table_init(&index->keys, key_type, key_type.count, key_bytes, memory)) {
        return false;
    }
    size_t omitted = omitted_columns(index);
    RowType entry_type = {shape.row_type.types + omitted, shape.row_type.count - omitted};
    index->order = (RowOrder){&index->entries.store, shape.order};
    return row_table_init(&index->entries, entry_type, entry_type.count, entry_bytes(shape),
                          memory);
}

void index_release(Index *index)
{
    row_table_release(&index->keys);
    row_table_release(&index->entries);
}

/* A removal needs no entry of its own here: it will take the oldest of its key. */
static void **pack_insertions(Index *index, const Batch *batch, Arena *arena)
{
    void **entries = arena_allocate_zeroed(arena, batch->count, sizeof *entries);
    const Vector *values = batch->columns + key_count_of(index);
    for (size_t row = 0; entries != NULL && row < batch->count; row++) {
        if (batch_weight(batch, row) > 0) {
            entries[row] = row_store_add(&index->entries.store, values, row);
            if (entries[row] == NULL) {
                return NULL;
            }
        }
    }
    return entries;
}

bool index_stage(Index *index, const Batch *batch, StagedChanges *staged, Arena *arena)
{
    *staged = (StagedChanges){.count = batch->count};
    if (batch->count == 0) {
        return true;
    }
    staged->hashes =
        hash_rows(index->hasher, batch->columns, key_count_of(index), batch->count, arena);
    if (staged->hashes == NULL) {
        return false;
    }
    staged->keys =
        row_table_intern(&index->keys, batch->columns, staged->hashes, batch->count, arena);
    staged->entries = index->shape.expiry == EXPIRY_ANY
                          ? row_table_intern_batch(&index->entries, batch, index->hasher, arena)
                          : pack_insertions(index, batch, arena);
    return staged->keys != NULL && staged->entries != NULL;
}

static int64_t offset_in_order(const Index *index, const IndexKey *key, const IndexEntry *entry)
{
    Probe probe = probe_of_row(entry, index->shape.order.count);
    return sorted_rows_start_of(&key->sorted, &index->order, &probe);
}

static bool link_last(const Index *index, IndexKey *key, IndexEntry *entry)
{
    entry->next = NULL;
    if (index->shape.expiry == EXPIRY_ANY) {
        entry->previous = key->last;
    }
    *(key->last == NULL ? &key->first : &key->last->next) = entry;
    key->last = entry;
    return index->shape.order.count == 0 ||
           sorted_rows_insert(&key->sorted, &index->order, offset_in_order(index, key, entry),
                              entry, 1);
}

static void unlink_entry(const Index *index, IndexKey *key, const IndexEntry *entry)
{
    IndexEntry *previous = index->shape.expiry == EXPIRY_ANY ? entry->previous : NULL;
    *(previous == NULL ? &key->first : &previous->next) = entry->next;
    if (entry->next == NULL) {
        key->last = previous;
    } else if (index->shape.expiry == EXPIRY_ANY) {
        entry->next->previous = previous;
    }
    if (index->shape.order.count > 0) {
        sorted_rows_adjust(&key->sorted, &index->order, offset_in_order(index, key, entry), -1);
    }
}

IndexEntry *index_apply(Index *index, StagedChanges *staged, size_t row, int64_t weight)
{
    IndexKey *key = staged->keys[row];
    IndexEntry *entry = staged->entries[row] != NULL ? staged->entries[row] : key->first;
    if (entry->counted.count == 0 && !link_last(index, key, entry)) {
        return NULL;
    }
    entry->counted.count += weight;
    assert(entry->counted.count >= 0 || index->shape.is_difference);
    if (entry->counted.count == 0) {
        unlink_entry(index, key, entry);
    }
    /* Without a table to tell it of repeats, the sweep is shown each entry once: as it leaves. */
    bool is_swept = index->shape.expiry == EXPIRY_ANY || entry->counted.count == 0;
    staged->entries[row] = is_swept ? entry : NULL;
    return entry;
}

static bool key_is_unused(const void *key)
{
    return ((const IndexKey *)key)->first == NULL;
}

void index_sweep(Index *index, StagedChanges *staged)
{
    if (index->shape.expiry == EXPIRY_NEVER) {
        return;
    }
    row_table_sweep(&index->keys, staged->keys, staged->count, key_is_unused);
    if (index->shape.expiry == EXPIRY_ANY) {
        row_table_sweep(&index->entries, staged->entries, staged->count, counted_row_is_unused);
        return;
    }
    for (size_t row = 0; row < staged->count; row++) {
        if (staged->entries[row] != NULL) {
            row_store_remove(&index->entries.store, staged->entries[row]);
        }
    }
}

bool index_absorb(Index *index, const Batch *batch, Arena *arena)
{
    StagedChanges staged;
    if (!index_stage(index, batch, &staged, arena)) {
        return false;
    }
    for (size_t row = 0; row < staged.count; row++) {
        IndexEntry *entry = index_apply(index, &staged, row, batch_weight(batch, row));
        if (entry == NULL) {
            return false;
        }
        if (index->shape.has_tallies) {
            entry->tally = batch_time(batch, row);
        }
    }
    index_sweep(index, &staged);
    return true;
}

void index_drop_below(Index *index, size_t column, int64_t cutoff)
{
    for (size_t i = index->keys.count; i-- > 0;) {
        IndexKey *key = index->keys.rows[i];
        for (IndexEntry *next = key->first; next != NULL;) {
            IndexEntry *entry = next;
            next = entry->next;
            Value value = row_store_get(&index->entries.store, entry, column);
            if (value.is_null || value.as.integer < cutoff) {
                unlink_entry(index, key, entry);
                row_table_remove(&index->entries, entry);
            }
        }
        if (key_is_unused(key)) {
            row_table_remove(&index->keys, key);
        }
    }
}

bool index_gather(const Index *index, void *const *entries, size_t count, size_t first,
                  size_t column_count, Vector *columns, Arena *arena)
{
    for (size_t i = 0; i < column_count; i++) {
        if (!row_store_gather_column(&index->entries.store, first + i - omitted_columns(index),
                                     entries, count, &columns[i], arena)) {
            return false;
        }
    }
    return true;
}

static bool visit_entries(const Index *index, ChangeList *entries, void *const *keys,
                          BatchVisitor visitor, Arena *arena)
{
    ArenaMark mark = arena_mark(arena);
    Vector *columns = arena_allocate(arena, index->shape.row_type.count * sizeof *columns);
    Batch batch = {entries->count,
                   columns,
                   index->shape.row_type.count,
                   {.each = entries->times},
                   {.each = entries->weights}};
    size_t key_count = key_count_of(index);
    if (columns == NULL ||
        !row_store_gather(&index->keys.store, keys, batch.count, columns, arena) ||
        !index_gather(index, entries->rows, batch.count, key_count, batch.column_count - key_count,
                      columns + key_count, arena) ||
        !visitor.visit(visitor.context, &batch)) {
        return false;
    }
    arena_rewind(arena, mark);
    entries->count = 0;
    return true;
}

bool index_visit(const Index *index, BatchVisitor visitor, Arena *arena)
{
    void *keys[VISIT_ROWS];
    ChangeList entries;
    if (!change_list_allocate(&entries, VISIT_ROWS, arena)) {
        return false;
    }
    for (size_t i = 0; i < index->keys.count; i++) {
        IndexKey *key = index->keys.rows[i];
        for (IndexEntry *entry = key->first; entry != NULL; entry = entry->next) {
            keys[entries.count] = key;
            change_list_add(&entries, entry, index->shape.has_tallies ? entry->tally : 0,
                            entry->counted.count);
            if (change_list_is_full(&entries) &&
                !visit_entries(index, &entries, keys, visitor, arena)) {
                return false;
            }
        }
    }
    return entries.count == 0 || visit_entries(index, &entries, keys, visitor, arena);
}
