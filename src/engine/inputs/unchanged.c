/*
 * Values that an update left as they were, and that its source did not send.
 *
 * Each is taken from the row that the update replaces. That is an earlier one of the same arrival,
 * or else the one in the table.
 */
#include "engine/inputs/input.h"

/* The latest version of a key's row, among the parts so far. */
typedef struct Version {
    TableRow row;
    const Vector *fields; /* NULL if the table has it */
    size_t index;
} Version;

typedef struct Filler {
    Input *input;
    RowTable versions;
    Arena *arena;
    Arena scratch; /* for one look into the table */
    const NewRows *part;
    const bool *const *unchanged; /* for each of the input's columns */
    size_t row;
} Filler;

static bool is_missing(const Filler *filler, size_t field)
{
    return filler->unchanged[field] != NULL && filler->unchanged[field][filler->row];
}

static bool copy_stored(void *context, const Batch *stored)
{
    Filler *filler = context;
    const Input *input = filler->input;
    for (size_t field = 0; field < input->schema.column_count; field++) {
        if (!is_missing(filler, field)) {
            continue;
        }
        Value value = vector_get(&stored->columns[input->positions[field]], 0);
        bool is_string = type_storage(input->schema.columns[field].type) == STORAGE_STRING;
        if (is_string && !value.is_null && !string_keep(&value.as.string, filler->arena)) {
            return false;
        }
        vector_set((Vector *)&filler->part->fields[field], filler->row, &value);
    }
    return true;
}

static bool fill_from_table(Filler *filler, size_t old_row)
{
    const Input *input = filler->input;
    Vector *columns =
        arena_allocate_zeroed(&filler->scratch, input->released_type.count, sizeof *columns);
    for (size_t i = 0; columns != NULL && i < input->schema.key_count; i++) {
        size_t field = input->schema.key[i];
        columns[input->positions[field]] = vector_slice(&filler->part->fields[field], old_row);
    }
    bool is_done =
        columns != NULL &&
        table_store_visit_key(&input->table,
                              &(Batch){1, columns, .column_count = input->released_type.count},
                              (BatchVisitor){copy_stored, filler}, &filler->scratch);
    arena_clear(&filler->scratch);
    return is_done;
}

static bool fill_row(Filler *filler, void *const *versions)
{
    const NewRows *part = filler->part;
    size_t row = filler->row;
    bool lacks_any = false;
    for (size_t field = 0; field < filler->input->schema.column_count; field++) {
        lacks_any |= is_missing(filler, field);
    }
    if (!lacks_any) {
        return true;
    }
    size_t old_row = row - 1;
    const Version *old = versions[old_row];
    if (old->fields == NULL) {
        return fill_from_table(filler, old_row);
    }
    for (size_t field = 0; field < filler->input->schema.column_count; field++) {
        if (is_missing(filler, field)) {
            Value value = vector_get(&old->fields[field], old->index);
            vector_set((Vector *)&part->fields[field], row, &value);
        }
    }
    return true;
}

static const bool *const *flags_by_column(const Input *input, const Change *change, Arena *arena)
{
    const InputSchema *schema = &input->schema;
    const bool **flags = arena_allocate_zeroed(arena, schema->column_count, sizeof *flags);
    size_t next = 0;
    for (size_t field = 0;
         flags != NULL && change->unchanged != NULL && field < schema->column_count; field++) {
        if (schema->columns[field].computed == NULL && input_reads_field(input, field)) {
            flags[field] = change->unchanged[next++];
        }
    }
    return flags;
}

static bool fill_part(Filler *filler, const Change *change, const NewRows *part)
{
    const Input *input = filler->input;
    Batch keys;
    filler->part = part;
    filler->unchanged = flags_by_column(input, change, filler->arena);
    if (filler->unchanged == NULL ||
        !batch_pick_columns(&keys, &(Batch){.count = part->count, .columns = part->fields},
                            input->schema.key, input->schema.key_count, filler->arena)) {
        return false;
    }
    void **versions =
        row_table_intern_batch(&filler->versions, &keys, input->hasher, filler->arena);
    for (filler->row = 0; versions != NULL && filler->row < part->count; filler->row++) {
        if (!fill_row(filler, versions)) {
            return false;
        }
        if (series_at(part->weights, filler->row) > 0) {
            Version *version = versions[filler->row];
            version->fields = part->fields;
            version->index = filler->row;
        }
    }
    return versions != NULL;
}

static bool fill_input(Input *input, const Change *changes, const NewRows *parts, Arena *arena)
{
    const TableStore *table = &input->table;
    Filler filler = {input, .arena = arena};
    arena_init(&filler.scratch, arena->memory);
    bool is_done =
        row_table_init(&filler.versions, (RowType){table->packed_types, input->schema.key_count},
                       input->schema.key_count, sizeof(Version), arena->memory);
    for (; is_done && changes != NULL; changes = changes->next, parts++) {
        is_done = parts->input != input || parts->count == 0 || fill_part(&filler, changes, parts);
    }
    row_table_release(&filler.versions);
    arena_release(&filler.scratch);
    return is_done;
}

bool fill_unchanged_values(const Change *changes, NewRows *parts, Arena *arena)
{
    uint64_t walk = ++parts->input->engine->walk_count;
    for (const Change *change = changes; change != NULL; change = change->next) {
        Input *input = change->owner;
        if (change->unchanged == NULL || input->last_walk == walk || input->schema.key_count == 0) {
            continue;
        }
        input->last_walk = walk;
        if (!fill_input(input, changes, parts, arena)) {
            return false;
        }
    }
    return true;
}
