#include "engine/statements/statement.h"

#include "engine/copy/copy.h"
#include "engine/durable/durable.h"
#include "engine/hosted/hosted.h"
#include "engine/prepared/inbox.h"
#include "engine/queries/query.h"
#include "engine/sessions/objects.h"
#include "engine/sessions/variables.h"
#include "engine/statements/explain.h"
#include "engine/statements/transaction.h"
#include "sql/parser.h"

static bool answer_once(const Execution *execution, QueryPlan *plan)
{
    RowBuffer rows;
    bool is_done = query_run_once(execution->engine, plan, &rows);
    if (is_done) {
        ResultShape shape = {.kind = WEIR_RESULT_CONTENTS,
                             .names = plan->bound.names,
                             .type = rows.type,
                             .named_count = plan->bound.visible_count};
        is_done = result_answer_with_buffer(execution->engine, &shape, execution->handler, &rows);
    }
    row_buffer_release(&rows);
    return is_done;
}

static bool describe_plan(const Execution *execution, const QueryPlan *plan)
{
    const BoundQuery *bound = &plan->bound;
    ResultShape shape = {WEIR_RESULT_CONTENTS, bound->names, .named_count = bound->visible_count};
    Type *types = arena_allocate(execution->arena, bound->visible_count * sizeof *types);
    if (types == NULL ||
        (plan->binder.now == NULL && !query_foresee_shape(execution->engine, plan, &shape))) {
        return false;
    }
    for (size_t i = 0; i < bound->visible_count; i++) {
        types[i] = bound->outputs.items[i]->type;
    }
    shape.type = (RowType){types, bound->visible_count};
    return result_answer(execution->engine, &shape, execution->handler, &(Batch){0});
}

static bool run_plan(const Execution *execution, QueryPlan *plan)
{
    if (execution->only_describes) {
        return describe_plan(execution, plan);
    }
    if (plan->binder.now != NULL) {
        return answer_once(execution, plan);
    }
    return query_create(execution->engine, plan, execution->arena, execution->statement->place,
                        execution->handler);
}

/* A file has no stored rows to answer a client from, so its one answer comes when the file ends. */
bool execute_plan(const Execution *execution, QueryPlan *plan)
{
    Settings *settings = &execution->engine->settings;
    Emit emit = settings->emit;
    if (execution_wants_one_answer(execution) && !plan->survey.has_tick) {
        settings->emit = EMIT_FINAL;
        plan->answers_once = true;
    }
    bool is_done = run_plan(execution, plan);
    settings->emit = emit;
    return is_done;
}

static bool execute_query(const Execution *execution)
{
    bool is_answered;
    if (!try_key_read(execution, &is_answered)) {
        return false;
    }
    if (is_answered) {
        return true;
    }
    QueryPlan *plan = execution_bind(execution, NULL, (Ids){0});
    return plan != NULL && execute_plan(execution, plan);
}

static bool execute_heartbeat(const Execution *execution)
{
    const AstStatement *statement = execution->statement;
    Input *input = input_find(execution->engine, statement->name);
    if (input == NULL) {
        return false;
    }
    Value time = {0};
    if (input->schema.time_kind != TIME_SYSTEM &&
        !plan_constant(statement->time, execution->parameters,
                       time_kind_type(input->schema.time_kind), execution->arena, &time,
                       &execution->engine->error)) {
        return error_hint(
            &execution->engine->error,
            input->schema.time_kind == TIME_INTEGER
                ? "its time is an integer"
                : "its time is a timestamp, such as '2024-03-01 10:00:00' or to_timestamp(120)");
    }
    return execution->only_describes ||
           send_heartbeat(input, time.is_null ? TIME_NEVER : time.as.integer,
                          statement->time->place);
}

/* If one of its modes is refused, there is no transaction to end. */
static bool begin_transaction(const Execution *execution)
{
    weir *engine = execution->engine;
    bool is_new = weir_session_transaction(engine->session) == WEIR_NO_TRANSACTION;
    if (transaction_begin(engine) && execute_set(execution)) {
        return true;
    }
    if (is_new) {
        transaction_roll_back(engine);
    }
    return false;
}

static bool end_transaction(const Execution *execution)
{
    weir *engine = execution->engine;
    if (weir_session_transaction(engine->session) == WEIR_NO_TRANSACTION) {
        engine_notice(engine, "", "there is no transaction in progress");
    }
    if (engine->session->transaction.has_failed && execution->outcome != NULL) {
        execution->outcome->command = "ROLLBACK";
    }
    if (execution->statement->kind == AST_COMMIT) {
        return transaction_commit(engine);
    }
    transaction_roll_back(engine);
    return true;
}

static bool execute(const Execution *execution)
{
    switch (execution->statement->kind) {
    case AST_QUERY:
    case AST_SUBSCRIBE:
        return execute_query(execution);
    case AST_EXPLAIN:
        return execute_explain(execution);
    case AST_DESCRIBE:
        return execute_describe(execution);
    case AST_CREATE_INPUT:
    case AST_CREATE_VIEW:
    case AST_CREATE_MATERIALIZED_VIEW:
    case AST_CREATE_INDEX:
    case AST_CREATE_FUNCTION:
    case AST_CREATE_SINK:
    case AST_CREATE_RULE:
    case AST_RESTART:
    case AST_DROP:
    case AST_ADD_COLUMNS:
        return execute_definition(execution);
    case AST_CHECKPOINT:
        return execute_checkpoint(execution);
    case AST_BACKUP:
        return execute_backup(execution);
    case AST_INSERT:
        return execute_insert(execution);
    case AST_UPDATE:
    case AST_DELETE:
        return execute_update(execution);
    case AST_TRUNCATE:
        return execute_truncate(execution);
    case AST_COPY:
        return execute_copy(execution);
    case AST_BEGIN:
        return begin_transaction(execution);
    case AST_COMMIT:
    case AST_ROLLBACK:
        return end_transaction(execution);
    case AST_HEARTBEAT:
        return execute_heartbeat(execution);
    case AST_DECLARE:
        return execute_declare(execution);
    case AST_FETCH:
    case AST_MOVE:
        return execute_fetch(execution);
    case AST_CLOSE:
        return execute_close(execution);
    case AST_PREPARE:
        return execute_prepare(execution);
    case AST_EXECUTE:
        return execute_named(execution);
    case AST_DEALLOCATE:
        return execute_deallocate(execution);
    case AST_SET:
        return execute_set(execution);
    case AST_SHOW:
        return execute_show(execution);
    case AST_RESET:
        return execute_reset(execution);
    case AST_DISCARD:
        return execute_discard(execution);
    default:
        return error_set(&execution->engine->error, SQLSTATE_NOT_SUPPORTED,
                         "this statement is not supported yet");
    }
}

/* The others have no columns, and no parameters whose context would give them a type. */
static bool can_be_described(AstStatementKind kind)
{
    switch (kind) {
    case AST_QUERY:
    case AST_SUBSCRIBE:
    case AST_EXPLAIN:
    case AST_DESCRIBE:
    case AST_INSERT:
    case AST_UPDATE:
    case AST_DELETE:
    case AST_HEARTBEAT:
    case AST_DECLARE:
    case AST_FETCH:
    case AST_EXECUTE:
    case AST_SHOW:
        return true;
    default:
        return false;
    }
}

static bool check_is_allowed(const Execution *execution)
{
    const AstStatement *statement = execution->statement;
    if (statement->kind == AST_COMMIT || statement->kind == AST_ROLLBACK) {
        return true;
    }
    return transaction_check(execution->engine) && job_check_takes_sql(execution->engine) &&
           (execution->only_describes || command_only_reads(statement) ||
            session_check_may_write(execution->engine->session, command_of(statement)));
}

bool statement_execute(const Execution *execution)
{
    weir *engine = execution->engine;
    Place place = execution->statement->place;
    if (execution->only_describes && !can_be_described(execution->statement->kind)) {
        return true;
    }
    bool reviews = execution->statement->kind == AST_EXPLAIN;
    return (check_is_allowed(execution) && sharing_catch_up(engine, reviews) &&
            execute(execution)) ||
           (engine->health == ENGINE_WELL && error_locate(&engine->error, place));
}

static bool is_blank(const Script *script, size_t offset)
{
    while (offset < script->length && strchr(" \t\r\n;", script->bytes[offset]) != NULL) {
        offset++;
    }
    return offset == script->length;
}

/* Lines are counted from a script's start, so those that are done with are cut off it. */
static void drop_finished_lines(Script *script, size_t *offset, size_t previous_offset)
{
    const char *last_end =
        memrchr(script->bytes + previous_offset, '\n', *offset - previous_offset);
    if (last_end != NULL) {
        size_t start;
        script->first_line = place_line((Place){script, *offset}, &start);
        script->bytes += start;
        script->length -= start;
        *offset -= start;
    }
}

static bool execute_all(Execution *execution, Script *script)
{
    weir *engine = execution->engine;
    for (size_t offset = 0;;) {
        size_t previous_offset = offset;
        AstStatement *statement;
        arena_clear(execution->arena);
        if (!engine_check_interrupt(engine) ||
            !sql_parse_statement(script, &offset, execution->arena, &statement, &engine->error)) {
            return false;
        }
        if (statement == NULL) {
            return true;
        }
        execution->statement = statement;
        execution->is_last = is_blank(script, offset);
        if (!(engine->script_run != NULL ? script_run_statement(execution)
                                         : statement_execute(execution))) {
            return false;
        }
        queries_free_ended(engine);
        inputs_free_unused(engine);
        arena_clear(&engine->scratch);
        drop_finished_lines(script, &offset, previous_offset);
    }
}

bool script_execute(weir *engine, const Script *script, Parameters parameters,
                    const weir_handler *handler)
{
    Arena arena;
    arena_init(&arena, &engine->memory);
    Execution execution = {
        .engine = engine, .arena = &arena, .parameters = parameters, .handler = handler};
    Script rest = *script;
    bool is_done = execute_all(&execution, &rest);
    arena_release(&arena);
    return statements_conclude(engine, is_done);
}

bool statements_conclude(weir *engine, bool is_done)
{
    if (is_done) {
        return sequencer_publish(engine);
    }
    transaction_note_outcome(engine, false);
    Error failure = engine->error;
    error_clear(&engine->error);
    sequencer_publish(engine);
    engine->error = failure;
    return false;
}
