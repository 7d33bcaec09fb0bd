/* Calls of aggregates. Each becomes columns of the Aggregate node of the SELECT that it belongs to.
 */
#include "plan/bind/routines.h"
#include "plan/bind/system.h"

#include <string.h>

bool bind_sort_items(Binder *binder, const ExprContext *context, const AstOrder *items,
                     size_t count, Exprs *values, SortOrder *order)
{
    SortKey *keys = arena_allocate(binder->planner->arena, count * sizeof *keys);
    *values = (Exprs){0};
    *order = (SortOrder){keys, count};
    for (size_t i = 0; keys != NULL && i < count; i++) {
        keys[i] = (SortKey){i, items[i].is_descending, items[i].nulls_first};
        if (!exprs_append(binder->planner, values, bind_expr(binder, context, items[i].expr))) {
            return false;
        }
    }
    return keys != NULL;
}

bool bind_aggregate_call(Binder *binder, const ExprContext *inner, const AstExpr *ast,
                         AggregateCall *call)
{
    *call = (AggregateCall){.name = ast->text,
                            .has_star = ast->has_star,
                            .is_distinct = ast->is_distinct,
                            .is_within_group = ast->is_within_group};
    bool counts_from_zero;
    if (!bind_arguments(binder, inner, ast, &call->arguments) ||
        !settle_aliases(binder, ast->text, call->arguments, &counts_from_zero) ||
        !bind_sort_items(binder, inner, ast->order, ast->order_count, &call->order_values,
                         &call->order)) {
        return false;
    }
    call->routine = find_routine(binder, ast->text);
    if (call->routine != NULL &&
        !pass_routine_arguments(binder, call->routine, ast, &call->arguments)) {
        return false;
    }
    call->filter = ast->filter == NULL ? NULL : bind_condition(binder, inner, ast->filter);
    return ast->filter == NULL || call->filter != NULL;
}

/* An aggregate that has no use for JSONB reads a field as a number, or failing that as a text. */
const Expr *lower_call_on_fields(Binder *binder, AggregateCall call, AggregateCalls *calls)
{
    static const TypeKind kinds[] = {TYPE_DOUBLE, TYPE_TEXT};
    Planner *planner = binder->planner;
    Exprs *values = call.is_within_group ? &call.order_values : &call.arguments;
    Exprs original = *values;
    const Expr *result = lower_aggregate_call(planner, &call, calls);
    for (size_t i = 0;
         result == NULL && error_is_set(planner->error) && i < sizeof kinds / sizeof *kinds &&
         json_fields_as(binder, original, kinds[i], values);
         i++) {
        error_clear(planner->error);
        result = lower_aggregate_call(planner, &call, calls);
    }
    return result;
}

static bool reads_scope(const AggregateCall *call, const Scope *scope, Planner *planner,
                        bool *reads)
{
    Ids columns = {0};
    for (size_t i = 0; i < scope->count; i++) {
        if (!ids_add_read(planner, &columns, scope->columns[i].expr)) {
            return false;
        }
    }
    *reads = call->filter != NULL && expr_reads_any(call->filter, columns);
    for (size_t i = 0; i < call->arguments.count + call->order_values.count; i++) {
        size_t count = call->arguments.count;
        *reads |= expr_reads_any(
            i < count ? call->arguments.items[i] : call->order_values.items[i - count], columns);
    }
    return true;
}

/* As the standard has it, that is the innermost SELECT whose columns the call reads. */
static const ExprContext *find_owner(Binder *binder, const ExprContext *context,
                                     const AggregateCall *call)
{
    for (const ExprContext *at = context; context_around(context) != NULL && at != NULL;
         at = context_around(at)) {
        bool reads;
        if (!reads_scope(call, at->scope, binder->planner, &reads)) {
            return NULL;
        }
        if (reads) {
            return at->clause == NULL ? context : at;
        }
    }
    return context;
}

void break_ties_by_origin(AggregateCall *call, Origin *origin)
{
    static const SortKey ascending = {0};
    const Expr **tie = origin->arrival != NULL ? &origin->arrival : &origin->position;
    call->ties = (Exprs){tie, *tie != NULL};
    call->tie_order = (SortOrder){&ascending, call->ties.count};
}

const Expr *bind_aggregate(Binder *binder, const ExprContext *context, const AstExpr *ast)
{
    Planner *planner = binder->planner;
    ExprContext inner = {context->scope, context->with,
                         .clause = "the argument of another aggregate"};
    AggregateCall call;
    const ExprContext *owner =
        bind_aggregate_call(binder, &inner, ast, &call) ? find_owner(binder, context, &call) : NULL;
    if (owner == NULL) {
        return NULL;
    }
    if (owner->aggregates == NULL) {
        error_set(planner->error, SQLSTATE_GROUPING_ERROR, "an aggregate is not allowed in %s",
                  owner->clause);
        error_hint(planner->error, strcmp(owner->clause, "WHERE") == 0
                                       ? "a condition on an aggregate goes in HAVING"
                                       : "compute it in a subquery in FROM");
        return NULL;
    }
    Origin origin = owner->origin;
    call.time = origin.time;
    break_ties_by_origin(&call, &origin);
    return lower_call_on_fields(binder, call, owner->aggregates);
}
