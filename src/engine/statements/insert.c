/* Rows and heartbeats that the application sends itself. */
#include "engine/statements/write.h"

#include "engine/queries/query.h"

/*
 * On event time, rows are versions that may come in any order, and a later one replaces its key's.
 */
static bool check_keys(Input *input, const Batch *rows, Place place)
{
    if (input->schema.key_count == 0 || input->schema.time_kind != TIME_SYSTEM) {
        return true;
    }
    size_t duplicate;
    return table_store_find_duplicate(&input->table, rows, &duplicate, &input->engine->scratch) &&
           (duplicate == rows->count || report_duplicate(input, rows, duplicate, place));
}

/* Whether each row is just added, so that they need not be taken one by one. */
static bool are_all_new(Input *input, const Batch *rows, bool *are)
{
    const Delta *delta = transaction_delta(input);
    size_t stored = rows->count;
    size_t added = rows->count;
    *are = input->schema.key_count == 0;
    if (*are || input->schema.time_kind != TIME_SYSTEM) {
        return true;
    }
    Arena *scratch = &input->engine->scratch;
    bool is_done =
        table_store_find_duplicate(&input->table, rows, &stored, scratch) &&
        (delta == NULL || table_store_find_duplicate(&delta->added, rows, &added, scratch));
    *are = stored == rows->count && added == rows->count;
    return is_done;
}

static bool insert_into_delta(Input *input, const Batch *rows, Place place)
{
    bool are_new;
    if (!are_all_new(input, rows, &are_new)) {
        return false;
    }
    if (are_new) {
        return delta_add_new(input, rows, place);
    }
    AstStatement statement = {.place = place};
    Execution execution = {input->engine, .statement = &statement};
    Write write = {&execution, .input = input};
    arena_init(&write.row_arena, &input->engine->memory);
    bool is_done = true;
    for (size_t i = 0; is_done && i < rows->count; i++) {
        Batch row;
        is_done = write_take_row(&write, rows, i, &row) && write_add_row(&write, &row, 1, false);
    }
    arena_release(&write.row_arena);
    return is_done;
}

/* Outside a transaction there is no need for a delta, and rows go on a batch at a time. */
bool insert_rows(Input *input, const Batch *rows, Place place)
{
    weir *engine = input->engine;
    if (rows->count == 0) {
        return true;
    }
    if (!transaction_claim_input(input) || !input_prepare_to_write(input)) {
        return false;
    }
    NewRows arrival = {input, rows->count, rows->columns, place, .weights.all = 1};
    return engine->session->transaction.is_open
               ? insert_into_delta(input, rows, place)
               : check_keys(input, rows, place) &&
                     sequencer_submit(engine, (Event){.kind = EVENT_COMMIT, .rows = &arrival});
}

bool send_heartbeat(Input *input, Time time, Place place)
{
    Error *error = &input->engine->error;
    if (input->schema.time_kind == TIME_SYSTEM) {
        error_at(error, place, SQLSTATE_WRONG_OBJECT_TYPE,
                 "\"%s\" is on system time, which needs no heartbeat", input->schema.name);
        return error_hint(error, "a heartbeat is for an input with TIME BY");
    }
    if (time > TIME_LIMIT || time < -TIME_LIMIT) {
        error_at(error, place, SQLSTATE_OUT_OF_RANGE,
                 "the time of a heartbeat is NULL or out of range");
        return error_hint(error, "a time is within 2^62 ticks of zero");
    }
    return transaction_refuse(input->engine, "HEARTBEAT") && transaction_claim_input(input) &&
           input_prepare_to_write(input) &&
           sequencer_submit(input->engine,
                            (Event){.kind = EVENT_HEARTBEAT, .input = input, .time = time});
}

/* The first value that VALUES has for a column, other than DEFAULT if there is one. */
static const AstExpr *sample_value(const AstQuery *query, size_t position)
{
    const AstExpr *value = NULL;
    for (size_t row = 0;
         query->kind == AST_VALUES && row < query->row_count && position < query->rows[row].count;
         row++) {
        value = query->rows[row].items[position];
        if (value->kind != AST_DEFAULT) {
            break;
        }
    }
    return value;
}

/* Without a list, values go to the first columns, and to computed ones only if there are so many.
 */
static bool find_targets(const Write *write, Ids *targets)
{
    const AstStatement *statement = write->execution->statement;
    const AstQuery *query = statement->query;
    const InputSchema *schema = &write->input->schema;
    size_t width = query->kind == AST_VALUES ? query->rows[0].count : SIZE_MAX;
    size_t ordinary = 0;
    for (size_t i = 0; i < schema->column_count; i++) {
        ordinary += schema->columns[i].computed == NULL;
    }
    *targets = (Ids){0};
    for (size_t i = 0; i < statement->columns.count; i++) {
        if (!write_add_field(write, statement->columns.items[i], sample_value(query, i), targets)) {
            return false;
        }
    }
    for (size_t i = 0;
         statement->columns.count == 0 && i < schema->column_count && targets->count < width; i++) {
        const AstExpr *value = sample_value(query, targets->count);
        bool is_skipped = schema->columns[i].computed != NULL &&
                          (value == NULL || (width <= ordinary && value->kind != AST_DEFAULT));
        if (!is_skipped &&
            !write_add_field(write, (AstName){schema->columns[i].name, statement->place}, value,
                             targets)) {
            return false;
        }
    }
    return true;
}

/* An input takes rows one by one, so a row with a weight is repeated. */
static bool repeat_by_weight(Batch *rows, Arena *arena)
{
    uint32_t *repeated = NULL;
    size_t count = 0;
    for (uint32_t row = 0; rows->weights.each != NULL && row < rows->count; row++) {
        for (int64_t copy = 0; copy < batch_weight(rows, row); copy++) {
            if (count == INT32_MAX || !arena_append(arena, &repeated, &count, &row, sizeof row)) {
                return false;
            }
        }
    }
    return count <= rows->count || batch_gather(rows, rows, repeated, count, arena);
}

static bool fill_with_default(const Write *write, size_t field, size_t count, Vector *vector)
{
    const Column *column = &write->input->schema.columns[field];
    ExprBuilder builder = {write->execution->arena, &write->execution->engine->error};
    const Expr *expr = column_default(builder, column, write->now.as.integer * 1000);
    if (expr != NULL && expr->is_volatile) {
        Evaluation evaluation = {&(Batch){.count = count, .weights.all = 1}, builder.arena,
                                 .failures = failure_handler_that_stops(builder.error)};
        return expr_evaluate(&evaluation, expr, vector);
    }
    Value value;
    return expr != NULL && expr_evaluate_constant(expr, builder.arena, &value, builder.error) &&
           vector_of_constant(vector, column->type, &value, count, builder.arena);
}

static bool insert_values(Write *write, Ids targets, Batch values)
{
    const AstStatement *statement = write->execution->statement;
    Arena *arena = write->execution->arena;
    size_t column_count = write->input->schema.column_count;
    Vector *fields = arena_allocate(arena, column_count * sizeof *fields);
    if (fields == NULL || !repeat_by_weight(&values, arena)) {
        return false;
    }
    for (size_t field = 0; values.count > 0 && field < column_count; field++) {
        size_t position = ids_find(targets, field);
        if (position != NO_COLUMN) {
            fields[field] = values.columns[position];
        } else if (!fill_with_default(write, field, values.count, &fields[field])) {
            return false;
        }
    }
    Batch rows = {values.count, fields, column_count, .weights.all = 1};
    if (!complete_rows(write->input, fields, rows.count, false, statement->place, arena)) {
        return false;
    }
    if (statement->write.on_conflict != AST_CONFLICT_FAILS ||
        statement->write.returning_count > 0) {
        return input_prepare_to_write(write->input) && insert_row_by_row(write, &rows);
    }
    execution_count_rows(write->execution, rows.count);
    return insert_rows(write->input, &rows, statement->place);
}

static bool insert(Write *write)
{
    Ids targets;
    QueryPlan *plan = find_targets(write, &targets)
                          ? execution_bind(write->execution, write->input, targets)
                          : NULL;
    if (plan == NULL) {
        return false;
    }
    if (write->execution->only_describes) {
        return insert_row_by_row(write, &(Batch){0});
    }
    targets.count = plan->bound.visible_count;
    if (write->execution->statement->query->kind == AST_VALUES) {
        write->execution->engine->work = NULL; /* its plan may borrow the input's defaults */
    }
    RowBuffer rows;
    bool is_done = query_run_once(write->execution->engine, plan, &rows) &&
                   insert_values(write, targets, row_buffer_view(&rows, 0));
    row_buffer_release(&rows);
    return is_done;
}

bool execute_insert(const Execution *execution)
{
    return write_run(execution, insert);
}
