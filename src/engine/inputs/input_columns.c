/* DEFAULT, and computed columns. */
#include "engine/inputs/input.h"

#include "sql/parser.h"

static bool has_expressions(const AstCreateInput *definition)
{
    for (size_t i = 0; i < definition->column_count; i++) {
        if (definition->columns[i].default_value != NULL ||
            definition->columns[i].computed != NULL) {
            return true;
        }
    }
    return false;
}

/* A computed column can read the ordinary ones, and the computed ones before it. */
static bool note_operands(Input *input, const AstCreateInput *definition, RowBinder *binder,
                          size_t field)
{
    Error *error = &input->engine->error;
    const AstExpr *ast = definition->columns[field].computed;
    const Expr *computed = input->schema.columns[field].computed;
    Ids read = {0};
    if (computed->reads_clock && input->schema.is_table && definition->primary_key.count == 0) {
        error_at(error, ast->place, SQLSTATE_INVALID_DEFINITION,
                 "a row with a computed now() could not be found again to be deleted");
        return error_hint(error, "use DEFAULT now(), or give the table a PRIMARY KEY");
    }
    if (computed->is_volatile && input->schema.is_table) {
        error_at(error, ast->place, SQLSTATE_INVALID_DEFINITION,
                 "a computed column of a table cannot be volatile, since it is computed again");
        return error_hint(error, "make the expression the column's DEFAULT");
    }
    bool is_done = ids_add_read(&binder->planner, &read, computed);
    for (size_t i = 0; is_done && i < read.count; i++) {
        size_t operand = read.items[i];
        if (operand >= field && operand < definition->column_count &&
            definition->columns[operand].computed != NULL) {
            error_at(error, ast->place, SQLSTATE_INVALID_DEFINITION,
                     "\"%s\" is not computed yet at this point",
                     input->schema.columns[operand].name);
            return error_hint(error, "declare a computed column after those that it reads");
        }
        input->feeds_computed[operand] = true;
    }
    return is_done;
}

static bool declare_computed(Input *input, const AstCreateInput *definition, RowBinder *binder,
                             size_t field)
{
    const AstColumn *declared = &definition->columns[field];
    Column *column = &input->schema.columns[field];
    if (input->feeds_computed == NULL) {
        input->feeds_computed =
            arena_allocate_zeroed(&input->arena, input->schema.column_count, sizeof(bool));
    }
    column->computed =
        input->feeds_computed == NULL
            ? NULL
            : row_binder_bind(binder, declared->computed, "a computed column", declared->type);
    if (column->computed == NULL) {
        return false;
    }
    column->type = column->computed->type;
    binder->scope.columns[field].expr =
        expr_column(planner_builder(&binder->planner), field, column->type);
    return binder->scope.columns[field].expr != NULL &&
           note_operands(input, definition, binder, field);
}

/* Expressions borrow their texts from the syntax tree, so the input gets a tree of its own. */
bool input_declare_expressions(Input *input, const AstStatement *statement, References *functions)
{
    weir *engine = input->engine;
    size_t offset = statement->place.offset;
    AstStatement *own;
    if (!has_expressions(&statement->input)) {
        return true;
    }
    if (!sql_parse_statement(statement->place.script, &offset, &input->arena, &own,
                             &engine->error)) {
        return false;
    }
    for (size_t i = 0; i < input->schema.column_count; i++) {
        Type *type = &input->schema.columns[i].type;
        *type = type->kind == TYPE_UNKNOWN ? type_of(TYPE_TEXT) : *type;
    }
    RowBinder on_nothing;
    RowBinder on_row;
    row_binder_init(&on_nothing, &(PlanRequest){.catalog = &engine->catalog}, &input->arena,
                    &engine->error);
    row_binder_init(&on_row, &(PlanRequest){.catalog = &engine->catalog}, &input->arena,
                    &engine->error);
    bool is_done = row_binder_add(&on_row, &input->schema, input->schema.name, false);
    for (size_t i = 0; is_done && i < own->input.column_count; i++) {
        const AstColumn *declared = &own->input.columns[i];
        Column *column = &input->schema.columns[i];
        const AstExpr *written =
            declared->computed != NULL ? declared->computed : declared->default_value;
        column->expression_text =
            written == NULL
                ? NULL
                : arena_copy_text(&input->arena, written->query_text, written->query_length);
        if (written != NULL && column->expression_text == NULL) {
            return false;
        }
        if (declared->computed != NULL) {
            is_done = declare_computed(input, &own->input, &on_row, i);
        } else if (declared->default_value != NULL) {
            column->default_value =
                row_binder_bind(&on_nothing, declared->default_value, "a DEFAULT", column->type);
            is_done = column->default_value != NULL;
        }
    }
    *functions = on_row.binder.functions;
    for (size_t i = 0; is_done && i < on_nothing.binder.functions.count; i++) {
        is_done = arena_append(&input->arena, &functions->items, &functions->count,
                               &on_nothing.binder.functions.items[i], sizeof(Reference));
    }
    return is_done;
}

const SourceColumn *input_find_source_column(const Input *input, const char *name)
{
    for (const SourceColumn *known = input->source_columns; known != NULL && known->name != NULL;
         known++) {
        if (strcmp(known->name, name) == 0) {
            return known;
        }
    }
    return NULL;
}

/* In a table it is not stored, lest it tell equal rows apart. */
bool input_add_source_column(Input *input, SourceColumn known)
{
    InputSchema *schema = &input->schema;
    if (input_find_column(schema, known.name) != NO_COLUMN) {
        return true;
    }
    ExprBuilder builder = {&input->arena, &input->engine->error};
    Column column = {known.name, type_of(known.kind), .is_hidden = schema->is_table,
                     .is_from_source = true,
                     .computed = expr_constant(builder, type_of(known.kind), value_null())};
    bool *feeds = arena_allocate_zeroed(&input->arena, schema->column_count + 1, sizeof *feeds);
    if (feeds != NULL && input->feeds_computed != NULL) {
        memcpy(feeds, input->feeds_computed, schema->column_count * sizeof *feeds);
    }
    input->feeds_computed = feeds;
    return column.computed != NULL && feeds != NULL &&
           arena_append(&input->arena, &schema->columns, &schema->column_count, &column,
                        sizeof column);
}

/* What the source knows comes last among the columns, though the others may be computed from it. */
static bool fill_source_columns(const InputSchema *schema, Vector *fields, size_t count,
                                Arena *arena)
{
    Value null = value_null();
    for (size_t i = 0; i < schema->column_count; i++) {
        const Column *column = &schema->columns[i];
        if (column->is_from_source &&
            !vector_of_constant(&fields[i], column->type, &null, count, arena)) {
            return false;
        }
    }
    return true;
}

bool input_compute_fields(const Input *input, Vector *fields, size_t count, bool are_from_source,
                          int64_t now_ns, FailureHandler failures, Arena *arena)
{
    const InputSchema *schema = &input->schema;
    ExprBuilder builder = {arena, &input->engine->error};
    Time *rows = arena_allocate(arena, count * sizeof *rows);
    for (size_t row = 0; rows != NULL && row < count; row++) {
        rows[row] = (Time)row;
    }
    if (!are_from_source && !fill_source_columns(schema, fields, count, arena)) {
        return false;
    }
    Batch batch = {count, fields, schema->column_count, {.each = rows}, {.all = 1}};
    Evaluation evaluation = {&batch, arena, .failures = failures};
    for (size_t i = 0; rows != NULL && count > 0 && i < schema->column_count; i++) {
        const Expr *computed = schema->columns[i].computed;
        if (computed == NULL || schema->columns[i].is_from_source) {
            continue;
        }
        Vector values;
        computed = computed->reads_clock
                       ? freeze_clock(builder, computed, value_of_integer(now_ns / 1000))
                       : computed;
        if (computed == NULL || !expr_evaluate(&evaluation, computed, &values)) {
            return false;
        }
        fields[i] = values;
    }
    return rows != NULL;
}
