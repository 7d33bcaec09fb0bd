/* Prepared statements: a script of one, with parameters, whose rows wait to be fetched. */
#include "engine/handles.h"

#include "engine/queries/query.h"
#include "engine/statements/statement.h"
#include "engine/target.h"
#include "sql/parser.h"

struct weir_statement {
    weir *engine;
    weir_session *session;
    weir_statement *next;
    Arena arena;
    Script script;
    Parameter *parameters;
    char **texts; /* behind the parameters that are texts */
    size_t parameter_count;

    bool is_running;
    bool has_lost_rows;
    weir_result *result;
    Memory memory; /* of the rows; counted with their query's while that runs */
    RowBuffer waiting;
    RowBuffer fetched;
    weir_rows rows;
};

static Query *query_of(const weir_statement *statement)
{
    Query *query = statement->engine->queries;
    while (query != NULL && (statement->result == NULL || query->result != statement->result)) {
        query = query->next;
    }
    return query;
}

static void reset(weir_statement *statement)
{
    Query *query = query_of(statement);
    if (query != NULL) {
        query_end(query);
    }
    row_buffer_release(&statement->waiting);
    row_buffer_release(&statement->fetched);
    result_release(statement->result);
    statement->result = NULL;
    statement->is_running = false;
    statement->has_lost_rows = false;
}

void statement_free(weir_statement *statement)
{
    weir_statement **link = &statement->engine->statements;
    while (*link != statement) {
        link = &(*link)->next;
    }
    *link = statement->next;
    reset(statement);
    for (size_t i = 0; i < statement->parameter_count; i++) {
        memory_free(statement->texts[i]);
    }
    arena_release(&statement->arena);
    memory_free(statement);
}

void statements_free_of(const weir_session *session)
{
    for (weir_statement *statement = session->engine->statements; statement != NULL;) {
        weir_statement *next = statement->next;
        if (statement->session == session) {
            statement_free(statement);
        }
        statement = next;
    }
}

/* A sink or a rule outlives the statement that would have to hold its rows. */
static bool check_action(const AstAction *action, Error *error)
{
    if (action->kind != AST_ACTION_SEND || !target_is_stdout(&action->target)) {
        return true;
    }
    error_at(error, action->target.name.place, SQLSTATE_NOT_SUPPORTED,
             "a prepared statement cannot send rows to stdout");
    return error_hint(error, "run it with weir_execute, whose handler gets the rows");
}

static bool parse_only_statement(weir_statement *statement, size_t *parameter_count)
{
    weir *engine = statement->engine;
    size_t offset = 0;
    AstStatement *first;
    AstStatement *second;
    if (!sql_parse_statement(&statement->script, &offset, &engine->scratch, &first,
                             &engine->error) ||
        !sql_parse_statement(&statement->script, &offset, &engine->scratch, &second,
                             &engine->error)) {
        return false;
    }
    if (first == NULL || second != NULL) {
        error_at(&engine->error, second != NULL ? second->place : (Place){0}, SQLSTATE_SYNTAX_ERROR,
                 "a prepared statement is exactly one statement");
        return error_hint(&engine->error, "weir_execute runs a whole script");
    }
    *parameter_count = first->parameter_count;
    bool has_actions = first->kind == AST_CREATE_SINK || first->kind == AST_CREATE_RULE;
    return !has_actions || (check_action(&first->rule.then, &engine->error) &&
                            check_action(&first->rule.on_clear, &engine->error));
}

static bool prepare(weir_statement *statement, const char *sql)
{
    Arena *arena = &statement->arena;
    Script script = engine_script(statement->engine, sql);
    script.name = arena_copy_text(arena, script.name, strlen(script.name));
    script.bytes = arena_copy_text(arena, sql, script.length);
    statement->script = script;
    size_t count = 0;
    if (script.name == NULL || script.bytes == NULL || !parse_only_statement(statement, &count)) {
        return false;
    }
    statement->parameters = arena_allocate_zeroed(arena, count, sizeof *statement->parameters);
    statement->texts = arena_allocate_zeroed(arena, count, sizeof *statement->texts);
    if (statement->parameters == NULL || statement->texts == NULL) {
        return false;
    }
    statement->parameter_count = count;
    return true;
}

weir_status weir_prepare(weir *engine, const char *sql, weir_statement **statement)
{
    *statement = NULL;
    if (!engine_enter(engine)) {
        return WEIR_ERROR;
    }
    weir_statement *made = memory_allocate_zeroed(&engine->memory, 1, sizeof *made);
    if (made == NULL) {
        return engine_leave(engine, false);
    }
    made->engine = engine;
    made->next = engine->statements;
    engine->statements = made;
    arena_init(&made->arena, &engine->memory);
    memory_init_child(&made->memory, &engine->memory);
    if (!prepare(made, sql)) {
        statement_free(made);
        return engine_leave(engine, false);
    }
    *statement = made;
    return engine_leave(engine, true);
}

static bool set_parameter(weir_statement *statement, size_t number, TypeKind kind, Value value)
{
    weir *engine = statement->engine;
    if (number == 0 || number > statement->parameter_count) {
        return error_set(&engine->error, SQLSTATE_UNDEFINED_PARAMETER,
                         "the statement has no parameter $%zu", number);
    }
    if (kind == TYPE_UNKNOWN && !string_is_inline(&value.as.string)) {
        char *copy =
            memory_resize(&engine->memory, statement->texts[number - 1], value.as.string.length);
        if (copy == NULL) {
            return false;
        }
        statement->texts[number - 1] = copy;
        value.as.string.pointer = memcpy(copy, value.as.string.pointer, value.as.string.length);
    }
    statement->parameters[number - 1] = (Parameter){true, type_of(kind), value};
    return true;
}

static weir_status bind(weir_statement *statement, size_t number, TypeKind kind, Value value)
{
    return engine_enter(statement->engine)
               ? engine_leave(statement->engine, set_parameter(statement, number, kind, value))
               : WEIR_ERROR;
}

weir_status weir_bind_null(weir_statement *statement, size_t parameter)
{
    return bind(statement, parameter, TYPE_UNKNOWN, value_null());
}

/* Typed as the same number would be in SQL, so that it fits wherever that does. */
weir_status weir_bind_int64(weir_statement *statement, size_t parameter, int64_t value)
{
    return bind(statement, parameter, value == (int32_t)value ? TYPE_INTEGER : TYPE_BIGINT,
                value_of_integer(value));
}

weir_status weir_bind_double(weir_statement *statement, size_t parameter, double value)
{
    return bind(statement, parameter, TYPE_DOUBLE, value_of_float(value));
}

weir_status weir_bind_text(weir_statement *statement, size_t parameter, const char *text,
                           size_t length)
{
    return engine_check_text_length(statement->engine, length)
               ? bind(statement, parameter, TYPE_UNKNOWN, value_of_string(text, length))
               : WEIR_ERROR;
}

static bool hold_result(void *context, weir_result *result)
{
    weir_statement *statement = context;
    statement->result = result;
    result->holders++;
    result->waiting_memory = &statement->memory;
    RowType type = {result->types, result->column_count};
    row_buffer_init(&statement->waiting, type, &statement->memory);
    row_buffer_init(&statement->fetched, type, &statement->memory);
    return true;
}

static bool hold_rows(void *context, weir_result *result, weir_rows *rows)
{
    weir_statement *statement = context;
    Batch batch = {rows->count, rows->columns, result->column_count, {0}, {.all = 1}};
    statement->has_lost_rows = !row_buffer_append(&statement->waiting, &batch);
    return !statement->has_lost_rows;
}

static bool run(weir_statement *statement)
{
    reset(statement);
    weir_handler handler = {statement, hold_result, hold_rows, NULL};
    Parameters parameters = {statement->parameters, statement->parameter_count};
    statement->is_running =
        script_execute(statement->engine, &statement->script, parameters, &handler);
    return statement->is_running;
}

static weir_status fetch(weir_statement *statement, weir_rows **rows)
{
    if (statement->waiting.count == 0) {
        statement->is_running = statement->result != NULL && statement->result->is_open;
        return statement->is_running ? WEIR_WAIT : WEIR_DONE;
    }
    RowBuffer emptied = statement->fetched;
    statement->fetched = statement->waiting;
    statement->waiting = emptied;
    row_buffer_clear(&statement->waiting);
    Batch batch = row_buffer_view(&statement->fetched, 0);
    statement->rows = (weir_rows){statement->result, batch.count, batch.columns};
    *rows = &statement->rows;
    return WEIR_ROWS;
}

weir_status weir_step(weir_statement *statement, weir_rows **rows)
{
    weir *engine = statement->engine;
    *rows = NULL;
    if (!engine_enter(engine)) {
        return WEIR_ERROR;
    }
    if ((!statement->is_running && !run(statement)) || statement->has_lost_rows) {
        reset(statement);
        return engine_leave(engine, false);
    }
    weir_status status = fetch(statement, rows);
    engine_leave(engine, true);
    return status;
}

const weir_result *weir_statement_result(const weir_statement *statement)
{
    return statement->result;
}

void weir_finalize(weir_statement *statement)
{
    if (statement != NULL && engine_enter(statement->engine)) {
        weir *engine = statement->engine;
        statement_free(statement);
        engine_leave(engine, true);
    }
}
