/* The aggregates of one value for which order does not matter. */
#include "data/decimal.h"
#include "plan/aggregates/lowering.h"

static const Expr *argument_of(const Lowering *lowering, TypeKind kind_if_unknown)
{
    return lowering_typed(lowering, lowering->call.arguments.items[0], kind_if_unknown);
}

static const Expr *accumulate_copies(Lowering *lowering, AggregateKind kind, const Expr *value)
{
    return lowering_accumulate(lowering, (Aggregate){kind, lowering_distinct_form(lowering, value),
                                                     .is_distinct = lowering->call.is_distinct});
}

/* For those that copies of a value do not change, so that DISTINCT means nothing. */
static const Expr *accumulate_values(Lowering *lowering, const Expr *value)
{
    return lowering_accumulate(lowering,
                               (Aggregate){.kind = lowering->form->kind, .argument = value});
}

static const Expr *lower_total(Lowering *lowering)
{
    if (!lowering->call.has_star) {
        return accumulate_copies(lowering, lowering->form->kind, argument_of(lowering, TYPE_TEXT));
    }
    if (lowering->call.filter == NULL) {
        return accumulate_values(lowering, NULL);
    }
    return accumulate_values(
        lowering, expr_constant(lowering->builder, type_of(TYPE_BOOLEAN), value_of_integer(true)));
}

/*
 * The division cannot fail: with no rows the sum is NULL, and a mean is no larger than its values.
 */
static const Expr *average_of(Lowering *lowering, const Expr *value)
{
    ExprBuilder builder = lowering->builder;
    const Expr *total = accumulate_copies(lowering, AGGREGATE_SUM, value);
    if (total == NULL) {
        return NULL;
    }
    if (type_is_integer(total->type)) {
        total = expr_cast(builder, total, type_decimal(DECIMAL_MAX_DIGITS, 0), CAST_IMPLICIT);
    }
    const Expr *mean =
        expr_binary(builder, "/", total, accumulate_copies(lowering, AGGREGATE_COUNT, value));

    /* Only a wide DECIMAL can lack room for the quotient's decimal places. */
    int whole_digits = decimal_precision(value->type) - value->type.scale;
    bool may_not_fit =
        value->type.kind == TYPE_DECIMAL && whole_digits > DECIMAL_MAX_DIGITS - DECIMAL_FREE_SCALE;
    return may_not_fit ? mean : expr_trusted(builder, mean);
}

static const Expr *lower_average(Lowering *lowering)
{
    const Expr *value = argument_of(lowering, TYPE_TEXT);
    if (value != NULL && value->type.kind == TYPE_REAL) {
        value = expr_cast(lowering->builder, value, type_of(TYPE_DOUBLE), CAST_IMPLICIT);
    }
    return value == NULL ? NULL : average_of(lowering, value);
}

static const Expr *lower_extreme(Lowering *lowering)
{
    return accumulate_values(lowering, argument_of(lowering, TYPE_TEXT));
}

static const Expr *lower_truth(Lowering *lowering)
{
    const Expr *value = argument_of(lowering, TYPE_BOOLEAN);
    if (value != NULL && value->type.kind != TYPE_BOOLEAN) {
        return lowering_refuse(lowering, value, "booleans");
    }
    return accumulate_values(lowering, value);
}

static const Expr *lower_bits(Lowering *lowering)
{
    const Expr *value = argument_of(lowering, TYPE_INTEGER);
    if (value != NULL && !type_is_integer(value->type)) {
        return lowering_refuse(lowering, value, "integers");
    }
    return lowering->form->kind == AGGREGATE_BIT_XOR
               ? accumulate_copies(lowering, AGGREGATE_BIT_XOR, value)
               : accumulate_values(lowering, value);
}

static const Expr *lower_cardinality(Lowering *lowering)
{
    return accumulate_values(lowering,
                             expr_as_key(lowering->builder, argument_of(lowering, TYPE_TEXT)));
}

const AggregateForm BASIC_AGGREGATES[] = {
    {"count", lower_total, AGGREGATE_COUNT, 1, "(*)", WITHIN_GROUP_NEVER},
    {"sum", lower_total, AGGREGATE_SUM, 1, "(column)", WITHIN_GROUP_NEVER},
    {"avg", lower_average, AGGREGATE_SUM, 1, "(column)", WITHIN_GROUP_NEVER},
    {"min", lower_extreme, AGGREGATE_MIN, 1, "(column)", WITHIN_GROUP_NEVER},
    {"max", lower_extreme, AGGREGATE_MAX, 1, "(column)", WITHIN_GROUP_NEVER},
    {"bool_and", lower_truth, AGGREGATE_MIN, 1, "(condition)", WITHIN_GROUP_NEVER},
    {"every", lower_truth, AGGREGATE_MIN, 1, "(condition)", WITHIN_GROUP_NEVER},
    {"bool_or", lower_truth, AGGREGATE_MAX, 1, "(condition)", WITHIN_GROUP_NEVER},
    {"bit_and", lower_bits, AGGREGATE_BIT_AND, 1, "(column)", WITHIN_GROUP_NEVER},
    {"bit_or", lower_bits, AGGREGATE_BIT_OR, 1, "(column)", WITHIN_GROUP_NEVER},
    {"bit_xor", lower_bits, AGGREGATE_BIT_XOR, 1, "(column)", WITHIN_GROUP_NEVER},
    {"approx_count_distinct", lower_cardinality, AGGREGATE_APPROX_COUNT_DISTINCT, 1, "(column)",
     WITHIN_GROUP_NEVER},
    {0},
};
