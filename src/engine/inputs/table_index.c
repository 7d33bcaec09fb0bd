/* The indexes of CREATE INDEX. */
#include "engine/inputs/input.h"

#include <string.h>

static bool absorb(Input *input, TableIndex *index, const Batch *changes)
{
    Arena *scratch = &input->engine->scratch;
    Batch keyed;
    return batch_pick_columns(&keyed, changes, index->positions.items, index->positions.count,
                              scratch) &&
           index_absorb(&index->index, &keyed, scratch);
}

bool input_update_indexes(Input *input, const Batch *changes)
{
    for (TableIndex *index = input->indexes; index != NULL; index = index->next) {
        if (!absorb(input, index, changes)) {
            return false;
        }
    }
    return true;
}

static bool absorb_into_newest(void *context, const Batch *rows)
{
    Input *input = context;
    return absorb(input, input->indexes, rows);
}

static bool build(Input *input, TableIndex *index, const char *name, Ids keys)
{
    size_t count = keys.count + input->released_type.count;
    Type *types = arena_allocate(&index->arena, count * sizeof *types);
    index->positions = (Ids){arena_allocate(&index->arena, count * sizeof(size_t)), count};
    index->name = arena_copy_text(&index->arena, name, strlen(name));
    if (types == NULL || index->positions.items == NULL || index->name == NULL) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        index->positions.items[i] = i < keys.count ? keys.items[i] : i - keys.count;
        types[i] = input->released_type.types[index->positions.items[i]];
    }
    IndexShape shape = {{types, count}, keys.count, .expiry = EXPIRY_ANY};
    return index_init(&index->index, shape, input->hasher, &input->memory) &&
           table_store_visit(&input->table, input->engine->settings.batch_rows,
                             (BatchVisitor){absorb_into_newest, input}, &input->engine->scratch);
}

static void drop(TableIndex **link)
{
    TableIndex *index = *link;
    *link = index->next;
    index_release(&index->index);
    arena_release(&index->arena);
    memory_free(index);
}

static bool add_by_positions(Input *input, const char *name, Ids keys)
{
    TableIndex *index = memory_allocate_zeroed(&input->engine->memory, 1, sizeof *index);
    if (index == NULL) {
        return false;
    }
    arena_init(&index->arena, &input->engine->memory);
    index->next = input->indexes;
    input->indexes = index;
    if (!build(input, index, name, keys)) {
        drop(&input->indexes);
        return false;
    }
    return true;
}

bool input_rebuild_indexes(Input *input)
{
    TableIndex *old = input->indexes;
    bool is_done = true;
    for (input->indexes = NULL; old != NULL; drop(&old)) {
        Ids keys = {old->positions.items, old->index.shape.key_count};
        is_done = is_done && add_by_positions(input, old->name, keys);
    }
    return is_done;
}

bool input_add_index(Input *input, const char *name, Ids fields)
{
    Ids keys = {arena_allocate(&input->engine->scratch, fields.count * sizeof(size_t)),
                fields.count};
    for (size_t i = 0; keys.items != NULL && i < fields.count; i++) {
        keys.items[i] = input->positions[fields.items[i]];
    }
    return keys.items != NULL && add_by_positions(input, name, keys);
}

void input_drop_index(Input *input, const char *name)
{
    TableIndex **link = &input->indexes;
    while (strcmp((*link)->name, name) != 0) {
        link = &(*link)->next;
    }
    drop(link);
}

void input_release_indexes(Input *input)
{
    for (TableIndex *index = input->indexes; index != NULL; index = index->next) {
        index_release(&index->index);
    }
}

bool input_restart_indexes(Input *input)
{
    for (TableIndex *index = input->indexes; index != NULL; index = index->next) {
        if (!index_init(&index->index, index->index.shape, input->hasher, &input->memory)) {
            return false;
        }
    }
    return true;
}

typedef struct WithoutKeys {
    size_t key_count;
    BatchVisitor visitor;
} WithoutKeys;

static bool visit_without_keys(void *context, const Batch *batch)
{
    const WithoutKeys *without = context;
    Batch rows = {batch->count, batch->columns + without->key_count,
                  batch->column_count - without->key_count, batch->times, batch->weights};
    return without->visitor.visit(without->visitor.context, &rows);
}

bool table_index_visit(const TableIndex *index, const Batch *row, size_t piece_rows,
                       BatchVisitor visitor, Arena *arena)
{
    size_t key_count = index->index.shape.key_count;
    WithoutKeys without = {key_count, visitor};
    BatchVisitor stripping = {visit_without_keys, &without};
    Batch keys;
    ChangeList list;
    if (!batch_pick_columns(&keys, row, index->positions.items, key_count, arena) ||
        !change_list_allocate(&list, piece_rows, arena)) {
        return false;
    }
    const uint64_t *hashes = hash_rows(index->index.hasher, keys.columns, key_count, 1, arena);
    const IndexKey *key =
        hashes == NULL ? NULL : row_table_find_one(&index->index.keys, keys.columns, hashes[0], 0);
    for (IndexEntry *entry = key == NULL ? NULL : key->first; entry != NULL; entry = entry->next) {
        change_list_add(&list, entry, 0, entry->counted.count);
        if (change_list_is_full(&list) &&
            !change_list_flush(&list, &index->index.entries.store, stripping, arena)) {
            return false;
        }
    }
    return hashes != NULL &&
           change_list_flush(&list, &index->index.entries.store, stripping, arena);
}
