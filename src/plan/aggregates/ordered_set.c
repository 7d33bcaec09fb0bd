/* Percentiles and mode. */
#include "data/array.h"
#include "expr/aggregates/percentile.h"
#include "plan/aggregates/lowering.h"

static const Expr *value_of(const Lowering *lowering)
{
    const AggregateCall *call = &lowering->call;
    return call->is_within_group ? call->order_values.items[call->order.keys[0].column]
                                 : call->arguments.items[0];
}

static bool check_fraction(const Value *fraction, Error *error)
{
    double number = fraction->as.floating;
    if (fraction->is_null || (number >= 0 && number <= 1)) {
        return true;
    }
    error_set(error, SQLSTATE_OUT_OF_RANGE, "percentile value %g is not between 0 and 1", number);
    return error_hint(error, "the 95th percentile is 0.95");
}

static bool check_fractions(const Expr *fractions, Planner *planner)
{
    if (fractions->type.kind != TYPE_ARRAY) {
        return check_fraction(&fractions->constant, planner->error);
    }
    ArrayCursor cursor = array_cursor(fractions->type, &fractions->constant.as.string);
    while (!array_is_done(&cursor)) {
        Value fraction;
        if (!array_read(&cursor, planner->arena, &fraction) ||
            !check_fraction(&fraction, planner->error)) {
            return false;
        }
    }
    return true;
}

/* The last argument. */
static const Expr *fraction_of(const Lowering *lowering)
{
    Exprs arguments = lowering->call.arguments;
    const Expr *fraction = arguments.items[arguments.count - 1];
    if (fraction->type.kind == TYPE_ARRAY && type_is_numeric(type_element(fraction->type))) {
        Type doubles = type_array_of(type_of(TYPE_DOUBLE));
        fraction = expr_cast(lowering->builder, fraction, doubles, CAST_IMPLICIT);
    } else {
        fraction = lowering_as_double(lowering, fraction, "a fraction, or an array of them");
    }
    if (fraction != NULL && fraction->kind != EXPR_CONSTANT) {
        Error *error = lowering->planner->error;
        error_set(error, SQLSTATE_NOT_SUPPORTED, "the fraction of %s must be a constant",
                  lowering->form->name);
        error_hint(error, "for several percentiles, give an array such as ARRAY[0.5, 0.95]");
        return NULL;
    }
    return fraction != NULL && check_fractions(fraction, lowering->planner) ? fraction : NULL;
}

static const Expr *accumulate_sorted(Lowering *lowering, const Expr *value, const Expr *fraction)
{
    const AggregateCall *call = &lowering->call;
    return lowering_accumulate(
        lowering,
        (Aggregate){.kind = lowering->form->kind,
                    .argument = value,
                    .is_distinct = call->is_distinct,
                    .fraction = fraction,
                    .is_descending = call->is_within_group && call->order.keys[0].is_descending});
}

static const Expr *interpolate(Lowering *lowering, const Expr *fraction)
{
    const Expr *value = value_of(lowering);
    if (value->type.kind != TYPE_INTERVAL) {
        value = lowering_as_double(lowering, value,
                                   "numbers and intervals, while percentile_disc takes any type");
    }
    value = lowering_distinct_form(lowering, value);
    return fraction == NULL ? NULL : accumulate_sorted(lowering, value, fraction);
}

static const Expr *lower_continuous(Lowering *lowering)
{
    return interpolate(lowering, fraction_of(lowering));
}

static const Expr *lower_median(Lowering *lowering)
{
    return interpolate(lowering,
                       expr_constant(lowering->builder, type_of(TYPE_DOUBLE), value_of_float(0.5)));
}

static const Expr *lower_discrete(Lowering *lowering)
{
    const Expr *value = lowering_typed(lowering, value_of(lowering), TYPE_TEXT);
    const Expr *fraction = fraction_of(lowering);
    if (value == NULL || fraction == NULL) {
        return NULL;
    }
    if (value->type.kind == TYPE_ARRAY && fraction->type.kind == TYPE_ARRAY) {
        Error *error = lowering->planner->error;
        error_set(error, SQLSTATE_NOT_SUPPORTED, "an array of arrays is not supported");
        error_hint(error, "call percentile_disc once for each fraction");
        return NULL;
    }
    return accumulate_sorted(lowering, value, fraction);
}

static const Expr *lower_approximate(Lowering *lowering)
{
    if (lowering->call.is_distinct) {
        Error *error = lowering->planner->error;
        error_set(error, SQLSTATE_NOT_SUPPORTED, "approx_percentile does not take DISTINCT");
        error_hint(error, "select the distinct values in a subquery");
        return NULL;
    }
    const Expr *value = lowering_as_double(lowering, value_of(lowering), "numbers");
    const Expr *fraction = fraction_of(lowering);
    return fraction == NULL ? NULL
                            : accumulate_sorted(
                                  lowering, expr_round_roughly(lowering->builder, value), fraction);
}

static const Expr *lower_mode(Lowering *lowering)
{
    const Expr *value = lowering_typed(lowering, value_of(lowering), TYPE_TEXT);
    return accumulate_sorted(lowering, expr_as_key(lowering->builder, value), NULL);
}

const AggregateForm ORDERED_SET_AGGREGATES[] = {
    {"percentile_cont", lower_continuous, AGGREGATE_PERCENTILE_CONT, 2,
     "(0.5) WITHIN GROUP (ORDER BY column)", WITHIN_GROUP_ALWAYS},
    {"percentile_disc", lower_discrete, AGGREGATE_PERCENTILE_DISC, 2,
     "(0.5) WITHIN GROUP (ORDER BY column)", WITHIN_GROUP_ALWAYS},
    {"mode", lower_mode, AGGREGATE_MODE, 1, "() WITHIN GROUP (ORDER BY column)",
     WITHIN_GROUP_ALWAYS},
    {"median", lower_median, AGGREGATE_PERCENTILE_CONT, 1, "(column)", WITHIN_GROUP_NEVER},
    {"approx_percentile", lower_approximate, AGGREGATE_APPROX_PERCENTILE, 2, "(column, 0.5)",
     WITHIN_GROUP_OPTIONAL},
    {0},
};
