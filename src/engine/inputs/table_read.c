/* Reading a table: by its key, by an index or whole, and through the transaction's delta. */
#include "engine/queries/query.h"
#include "engine/statements/transaction.h"

enum {
    LEAST_INDEXED_ROWS = 64,
};

/* No CREATE INDEX can have it, since it is not UTF-8. */
static const char OWN_KEY_NAME[] = "\xFF";

bool table_columns_of(const Input *input, const Batch *fields, Batch *own, Arena *arena)
{
    Vector *columns = arena_allocate(arena, input->released_type.count * sizeof *columns);
    for (size_t field = 0; columns != NULL && field < input->schema.column_count; field++) {
        if (input->positions[field] != NO_COLUMN) {
            columns[input->positions[field]] = fields->columns[field];
        }
    }
    *own =
        (Batch){fields->count, columns, input->released_type.count, fields->times, fields->weights};
    return columns != NULL;
}

Vector *table_fields_of(const Input *input, const Batch *own, Arena *arena)
{
    const InputSchema *schema = &input->schema;
    Vector *fields = arena_allocate(arena, schema->column_count * sizeof *fields);
    Value null = value_null();
    for (size_t field = 0; fields != NULL && field < schema->column_count; field++) {
        if (input->positions[field] != NO_COLUMN) {
            fields[field] = own->columns[input->positions[field]];
        } else if (!vector_of_constant(&fields[field], schema->columns[field].type, &null,
                                       own->count, arena)) {
            return NULL;
        }
    }
    return fields;
}

/* One of the table's own rows, with the pinned values and otherwise NULLs. */
static bool make_probe(const Input *input, const Value *const *pins, Batch *probe, Arena *arena)
{
    const InputSchema *schema = &input->schema;
    Vector *fields = arena_allocate(arena, schema->column_count * sizeof *fields);
    Value null = value_null();
    for (size_t i = 0; fields != NULL && i < schema->column_count; i++) {
        if (!vector_of_constant(&fields[i], schema->columns[i].type,
                                pins[i] != NULL ? pins[i] : &null, 1, arena)) {
            return false;
        }
    }
    return fields != NULL &&
           table_columns_of(input, &(Batch){.count = 1, .columns = fields}, probe, arena);
}

static bool has_values(const Batch *probe, const size_t *positions, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (vector_is_null(&probe->columns[positions[i]], 0)) {
            return false;
        }
    }
    return count > 0;
}

static bool read_store(const Input *input, const TableStore *store, const Batch *probe,
                       BatchVisitor visitor)
{
    Arena *scratch = &input->engine->scratch;
    size_t batch_rows = input->engine->settings.batch_rows;
    if (store->rows.count == 0) {
        return true;
    }
    if (has_values(probe, store->packed_order, input->schema.key_count)) {
        return table_store_visit_key(store, probe, visitor, scratch);
    }
    for (const TableIndex *index = input->indexes; store == &input->table && index != NULL;
         index = index->next) {
        if (has_values(probe, index->positions.items, index->index.shape.key_count)) {
            return table_index_visit(index, probe, batch_rows, visitor, scratch);
        }
    }
    return table_store_visit(store, batch_rows, visitor, scratch);
}

static bool read_like(const Input *input, const Delta *delta, const Batch *probe,
                      BatchVisitor visitor)
{
    if (delta == NULL) {
        return read_store(input, &input->table, probe, visitor);
    }
    Subtraction subtraction = {&delta->removed, visitor, &input->engine->scratch};
    return read_store(input, &input->table, probe, subtraction_visitor(&subtraction)) &&
           read_store(input, &delta->added, probe, visitor);
}

static bool are_pinned(const Input *input, const Value *const *pins, const size_t *positions,
                       size_t count)
{
    size_t pinned = 0;
    for (size_t i = 0; i < count; i++) {
        for (size_t field = 0; field < input->schema.column_count; field++) {
            pinned += pins[field] != NULL && input->positions[field] == positions[i];
        }
    }
    return count > 0 && pinned == count;
}

const char *table_access_path(const Input *input, const Value *const *pins)
{
    size_t pinned = 0;
    for (size_t i = 0; i < input->schema.key_count; i++) {
        pinned += pins[input->schema.key[i]] != NULL;
    }
    if (pinned > 0 && pinned == input->schema.key_count) {
        return "its primary key";
    }
    for (const TableIndex *index = input->indexes; index != NULL; index = index->next) {
        if (are_pinned(input, pins, index->positions.items, index->index.shape.key_count)) {
            return strcmp(index->name, OWN_KEY_NAME) == 0 ? "its key" : index->name;
        }
    }
    return NULL;
}

bool table_index_own_key(Input *input, const Value *const *pins)
{
    if (!input_is_view(input) || input->producer == NULL ||
        input->table.rows.count < LEAST_INDEXED_ROWS || table_access_path(input, pins) != NULL) {
        return true;
    }
    const Plan *root = input->producer->plan->root;
    Ids unique = root->properties.unique_key;
    Ids fields = {0};
    for (size_t i = 0; root->properties.has_unique_key && i < unique.count; i++) {
        size_t field = ids_find(root->columns, unique.items[i]);
        if (field == NO_COLUMN || pins[field] == NULL) {
            return true;
        }
        if (!arena_append(&input->engine->scratch, &fields.items, &fields.count, &field,
                          sizeof field)) {
            return false;
        }
    }
    return fields.count == 0 || input_add_index(input, OWN_KEY_NAME, fields);
}

bool table_read(Input *input, const Value *const *pins, bool sees_delta, BatchVisitor visitor)
{
    Batch probe;
    return !input->is_open ||
           (make_probe(input, pins, &probe, &input->engine->scratch) &&
            read_like(input, sees_delta ? transaction_delta(input) : NULL, &probe, visitor));
}

typedef struct Finding {
    Batch *found;
    Arena *arena;
} Finding;

/* The row may be about to leave its store, so its strings are copied too. */
static bool keep_found(void *context, const Batch *row)
{
    const Finding *finding = context;
    Vector *columns = arena_allocate(finding->arena, row->column_count * sizeof *columns);
    for (size_t i = 0; columns != NULL && i < row->column_count; i++) {
        Type type = row->columns[i].type;
        Value value = vector_get(&row->columns[i], 0);
        if ((type_storage(type) == STORAGE_STRING &&
             !string_keep(&value.as.string, finding->arena)) ||
            !vector_of_constant(&columns[i], type, &value, 1, finding->arena)) {
            return false;
        }
    }
    *finding->found = (Batch){1, columns, row->column_count, .weights.all = 1};
    return columns != NULL;
}

bool table_find(Input *input, const Batch *row, Batch *found, Arena *arena)
{
    Batch probe;
    *found = (Batch){0};
    return input->schema.key_count == 0 ||
           (table_columns_of(input, row, &probe, arena) &&
            read_like(input, transaction_delta(input), &probe,
                      (BatchVisitor){keep_found, &(Finding){found, arena}}));
}
