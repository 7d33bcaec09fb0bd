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
    return index->expiry == EXPIRY_ANY ? 0 : key_count_of(index);
}

bool index_init(Index *index, RowType row_type, size_t key_count, Expiry expiry, Hasher hasher,
                Memory *memory)
{
    *index = (Index){.expiry = expiry, .hasher = hasher, .row_type = row_type};
    RowType key_type = {row_type.types, key_count};
    if (!row_table_init(&index->keys, key_type, key_count, sizeof(IndexKey), memory)) {
        return false;
    }
    size_t omitted = omitted_columns(index);
    RowType entry_type = {row_type.types + omitted, row_type.count - omitted};
    size_t payload = expiry == EXPIRY_ANY ? sizeof(IndexEntry) : offsetof(IndexEntry, previous);
    return row_table_init(&index->entries, entry_type, entry_type.count, payload, memory);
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
    staged->entries = index->expiry == EXPIRY_ANY
                          ? row_table_intern_batch(&index->entries, batch, index->hasher, arena)
                          : pack_insertions(index, batch, arena);
    return staged->keys != NULL && staged->entries != NULL;
}

static void link_last(const Index *index, IndexKey *key, IndexEntry *entry)
{
    entry->next = NULL;
    if (index->expiry == EXPIRY_ANY) {
        entry->previous = key->last;
    }
    *(key->last == NULL ? &key->first : &key->last->next) = entry;
    key->last = entry;
}

static void unlink_entry(const Index *index, IndexKey *key, const IndexEntry *entry)
{
    IndexEntry *previous = index->expiry == EXPIRY_ANY ? entry->previous : NULL;
    *(previous == NULL ? &key->first : &previous->next) = entry->next;
    if (entry->next == NULL) {
        key->last = previous;
    } else if (index->expiry == EXPIRY_ANY) {
        entry->next->previous = previous;
    }
}

IndexEntry *index_apply(Index *index, StagedChanges *staged, size_t row, int64_t weight)
{
    IndexKey *key = staged->keys[row];
    IndexEntry *entry = staged->entries[row] != NULL ? staged->entries[row] : key->first;
    if (entry->counted.count == 0) {
        link_last(index, key, entry);
    }
    entry->counted.count += weight;
    assert(entry->counted.count >= 0);
    if (entry->counted.count == 0) {
        unlink_entry(index, key, entry);
    }
    /* Without a table to tell it of repeats, the sweep is shown each entry once: as it leaves. */
    bool is_swept = index->expiry == EXPIRY_ANY || entry->counted.count == 0;
    staged->entries[row] = is_swept ? entry : NULL;
    return entry;
}

static bool key_is_unused(const void *key)
{
    return ((const IndexKey *)key)->first == NULL;
}

void index_sweep(Index *index, StagedChanges *staged)
{
    if (index->expiry == EXPIRY_NEVER) {
        return;
    }
    row_table_sweep(&index->keys, staged->keys, staged->count, key_is_unused);
    if (index->expiry == EXPIRY_ANY) {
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
        index_apply(index, &staged, row, batch_weight(batch, row));
    }
    index_sweep(index, &staged);
    return true;
}

bool index_gather_values(const Index *index, void *const *entries, size_t count, Vector *columns,
                         Arena *arena)
{
    size_t first = key_count_of(index) - omitted_columns(index);
    for (size_t i = first; i < index->entries.store.type.count; i++) {
        if (!row_store_gather_column(&index->entries.store, i, entries, count, &columns[i - first],
                                     arena)) {
            return false;
        }
    }
    return true;
}

static bool visit_entries(const Index *index, ChangeList *entries, void *const *keys,
                          BatchVisitor visitor, Arena *arena)
{
    ArenaMark mark = arena_mark(arena);
    Vector *columns = arena_allocate(arena, index->row_type.count * sizeof *columns);
    Batch batch = {entries->count, columns, index->row_type.count, {0}, {.each = entries->weights}};
    if (columns == NULL ||
        !row_store_gather(&index->keys.store, keys, batch.count, columns, arena) ||
        !index_gather_values(index, entries->rows, batch.count, columns + key_count_of(index),
                             arena) ||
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
            change_list_add(&entries, entry, 0, entry->counted.count);
            if (change_list_is_full(&entries) &&
                !visit_entries(index, &entries, keys, visitor, arena)) {
                return false;
            }
        }
    }
    return entries.count == 0 || visit_entries(index, &entries, keys, visitor, arena);
}
