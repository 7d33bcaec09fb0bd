/*
 * Calls of aggregates. Each becomes a column of the SELECT's Aggregate node, one for equal calls.
 */
#include "plan/bind/binder.h"

bool bind_aggregate(Binder *binder, const ExprContext *context, const AstExpr *ast,
                    const Expr **expr)
{
    Planner *planner = binder->planner;
    *expr = NULL;
    if (!is_aggregate_name(ast->text)) {
        return true;
    }
    if (context->aggregates == NULL) {
        error_set(planner->error, SQLSTATE_GROUPING_ERROR, "an aggregate is not allowed in %s",
                  context->clause);
        return error_hint(planner->error, strcmp(context->clause, "WHERE") == 0
                                              ? "a condition on an aggregate goes in HAVING"
                                              : "compute it in a subquery in FROM");
    }
    ExprContext inner = {.scope = context->scope, .clause = "the argument of another aggregate"};
    AggregateCall call = {.name = ast->text,
                          .has_star = ast->has_star,
                          .is_distinct = ast->is_distinct,
                          .is_within_group = ast->is_within_group};
    for (size_t i = 0; i < ast->operands.count; i++) {
        if (!exprs_append(planner, &call.arguments,
                          bind_expr(binder, &inner, ast->operands.items[i]))) {
            return false;
        }
    }
    SortKey *keys = arena_allocate(planner->arena, ast->order_count * sizeof *keys);
    for (size_t i = 0; i < ast->order_count; i++) {
        if (keys == NULL || !exprs_append(planner, &call.order_values,
                                          bind_expr(binder, &inner, ast->order[i].expr))) {
            return false;
        }
        keys[i] = (SortKey){i, ast->order[i].is_descending, ast->order[i].nulls_first};
    }
    call.order = (SortOrder){keys, ast->order_count};
    Exprs filter = {0};
    if (!bind_conjuncts(binder, &inner, ast->filter, &filter)) {
        return false;
    }
    call.filter = filter.count == 0 ? NULL
                                    : expr_connect(planner_builder(planner), EXPR_AND, filter.items,
                                                   filter.count);
    const ScopeColumn *time;
    if (!scope_find(binder, context->scope, NULL, (AstName){"_time", ast->place}, &time)) {
        error_clear(planner->error);
    }
    call.time = time == NULL ? NULL : time->expr;
    const ScopeColumn *arrival;
    if (!scope_find(binder, context->scope, NULL, (AstName){"_seq", ast->place}, &arrival)) {
        error_clear(planner->error);
    } else if (arrival != NULL) {
        static const SortKey ascending = {0};
        call.tie_order = (SortOrder){&ascending, 1};
        if (!exprs_append(planner, &call.ties, arrival->expr)) {
            return false;
        }
    }
    *expr = lower_aggregate_call(planner, &call, context->aggregates);
    return *expr != NULL;
}
