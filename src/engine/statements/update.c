/*
 * UPDATE, DELETE and TRUNCATE.
 *
 * A one-time query gives each old row with its new values. All the old rows go before any new one
 * comes, so that keys may change places.
 */
#include "engine/statements/write.h"

#include "engine/queries/query.h"

static bool check_is_table(const Input *input, AstName name)
{
    Error *error = &input->engine->error;
    if (input->schema.is_table && !input->snapshots.are_taken) {
        return true;
    }
    error_at(error, name.place, SQLSTATE_WRONG_OBJECT_TYPE, "\"%s\" is %s", name.text,
             input->schema.is_table ? "replaced by each snapshot, and has no other changes"
                                    : "a stream, whose rows never change");
    return error_hint(error, "rows that are to change or go belong in an ordinary table");
}

/* A join can give a row more often than the table has it. `copies` gets how many really went. */
static bool remove_rows(Write *write, const Batch *old, int64_t *copies)
{
    for (size_t i = 0; i < old->count; i++) {
        Batch row;
        copies[i] = batch_weight(old, i);
        if (!write_take_row(write, old, i, &row) ||
            !delta_remove(write->input, &row, &copies[i], write->execution->statement->place)) {
            return false;
        }
    }
    return true;
}

static bool add_revisions(Write *write, const Batch *old, Vector *fields, const int64_t *copies)
{
    Arena *arena = write->execution->arena;
    uint32_t *changed = arena_allocate(arena, old->count * sizeof *changed);
    size_t count = 0;
    for (size_t i = 0; changed != NULL && i < old->count; i++) {
        changed[count] = (uint32_t)i;
        count += copies[i] > 0;
    }
    Batch rows = {old->count, fields, old->column_count, .weights.each = copies};
    if (changed == NULL || !batch_gather(&rows, &rows, changed, count, arena)) {
        return false;
    }
    if (write->execution->statement->kind == AST_DELETE) {
        return write_note_affected(write, &rows);
    }
    bool is_done = complete_rows(write->input, (Vector *)rows.columns, count, true,
                                 write->execution->statement->place, arena);
    for (size_t i = 0; is_done && i < count; i++) {
        Batch row;
        is_done = write_take_row(write, &rows, i, &row) &&
                  write_add_row(write, &row, batch_weight(&rows, i), true);
    }
    return is_done;
}

static bool apply_answer(Write *write, Ids assigned, const Batch *answer)
{
    Arena *arena = write->execution->arena;
    Input *input = write->input;
    if (answer->count == 0) {
        return true;
    }
    Vector *fields = input_prepare_to_write(input) ? table_fields_of(input, answer, arena) : NULL;
    int64_t *copies = arena_allocate(arena, answer->count * sizeof *copies);
    Batch old = {answer->count, fields, input->schema.column_count, .weights = answer->weights};
    if (fields == NULL || copies == NULL || !remove_rows(write, &old, copies)) {
        return false;
    }
    for (size_t i = 0; i < assigned.count; i++) {
        fields[assigned.items[i]] = answer->columns[input->released_type.count + i];
    }
    return add_revisions(write, &old, fields, copies);
}

static bool update(Write *write)
{
    const AstStatement *statement = write->execution->statement;
    Ids assigned = {0};
    bool is_done =
        check_is_table(write->input, statement->name) && write_check_sees_all_rows(write);
    for (size_t i = 0; is_done && i < statement->write.assignment_count; i++) {
        const AstAssignment *assignment = &statement->write.assignments[i];
        is_done = write_add_field(write, assignment->column, assignment->value, &assigned);
    }
    QueryPlan *plan = is_done ? execution_bind(write->execution, write->input, assigned) : NULL;
    if (plan == NULL || write->execution->only_describes) {
        return plan != NULL;
    }
    RowBuffer rows;
    is_done = query_run_once(write->execution->engine, plan, &rows);
    Batch answer = row_buffer_view(&rows, 0);
    is_done = is_done && apply_answer(write, assigned, &answer);
    row_buffer_release(&rows);
    return is_done;
}

bool execute_update(const Execution *execution)
{
    return write_run(execution, update);
}

/* It is DELETE FROM each of its tables, all in one instant. */
bool execute_truncate(const Execution *execution)
{
    weir *engine = execution->engine;
    AstNames names = execution->statement->objects;
    bool is_done = true;
    engine->work = NULL; /* a slot holds the work of just one query */
    for (size_t i = 0; is_done && i < names.count; i++) {
        AstName name = names.items[i];
        AstExpr star = {AST_STAR, .place = name.place};
        AstSelectItem item = {.expr = &star};
        AstFrom from = {AST_FROM_NAME, name.place, .name = name};
        AstQuery query = {AST_SELECT, name.place,
                          .select = {.items = &item, .item_count = 1, .from = &from}};
        AstStatement deletion = {AST_DELETE, execution->statement->place, .name = name,
                                 .query = &query};
        Execution part = *execution;
        part.statement = &deletion;
        Write write = {&part, .input = input_find(engine, name)};
        arena_init(&write.row_arena, &engine->memory);
        is_done = write.input != NULL && transaction_claim_input(write.input) && update(&write);
        arena_release(&write.row_arena);
    }
    return transaction_end_statement(engine, is_done);
}
