#include "plan/aggregate_call.h"

#include <string.h>

static const Expr *add_call(Planner *planner, AggregateCalls *calls, Aggregate aggregate)
{
    if (!aggregate_resolve(&aggregate, planner->error)) {
        return NULL;
    }
    for (size_t i = 0; i < calls->count; i++) {
        if (aggregate_equals(&calls->items[i], &aggregate)) {
            return planner_column(planner, calls->columns.items[i]);
        }
    }
    if (!arena_append(planner->arena, &calls->items, &calls->count, &aggregate, sizeof aggregate) ||
        !planner_add_column(planner, aggregate_name(aggregate.kind), aggregate.result,
                            &calls->columns)) {
        return NULL;
    }
    return planner_column(planner, calls->columns.items[calls->count - 1]);
}

/*
 * The division cannot fail: with no rows the sum is NULL, and a mean is no larger than its values.
 */
static const Expr *add_average(Planner *planner, AggregateCalls *calls, Aggregate sum)
{
    ExprBuilder builder = planner_builder(planner);
    Aggregate count = sum;
    count.kind = AGGREGATE_COUNT;
    const Expr *total = add_call(planner, calls, sum);
    if (total != NULL && type_is_integer(total->type)) {
        total = expr_cast(builder, total, type_decimal(DECIMAL_MAX_DIGITS, 0), CAST_IMPLICIT);
    }
    const Expr *mean = expr_binary(builder, "/", total, add_call(planner, calls, count));

    /* Only a wide DECIMAL can lack room for the quotient's decimal places. */
    Type type = sum.argument->type;
    int whole_digits = (type.precision == 0 ? DECIMAL_MAX_DIGITS : type.precision) - type.scale;
    bool may_not_fit =
        type.kind == TYPE_DECIMAL && whole_digits > DECIMAL_MAX_DIGITS - DECIMAL_FREE_SCALE;
    return may_not_fit ? mean : expr_trusted(builder, mean);
}

static bool find_kind(const char *name, AggregateKind *kind)
{
    for (*kind = AGGREGATE_COUNT; *kind <= AGGREGATE_MAX; *kind += 1) {
        if (strcmp(name, aggregate_name(*kind)) == 0) {
            return true;
        }
    }
    *kind = AGGREGATE_SUM;
    return strcmp(name, "avg") == 0;
}

bool is_aggregate_name(const char *name)
{
    AggregateKind kind;
    return find_kind(name, &kind);
}

/* Accumulators pass over NULLs, so that is what a row becomes if it fails the filter. */
static const Expr *filtered(ExprBuilder builder, const Expr *filter, const Expr *argument)
{
    if (filter == NULL || argument == NULL) {
        return argument;
    }
    const Expr *arms[] = {filter, argument, expr_constant(builder, argument->type, value_null())};
    return expr_case(builder, arms, 3);
}

const Expr *lower_aggregate_call(Planner *planner, const AggregateCall *call, AggregateCalls *calls)
{
    ExprBuilder builder = planner_builder(planner);
    Aggregate aggregate = {0};
    find_kind(call->name, &aggregate.kind);
    if (call->has_star ? aggregate.kind != AGGREGATE_COUNT : call->arguments.count != 1) {
        error_set(planner->error, SQLSTATE_UNDEFINED_FUNCTION, "%s takes one argument", call->name);
        error_hint(planner->error, "write %s(%s)", call->name,
                   aggregate.kind == AGGREGATE_COUNT ? "*" : "column");
        return NULL;
    }
    bool is_average = strcmp(call->name, "avg") == 0;
    aggregate.is_distinct = call->is_distinct && aggregate.kind <= AGGREGATE_SUM;
    if (!call->has_star || call->filter != NULL) {
        const Expr *argument =
            call->has_star ? expr_constant(builder, type_of(TYPE_BOOLEAN), value_of_integer(1))
                           : call->arguments.items[0];
        if (argument == NULL) {
            return NULL;
        }
        if (argument->type.kind == TYPE_UNKNOWN) {
            argument = expr_cast(builder, argument, type_of(TYPE_TEXT), CAST_IMPLICIT);
        } else if (argument->type.kind == TYPE_REAL && is_average) {
            argument = expr_cast(builder, argument, type_of(TYPE_DOUBLE), CAST_IMPLICIT);
        }
        argument = filtered(builder, call->filter, argument);
        aggregate.argument = aggregate.is_distinct ? expr_as_key(builder, argument) : argument;
        if (aggregate.argument == NULL) {
            return NULL;
        }
    }
    return is_average ? add_average(planner, calls, aggregate)
                      : add_call(planner, calls, aggregate);
}
