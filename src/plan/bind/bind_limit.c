/* LIMIT, OFFSET and DISTINCT ON. Each becomes a top, in an order that leaves no tie open. */
#include "plan/bind/binder.h"

#define SQLSTATE_INVALID_LIMIT "2201W"
#define SQLSTATE_INVALID_OFFSET "2201X"

/* Past a unique key no column can matter, and leaving those out spares reading them. */
bool break_ties(Planner *planner, const Plan *plan, const Expr *arrival, Ids columns,
                SortOrder *order)
{
    Ids used = {0};
    Ids ties = {0};
    columns = arrival != NULL ? (Ids){(size_t *)&arrival->column, 1} : columns;
    for (size_t i = 0; i < order->count; i++) {
        if (!ids_append(planner, &used, order->keys[i].column)) {
            return false;
        }
    }
    for (size_t i = 0; i < columns.count; i++) {
        if (plan->properties.has_unique_key && ids_include(used, plan->properties.unique_key)) {
            break;
        }
        if (ids_find(used, columns.items[i]) == NO_COLUMN &&
            (!ids_append(planner, &used, columns.items[i]) ||
             !ids_append(planner, &ties, columns.items[i]))) {
            return false;
        }
    }
    return sort_order_by_values(planner, *order, ties, order);
}

/* Makes each output a column. A constant stays one, so that it can still be given a type. */
static bool compute_outputs(Planner *planner, BoundQuery *bound, Extension *extension, Ids *columns)
{
    for (size_t i = 0; i < bound->outputs.count; i++) {
        const Expr **output = &bound->outputs.items[i];
        size_t id;
        if ((*output)->kind == EXPR_CONSTANT) {
            continue;
        }
        if (!extension_add(planner, extension, *output, bound->names[i], &id) ||
            !ids_append(planner, columns, id)) {
            return false;
        }
        *output = planner_column(planner, id);
        if (*output == NULL) {
            return false;
        }
    }
    return true;
}

static bool add_key_column(Planner *planner, Extension *extension, const Expr *output, size_t *id)
{
    if (output->kind == EXPR_COLUMN && output->type.kind != TYPE_INTERVAL) {
        *id = output->column;
        return true;
    }
    const Expr *value = output;
    for (size_t i = 0; output->kind == EXPR_COLUMN && i < extension->exprs.count; i++) {
        if (extension->columns.items[i] == output->column) {
            value = extension->exprs.items[i];
        }
    }
    return extension_add(planner, extension, expr_as_key(planner_builder(planner), value), "key",
                         id);
}

static bool apply_top(Binder *binder, Plan top, Ids partition, BoundQuery *bound)
{
    Planner *planner = binder->planner;
    Extension extension = {.input = bound->plan};
    Ids columns = {0};
    SortKey *keys =
        arena_copy(planner->arena, bound->order.keys, bound->order.count * sizeof *keys);
    bool is_done = keys != NULL && compute_outputs(planner, bound, &extension, &columns);
    for (size_t i = 0; is_done && i < partition.count; i++) {
        size_t id;
        is_done =
            add_key_column(planner, &extension, bound->outputs.items[partition.items[i]], &id) &&
            exprs_append(planner, &top.keys[0], planner_column(planner, id));
    }
    for (size_t i = 0; is_done && i < bound->order.count; i++) {
        is_done = add_key_column(planner, &extension, bound->outputs.items[keys[i].column],
                                 &keys[i].column);
    }
    top.kind = PLAN_TOP;
    top.inputs[0] = is_done ? extension_finish(planner, &extension) : NULL;
    top.order = (SortOrder){keys, bound->order.count};
    top.peer_count = top.order.count;
    if (top.inputs[0] == NULL ||
        !break_ties(planner, top.inputs[0], bound->origin.arrival, columns, &top.order)) {
        return false;
    }
    bound->plan = plan_make(planner, top);
    bound->is_limited = true;
    bound->is_stream = false;
    bound->counts_in_arrival_order = false;
    return bound->plan != NULL;
}

bool apply_distinct_on(Binder *binder, Ids positions, BoundQuery *bound)
{
    return apply_top(binder, (Plan){.end = 1}, positions, bound);
}

/* Leaves `*count` alone if the clause is absent, or NULL. */
static bool bind_count(Binder *binder, const AstExpr *ast, const ExprContext *context,
                       const char *code, int64_t *count)
{
    Value value = value_null();
    if (ast != NULL &&
        !bind_constant(binder, context, ast, context->clause, type_of(TYPE_BIGINT), &value)) {
        return false;
    }
    *count = value.is_null ? *count : value.as.integer;
    return *count >= 0 || error_at(binder->planner->error, ast->place, code,
                                   "%s must not be negative", context->clause);
}

bool apply_limit(Binder *binder, const AstQuery *query, const WithScope *with, BoundQuery *bound)
{
    Plan top = {.has_ties = query->has_ties};
    int64_t limit = INT64_MAX;
    Scope nothing = {0};
    if (!bind_count(binder, query->limit, &(ExprContext){&nothing, with, .clause = "LIMIT"},
                    SQLSTATE_INVALID_LIMIT, &limit) ||
        !bind_count(binder, query->offset, &(ExprContext){&nothing, with, .clause = "OFFSET"},
                    SQLSTATE_INVALID_OFFSET, &top.start)) {
        return false;
    }
    top.end = time_add(top.start, limit);
    Ids demux_keys = {0};
    while (demux_keys.count < query->step.key_count) {
        if (!ids_append(binder->planner, &demux_keys, demux_keys.count)) {
            return false;
        }
    }
    return (top.start == 0 && top.end == INT64_MAX) || apply_top(binder, top, demux_keys, bound);
}
