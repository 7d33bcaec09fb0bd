/* Rows and heartbeats that the application sends itself. A bad one is an error, not an incident. */
#include "engine/statement.h"

#include "data/value_text.h"
#include "engine/query.h"

bool check_null_is_allowed(const Input *input, size_t field, Place place)
{
    const InputSchema *schema = &input->schema;
    Error *error = &input->engine->error;
    bool is_time = field == schema->time_column;
    if (!is_time && !schema->columns[field].is_not_null) {
        return true;
    }
    error_at(error, place, SQLSTATE_NOT_NULL_VIOLATION, "column \"%s\" of \"%s\" cannot be NULL",
             schema->columns[field].name, schema->name);
    return error_hint(error, is_time ? "every row needs a time" : "give it a value");
}

static bool check_not_null(const Input *input, const Batch *rows, Place place)
{
    for (size_t field = 0; field < input->schema.column_count; field++) {
        const bool *nulls = rows->columns[field].nulls;
        if (nulls != NULL && memchr(nulls, true, rows->count) != NULL &&
            !check_null_is_allowed(input, field, place)) {
            return false;
        }
    }
    return true;
}

static bool report_duplicate(const Input *input, const Batch *rows, size_t row, Place place)
{
    weir *engine = input->engine;
    Buffer key;
    buffer_init(&key, &engine->memory);
    for (size_t i = 0; i < input->schema.key_count; i++) {
        const Vector *column = &rows->columns[input->schema.key[i]];
        buffer_append_text(&key, i > 0 ? ", " : "");
        value_format(&key, column->type, vector_at(column, row));
    }
    if (!key.failed) {
        error_at(&engine->error, place, SQLSTATE_UNIQUE_VIOLATION,
                 "\"%s\" already has a row with the key (%s)", input->schema.name,
                 excerpt_of(key.bytes, key.length).text);
        error_hint(&engine->error, "a primary key is unique; no row was inserted");
    }
    buffer_release(&key);
    return false;
}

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

/* What is opened before its queries are known must carry all that they could want. */
static bool open_for_any_query(Input *input)
{
    if (input->is_open) {
        return true;
    }
    memset(input->is_wanted, true, input_field_count(input));
    if (!input_open(input)) {
        engine_fail(input->engine, ENGINE_BROKEN);
        return engine_refuse_input(input->engine);
    }
    return true;
}

bool insert_rows(Input *input, const Batch *rows, Place place)
{
    if (rows->count == 0) {
        return true;
    }
    if (input->engine->health != ENGINE_WELL) {
        return engine_refuse_input(input->engine);
    }
    NewRows arrival = {.count = rows->count, .fields = rows->columns, .place = place};
    return check_not_null(input, rows, place) && open_for_any_query(input) &&
           check_keys(input, rows, place) &&
           sequencer_submit(input->engine,
                            (Event){.kind = EVENT_ROWS, .input = input, .rows = &arrival});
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
    return open_for_any_query(input) &&
           sequencer_submit(input->engine,
                            (Event){.kind = EVENT_HEARTBEAT, .input = input, .time = time});
}

/* The fields that the statement has values for. Without a list, those are the first ones. */
static bool find_targets(const Execution *execution, const Input *input, Ids *targets)
{
    const AstStatement *statement = execution->statement;
    Error *error = &execution->engine->error;
    size_t count =
        statement->columns.count > 0 ? statement->columns.count : input->schema.column_count;
    const AstQuery *query = statement->query;
    if (statement->columns.count == 0 && query->kind == AST_VALUES &&
        query->rows[0].count < count) {
        count = query->rows[0].count;
    }
    *targets = (Ids){0};
    for (size_t i = 0; i < count; i++) {
        AstName name = statement->columns.count > 0 ? statement->columns.items[i] : (AstName){0};
        size_t field = i;
        if (name.text != NULL && !input_find_field(input, name, "INSERT", &field)) {
            return false;
        }
        if (ids_find(*targets, field) != NO_COLUMN) {
            error_at(error, name.place, SQLSTATE_DUPLICATE_COLUMN, "column \"%s\" is listed twice",
                     input->schema.columns[field].name);
            return error_hint(error, "list each column once");
        }
        if (!arena_append(execution->arena, &targets->items, &targets->count, &field,
                          sizeof field)) {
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

static bool insert_values(const Execution *execution, Input *input, Ids targets, Batch values)
{
    Arena *arena = execution->arena;
    size_t column_count = input->schema.column_count;
    Vector *fields = arena_allocate(arena, column_count * sizeof *fields);
    if (fields == NULL || !repeat_by_weight(&values, arena)) {
        return false;
    }
    Value null = value_null();
    for (size_t field = 0; values.count > 0 && field < column_count; field++) {
        size_t position = ids_find(targets, field);
        if (position != NO_COLUMN) {
            fields[field] = values.columns[position];
        } else if (!vector_of_constant(&fields[field], input->schema.columns[field].type, &null,
                                       values.count, arena)) {
            return false;
        }
    }
    return insert_rows(
        input, &(Batch){.count = values.count, .columns = fields, .column_count = column_count},
        execution->statement->place);
}

bool execute_insert(const Execution *execution)
{
    weir *engine = execution->engine;
    Input *input = input_find(engine, execution->statement->name);
    Ids targets;
    if (input == NULL || !find_targets(execution, input, &targets)) {
        return false;
    }
    Type *types = arena_allocate(execution->arena, targets.count * sizeof *types);
    for (size_t i = 0; types != NULL && i < targets.count; i++) {
        types[i] = input->schema.columns[targets.items[i]].type;
    }
    QueryPlan *plan =
        types == NULL ? NULL : execution_bind(execution, (RowType){types, targets.count});
    if (plan == NULL) {
        return false;
    }
    if (plan_depends_on_source(plan)) {
        error_at(&engine->error, execution->statement->query->place, SQLSTATE_NOT_SUPPORTED,
                 "INSERT from a query that reads a source is not supported yet");
        return error_hint(&engine->error,
                          "CREATE VIEW gives such a query a name that others can read");
    }
    RowBuffer rows;
    bool is_done = query_run_once(engine, plan, &rows) &&
                   insert_values(execution, input, targets, row_buffer_view(&rows, 0));
    row_buffer_release(&rows);
    return is_done;
}
