/*
 * EXPLAIN shows a plan. With ANALYZE it adds what each operator has done:
 *
 *   a one-time query       is run, and measured
 *   a continuous query     is run to the end of its input, and measured
 *   a view, sink or rule   runs already, so its counts are read as they stand
 */
#include "engine/statements/explain.h"

#include "base/steady_clock.h"
#include "engine/hosted/hosted.h"
#include "engine/placement/placement.h"
#include "engine/statements/transaction.h"
#include "engine/system/running.h"
#include "engine/system/system.h"
#include "plan/lookup.h"

#define NANOSECONDS_PER_MILLISECOND 1e6

static ResultShape shape_of_lines(void)
{
    static const char *const name = "plan";
    static const Type type = {.kind = TYPE_TEXT};
    return (ResultShape){WEIR_RESULT_PLAN, &name, {&type, 1}, .named_count = 1};
}

/* The lines borrow from the text. */
static bool split_lines(const Buffer *text, Arena *arena, Vector *column, Batch *lines)
{
    String *strings = NULL;
    size_t count = 0;
    for (size_t start = 0; !text->failed && start < text->length;) {
        const char *line = text->bytes + start;
        size_t length = (size_t)((const char *)memchr(line, '\n', text->length - start) - line);
        String string = string_of(line, length);
        if (!arena_append(arena, &strings, &count, &string, sizeof string)) {
            return false;
        }
        start += length + 1;
    }
    *column = (Vector){.type = type_of(TYPE_TEXT), .values = strings};
    *lines = (Batch){count, column, 1, .weights.all = 1};
    return !text->failed;
}

static bool answer_with_lines(const Execution *execution, const Buffer *text)
{
    ResultShape shape = shape_of_lines();
    Vector column;
    Batch lines;
    return split_lines(text, execution->arena, &column, &lines) &&
           result_answer(execution->engine, &shape, execution->handler, &lines);
}

static bool explain_lookups(const Execution *execution, const QueryPlan *plan, Buffer *text)
{
    for (size_t i = 0; i < plan->planner.input_count; i++) {
        const Input *input = input_of(plan->planner.inputs[i]);
        const Value **pins = find_pinned_fields(&plan->planner, plan->root, i, execution->arena);
        if (pins == NULL) {
            return false;
        }
        const char *path = input->source == NULL ? table_access_path(input, pins) : NULL;
        if (path != NULL) {
            buffer_format(text, "Answered once, it looks %s up by %s\n", input->schema.name, path);
        }
    }
    return true;
}

typedef struct Analysis {
    const Query *query; /* NULL for one that was answered once */
    Buffer *text;
    Arena *arena;
    const QueryPlan *estimated; /* the plan that these are for */
    const Estimate *estimates;
} Analysis;

static bool estimate(Analysis *analysis, const Query *owner, const PlanLine *line)
{
    if (analysis->estimated != line->plan) {
        analysis->estimated = line->plan;
        analysis->estimates = query_estimate_so_far(owner, line->plan, analysis->arena);
    }
    analysis->text->failed |= analysis->estimates == NULL;
    return analysis->estimates != NULL;
}

/* A profile has the counts of the operators that are gone, and the query those of the others. */
static bool write_measured_line(void *context, const PlanLine *line)
{
    Analysis *analysis = context;
    const Query *owner = analysis->query == NULL ? NULL : query_of_line(analysis->query, line);
    if (!estimate(analysis, owner, line)) {
        return false;
    }
    const Profile *profile = line->plan->blueprint.profile;
    size_t sharer_count;
    Measurement live =
        owner == NULL ? (Measurement){0} : query_measure_node(owner, line->position, &sharer_count);
    Measurement shown = profile == NULL ? live : profile->measurements[line->position];
    if (profile != NULL) {
        shown.statistics.rows_in += live.statistics.rows_in;
        shown.statistics.rows_out += live.statistics.rows_out;
        shown.state_rows = live.state_rows > shown.state_rows ? live.state_rows : shown.state_rows;
        shown.state_bytes =
            live.state_bytes > shown.state_bytes ? live.state_bytes : shown.state_bytes;
    }
    plan_line_explain(line, analysis->text);
    buffer_format(analysis->text, "  (rows in=%llu out=%llu, state rows=%zu bytes=%zu",
                  (unsigned long long)shown.statistics.rows_in,
                  (unsigned long long)shown.statistics.rows_out, shown.state_rows,
                  shown.state_bytes);
    if (profile != NULL) {
        buffer_format(analysis->text, ", time=%.3f ms",
                      (double)shown.time_ns / NANOSECONDS_PER_MILLISECOND);
    }
    buffer_format(analysis->text, ") (estimated out=%.0f)\n",
                  analysis->estimates[line->position].changes);
    if (owner != NULL) {
        query_explain_wiring(owner, line, analysis->text);
    }
    return true;
}

static void write_analysis(weir *engine, const QueryPlan *plan, const Query *query, Buffer *text)
{
    Analysis analysis = {query, text, .arena = &engine->scratch};
    plan_visit_lines(plan, (PlanVisitor){write_measured_line, &analysis});
    plan_explain_summary(plan, text);
    text->failed |= !placement_explain(plan, text);
}

static void write_execution_time(const QueryPlan *plan, Buffer *text)
{
    int64_t time_ns = steady_clock_ns() - plan->blueprint.profile->start_ns;
    buffer_format(text, "Execution time: %.3f ms\n", (double)time_ns / NANOSECONDS_PER_MILLISECOND);
}

weir_result *explain_create_result(weir *engine, bool is_live, const weir_handler *handler)
{
    ResultShape shape = shape_of_lines();
    shape.is_continuous = true;
    shape.is_live = is_live;
    return result_create(engine, &shape, handler);
}

bool explain_deliver_profile(const Query *query)
{
    Buffer text;
    buffer_init(&text, &query->engine->memory);
    write_analysis(query->engine, query->plan, query, &text);
    write_execution_time(query->plan, &text);
    query->result->contents = NULL; /* the lines keep their order */
    Vector column;
    Batch lines;
    bool is_done = split_lines(&text, &query->engine->scratch, &column, &lines) &&
                   result_deliver(query->result, &lines);
    buffer_release(&text);
    return is_done;
}

/* The plan of a subquery that runs apart was finished when it was bound. */
static bool ask_for_profile(QueryPlan *plan)
{
    plan->is_profiled = true;
    for (size_t i = 0; i < plan->planner.input_count; i++) {
        QueryPlan *feeder = plan->planner.inputs[i]->feeder;
        if (feeder != NULL && !profile_attach(&feeder->blueprint, plan->planner.arena)) {
            return false;
        }
    }
    return true;
}

static bool analyze_once(const Execution *execution, QueryPlan *plan, Buffer *text)
{
    RowBuffer rows;
    bool is_done = query_run_once(execution->engine, plan, &rows);
    row_buffer_release(&rows);
    if (!is_done) {
        return false;
    }
    write_analysis(execution->engine, plan, NULL, text);
    is_done = explain_lookups(execution, plan, text);
    write_execution_time(plan, text);
    return is_done && answer_with_lines(execution, text);
}

/* A client's input has no end, but that of a file which the query itself reads. */
static bool check_will_end(const Execution *execution, const QueryPlan *plan)
{
    bool reads_only_files = !plan->survey.has_tick;
    for (size_t i = 0; i < plan->survey.input_count; i++) {
        reads_only_files &= plan->survey.inputs[i].is_file;
    }
    if (!execution->is_for_client || reads_only_files) {
        return true;
    }
    Error *error = &execution->engine->error;
    error_set(error, SQLSTATE_NOT_SUPPORTED,
              "EXPLAIN ANALYZE would never answer, since this query is continuous");
    return error_hint(error, "make it a materialized view v, and ask for EXPLAIN ANALYZE v");
}

static bool analyze_query(const Execution *execution, Buffer *text)
{
    AstStatement statement = *execution->statement;
    statement.kind = statement.subscribes ? AST_SUBSCRIBE : AST_QUERY;
    Execution inner = *execution;
    inner.statement = &statement;
    QueryPlan *plan = execution_bind(&inner, NULL, (Ids){0});
    if (plan == NULL || !ask_for_profile(plan)) {
        return false;
    }
    return plan->binder.now != NULL ? analyze_once(execution, plan, text)
                                    : check_will_end(execution, plan) && execute_plan(&inner, plan);
}

static bool is_bare_name(const AstFrom *from)
{
    return from != NULL && from->kind == AST_FROM_NAME && from->window == NULL &&
           from->modes == NULL && from->sample == NULL;
}

/* The name in SELECT * FROM name, or NULL for any other query. */
static const char *name_read_whole(const AstQuery *query)
{
    const AstSelect *select = &query->select;
    bool has_clauses = query->with_count > 0 || query->order_count > 0 || query->limit != NULL ||
                       query->offset != NULL || select->is_distinct ||
                       select->distinct_on.count > 0 || select->where != NULL ||
                       select->group_by.count > 0 || select->having != NULL;
    return query->kind == AST_SELECT && !has_clauses && select->item_count == 1 &&
                   select->items[0].expr->kind == AST_STAR && is_bare_name(select->from)
               ? select->from->name.text
               : NULL;
}

/* Without ANALYZE, only a name alone means the object. A query that reads it has its own plan. */
static bool find_explained_object(const Execution *execution, RunningObject *object)
{
    const AstStatement *statement = execution->statement;
    const char *name = name_read_whole(statement->query);
    if (name == NULL || (!statement->analyzes && statement->name.text == NULL)) {
        return false;
    }
    const Definition *definition =
        catalog_find_definition(&execution->engine->catalog, (Reference){name, false});
    return definition != NULL && running_object_find(execution->engine, definition, object);
}

static void explain_object(const RunningObject *object, bool analyzes, Buffer *text)
{
    const Query *queries[] = {object->acting, object->producer};
    for (size_t i = 0; i < sizeof queries / sizeof(Query *); i++) {
        if (query_has_operators(queries[i]) && analyzes) {
            write_analysis(queries[i]->engine, queries[i]->plan, queries[i], text);
        } else if (query_has_operators(queries[i])) {
            plan_explain(queries[i]->plan, text);
            text->failed |= !placement_explain(queries[i]->plan, text);
        }
    }
    const char *reason = object->definition->stop_reason;
    buffer_format(text, "Status: %s%s%s\n", running_object_status(object),
                  reason != NULL ? ": " : "", reason != NULL ? reason : "");
}

/* Somebody else may have written its query. */
static bool hide_secrets_in(Buffer *text, Arena *arena)
{
    const char *shown;
    if (buffer_text(text) == NULL || !hide_secrets(text->bytes, arena, &shown)) {
        return false;
    }
    if (shown != text->bytes) {
        buffer_clear(text);
        buffer_append_text(text, shown);
    }
    return true;
}

static void notice_unread_sources(weir *engine)
{
    for (const Input *input = engine->inputs; input != NULL; input = input->next) {
        if (input->source != NULL && !input->source_is_started) {
            engine_notice(
                engine, "EXPLAIN ANALYZE of the query itself runs it over them",
                "sources are read after the last statement, so their rows do not count yet");
            return;
        }
    }
}

static bool explain_query(const Execution *execution, Buffer *text)
{
    QueryPlan *plan = execution_bind(execution, NULL, (Ids){0});
    if (plan == NULL || !query_finish_plan(execution->engine, plan)) {
        return false;
    }
    if (execution->statement->shows_stages) {
        return explain_stages(execution->engine, plan, text);
    }
    plan_explain(plan, text);
    return placement_explain(plan, text) && explain_lookups(execution, plan, text);
}

static bool explain(const Execution *execution, Buffer *text)
{
    RunningObject object;
    bool analyzes = execution->statement->analyzes;
    bool is_of_object =
        !execution->statement->shows_stages && find_explained_object(execution, &object);
    if (execution->only_describes) {
        return (is_of_object || execution_bind(execution, NULL, (Ids){0}) != NULL) &&
               answer_with_lines(execution, text);
    }
    if (!is_of_object) {
        return analyzes ? analyze_query(execution, text)
                        : explain_query(execution, text) && answer_with_lines(execution, text);
    }
    if (analyzes) {
        notice_unread_sources(execution->engine);
    }
    explain_object(&object, analyzes, text);
    return hide_secrets_in(text, execution->arena) && answer_with_lines(execution, text);
}

bool execute_explain(const Execution *execution)
{
    Buffer text;
    buffer_init(&text, &execution->engine->memory);
    bool is_done = explain(execution, &text);
    buffer_release(&text);
    return is_done;
}
