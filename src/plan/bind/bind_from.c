/* The items of FROM. */
#include "plan/bind/models.h"
#include "plan/bind/steps.h"

static bool add_scanned_column(Binder *binder, Plan *scan, const InputSchema *input, size_t field,
                               Column column, Scope *scope)
{
    Planner *planner = binder->planner;
    return ids_append(planner, &scan->fields, field) &&
           planner_add_column(planner, column.name, column.type, &scan->columns) &&
           scope_add(binder, scope,
                     (ScopeColumn){.name = column.name,
                                   .expr = planner_column(planner, planner->column_count - 1),
                                   .is_hidden = column.is_hidden || column.is_from_source,
                                   .matches_any_case = input->is_inferred});
}

SortOrder visible_order(const BoundQuery *query)
{
    SortOrder order = {query->order.keys, 0};
    while (order.count < query->order.count &&
           order.keys[order.count].column < query->visible_count) {
        order.count++;
    }
    return order;
}

static bool note_shown_order(Binder *binder, SortOrder order, BoundFrom *bound)
{
    bound->shown_order.order = order;
    return order.count == 0 ||
           planner_columns(binder->planner, bound->plan->columns, &bound->shown_order.values);
}

/* Notes the table's key on each of its columns, and which of those say when a row came. */
static bool describe_scan(Binder *binder, const InputSchema *input, const Plan *scan,
                          BoundFrom *bound)
{
    Planner *planner = binder->planner;
    Ids key = {0};
    for (size_t i = 0; i < input->key_count; i++) {
        if (!ids_append(planner, &key,
                        scan->columns.items[ids_find(scan->fields, input->key[i])])) {
            return false;
        }
    }
    for (size_t i = 0; i < bound->scope.count; i++) {
        bound->scope.columns[i].table_key = key;
    }
    size_t time = ids_find(scan->fields, input->time_column);
    size_t arrival = ids_find(scan->fields, input->column_count);
    bound->origin = (Origin){
        arrival == NO_COLUMN ? NULL : planner_column(planner, scan->columns.items[arrival]),
        .time = time == NO_COLUMN ? NULL : planner_column(planner, scan->columns.items[time])};
    Lineage own = {.periods = (int64_t *)input->periods, .period_count = input->period_count};
    return (arrival == NO_COLUMN || bound->origin.arrival != NULL) &&
           (time == NO_COLUMN || bound->origin.time != NULL) &&
           ids_append(planner, &bound->lineage.inputs, scan->input) &&
           lineage_add(binder, &bound->lineage, &own);
}

bool bind_input(Binder *binder, const InputSchema *input, BoundFrom *bound)
{
    Planner *planner = binder->planner;
    Plan scan = {.kind = PLAN_SCAN};
    while (scan.input < planner->input_count && planner->inputs[scan.input] != input) {
        scan.input++;
    }
    if (scan.input == planner->input_count) {
        error_set(planner->error, SQLSTATE_NOT_SUPPORTED,
                  "a function that reads a table is not allowed here");
        return error_hint(planner->error, "call it in a query, or in the values of an INSERT");
    }
    /* A declared `_time` only sets the row's time: a query reads that, not the column. */
    for (size_t i = 0; i < input->column_count; i++) {
        if (!input->columns[i].is_hidden &&
            !add_scanned_column(binder, &scan, input, i, input->columns[i], &bound->scope)) {
            return false;
        }
    }
    Column sequence = {.name = "_seq", .type = type_of(TYPE_BIGINT), .is_hidden = true};
    bool has_sequence = !input->is_table && !input->is_derived;
    if (has_sequence &&
        !add_scanned_column(binder, &scan, input, input->column_count, sequence, &bound->scope)) {
        return false;
    }
    bound->plan = plan_make(planner, scan);
    bound->is_stream = !input->is_table;
    bound->counts_in_arrival_order =
        !input->is_table && (!input->is_derived || input->counts_in_arrival_order);
    return bound->plan != NULL && describe_scan(binder, input, bound->plan, bound) &&
           note_shown_order(binder, input->shown_order, bound);
}

static bool rename_columns(Binder *binder, Scope *scope, AstNames aliases)
{
    size_t renamed = 0;
    for (size_t i = 0; i < scope->count && renamed < aliases.count; i++) {
        if (!scope->columns[i].is_hidden) {
            scope->columns[i].name = aliases.items[renamed++].text;
            scope->columns[i].matches_any_case = false;
        }
    }
    if (renamed == aliases.count) {
        return true;
    }
    Error *error = binder->planner->error;
    error_at(error, aliases.items[renamed].place, SQLSTATE_INVALID_COLUMN_REFERENCE,
             "%zu column names are given for %zu columns", aliases.count, renamed);
    return error_hint(error, "leave out the names that are left over");
}

/* Projects the outputs, and after them what is known of the rows' origin. */
static bool project_with_origin(Binder *binder, const BoundQuery *query, BoundFrom *bound)
{
    Planner *planner = binder->planner;
    const Plan *visible = bound_query_project(binder, query, query->visible_count);
    if (visible == NULL) {
        return false;
    }
    Plan node = *visible;
    const Expr **parts[] = {&bound->origin.arrival, &bound->origin.position, &bound->origin.time};
    bound->origin = query->origin;
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++) {
        if (*parts[i] == NULL) {
            continue;
        }
        if (!exprs_append(planner, &node.exprs, *parts[i]) ||
            !planner_add_column(planner, parts[i] == &bound->origin.time ? "_time" : "_seq",
                                (*parts[i])->type, &node.columns)) {
            return false;
        }
        *parts[i] = planner_column(planner, planner->column_count - 1);
        if (*parts[i] == NULL) {
            return false;
        }
    }
    bound->plan = plan_make(planner, node);
    return bound->plan != NULL;
}

/*
 * A value of the clock can be kept current only where it is compared. So those of a query without
 * FROM stand in the places where they are used, and NULLs are left in the query.
 */
static bool take_clock_values(Binder *binder, BoundQuery *query, Exprs *values)
{
    if (!plan_is_unit(query->plan) || binder->may_be_padded) {
        return true;
    }
    bool is_done = exprs_append_all(binder->planner, values, query->outputs);
    for (size_t i = 0; is_done && i < query->outputs.count; i++) {
        const Expr **output = &query->outputs.items[i];
        *output = (*output)->reads_clock
                      ? expr_constant(binder_builder(binder), (*output)->type, value_null())
                      : *output;
        is_done = *output != NULL;
    }
    return is_done;
}

/* Its readers know no more of a materialized view's rows than its schema tells. */
static void read_as_materialized(const InputSchema *view, BoundQuery *query)
{
    bool has_time = view->time_column != NO_COLUMN;
    query->origin = (Origin){.time = has_time ? query->outputs.items[view->time_column] : NULL};
    query->counts_in_arrival_order = !view->is_table && view->counts_in_arrival_order;
    query->lineage.materialized = view;
}

/* A window reads each instant of its query, whatever period is around it. */
static bool bind_named_query(Binder *binder, const AstFrom *from, const Named *named,
                             BoundFrom *bound)
{
    Planner *planner = binder->planner;
    BoundQuery query;
    int64_t refresh_period = binder->refresh_period;
    binder->refresh_period =
        from->window != NULL || named->materialized != NULL ? 0 : refresh_period;
    if (from->kind == AST_FROM_STREAM) {
        binder->refresh_period = SAMPLED_ONCE;
    }
    bool is_bound = bind_part(binder, named->query, &named->scope, &query);
    binder->refresh_period = refresh_period;
    if (is_bound && from->window != NULL && !query.counts_in_arrival_order) {
        query.origin = (Origin){0};
    }
    if (is_bound && named->materialized != NULL) {
        read_as_materialized(named->materialized, &query);
    }
    Ids free = {0};
    Exprs in_place = {0};
    if (!is_bound || !take_clock_values(binder, &query, &in_place) ||
        !project_with_origin(binder, &query, bound) ||
        (named->scope.enclosing != NULL && !plan_add_free_columns(planner, bound->plan, &free))) {
        return false;
    }
    bound->is_stream = query.is_stream && free.count == 0;
    bound->counts_in_arrival_order = query.counts_in_arrival_order;
    bound->lineage = query.lineage;
    for (size_t i = 0; i < query.visible_count; i++) {
        ScopeColumn column = {.name = query.names[i],
                              .expr = planner_column(planner, bound->plan->columns.items[i]),
                              .matches_any_case = query.matches_any_case[i]};
        column.expr =
            in_place.count > 0 && in_place.items[i]->reads_clock ? in_place.items[i] : column.expr;
        if (!scope_add(binder, &bound->scope, column)) {
            return false;
        }
    }
    return note_shown_order(binder, visible_order(&query), bound) &&
           rename_columns(binder, &bound->scope, named->column_aliases);
}

static bool apply_alias(Binder *binder, const AstFrom *from, const char *name, Scope *scope)
{
    name = from->alias.text != NULL ? from->alias.text : name;
    for (size_t i = 0; i < scope->count; i++) {
        scope->columns[i].table = name;
        if (scope->columns[i].expr->kind == EXPR_COLUMN) {
            binder->planner->column_tables[scope->columns[i].expr->column] = name;
        }
    }
    return rename_columns(binder, scope, from->column_aliases);
}

static bool bind_tick(Binder *binder, const AstFrom *from, BoundFrom *bound)
{
    Planner *planner = binder->planner;
    Plan tick = {.kind = PLAN_TICK};
    if (!duration_in_ticks(from->size, planner->clock, &tick.period, planner->error)) {
        return false;
    }
    bound->plan = plan_make(planner, tick);
    bound->is_stream = true;
    bound->counts_in_arrival_order = true;
    return bound->plan != NULL;
}

static bool bind_rows(Binder *binder, const AstFrom *from, const WithScope *with,
                      const ExprContext *lateral, BoundFrom *bound)
{
    Planner *planner = binder->planner;
    bool sees_left = lateral != NULL && (from->is_lateral || from->kind == AST_FROM_FUNCTION);
    Named named = {.query = from->query,
                   .scope = {.outer = with, .enclosing = sees_left ? lateral : with->enclosing}};
    switch (from->kind) {
    case AST_FROM_FUNCTION:
        return bind_function_item(binder, from, &named.scope, bound);
    case AST_FROM_TICK:
        return bind_tick(binder, from, bound);
    case AST_FROM_HOP:
    case AST_FROM_SESSION:
        return bind_stream_argument(binder, from->left, with, bound) &&
               apply_time_window(binder, from, bound);
    case AST_FROM_STREAM:
        return bind_named_query(binder, from, &named, bound) &&
               take_initial_rows(binder, from, bound);
    case AST_FROM_CONTINUE:
        return bind_continue(binder, from, with, bound);
    case AST_FROM_STEPS:
        return bind_steps(binder, from, with, bound);
    case AST_FROM_QUERY:
        return bind_named_query(binder, from, &named, bound);
    default:
        return resolve_name(binder->catalog, with, from, planner->arena, &named, planner->error) &&
               (named.query == NULL ? bind_input(binder, named.input, bound)
                                    : bind_named_query(binder, from, &named, bound));
    }
}

static const char *own_name(const AstFrom *from)
{
    const char *name = from->name.text;
    switch (from->kind) {
    case AST_FROM_NAME:
        if (from->has_schema) {
            schema_take_prefix(&name);
        }
        return name;
    case AST_FROM_STREAM:
        return name;
    case AST_FROM_FUNCTION:
        return from->call->text;
    case AST_FROM_TICK:
        return "tick";
    case AST_FROM_HOP:
    case AST_FROM_SESSION:
        return from->left->alias.text != NULL ? from->left->alias.text : own_name(from->left);
    default:
        return NULL;
    }
}

/* A stream's rows stay as its window, a loop or its own definition says. */
static bool apply_extent(Binder *binder, const AstFrom *from, const Plan *rows, BoundFrom *bound)
{
    bool is_in_loop;
    if (!apply_loop_window(binder, from, bound, &is_in_loop) || is_in_loop) {
        return is_in_loop && bound->plan != NULL;
    }
    if (from->window != NULL) {
        return apply_window(binder, from->window, bound);
    }
    bool is_named = from->kind == AST_FROM_NAME && rows->kind == PLAN_SCAN;
    const InputSchema *input = is_named ? binder->planner->inputs[rows->input] : NULL;
    return input == NULL || input->events == NULL || from == binder->stream_argument ||
           apply_interval_events(binder, rows, from, bound);
}

bool bind_open_from(Binder *binder, const AstFrom *from, const WithScope *with,
                    const ExprContext *lateral, BoundFrom *bound)
{
    *bound = (BoundFrom){0};
    if (from->kind == AST_FROM_JOIN) {
        return bind_join(binder, from, with, lateral, bound) &&
               (from->alias.text == NULL || apply_alias(binder, from, NULL, &bound->scope));
    }
    if (!bind_rows(binder, from, with, lateral, bound)) {
        return false;
    }
    const Plan *rows = bound->plan;
    ExprContext alone = {&(Scope){0}, with, .clause = "FROM"};
    return apply_sample(binder, from->sample, with, bound) &&
           (from->window == NULL || prepare_for_window(binder, from, bound)) &&
           (!bound->is_stream || scope_has_time_column(&bound->scope) ||
            stamp_stream(binder, bound)) &&
           (from->kind == AST_FROM_STEPS ||
            apply_alias(binder, from, own_name(from), &bound->scope)) &&
           apply_extent(binder, from, rows, bound) &&
           (from->modes == NULL ||
            apply_modes(binder, from->modes, lateral != NULL ? lateral : &alone, bound));
}

/* A condition of a join that reads an actual waits with it, and is applied with the others. */
static bool finish_from(Binder *binder, const WithScope *with, Exprs conjuncts, Place place,
                        BoundFrom *bound, const Plan **filtered)
{
    if (!join_all_actuals(binder, with, &conjuncts, bound)) {
        return error_locate(binder->planner->error, place);
    }
    Stage stage = {.plan = bound->plan};
    bool is_done = stage_filter(binder, &stage, conjuncts, place);
    *filtered = stage.plan;
    return is_done;
}

bool bind_from(Binder *binder, const AstFrom *from, const WithScope *with,
               const ExprContext *lateral, BoundFrom *bound)
{
    return bind_open_from(binder, from, with, lateral, bound) &&
           finish_from(binder, with, (Exprs){0}, from->place, bound, &bound->plan);
}

bool bind_stream_argument(Binder *binder, const AstFrom *from, const WithScope *with,
                          BoundFrom *bound)
{
    binder->stream_argument = from;
    return bind_from(binder, from, with, NULL, bound);
}

bool bind_from_where(Binder *binder, const AstSelect *select, const WithScope *with,
                     BoundFrom *bound, const Plan **plan)
{
    if (select->from == NULL) {
        *bound = (BoundFrom){.plan = plan_unit(binder->planner)};
    } else if (!bind_open_from(binder, select->from, with, NULL, bound)) {
        return false;
    }
    Exprs conjuncts = {0};
    ExprContext context = {&bound->scope, with, .clause = "WHERE"};
    Place place = select->from != NULL ? select->from->place : (Place){0};
    return bound->plan != NULL && bind_conjuncts(binder, &context, select->where, &conjuncts) &&
           finish_from(binder, with, conjuncts,
                       select->where != NULL ? select->where->place : place, bound, plan);
}
