/*
 * A hosted script. Its definitions are made as in any engine, but its queries are only planned.
 *
 * A materialized view is a plain one here, and a sink a query with a name.
 */
#include "engine/hosted/job.h"

#include <stdio.h>

#include "base/hash.h"
#include "engine/queries/query.h"
#include "engine/queries/view.h"
#include "engine/statements/statement.h"
#include "engine/statements/transaction.h"
#include "sql/parser.h"

#define HOST_LOCATION "the host"

typedef struct Planning {
    Job *job;
    uint64_t definitions_key;
    size_t unnamed_count;
} Planning;

bool job_check_takes_sql(weir *engine)
{
    return engine->job == NULL || !engine->job->is_planned ||
           error_set(&engine->error, SQLSTATE_WRONG_STATE,
                     "this engine has a hosted job, and runs no other SQL");
}

bool job_check_source(const Input *input, AstName location, bool *is_elsewhere)
{
    weir *engine = input->engine;
    if (engine->job == NULL) {
        return true;
    }
    bool is_fed = !input->schema.is_file && settings_feed(&engine->settings, input->schema.name);
    *is_elsewhere = is_fed || !engine->job->opens_files;
    if (is_fed ||
        (uri_scheme_length(location.text) == 0 && !path_is_standard_input(location.text))) {
        return true;
    }
    error_at(&engine->error, location.place, SQLSTATE_NOT_SUPPORTED,
             "in a host, Weir itself reads only files");
    return error_hint(&engine->error, "declare the input with its columns, and have one of the "
                                      "host's connectors feed it");
}

/* Rows come to it in any order that the host's watermarks allow, and the planner must know. */
static bool create_fed_input(const Execution *execution, AstStatement *statement)
{
    weir *engine = execution->engine;
    AstCreateInput *definition = &statement->input;
    if (definition->column_count == 0) {
        error_at(&engine->error, statement->name.place, SQLSTATE_INVALID_DEFINITION,
                 "the host feeds \"%s\", so its columns cannot be inferred", statement->name.text);
        return error_hint(&engine->error, "list them in parentheses");
    }
    definition->source = (AstName){HOST_LOCATION, statement->name.place};
    if (!statement_execute(execution)) {
        return false;
    }
    Input *input = input_of(catalog_find_input(&engine->catalog, statement->name.text, false));
    if (input != NULL && input->schema.time_column < input->schema.column_count) {
        input->time.watermark =
            (WatermarkRules){.lateness = time_max(input->time.watermark.lateness, 1)};
    }
    return true;
}

/* A bad value costs its row if any query reads its field, so all queries count in every task. */
static bool want_fields(const QueryPlan *plan)
{
    for (size_t i = 0; i < plan->blueprint.count; i++) {
        const Plan *node = plan->blueprint.nodes[i].origin;
        for (size_t j = 0; node->kind == PLAN_SCAN && j < node->fields.count; j++) {
            if (!input_want_field(input_of(plan->planner.inputs[node->input]),
                                  node->fields.items[j])) {
                return false;
            }
        }
    }
    for (size_t i = 0; i < plan->planner.input_count; i++) {
        input_of(plan->planner.inputs[i])->time_is_open = false;
    }
    return true;
}

static bool has_own_beginning(const QueryPlan *plan)
{
    bool has = plan->planner.watch_count > 0;
    for (size_t i = 0; i < plan->blueprint.count; i++) {
        PlanKind kind = ((const Plan *)plan->blueprint.nodes[i].origin)->kind;
        has |= kind == PLAN_TICK || kind == PLAN_PASSES || kind == PLAN_INITIAL;
    }
    return has;
}

static bool create_as_plain_view(const Execution *execution, AstStatement *statement)
{
    Error *error = &execution->engine->error;
    statement->kind = AST_CREATE_VIEW;
    if (!statement_execute(execution)) {
        return false;
    }
    statement->kind = AST_CREATE_MATERIALIZED_VIEW;
    QueryPlan *plan = execution_bind(execution, NULL, (Ids){0});
    if (plan == NULL || !plan_finish(plan, DELIVER_VIEW)) {
        return false;
    }
    bool is_timed =
        plan->planner.clock == TIME_SYSTEM &&
        (plan->survey.needs_time || plan->survey.reads_clock || plan->survey.makes_streams);
    if (is_timed || has_own_beginning(plan)) {
        error_set(
            error, SQLSTATE_NOT_SUPPORTED,
            "this view depends on a clock of its own, and in a host it has that of its reader");
        return error_hint(error, "make it a plain VIEW, which means just that");
    }
    Definition *view = catalog_find_definition(&execution->engine->catalog,
                                               (Reference){.name = statement->name.text});
    InputSchema schema = {.name = view->name};
    if (!view_describe(&schema, statement, plan, &view->arena)) {
        return false;
    }
    view->materialized = arena_copy(&view->arena, &schema, sizeof schema);
    return view->materialized != NULL && want_fields(plan);
}

static const char *name_query(Planning *planning, const AstStatement *statement)
{
    Job *job = planning->job;
    char numbered[32] = "query";
    if (statement->kind != AST_CREATE_SINK && ++planning->unnamed_count > 1) {
        snprintf(numbered, sizeof numbered, "query%zu", planning->unnamed_count);
    }
    const char *name = statement->kind == AST_CREATE_SINK ? statement->name.text : numbered;
    for (size_t i = 0; i < job->query_count; i++) {
        if (strcmp(job->queries[i].name, name) == 0) {
            error_set(&job->engine->error, SQLSTATE_DUPLICATE_TABLE, "two results are named \"%s\"",
                      name);
            error_hint(&job->engine->error, "give the sink another name");
            return NULL;
        }
    }
    return arena_copy_text(&job->arena, name, strlen(name));
}

static void give_notices(weir *engine, const JobQuery *query, bool is_sink)
{
    bool is_fed = false;
    for (size_t i = 0; i < query->plan->planner.input_count; i++) {
        is_fed |= query->supplies[i].is_fed && !query->supplies[i].is_loaded_first;
    }
    Unboundedness found = plan_find_unbounded_state(query->plan->root);
    if (is_fed && found.cause != NULL) {
        engine_notice(engine, found.cure, "the state of \"%s\" can grow without bound: %s",
                      query->name, found.cause);
    }
    if (is_sink) {
        engine_notice(engine, "", "the rows of sink \"%s\" go to the host, and not to its target",
                      query->name);
    }
}

static bool plan_query(Planning *planning, const Execution *execution, AstStatement *statement)
{
    Job *job = planning->job;
    weir *engine = job->engine;
    JobQuery query = {name_query(planning, statement), position_of_place(statement->place),
                      .key = hash_word(planning->definitions_key, statement_key(statement))};
    bool is_sink = statement->kind == AST_CREATE_SINK;
    Emit emit = engine->settings.emit;
    engine->settings.emit = is_sink ? EMIT_CHANGES : emit;
    statement->kind = is_sink ? AST_CREATE_SINK : AST_SUBSCRIBE;
    query.plan = query.name != NULL ? execution_bind(execution, NULL, (Ids){0}) : NULL;
    bool is_done = query.plan != NULL && query_foresee_shape(engine, query.plan, &query.shape) &&
                   query_finish_plan(engine, query.plan) && stage_query(engine, &query) &&
                   want_fields(query.plan);
    engine->settings.emit = emit;
    if (!is_done) {
        return false;
    }
    for (size_t i = 0; i < query.plan->planner.input_count; i++) {
        input_of(query.plan->planner.inputs[i])->is_anonymous = false;
    }
    if (!job->follows_recipe) {
        give_notices(engine, &query, is_sink);
    }
    return arena_append(&job->arena, &job->queries, &job->query_count, &query, sizeof query);
}

static bool refuse_statement(const Execution *execution, const char *when, const char *cure)
{
    Error *error = &execution->engine->error;
    error_set(error, SQLSTATE_NOT_SUPPORTED, "a hosted script cannot have %s%s",
              command_of(execution->statement), when);
    return error_hint(error, "%s", cure);
}

/* Such a table is whole before any query begins. */
static bool execute_write(const Execution *execution)
{
    const AstStatement *statement = execution->statement;
    InputSchema *target =
        catalog_find_input(&execution->engine->catalog, statement->name.text, false);
    if (target != NULL && (!target->is_table || target->time_kind != TIME_SYSTEM ||
                           input_of(target)->source != NULL)) {
        return refuse_statement(
            execution, " for this input",
            "a script can fill only a table without TIME BY and without a source");
    }
    for (size_t i = 0; target != NULL && i < target->column_count; i++) {
        if (!check_is_repeatable(target->columns[i].default_value, &execution->engine->error)) {
            return false;
        }
    }
    return statement_execute(execution);
}

bool job_check_write(const weir *engine, const QueryPlan *plan)
{
    Error *error = plan->planner.error;
    bool is_fine = engine->job == NULL || check_plan_is_repeatable(plan->bound.plan, error);
    for (size_t i = 0; is_fine && engine->job != NULL && i < plan->bound.outputs.count; i++) {
        is_fine = check_is_repeatable(plan->bound.outputs.items[i], error);
    }
    return is_fine;
}

static bool execute_preparation(const Execution *execution)
{
    AstStatementKind kind = execution->statement->kind;
    if (execution->engine->job->query_count > 0) {
        return refuse_statement(execution, " after a query", "move it before the first");
    }
    bool is_write = kind == AST_INSERT || kind == AST_UPDATE || kind == AST_DELETE;
    if (is_write && execution->statement->write.returning_count > 0) {
        return refuse_statement(execution, " with RETURNING", "leave that out");
    }
    return is_write ? execute_write(execution) : statement_execute(execution);
}

static bool plan_statement(Planning *planning, const Execution *execution, AstStatement *statement)
{
    if (statement->or_replace && planning->job->query_count > 0 &&
        statement->kind != AST_CREATE_SINK) {
        const Definition *replaced = catalog_find_definition(
            &execution->engine->catalog,
            (Reference){statement->name.text, statement->kind == AST_CREATE_FUNCTION});
        if (replaced != NULL) {
            return refuse_statement(execution, " replace anything after a query",
                                    "move it before the first");
        }
    }
    switch (statement->kind) {
    case AST_QUERY:
    case AST_SUBSCRIBE:
    case AST_CREATE_SINK:
        return plan_query(planning, execution, statement);
    case AST_CREATE_INPUT:
        return settings_feed(&execution->engine->settings, statement->name.text)
                   ? create_fed_input(execution, statement)
                   : statement_execute(execution);
    case AST_CREATE_VIEW:
    case AST_CREATE_MATERIALIZED_VIEW:
    case AST_CREATE_FUNCTION:
        planning->definitions_key = hash_word(planning->definitions_key, statement_key(statement));
        return statement->kind == AST_CREATE_MATERIALIZED_VIEW
                   ? create_as_plain_view(execution, statement)
                   : statement_execute(execution);
    case AST_CREATE_INDEX: /* only a one-time query would use it */
        return true;
    case AST_SET:
    case AST_RESET:
        return statement_execute(execution);
    case AST_INSERT:
    case AST_UPDATE:
    case AST_DELETE:
    case AST_BEGIN:
    case AST_COMMIT:
        return execute_preparation(execution);
    case AST_CREATE_RULE:
        return refuse_statement(execution, "",
                                "select ISTREAM of its query, and let the host act on those rows");
    default:
        return refuse_statement(execution, "", "it may have definitions, queries and sinks");
    }
}

static bool check_is_complete(const Job *job)
{
    weir *engine = job->engine;
    if (weir_session_transaction(engine->session) != WEIR_NO_TRANSACTION) {
        error_set(&engine->error, SQLSTATE_ACTIVE_TRANSACTION,
                  "the script ends inside a transaction");
        return error_hint(&engine->error, "end it with COMMIT, before the first query");
    }
    if (job->query_count == 0) {
        error_set(&engine->error, SQLSTATE_NOT_SUPPORTED,
                  "a hosted script must have a query or a sink");
        return error_hint(&engine->error, "add a SELECT, or SUBSCRIBE to one of its views");
    }
    return check_listed_inputs(engine);
}

bool job_plan_script(Job *job)
{
    weir *engine = job->engine;
    Script text = engine_script(engine, job->recipe.sql);
    text.name = arena_copy_text(&job->arena, text.name, strlen(text.name));
    const Script *script = text.name == NULL ? NULL : arena_copy(&job->arena, &text, sizeof text);
    Planning planning = {.job = job};
    AstStatement *statement;
    for (size_t offset = 0; script != NULL;) {
        if (!engine_check_interrupt(engine) ||
            !sql_parse_statement(script, &offset, &job->arena, &statement, &engine->error)) {
            return false;
        }
        if (statement == NULL) {
            return check_is_complete(job);
        }
        Execution execution = {engine, statement, .arena = &job->arena};
        if (!plan_statement(&planning, &execution, statement)) {
            return error_locate(&engine->error, statement->place);
        }
        arena_clear(&engine->scratch);
    }
    return false;
}
