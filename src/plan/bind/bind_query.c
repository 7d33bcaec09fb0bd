/* Whole queries: WITH, VALUES, ORDER BY, and the operators from relations to streams. */
#include "plan/bind/binder.h"

const Plan *bound_query_project(Binder *binder, const BoundQuery *bound, size_t count)
{
    Planner *planner = binder->planner;
    Exprs exprs = {0};
    for (size_t i = 0; i < count; i++) {
        const Expr *output = bound->outputs.items[i];
        if (output->type.kind == TYPE_UNKNOWN) {
            output = expr_cast(planner_builder(planner), output, type_of(TYPE_TEXT), CAST_IMPLICIT);
        }
        if (!exprs_append(planner, &exprs, output)) {
            return NULL;
        }
    }
    return plan_project(planner, bound->plan, exprs, bound->names);
}

bool bound_query_take_plan(Binder *binder, BoundQuery *bound, const Plan *plan)
{
    bound->plan = plan;
    return plan != NULL && planner_columns(binder->planner, plan->columns, &bound->outputs);
}

bool lineage_add(Binder *binder, Lineage *lineage, const Lineage *other)
{
    Planner *planner = binder->planner;

    for (size_t i = 0; i < other->inputs.count; i++) {
        size_t input = other->inputs.items[i];
        if (ids_find(lineage->inputs, input) == NO_COLUMN &&
            !ids_append(planner, &lineage->inputs, input)) {
            return false;
        }
    }
    for (size_t i = 0; i < other->period_count; i++) {
        if (!arena_append(planner->arena, &lineage->periods, &lineage->period_count,
                          &other->periods[i], sizeof *other->periods)) {
            return false;
        }
    }
    return true;
}

static bool bind_values_column(Binder *binder, const AstQuery *query, size_t column,
                               const char *name, const Type *target, Plan *node)
{
    Planner *planner = binder->planner;
    ExprBuilder builder = planner_builder(planner);
    ExprContext context = {.scope = &(Scope){0}, .clause = "VALUES"};
    Exprs cells = {0};
    for (size_t row = 0; row < query->row_count; row++) {
        if (!exprs_append(planner, &cells,
                          bind_expr(binder, &context, query->rows[row].items[column]))) {
            return false;
        }
    }
    Type type = target == NULL ? type_of(TYPE_UNKNOWN) : *target;
    if (target == NULL && !expr_common_type(builder, cells.items, cells.count, "VALUES", &type)) {
        return error_locate(planner->error, query->rows[0].items[column]->place);
    }
    for (size_t row = 0; row < cells.count; row++) {
        const Expr *cell = expr_cast(builder, cells.items[row], type, CAST_ASSIGNMENT);
        if (cell == NULL) {
            return error_locate(planner->error, query->rows[row].items[column]->place);
        }
        node->exprs.items[row * query->rows[0].count + column] = cell;
    }
    return planner_add_column(planner, name, type, &node->columns);
}

bool bind_values(Binder *binder, const AstQuery *query, const Type *types, BoundQuery *bound)
{
    Planner *planner = binder->planner;
    size_t width = query->rows[0].count;
    Plan node = {.kind = PLAN_VALUES, .row_count = query->row_count};
    node.exprs.count = width * query->row_count;
    node.exprs.items = arena_allocate(planner->arena, node.exprs.count * sizeof(Expr *));
    *bound = (BoundQuery){
        .names = arena_allocate(planner->arena, width * sizeof *bound->names),
        .matches_any_case = arena_allocate_zeroed(planner->arena, width, sizeof(bool)),
        .visible_count = width,
    };
    if (node.exprs.items == NULL || bound->names == NULL || bound->matches_any_case == NULL) {
        return false;
    }
    for (size_t i = 0; i < width; i++) {
        bound->names[i] = arena_format(planner->arena, "column%zu", i + 1);
        if (!bind_values_column(binder, query, i, bound->names[i], types == NULL ? NULL : &types[i],
                                &node)) {
            return false;
        }
    }
    return bound_query_take_plan(binder, bound, plan_make(planner, node));
}

/* A row without columns for each row of the base streams. With no stream, it has no rows. */
static const Plan *plan_pulses(Planner *planner, Ids inputs)
{
    const Plan *pulses = NULL;
    for (size_t i = 0; i < inputs.count; i++) {
        if (planner->inputs[inputs.items[i]]->is_table) {
            continue;
        }
        const Plan *scan = plan_make(planner, (Plan){.kind = PLAN_SCAN, .input = inputs.items[i]});
        pulses = pulses == NULL
                     ? scan
                     : plan_make(planner, (Plan){.kind = PLAN_UNION, .inputs = {pulses, scan}});
        if (pulses == NULL) {
            return NULL;
        }
    }
    return pulses != NULL ? pulses : plan_make(planner, (Plan){.kind = PLAN_VALUES});
}

static void choose_rstream_instants(Planner *planner, const Lineage *lineage, Plan *node)
{
    static const int64_t every_tick = 1;
    node->instants = (RstreamSpec){lineage->periods, lineage->period_count};
    if (lineage->period_count == 0 && planner->clock == TIME_INTEGER) {
        node->instants = (RstreamSpec){&every_tick, 1};
    }
    node->inputs[1] =
        plan_pulses(planner, node->instants.period_count > 0 ? (Ids){0} : lineage->inputs);
}

/* Its own first instant comes from those of its inputs that are on the query's kind of time. */
static const Plan *plan_closed_changes(Binder *binder, const BoundQuery *bound)
{
    Planner *planner = binder->planner;
    Plan net = {.kind = PLAN_NET,
                .inputs = {bound_query_project(binder, bound, bound->visible_count)},
                .waits_for_close = true};
    for (size_t i = 0; i < bound->lineage.inputs.count; i++) {
        size_t input = bound->lineage.inputs.items[i];
        bool is_on_system_time = planner->inputs[input]->time_kind == TIME_SYSTEM;
        if (is_on_system_time == (planner->clock == TIME_SYSTEM) &&
            !ids_append(planner, &net.own_inputs, input)) {
            return NULL;
        }
    }
    return plan_make(planner, net);
}

static bool bind_to_stream(Binder *binder, const AstQuery *query, const WithScope *with,
                           BoundQuery *bound)
{
    Planner *planner = binder->planner;
    if (!bind_query(binder, query->left, with, bound)) {
        return false;
    }
    if (bound->outputs.count > bound->visible_count) {
        error_at(planner->error,
                 query->left->order_count > 0 ? query->left->order[0].expr->place : query->place,
                 SQLSTATE_INVALID_COLUMN_REFERENCE,
                 "the rows of a stream can only be ordered by what is selected");
        return error_hint(planner->error, "add it to the select list");
    }
    Plan node = {.kind = query->kind == AST_ISTREAM ? PLAN_ISTREAM : PLAN_DSTREAM,
                 .inputs = {plan_closed_changes(binder, bound)}};
    if (query->kind == AST_RSTREAM) {
        node.kind = PLAN_RSTREAM;
        choose_rstream_instants(planner, &bound->lineage, &node);
    }
    bound->is_stream = true;
    bound->counts_in_arrival_order = false;

    return bound_query_take_plan(binder, bound, plan_make(planner, node));
}

static bool bind_outer_order(Binder *binder, const AstQuery *query, BoundQuery *bound)
{
    Error *error = binder->planner->error;
    SortKey *keys = arena_allocate(binder->planner->arena, query->order_count * sizeof *keys);
    for (size_t i = 0; keys != NULL && i < query->order_count; i++) {
        const AstOrder *item = &query->order[i];
        keys[i] = (SortKey){NO_COLUMN, item->is_descending, item->nulls_first};
        if (!find_output(binder, bound, item->expr, &keys[i].column)) {
            return false;
        }
        if (keys[i].column == NO_COLUMN) {
            error_at(error, item->expr->place, SQLSTATE_INVALID_COLUMN_REFERENCE,
                     "here ORDER BY can only name a column of the result");
            return error_hint(error, "use its name or its position, or put the query in FROM");
        }
    }
    bound->order = (SortOrder){keys, query->order_count};
    return keys != NULL;
}

static bool check_with_names(const AstQuery *query, Error *error)
{
    for (size_t i = 0; i < query->with_count; i++) {
        for (size_t j = 0; j < i; j++) {
            AstName name = query->with[i].name;
            if (strcmp(name.text, query->with[j].name.text) == 0) {
                error_at(error, name.place, SQLSTATE_DUPLICATE_ALIAS, "WITH defines \"%s\" twice",
                         name.text);
                return error_hint(error, "give one of them another name");
            }
        }
    }
    return true;
}

static bool bind_body(Binder *binder, const AstQuery *query, const WithScope *with,
                      BoundQuery *bound)
{
    switch (query->kind) {
    case AST_SELECT:
        return bind_select(binder, query, with, bound);
    case AST_VALUES:
        return bind_values(binder, query, NULL, bound);
    case AST_UNION:
    case AST_EXCEPT:
    case AST_INTERSECT:
        return bind_set_operation(binder, query, with, bound);
    case AST_NESTED:
        return bind_query(binder, query->left, with, bound);
    default:
        return bind_to_stream(binder, query, with, bound);
    }
}

bool bind_query(Binder *binder, const AstQuery *query, const WithScope *outer, BoundQuery *bound)
{
    WithScope with = {query->with, query->with_count, outer};
    bool is_ordered_after = query->order_count > 0 && query->kind != AST_SELECT;
    return check_with_names(query, binder->planner->error) &&
           bind_body(binder, query, &with, bound) &&
           (!is_ordered_after || bind_outer_order(binder, query, bound));
}
