#include "engine/statement.h"

#include "engine/query.h"
#include "sql/parser.h"

/*
 * A file is inferred for the columns of one statement, and so belongs to that one. Standard input
 * and pipes cannot be read twice, and stay in the catalog.
 */
static bool settle_input(const Execution *execution, SurveyedInput *surveyed, const Survey *survey)
{
    weir *engine = execution->engine;
    if (surveyed->input == NULL) {
        bool may_be_shared =
            !surveyed->is_file && engine->stdin_file_count == 0 && !execution->is_last;
        Input *input = input_create_implicit(engine, surveyed, survey, may_be_shared);
        if (input == NULL) {
            return false;
        }
        input->is_anonymous = !input->reads_standard_input && !input->source->is_live;
        surveyed->input = &input->schema;
    }
    return input_settle_time(input_of(surveyed->input), surveyed, survey);
}

static bool create_fed_inputs(weir *engine, Planner *planner)
{
    for (size_t i = 0; i < planner->input_count; i++) {
        if (planner->inputs[i]->feeder == NULL) {
            continue;
        }
        Input *input = input_create_fed(engine, planner->inputs[i]);
        if (input == NULL) {
            return false;
        }
        planner->inputs[i] = &input->schema;
    }
    return true;
}

QueryPlan *execution_bind(const Execution *execution, RowType insert_types)
{
    weir *engine = execution->engine;
    Survey survey;
    QueryPlan *plan = arena_allocate(execution->arena, sizeof *plan);
    bool is_bound = plan != NULL && survey_inputs(&engine->catalog, execution->statement,
                                                  execution->arena, &survey, &engine->error);
    for (size_t i = 0; is_bound && i < survey.input_count; i++) {
        is_bound = settle_input(execution, &survey.inputs[i], &survey);
    }
    PlanRequest request = {&engine->catalog,
                           execution->statement,
                           &survey,
                           execution->parameters,
                           engine->settings.disabled_rules,
                           insert_types};
    is_bound = is_bound && plan_bind(plan, &request, execution->arena, &engine->error) &&
               create_fed_inputs(engine, &plan->planner);

    for (Input *input = engine->inputs; input != NULL; input = input->next) {
        if (input->is_anonymous) {
            catalog_remove_input(&engine->catalog, &input->schema);
        }
    }
    return is_bound ? plan : NULL;
}

bool plan_depends_on_source(const QueryPlan *plan)
{
    for (size_t i = 0; i < plan->planner.input_count; i++) {
        if (input_of(plan->planner.inputs[i])->source != NULL) {
            return true;
        }
    }
    return false;
}

static bool answer_once(const Execution *execution, QueryPlan *plan)
{
    RowBuffer rows;
    bool is_done = query_run_once(execution->engine, plan, &rows);
    if (is_done) {
        ResultShape shape = {.kind = WEIR_RESULT_CONTENTS,
                             .names = plan->bound.names,
                             .type = rows.type,
                             .named_count = plan->bound.visible_count};
        Batch answer = row_buffer_view(&rows, 0);
        is_done = result_answer(execution->engine, &shape, execution->handler, &answer);
    }
    row_buffer_release(&rows);
    return is_done;
}

static bool execute_query(const Execution *execution)
{
    QueryPlan *plan = execution_bind(execution, (RowType){0});
    if (plan == NULL) {
        return false;
    }
    if (execution->statement->kind != AST_SUBSCRIBE && !plan_depends_on_source(plan)) {
        return answer_once(execution, plan);
    }
    return query_create(execution->engine, plan, execution->arena, execution->statement->place,
                        execution->handler);
}

static bool answer_with_lines(const Execution *execution, const Buffer *text)
{
    String *lines = NULL;
    size_t count = 0;
    for (const char *line = text->bytes; line < text->bytes + text->length;) {
        const char *end = memchr(line, '\n', (size_t)(text->bytes + text->length - line));
        String string = string_of(line, (size_t)(end - line));
        if (!arena_append(execution->arena, &lines, &count, &string, sizeof string)) {
            return false;
        }
        line = end + 1;
    }
    const char *name = "plan";
    Vector column = {.type = type_of(TYPE_TEXT), .values = lines};
    ResultShape shape = {
        .kind = WEIR_RESULT_PLAN, .names = &name, .type = {&column.type, 1}, .named_count = 1};
    return result_answer(execution->engine, &shape, execution->handler,
                         &(Batch){count, &column, 1, {0}, {.all = 1}});
}

static bool execute_explain(const Execution *execution)
{
    QueryPlan *plan = execution_bind(execution, (RowType){0});
    if (plan == NULL || !plan_finish(plan, query_delivery(execution->engine, plan))) {
        return false;
    }
    Buffer text;
    buffer_init(&text, &execution->engine->memory);
    plan_explain(plan, &text);
    bool is_done = !text.failed && answer_with_lines(execution, &text);
    buffer_release(&text);
    return is_done;
}

/* Sets `*is_needless` if IF NOT EXISTS has found the name taken. */
static bool check_name_is_free(const Execution *execution, bool *is_needless)
{
    weir *engine = execution->engine;
    const AstStatement *statement = execution->statement;
    const char *name = statement->name.text;
    bool is_view = catalog_find_view(&engine->catalog, name) != NULL;
    bool is_taken = is_view || catalog_find_input(&engine->catalog, name, false) != NULL;
    *is_needless = is_taken && statement->if_not_exists;
    if (*is_needless) {
        engine_notice(engine, "", "\"%s\" already exists, and is left as it is", name);
    }
    if (!is_taken || *is_needless || (is_view && statement->or_replace)) {
        return true;
    }
    error_at(&engine->error, statement->name.place, SQLSTATE_DUPLICATE_TABLE,
             "\"%s\" already exists", name);
    return error_hint(&engine->error, is_view && statement->kind == AST_CREATE_VIEW
                                          ? "CREATE OR REPLACE VIEW changes a view"
                                          : "choose another name");
}

static bool check_view_columns(const AstStatement *statement, const BoundQuery *bound, Error *error)
{
    AstNames aliases = statement->columns;
    if (aliases.count > bound->visible_count) {
        error_at(error, aliases.items[bound->visible_count].place, SQLSTATE_SYNTAX_ERROR,
                 "%zu column names are given for %zu columns", aliases.count, bound->visible_count);
        return error_hint(error, "leave out the names that are left over");
    }
    for (size_t i = 0; i < bound->visible_count; i++) {
        const char *name = i < aliases.count ? aliases.items[i].text : bound->names[i];
        for (size_t j = 0; j < i; j++) {
            if (strcmp(name, j < aliases.count ? aliases.items[j].text : bound->names[j]) == 0) {
                error_at(error, statement->name.place, SQLSTATE_DUPLICATE_COLUMN,
                         "the view has two columns named \"%s\"", name);
                return error_hint(error, "give them different names with AS");
            }
        }
    }
    return true;
}

static bool execute_create(const Execution *execution)
{
    weir *engine = execution->engine;
    const AstStatement *statement = execution->statement;
    bool is_needless;
    if (!check_name_is_free(execution, &is_needless) || is_needless) {
        return is_needless;
    }
    if (statement->kind == AST_CREATE_INPUT) {
        return input_create_declared(engine, statement);
    }
    /* A view outlives the values of any parameters. */
    Execution check = *execution;
    check.parameters = (Parameters){0};
    check.is_last = false;
    const QueryPlan *plan = execution_bind(&check, (RowType){0});
    return plan != NULL && check_view_columns(statement, &plan->bound, &engine->error) &&
           catalog_put_view(&engine->catalog, statement);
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
    return send_heartbeat(input, time.is_null ? TIME_NEVER : time.as.integer,
                          statement->time->place);
}

static bool execute(const Execution *execution)
{
    switch (execution->statement->kind) {
    case AST_QUERY:
    case AST_SUBSCRIBE:
        return execute_query(execution);
    case AST_EXPLAIN:
        return execute_explain(execution);
    case AST_CREATE_INPUT:
    case AST_CREATE_VIEW:
        return execute_create(execution);
    case AST_INSERT:
        return execute_insert(execution);
    case AST_HEARTBEAT:
        return execute_heartbeat(execution);
    default:
        return error_set(&execution->engine->error, SQLSTATE_NOT_SUPPORTED,
                         "this statement is not supported yet");
    }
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
        if (!execute(execution)) {
            return engine->health == ENGINE_WELL && error_locate(&engine->error, statement->place);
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
    if (is_done) {
        return sequencer_publish(engine);
    }
    Error failure = engine->error;
    error_clear(&engine->error);
    sequencer_publish(engine);
    engine->error = failure;
    return false;
}
