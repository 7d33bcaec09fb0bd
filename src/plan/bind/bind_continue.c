/* Buza's STREAM(table), and a CONTINUE b. */
#include "plan/bind/models.h"

static bool list_visible(Planner *planner, const Scope *scope, Scope *visible)
{
    *visible = (Scope){0};
    for (size_t i = 0; i < scope->count; i++) {
        const ScopeColumn *column = &scope->columns[i];
        if (!column->is_hidden && !column->needs_qualifier &&
            !arena_append(planner->arena, &visible->columns, &visible->count, column,
                          sizeof *column)) {
            return false;
        }
    }
    return true;
}

static bool order_by_visible(Planner *planner, const BoundFrom *bound, SortOrder first,
                             SortOrder *order)
{
    Scope visible;
    Ids columns = {0};
    bool is_done = list_visible(planner, &bound->scope, &visible);
    for (size_t i = 0; is_done && i < visible.count; i++) {
        is_done = ids_add_read(planner, &columns, visible.columns[i].expr);
    }
    return is_done && sort_order_by_values(planner, first, columns, order);
}

const Plan *plan_with_final_order(Planner *planner, const Plan *plan)
{
    if (plan == NULL || !plan_has_tentative_order(plan)) {
        return plan;
    }
    Plan node = *plan;
    node.waits_for_close |= plan->kind == PLAN_UNION;
    for (size_t i = 0; i < plan_input_count(plan->kind); i++) {
        node.inputs[i] = plan_with_final_order(planner, plan->inputs[i]);
    }
    return plan_make(planner, node);
}

const Plan *plan_in_order(Planner *planner, const BoundFrom *stream)
{
    Plan sort = {.kind = PLAN_NET, .inputs = {stream->plan}, .waits_for_close = true};
    if (stream->counts_in_arrival_order) {
        return stream->plan;
    }
    return order_by_visible(planner, stream, (SortOrder){0}, &sort.order) ? plan_make(planner, sort)
                                                                          : NULL;
}

/* Its rows come in the order of their query's ORDER BY, and then of their values. */
bool take_initial_rows(Binder *binder, const AstFrom *from, BoundFrom *bound)
{
    Planner *planner = binder->planner;
    if (bound->is_stream) {
        error_at(planner->error, from->place, SQLSTATE_WRONG_OBJECT_TYPE,
                 "STREAM(...) makes a stream of a table, but this is a stream already");
        return error_hint(planner->error, "leave STREAM out");
    }
    const ShownOrder *shown = &bound->shown_order;
    SortKey *keys =
        arena_copy(planner->arena, shown->order.keys, shown->order.count * sizeof *keys);
    for (size_t i = 0; keys != NULL && i < shown->order.count; i++) {
        keys[i].column = shown->values.items[keys[i].column]->column;
    }
    Ids visible = {bound->plan->columns.items, bound->scope.count};
    Plan initial = {.kind = PLAN_INITIAL,
                    .inputs = {plan_pick(planner, bound->plan, visible)},
                    .counts_epochs = changes_by_epoch(planner, bound->plan)};
    if (keys == NULL ||
        !order_by_visible(planner, bound, (SortOrder){keys, shown->order.count}, &initial.order)) {
        return false;
    }
    planner->needs_loads = true;
    *bound = (BoundFrom){.plan = plan_make(planner, initial),
                         .scope = bound->scope,
                         .is_stream = true,
                         .counts_in_arrival_order = true,
                         .lineage.inputs = bound->lineage.inputs};
    return bound->plan != NULL &&
           ids_append_all(planner, &planner->inputs_with_mode, bound->lineage.inputs);
}

static bool bind_side(Binder *binder, const AstFrom *from, const WithScope *with, BoundFrom *side,
                      Scope *visible)
{
    Planner *planner = binder->planner;
    if (!bind_stream_argument(binder, from, with, side)) {
        return false;
    }
    if (side->is_stream) {
        return list_visible(planner, &side->scope, visible);
    }
    error_at(planner->error, from->place, SQLSTATE_WRONG_OBJECT_TYPE,
             "CONTINUE needs two streams, but this is a relation");
    return error_hint(planner->error, from->window != NULL
                                          ? "put the window after both: (a CONTINUE b) [RANGE 5]"
                                          : "STREAM(t) is the stream of a table's first rows");
}

static const Expr *find_namesake(const Scope *scope, const ScopeColumn *wanted)
{
    for (size_t i = 0; i < scope->count; i++) {
        const ScopeColumn *column = &scope->columns[i];
        if (scope_column_has_name(column, wanted->name) ||
            scope_column_has_name(wanted, column->name)) {
            return column->expr;
        }
    }
    return NULL;
}

/* By name if the second side has all of the first's, and else by position. */
static bool match_columns(Planner *planner, const AstFrom *from, const Scope sides[2],
                          Exprs *matches)
{
    const char *missing = NULL;
    for (size_t i = sides[0].count; i-- > 0;) {
        const ScopeColumn *column = &sides[0].columns[i];
        missing = find_namesake(&sides[1], column) == NULL ? column->name : missing;
    }
    if (missing != NULL && sides[0].count != sides[1].count) {
        error_at(planner->error, from->right->place, SQLSTATE_UNDEFINED_COLUMN,
                 "what follows CONTINUE has no column \"%s\", and has %zu columns for %zu", missing,
                 sides[1].count, sides[0].count);
        return error_hint(planner->error,
                          "select the same names, or as many columns, on both sides");
    }
    for (size_t i = 0; i < sides[0].count; i++) {
        if (!exprs_append(planner, matches,
                          missing == NULL ? find_namesake(&sides[1], &sides[0].columns[i])
                                          : sides[1].columns[i].expr)) {
            return false;
        }
    }
    return true;
}

static bool add_shared_column(Binder *binder, ScopeColumn first, const Expr *second,
                              Exprs values[2], Plan *node, Scope *scope)
{
    Planner *planner = binder->planner;
    ExprBuilder builder = planner_builder(planner);
    const Expr *both[] = {first.expr, second};
    Type type;
    bool is_done = expr_common_type(builder, both, 2, "CONTINUE", &type) &&
                   planner_add_column(planner, first.name, type, &node->columns);
    for (size_t side = 0; is_done && side < 2; side++) {
        is_done = exprs_append(planner, &values[side],
                               expr_cast(builder, both[side], type, CAST_IMPLICIT));
    }
    return is_done &&
           scope_add(binder, scope,
                     (ScopeColumn){.name = first.name,
                                   .expr = planner_column(planner, planner->column_count - 1),
                                   .matches_any_case = first.matches_any_case});
}

bool bind_continue(Binder *binder, const AstFrom *from, const WithScope *with, BoundFrom *bound)
{
    Planner *planner = binder->planner;
    BoundFrom sides[2];
    Scope visible[2] = {{0}, {0}};
    Exprs matches = {0};
    if (!bind_side(binder, from->left, with, &sides[0], &visible[0]) ||
        !bind_side(binder, from->right, with, &sides[1], &visible[1]) ||
        !match_columns(planner, from, visible, &matches)) {
        return false;
    }
    Plan node = {.kind = PLAN_UNION, .is_ordered = true};
    Exprs values[2] = {{0}, {0}};
    for (size_t i = 0; i < matches.count; i++) {
        if (!add_shared_column(binder, visible[0].columns[i], matches.items[i], values, &node,
                               &bound->scope)) {
            return error_locate(planner->error, from->right->place);
        }
    }
    for (size_t side = 0; side < 2; side++) {
        node.inputs[side] =
            plan_project(planner, plan_in_order(planner, &sides[side]), values[side], NULL);
        if (node.inputs[side] == NULL ||
            !lineage_add(binder, &bound->lineage, &sides[side].lineage)) {
            return false;
        }
        node.arms[side] = node.inputs[side]->columns;
    }
    bound->plan = plan_make(planner, node);
    bound->is_stream = true;
    bound->counts_in_arrival_order = true;
    return bound->plan != NULL;
}
