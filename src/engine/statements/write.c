#include "engine/statements/write.h"

#include "engine/queries/result.h"

bool write_check_sees_all_rows(const Write *write)
{
    const Input *input = write->input;
    Error *error = &input->engine->error;
    if (!input->schema.is_table || !reorder_holds_rows(&input->reorder) ||
        write->execution->only_describes) {
        return true;
    }
    error_at(error, write->execution->statement->place, SQLSTATE_WRONG_STATE,
             "changes to \"%s\" still wait for its watermark, and this statement would miss them",
             input->schema.name);
    return error_hint(
        error, "release them first with HEARTBEAT %s AT ..., or INSERT a new version of the row",
        input->schema.name);
}

bool write_init_binder(Write *write, RowBinder *binder)
{
    const Execution *execution = write->execution;
    weir *engine = execution->engine;
    const char *alias = execution->statement->write.alias.text;
    PlanRequest request = {&engine->catalog, .parameters = execution->parameters,
                           .now = &write->now};
    row_binder_init(binder, &request, execution->arena, &engine->error);
    return row_binder_add(binder, &write->input->schema,
                          alias != NULL ? alias : write->input->schema.name, false);
}

bool write_add_field(const Write *write, AstName name, const AstExpr *value, Ids *fields)
{
    const Execution *execution = write->execution;
    Error *error = &execution->engine->error;
    size_t field;
    if (!input_find_field(write->input, name,
                          execution->statement->kind == AST_INSERT ? "INSERT" : "SET", &field)) {
        return false;
    }
    if (ids_find(*fields, field) != NO_COLUMN) {
        error_at(error, name.place, SQLSTATE_DUPLICATE_COLUMN, "column \"%s\" is listed twice",
                 name.text);
        return error_hint(error, "list each column once");
    }
    if (write->input->schema.columns[field].computed != NULL &&
        (value == NULL || value->kind != AST_DEFAULT)) {
        error_at(error, value != NULL ? value->place : name.place, SQLSTATE_GENERATED_ALWAYS,
                 "column \"%s\" is computed, and takes no value", name.text);
        return error_hint(error, "leave it out, or write DEFAULT");
    }
    return arena_append(execution->arena, &fields->items, &fields->count, &field, sizeof field);
}

bool write_take_row(Write *write, const Batch *rows, size_t row, Batch *one)
{
    arena_clear(&write->row_arena);
    arena_clear(&write->execution->engine->scratch);
    return engine_check_interrupt(write->execution->engine) &&
           batch_slice(one, rows, row, 1, &write->row_arena);
}

bool write_note_affected(Write *write, const Batch *rows)
{
    for (size_t row = 0; row < rows->count; row++) {
        execution_count_rows(write->execution, (uint64_t)batch_weight(rows, row));
    }
    return write->returning.outputs.count == 0 || row_buffer_append(&write->affected, rows);
}

bool write_add_row(Write *write, const Batch *row, int64_t copies, bool is_revision)
{
    Input *input = write->input;
    Place place = write->execution->statement->place;
    Batch existing = {0};
    bool must_be_free =
        input->schema.key_count > 0 && (is_revision || input->schema.time_kind == TIME_SYSTEM);
    if (must_be_free && !table_find(input, row, &existing, &write->row_arena)) {
        return false;
    }
    if (must_be_free && (existing.count > 0 || copies > 1)) {
        return report_duplicate(input, row, 0, place);
    }
    Batch added = *row;
    added.weights = (Series){.all = copies};
    return delta_add(input, row, copies, is_revision, place) && write_note_affected(write, &added);
}

static bool check_returns_own_row(const AstStatement *statement, Error *error)
{
    const AstFrom *from = statement->kind == AST_INSERT ? NULL : statement->query->select.from;
    for (size_t i = 0;
         from != NULL && from->kind == AST_FROM_JOIN && i < statement->write.returning_count; i++) {
        const AstExpr *item = statement->write.returning[i].expr;
        if (item->kind == AST_STAR && item->qualifier == NULL) {
            error_at(error, item->place, SQLSTATE_NOT_SUPPORTED,
                     "RETURNING cannot show the columns of FROM or USING");
            return error_hint(error, "put the table's name before the *");
        }
    }
    return true;
}

static bool bind_returning(Write *write)
{
    const Execution *execution = write->execution;
    const AstWrite *ast = &execution->statement->write;
    const InputSchema *schema = &write->input->schema;
    if (ast->returning_count == 0) {
        return true;
    }
    Type *types = arena_allocate(execution->arena, schema->column_count * sizeof *types);
    for (size_t i = 0; types != NULL && i < schema->column_count; i++) {
        types[i] = schema->columns[i].type;
    }
    row_buffer_init(&write->affected, (RowType){types, schema->column_count},
                    &execution->engine->memory);
    return types != NULL &&
           check_returns_own_row(execution->statement, &execution->engine->error) &&
           write_init_binder(write, &write->returning_binder) &&
           (row_binder_bind_list(&write->returning_binder, ast->returning, ast->returning_count,
                                 &write->returning) ||
            error_detail(&execution->engine->error,
                         "RETURNING reads only the row of \"%s\" that is written", schema->name));
}

static bool evaluate_returning(Write *write, Batch *answer)
{
    const Execution *execution = write->execution;
    Batch affected = row_buffer_view(&write->affected, 0);
    Evaluation evaluation = {&affected, execution->arena,
                             .failures = failure_handler_that_stops(&execution->engine->error)};
    *answer = (Batch){0};
    return affected.count == 0 || expr_evaluate_all(&evaluation, write->returning.outputs.items,
                                                    write->returning.outputs.count, answer);
}

static bool answer_returning(const Write *write, const Batch *answer)
{
    const Execution *execution = write->execution;
    Exprs outputs = write->returning.outputs;
    if (outputs.count == 0) {
        return true;
    }
    Type *types = arena_allocate(execution->arena, outputs.count * sizeof *types);
    for (size_t i = 0; types != NULL && i < outputs.count; i++) {
        types[i] = outputs.items[i]->type;
    }
    ResultShape shape = {WEIR_RESULT_CONTENTS,
                         write->returning.names,
                         {types, outputs.count},
                         .named_count = outputs.count};
    return types != NULL && result_answer(execution->engine, &shape, execution->handler, answer);
}

bool write_run(const Execution *execution, bool (*body)(Write *write))
{
    weir *engine = execution->engine;
    Write write = {execution, input_find(engine, execution->statement->name),
                   .now = value_of_integer(transaction_clock_ns(engine) / 1000)};
    arena_init(&write.row_arena, &engine->memory);
    Batch answer;
    bool writes = !execution->only_describes;
    bool is_done = write.input != NULL && (!writes || transaction_claim_input(write.input)) &&
                   bind_returning(&write) && body(&write) && evaluate_returning(&write, &answer);
    is_done = writes ? transaction_end_statement(engine, is_done) : is_done;
    is_done = is_done && answer_returning(&write, &answer);
    row_buffer_release(&write.affected);
    arena_release(&write.row_arena);
    return is_done;
}
