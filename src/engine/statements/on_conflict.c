/* INSERT one row at a time, as ON CONFLICT needs it. */
#include "engine/statements/write.h"

#include <string.h>

/* The expressions read the fields of the row that is there, and then those of `excluded`. */
typedef struct Upsert {
    Write *write;
    const AstWrite *ast;
    RowBinder binder;
    Ids fields;
    Exprs values;
    const Expr *condition;
    TableStore written; /* the rows that this statement has made */
} Upsert;

static bool check_target(const Write *write)
{
    const AstWrite *ast = &write->execution->statement->write;
    const InputSchema *schema = &write->input->schema;
    Error *error = &write->execution->engine->error;
    Ids named = {0};
    for (size_t i = 0; i < ast->conflict_columns.count; i++) {
        size_t field;
        if (!input_find_field(write->input, ast->conflict_columns.items[i], "ON CONFLICT",
                              &field) ||
            !arena_append(write->execution->arena, &named.items, &named.count, &field,
                          sizeof field)) {
            return false;
        }
    }
    Ids key = {schema->key, schema->key_count};
    if (named.count == 0 ? ast->on_conflict != AST_CONFLICT_UPDATES
                         : ids_include(named, key) && ids_include(key, named)) {
        return true;
    }
    error_at(error, ast->conflict_place, SQLSTATE_INVALID_COLUMN_REFERENCE,
             "ON CONFLICT must name the primary key of \"%s\"", schema->name);
    return error_hint(error, key.count > 0 ? "list just its columns, in parentheses"
                                           : "it has none; declare one, in a table");
}

static bool bind_update(Upsert *upsert)
{
    Write *write = upsert->write;
    const InputSchema *schema = &write->input->schema;
    RowBinder *binder = &upsert->binder;
    if (!write_init_binder(write, binder) || !row_binder_add(binder, schema, "excluded", true)) {
        return false;
    }
    for (size_t i = 0; i < upsert->ast->assignment_count; i++) {
        const AstAssignment *assignment = &upsert->ast->assignments[i];
        if (!write_add_field(write, assignment->column, assignment->value, &upsert->fields)) {
            return false;
        }
        const Column *column = &schema->columns[upsert->fields.items[i]];
        const Expr *value =
            assignment->value->kind == AST_DEFAULT
                ? column_default(planner_builder(&binder->planner), column,
                                 write->now.as.integer * 1000)
                : row_binder_bind(binder, assignment->value, "ON CONFLICT", column->type);
        if (!exprs_append(&binder->planner, &upsert->values, value)) {
            return false;
        }
    }
    const AstExpr *condition = upsert->ast->conflict_condition;
    upsert->condition = condition == NULL ? expr_boolean(planner_builder(&binder->planner), true)
                                          : row_binder_bind(binder, condition, "ON CONFLICT",
                                                            type_of(TYPE_BOOLEAN));
    return upsert->condition != NULL &&
           input_init_store(write->input, &upsert->written, &write->execution->engine->memory);
}

static bool note_written(Upsert *upsert, const Batch *row)
{
    Arena *arena = &upsert->write->row_arena;
    Batch own;
    return upsert->ast->on_conflict != AST_CONFLICT_UPDATES ||
           (table_columns_of(upsert->write->input, row, &own, arena) &&
            table_store_add(&upsert->written, &own, arena));
}

static bool check_is_untouched(Upsert *upsert, const Batch *existing)
{
    Error *error = &upsert->write->execution->engine->error;
    const int64_t *counts =
        table_store_count(&upsert->written, existing, &upsert->write->row_arena);
    if (counts == NULL || counts[0] == 0) {
        return counts != NULL;
    }
    error_at(error, upsert->ast->conflict_place, SQLSTATE_CARDINALITY_VIOLATION,
             "ON CONFLICT DO UPDATE cannot change a row a second time");
    return error_hint(error, "give each key at most one row in the statement");
}

static bool revise(Upsert *upsert, const Batch *old, const Batch *proposed, const Batch *values)
{
    Write *write = upsert->write;
    const InputSchema *schema = &write->input->schema;
    Place place = write->execution->statement->place;
    Vector *fields =
        arena_copy(&write->row_arena, old->columns, old->column_count * sizeof *fields);
    for (size_t i = 0; fields != NULL && i < old->column_count; i++) {
        size_t position = ids_find(upsert->fields, i);
        fields[i] = schema->columns[i].is_hidden ? proposed->columns[i] : fields[i];
        fields[i] = position != NO_COLUMN ? values->columns[position] : fields[i];
    }
    Batch revised = {1, fields, old->column_count, .weights.all = 1};
    int64_t one = 1;
    return fields != NULL &&
           complete_rows(write->input, fields, 1, true, place, &write->row_arena) &&
           delta_remove(write->input, old, &one, place) &&
           write_add_row(write, &revised, 1, true) && note_written(upsert, &revised);
}

static bool update_existing(Upsert *upsert, const Batch *existing, const Batch *proposed)
{
    Write *write = upsert->write;
    Arena *arena = &write->row_arena;
    size_t count = proposed->column_count;
    const Vector *old_fields = table_fields_of(write->input, existing, arena);
    Vector *both = arena_allocate(arena, 2 * count * sizeof *both);
    if (old_fields == NULL || both == NULL || !check_is_untouched(upsert, existing)) {
        return false;
    }
    memcpy(both, old_fields, count * sizeof *both);
    memcpy(both + count, proposed->columns, count * sizeof *both);
    Batch pair = {1, both, 2 * count, .weights.all = 1};
    Evaluation evaluation = {
        &pair, arena, .failures = failure_handler_that_stops(&write->execution->engine->error)};
    Vector holds;
    Batch values;
    return expr_evaluate(&evaluation, upsert->condition, &holds) &&
           (vector_get(&holds, 0).as.integer == 0 ||
            (expr_evaluate_all(&evaluation, upsert->values.items, upsert->values.count, &values) &&
             revise(upsert, &(Batch){1, both, count, .weights.all = 1}, proposed, &values)));
}

static bool insert_one(Upsert *upsert, const Batch *row)
{
    Write *write = upsert->write;
    AstConflictAction action = upsert->ast->on_conflict;
    Batch existing = {0};
    if (action != AST_CONFLICT_FAILS &&
        !table_find(write->input, row, &existing, &write->row_arena)) {
        return false;
    }
    if (existing.count == 0) {
        return write_add_row(write, row, 1, false) && note_written(upsert, row);
    }
    return action == AST_CONFLICT_SKIPS || update_existing(upsert, &existing, row);
}

bool insert_row_by_row(Write *write, const Batch *rows)
{
    Upsert upsert = {write, .ast = &write->execution->statement->write};
    bool is_done =
        check_target(write) &&
        (upsert.ast->on_conflict == AST_CONFLICT_FAILS || write_check_sees_all_rows(write)) &&
        (upsert.ast->on_conflict != AST_CONFLICT_UPDATES || bind_update(&upsert));
    for (size_t i = 0; is_done && i < rows->count; i++) {
        Batch row;
        is_done = write_take_row(write, rows, i, &row) && insert_one(&upsert, &row);
    }
    table_store_release(&upsert.written);
    return is_done;
}
