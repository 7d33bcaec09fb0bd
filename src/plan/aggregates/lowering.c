#include "plan/aggregates/lowering.h"

/* Accumulators pass over NULLs, so that is what a row becomes if it fails the filter. */
static const Expr *filtered(const Lowering *lowering, const Expr *argument)
{
    if (lowering->call.filter == NULL) {
        return argument;
    }
    const Expr *arms[] = {lowering->call.filter, argument,
                          expr_constant(lowering->builder, argument->type, value_null())};
    return expr_case(lowering->builder, arms, 3);
}

const Expr *lowering_accumulate(Lowering *lowering, Aggregate aggregate)
{
    Planner *planner = lowering->planner;
    AggregateCalls *calls = lowering->calls;
    bool counts_all_rows = lowering->call.has_star && lowering->call.filter == NULL;
    if (aggregate.argument != NULL) {
        aggregate.argument = filtered(lowering, aggregate.argument);
    }
    if ((aggregate.argument == NULL && !counts_all_rows) ||
        !aggregate_resolve(&aggregate, planner->error)) {
        return NULL;
    }
    for (size_t i = 0; i < calls->count; i++) {
        if (aggregate_equals(&calls->items[i], &aggregate)) {
            return planner_column(planner, calls->columns.items[i]);
        }
    }
    if (!arena_append(planner->arena, &calls->items, &calls->count, &aggregate, sizeof aggregate) ||
        !planner_add_column(planner, aggregate_label(&aggregate), aggregate.result,
                            &calls->columns)) {
        return NULL;
    }
    return planner_column(planner, calls->columns.items[calls->count - 1]);
}

bool lowering_skip_nulls(Lowering *lowering, const Expr *value)
{
    ExprBuilder builder = lowering->builder;
    const Expr *tests[] = {lowering->call.filter, expr_not(builder, expr_is_null(builder, value))};
    lowering->call.filter = tests[0] == NULL ? tests[1] : expr_connect(builder, EXPR_AND, tests, 2);
    return lowering->call.filter != NULL;
}

const Expr *lowering_typed(const Lowering *lowering, const Expr *value, TypeKind kind)
{
    if (value == NULL || value->type.kind != TYPE_UNKNOWN) {
        return value;
    }
    return expr_cast(lowering->builder, value, type_of(kind), CAST_IMPLICIT);
}

const Expr *lowering_as_double(const Lowering *lowering, const Expr *value, const char *wanted)
{
    if (value != NULL && value->type.kind != TYPE_UNKNOWN && !type_is_numeric(value->type)) {
        return lowering_refuse(lowering, value, wanted);
    }
    return expr_cast(lowering->builder, value, type_of(TYPE_DOUBLE), CAST_IMPLICIT);
}

const Expr *lowering_distinct_form(const Lowering *lowering, const Expr *value)
{
    return lowering->call.is_distinct ? expr_as_key(lowering->builder, value) : value;
}

const Expr *lowering_refuse(const Lowering *lowering, const Expr *value, const char *wanted)
{
    Error *error = lowering->planner->error;
    error_set(error, SQLSTATE_UNDEFINED_FUNCTION, "%s cannot take a value of type %s",
              lowering->form->name, type_name(value->type).text);
    error_hint(error, "it takes %s; cast the argument", wanted);
    return NULL;
}
