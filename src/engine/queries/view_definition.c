/* CREATE [OR REPLACE] MATERIALIZED VIEW. */
#include "engine/queries/view.h"

#include <string.h>

#include "plan/history.h"
#include "plan/horizons.h"

static const WatermarkRules NO_DISORDER = {0};

size_t plan_find_time_column(const QueryPlan *plan)
{
    const Plan *root = plan->root;
    for (size_t i = 0;
         plan->bound.is_stream && plan->planner.clock != TIME_SYSTEM && i < root->columns.count;
         i++) {
        Expr column = {.kind = EXPR_COLUMN, .column = root->columns.items[i]};
        Horizon horizon;
        if (find_horizon(root, &column, &horizon) && horizon.is_exact && horizon.lag == 0) {
            return i;
        }
    }
    return NO_COLUMN;
}

bool view_describe(InputSchema *schema, const AstStatement *statement, const QueryPlan *plan,
                   Arena *arena)
{
    const BoundQuery *bound = &plan->bound;
    schema->column_count = bound->visible_count;
    schema->columns = arena_allocate(arena, schema->column_count * sizeof(Column));
    for (size_t i = 0; schema->columns != NULL && i < schema->column_count; i++) {
        const char *name =
            i < statement->columns.count ? statement->columns.items[i].text : bound->names[i];
        schema->columns[i] =
            (Column){arena_copy_text(arena, name, strlen(name)),
                     .type = plan->planner.column_types[plan->root->columns.items[i]]};
        schema->is_inferred |= i >= statement->columns.count && bound->matches_any_case[i];
        if (schema->columns[i].name == NULL) {
            return false;
        }
    }
    schema->is_table = !bound->is_stream;
    schema->time_kind = plan->planner.clock;
    schema->time_column = plan_find_time_column(plan);
    schema->is_derived = true;
    schema->order = schema->order != NULL ? schema->order : &NO_DISORDER;
    schema->counts_in_arrival_order = bound->counts_in_arrival_order &&
                                      plan->root->properties.keeps_input_order &&
                                      !plan_has_tentative_order(plan->root);
    schema->period_count = bound->lineage.period_count;
    schema->periods =
        arena_copy(arena, bound->lineage.periods, schema->period_count * sizeof(int64_t));
    SortOrder order = visible_order(bound);
    schema->shown_order =
        (SortOrder){arena_copy(arena, order.keys, order.count * sizeof(SortKey)), order.count};
    return schema->columns != NULL && schema->periods != NULL && schema->shown_order.keys != NULL;
}

/* Whether the queries that were planned for the old view are right for the new one. */
static bool fits_readers(const InputSchema *old, const InputSchema *new)
{
    bool fits = old->column_count == new->column_count && old->is_table == new->is_table &&
                old->time_kind == new->time_kind &&
                (old->time_column == NO_COLUMN || old->time_column == new->time_column) &&
                (!old->counts_in_arrival_order || new->counts_in_arrival_order);
    for (size_t i = 0; fits && i < old->column_count; i++) {
        fits = strcmp(old->columns[i].name, new->columns[i].name) == 0 &&
               type_equals(old->columns[i].type, new->columns[i].type);
    }
    return fits;
}

/* A table keeps no old version for the rows that a stream has retained. */
static const Input *find_table_changed_since(const QueryPlan *plan, const Input *stream)
{
    for (size_t i = 0; stream->row_count > 0 && i < plan->survey.input_count; i++) {
        const Input *input = input_of(plan->survey.inputs[i].input);
        if (input->schema.is_table && input->last_event > stream->first_event &&
            plan_reads_old_versions(plan->root, i)) {
            return input;
        }
    }
    return NULL;
}

bool plan_has_history(const QueryPlan *plan)
{
    bool has = true;
    for (size_t i = 0; i < plan->survey.input_count; i++) {
        const Input *input = input_of(plan->survey.inputs[i].input);
        has &= input->schema.is_table || input->history.rows > 0;
    }
    return has;
}

/* Whether it names a URI for which the old query had another node do its work. */
static bool takes_over_from_node(const Input *input, const Query *old)
{
    size_t length = strlen(input->schema.name);
    bool does = false;
    for (size_t i = 0; old != NULL && input->readers == NULL && i < old->input_count; i++) {
        const char *name = old->readers[i].input->schema.name;
        does |= input->description != NULL && strncmp(name, input->schema.name, length) == 0 &&
                name[length] == '#';
    }
    return does;
}

static bool check_history(const AstStatement *statement, const ViewChange *change, Error *error)
{
    const QueryPlan *plan = change->plan;
    for (size_t i = 0; !statement->resets && i < plan->survey.input_count; i++) {
        const Input *input = input_of(plan->survey.inputs[i].input);
        if (input->schema.is_table) {
            continue;
        }
        Past past = change->inheritance.count > 0
                        ? change->inheritance.needs[i]
                        : plan_history_needed(plan->root, plan->bound.is_stream, i);
        bool needs_rows = past.ticks > 0 || past.rows > 0;
        if (!input_keeps(input, past, change->old->producer) ||
            (needs_rows && takes_over_from_node(input, change->old->producer))) {
            error_at(error, statement->name.place, SQLSTATE_WRONG_STATE,
                     "the new query of \"%s\" needs rows of \"%s\" that are gone",
                     statement->name.text, input->schema.name);
            return error_hint(error, "end the statement in WITH RESET, to start from the next row "
                                     "on; RETAIN on the stream keeps rows for this");
        }
        const Input *table = find_table_changed_since(plan, input);
        if (needs_rows && table != NULL) {
            error_at(error, statement->name.place, SQLSTATE_WRONG_STATE,
                     "the new query of \"%s\" needs earlier versions of \"%s\" that are gone",
                     statement->name.text, table->schema.name);
            return error_hint(error, "end the statement in WITH RESET, to join the retained rows "
                                     "to the table as it is now");
        }
    }
    return true;
}

/* A stream that can have its open instant again is more exact so than with the old state. */
static bool find_history(const Execution *execution, ViewChange *change)
{
    const AstStatement *statement = execution->statement;
    Query *old = change->old->producer;
    Error failure;
    error_clear(&failure);
    bool starts_afresh = statement->resets || old == NULL ||
                         (change->plan->bound.is_stream && plan_has_history(change->plan) &&
                          check_history(statement, change, &failure));
    return (starts_afresh ||
            inheritance_find(old, change->plan, execution->arena, &change->inheritance)) &&
           check_history(statement, change, &execution->engine->error);
}

static size_t depth_of_views(Inputs upstream)
{
    size_t deepest = 0;
    for (size_t i = 0; i < upstream.count; i++) {
        Input *input = upstream.items[i];
        input->view_depth = 0;
        for (size_t j = 0; input->producer != NULL && j < input->producer->input_count; j++) {
            size_t below = input->producer->readers[j].input->view_depth + 1;
            input->view_depth = below > input->view_depth ? below : input->view_depth;
        }
        deepest = input->view_depth > deepest ? input->view_depth : deepest;
    }
    return deepest;
}

static bool check_upstream(const Execution *execution, const QueryPlan *plan, const Input *old)
{
    Error *error = &execution->engine->error;
    AstName name = execution->statement->name;
    Inputs upstream;
    if (!list_upstream(execution->engine, &plan->survey, execution->arena, &upstream)) {
        return false;
    }
    for (size_t i = 0; old != NULL && i < upstream.count; i++) {
        if (upstream.items[i] == old) {
            error_at(error, name.place, SQLSTATE_INVALID_DEFINITION,
                     old->is_rule ? "this would be a cycle of rules: \"%s\" would read its own rows"
                                  : "view \"%s\" would be defined by itself",
                     name.text);
            return error_hint(
                error, old->is_rule ? "insert into another stream, and read both with UNION ALL"
                                    : "give the new view another name");
        }
    }
    if (depth_of_views(upstream) >= MAX_QUERY_DEPTH) {
        error_at(error, name.place, SQLSTATE_TOO_COMPLEX,
                 "materialized views are stacked more than %d deep", MAX_QUERY_DEPTH);
        return error_hint(error, "merge some of the levels");
    }
    return true;
}

static bool check_is_unused(weir *engine, const Input *old, AstName name)
{
    DependantName dependant;
    if (!find_dependant(engine, (Reference){name.text, false}, true, &dependant)) {
        return true;
    }
    error_at(&engine->error, name.place, SQLSTATE_INVALID_DEFINITION,
             old->has_ended ? "\"%s\" has ended, and %s depends on it"
                            : "the new query of \"%s\" has other columns, or another kind of "
                              "result or of time, and %s depends on it",
             name.text, dependant.text);
    return error_hint(&engine->error,
                      "keep its columns' names and types, or DROP it with CASCADE first");
}

static Input *create_input(const Execution *execution, const QueryPlan *plan)
{
    weir *engine = execution->engine;
    Input *view = input_create(engine, execution->statement->name.text);
    if (view == NULL || !view_describe(&view->schema, execution->statement, plan, &view->arena) ||
        !input_open_whole(view)) {
        return NULL;
    }
    view->is_rule = execution->statement->kind == AST_CREATE_RULE;
    view->history = view->schema.is_table ? (Keeping){0} : KEEPING_ALL;
    return view;
}

static bool revive(Input *view)
{
    if (!view->has_stopped) {
        return true;
    }
    view->history = view->schema.is_table ? (Keeping){0} : KEEPING_ALL;
    view->has_stopped =
        !((!view->schema.is_table || input_init_store(view, &view->table, &view->memory)) &&
          input_restart_indexes(view));
    if (view->has_stopped) {
        view_stop(view);
    }
    return !view->has_stopped;
}

/* Whatever its columns become, a rule goes on from the row that the old one had reached. */
static bool goes_on_from(const Input *view, const Input *old)
{
    return old != NULL && view->is_rule && !old->has_ended &&
           old->schema.time_kind == view->schema.time_kind;
}

/* `old` is the view of that name, if it is not to be used again. */
static bool start(const Execution *execution, const ViewChange *change, Input *view, Input *old)
{
    const QueryPlan *plan = change->plan;
    weir *engine = execution->engine;
    const AstStatement *statement = execution->statement;
    AstObjectKind kind =
        statement->kind == AST_CREATE_RULE ? AST_OBJECT_RULE : AST_OBJECT_MATERIALIZED_VIEW;
    Definition *definition = definition_create(&engine->catalog, kind, statement->name.text,
                                               statement, plan->survey.references);
    bool is_listed = view != NULL && !view->is_anonymous;
    Definition *replaced = NULL;
    if (view == NULL || definition == NULL ||
        (!is_listed && !catalog_add_input(&engine->catalog, &view->schema))) {
        definition_free(definition);
        return false;
    }
    if (!catalog_put_definition(&engine->catalog, definition, &replaced)) {
        return false;
    }
    const Input *before = goes_on_from(view, old) ? old : view;
    if (before != view && before->frontier.released != TIME_BEFORE_ALL) {
        view->frontier = frontier_open_at(before->frontier.released);
    }
    if (!revive(view) ||
        !query_create_for_view(view, before, change, execution->arena, statement->place)) {
        catalog_restore_definition(&engine->catalog, definition, replaced);
        return false;
    }
    input_establish_view(view);
    if (old != NULL) {
        input_retire(old);
    }
    definition_free(replaced);
    return true;
}

bool view_prepare(const Execution *execution, ViewChange *change)
{
    weir *engine = execution->engine;
    const AstStatement *statement = execution->statement;
    Input *old = input_of(catalog_find_input(&engine->catalog, statement->name.text, false));
    QueryPlan *plan = execution_bind_successor(execution, old != NULL ? old->producer : NULL);
    *change = (ViewChange){plan, .old = old, .resets = statement->resets};
    if (plan == NULL || !check_view_columns(statement, &plan->bound, &engine->error) ||
        !check_upstream(execution, plan, old) || !plan_finish(plan, DELIVER_VIEW) ||
        !view_describe(&change->schema, statement, plan, execution->arena)) {
        return false;
    }
    change->schema.name = statement->name.text;
    change->is_reused =
        old != NULL && !old->has_ended && fits_readers(&old->schema, &change->schema);
    return old == NULL || (find_history(execution, change) &&
                           (change->is_reused || check_is_unused(engine, old, statement->name)));
}

bool view_apply(const Execution *execution, const ViewChange *change)
{
    Input *old = change->old;
    if (!change->is_reused) {
        if (old != NULL) {
            end_subscribers(execution->engine, (Reference){old->schema.name, false}, "replaced");
        }
        return start(execution, change, create_input(execution, change->plan), old);
    }
    /* Later readers go by the new query's periods and order. */
    InputSchema renewed = old->schema;
    if (!view_describe(&renewed, execution->statement, change->plan, &old->arena) ||
        !start(execution, change, old, NULL)) {
        return false;
    }
    old->schema = renewed;
    return true;
}

bool view_define(const Execution *execution, bool acts)
{
    ViewChange change;
    return view_prepare(execution, &change) && (!acts || view_apply(execution, &change));
}
