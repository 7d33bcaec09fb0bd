#include "state/row_store.h"

bool row_store_init(RowStore *store, RowType type, size_t payload_bytes, Memory *memory)
{
    *store = (RowStore){.type = type, .payload_bytes = (payload_bytes + 7) & ~(size_t)7};
    heap_init(&store->heap, memory);
    store->columns = memory_allocate_zeroed(memory, type.count, sizeof *store->columns);
    if (store->columns == NULL) {
        return false;
    }
    size_t offset = store->payload_bytes;
    for (size_t i = 0; i < type.count; i++) {
        store->columns[i] = (PackedColumn){type_storage(type.types[i]), (uint32_t)offset, false};
        store->has_strings |= store->columns[i].storage == STORAGE_STRING;
        offset += type_width(type.types[i]);
    }
    store->nulls_offset = offset;
    store->row_bytes = offset + type.count == 0 ? 1 : offset + type.count;
    return true;
}

void row_store_release(RowStore *store)
{
    memory_free(store->columns);
    store->columns = NULL;
    heap_release(&store->heap);
}

/* Long strings stay borrowed. */
static inline void pack(RowStore *store, char *row, const Vector *columns, size_t index)
{
    PackedColumn *packed = store->columns;
    size_t count = store->type.count;
    bool *nulls = (bool *)row + store->nulls_offset;
    for (size_t i = 0; i < count; i++) {
        const char *values = columns[i].values;
        if (packed[i].storage <= STORAGE_FLOAT) {
            memcpy(row + packed[i].offset, values + index * 8, 8);
        } else {
            memcpy(row + packed[i].offset, values + index * 16, 16);
        }
        nulls[i] = false;
        if (columns[i].nulls != NULL) {
            nulls[i] = columns[i].nulls[index];
            packed[i].has_had_null |= nulls[i];
        }
    }
}

void *row_store_add(RowStore *store, const Vector *columns, size_t index)
{
    char *row = heap_allocate(&store->heap, store->row_bytes);
    if (row == NULL) {
        return NULL;
    }
    store->count++;
    memset(row, 0, store->payload_bytes);
    pack(store, row, columns, index);
    for (size_t i = 0; store->has_strings && i < store->type.count; i++) {
        String *string = (String *)(row + store->columns[i].offset);
        if (store->columns[i].storage == STORAGE_STRING && !string_is_inline(string) &&
            !heap_keep_string(&store->heap, string)) {
            return NULL;
        }
    }
    return row;
}

void *row_store_borrow(RowStore *store, const Vector *columns, size_t index, Arena *arena)
{
    char *row = arena_allocate(arena, store->row_bytes);
    if (row != NULL) {
        pack(store, row, columns, index);
    }
    return row;
}

void row_store_remove(RowStore *store, void *row)
{
    for (size_t i = 0; store->has_strings && i < store->type.count; i++) {
        if (store->columns[i].storage == STORAGE_STRING) {
            heap_free_string(&store->heap, (String *)((char *)row + store->columns[i].offset));
        }
    }
    store->count--;
    heap_free(&store->heap, row, store->row_bytes);
}

void *row_store_add_blank(RowStore *store)
{
    char *row = heap_allocate(&store->heap, store->row_bytes);
    if (row != NULL) {
        memset(row, 0, store->nulls_offset);
        memset(row + store->nulls_offset, true, store->type.count);
    }
    for (size_t i = 0; i < store->type.count; i++) {
        store->columns[i].has_had_null = true;
    }
    return row;
}

bool row_store_set(RowStore *store, void *row, size_t column, Value value)
{
    PackedColumn packed = store->columns[column];
    void *place = (char *)row + packed.offset;
    if (packed.storage == STORAGE_STRING) {
        if (!heap_keep_string(&store->heap, &value.as.string)) {
            return false;
        }
        heap_retire_string(&store->heap, place);
    }
    if (packed.storage <= STORAGE_FLOAT) {
        memcpy(place, &value.as, 8);
    } else {
        memcpy(place, &value.as, 16);
    }
    store->columns[column].has_had_null |= value.is_null;
    ((bool *)row)[store->nulls_offset + column] = value.is_null;
    return true;
}

static inline void gather_bytes(char *restrict values, size_t width, void *const *rows,
                                size_t offset, size_t count)
{
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        memcpy(values + i * width, (const char *)rows[i] + offset, width);
    }
}

void row_store_accept_foreign_rows(RowStore *store)
{
    for (size_t i = 0; i < store->type.count; i++) {
        store->columns[i].has_had_null = true;
    }
}

bool row_store_gather_column(const RowStore *store, size_t column, void *const *rows, size_t count,
                             Vector *vector, Arena *arena)
{
    PackedColumn packed = store->columns[column];
    if (!vector_allocate(vector, store->type.types[column], count, arena)) {
        return false;
    }
    if (packed.storage <= STORAGE_FLOAT) {
        gather_bytes(vector->values, 8, rows, packed.offset, count);
    } else {
        gather_bytes(vector->values, 16, rows, packed.offset, count);
    }
    if (!packed.has_had_null) {
        return true;
    }
    vector->nulls = arena_allocate(arena, count);
    if (vector->nulls == NULL) {
        return false;
    }
    gather_bytes((char *)vector->nulls, 1, rows, store->nulls_offset + column, count);
    vector_drop_unused_nulls(vector, count);
    return true;
}

bool row_store_gather(const RowStore *store, void *const *rows, size_t count, Vector *columns,
                      Arena *arena)
{
    for (size_t i = 0; i < store->type.count; i++) {
        if (!row_store_gather_column(store, i, rows, count, &columns[i], arena)) {
            return false;
        }
    }
    return true;
}

bool change_list_allocate(ChangeList *list, size_t capacity, Arena *arena)
{
    *list = (ChangeList){
        .rows = arena_allocate(arena, capacity * sizeof *list->rows),
        .times = arena_allocate(arena, capacity * sizeof *list->times),
        .weights = arena_allocate(arena, capacity * sizeof *list->weights),
        .capacity = capacity,
    };
    return list->rows != NULL && list->times != NULL && list->weights != NULL;
}

bool change_list_flush(ChangeList *list, const RowStore *store, BatchVisitor visitor, Arena *arena)
{
    if (list->count == 0) {
        return true;
    }
    ArenaMark mark = arena_mark(arena);
    Vector *columns = arena_allocate(arena, store->type.count * sizeof *columns);
    Batch batch = {
        list->count, columns, store->type.count, {.each = list->times}, {.each = list->weights}};
    if (columns == NULL || !row_store_gather(store, list->rows, list->count, columns, arena) ||
        !visitor.visit(visitor.context, &batch)) {
        return false;
    }
    arena_rewind(arena, mark);
    list->count = 0;
    return true;
}
