#include "expr/aggregate.h"

#include "expr/aggregates/accumulators.h"
#include "expr/aggregates/routine_aggregate.h"

const char *aggregate_name(AggregateKind kind)
{
    static const char *const names[] = {
        [AGGREGATE_COUNT] = "count",
        [AGGREGATE_SUM] = "sum",
        [AGGREGATE_MIN] = "min",
        [AGGREGATE_MAX] = "max",
        [AGGREGATE_BIT_AND] = "bit_and",
        [AGGREGATE_BIT_OR] = "bit_or",
        [AGGREGATE_BIT_XOR] = "bit_xor",
        [AGGREGATE_MOMENTS] = "moments",
        [AGGREGATE_JOINT_MOMENTS] = "joint_moments",
        [AGGREGATE_APPROX_COUNT_DISTINCT] = "approx_count_distinct",
        [AGGREGATE_ROUTINE] = "routine",
        [AGGREGATE_APPROX_PERCENTILE] = "approx_percentile",
        [AGGREGATE_PERCENTILE_CONT] = "percentile_cont",
        [AGGREGATE_PERCENTILE_DISC] = "percentile_disc",
        [AGGREGATE_MODE] = "mode",
        [AGGREGATE_STRING_AGG] = "string_agg",
        [AGGREGATE_ARRAY_AGG] = "array_agg",
        [AGGREGATE_JSONB_AGG] = "jsonb_agg",
        [AGGREGATE_JSONB_OBJECT_AGG] = "jsonb_object_agg",
    };
    return names[kind];
}

const char *aggregate_label(const Aggregate *aggregate)
{
    return aggregate->routine != NULL ? aggregate->routine->name : aggregate_name(aggregate->kind);
}

static bool sum_type(Type argument, Type *result)
{
    switch (argument.kind) {
    case TYPE_SMALLINT:
    case TYPE_INTEGER:
        *result = type_of(TYPE_BIGINT);
        return true;
    case TYPE_BIGINT:
        *result = type_decimal(DECIMAL_MAX_DIGITS, 0);
        return true;
    case TYPE_DECIMAL:
        *result = type_decimal(argument.precision == 0 ? 0 : DECIMAL_MAX_DIGITS, argument.scale);
        return true;
    case TYPE_REAL:
    case TYPE_DOUBLE:
    case TYPE_INTERVAL:
        *result = argument;
        return true;
    default:
        return false;
    }
}

static Type result_type(const Aggregate *aggregate)
{
    switch (aggregate->kind) {
    case AGGREGATE_COUNT:
    case AGGREGATE_APPROX_COUNT_DISTINCT:
        return type_of(TYPE_BIGINT);
    case AGGREGATE_MOMENTS:
    case AGGREGATE_JOINT_MOMENTS:
        return type_of(TYPE_BYTEA);
    case AGGREGATE_ROUTINE:
        return routine_passed_type(aggregate->routine->result);
    case AGGREGATE_STRING_AGG:
        return aggregate->packed_types[0];
    case AGGREGATE_ARRAY_AGG:
        return type_array_of(aggregate->packed_types[0]);
    case AGGREGATE_JSONB_AGG:
    case AGGREGATE_JSONB_OBJECT_AGG:
        return type_of(TYPE_JSONB);
    default:
        break;
    }
    bool has_many = aggregate->fraction != NULL && aggregate->fraction->type.kind == TYPE_ARRAY;
    return has_many ? type_array_of(aggregate->argument->type) : aggregate->argument->type;
}

bool aggregate_resolve(Aggregate *aggregate, Error *error)
{
    aggregate->result = result_type(aggregate);
    if (aggregate->kind != AGGREGATE_SUM) {
        return true;
    }
    Type argument = aggregate->argument->type;
    if (!sum_type(argument, &aggregate->result)) {
        error_set(error, SQLSTATE_UNDEFINED_FUNCTION, "values of type %s cannot be added up",
                  type_name(argument).text);
        return error_hint(error, "sum and avg take numbers and intervals; cast the argument");
    }
    return true;
}

static bool are_absent_or_equal(const Expr *left, const Expr *right)
{
    return left == NULL || right == NULL ? left == right : expr_equals(left, right);
}

/* The types in a pack follow from the argument. */
bool aggregate_equals(const Aggregate *left, const Aggregate *right)
{
    return left->kind == right->kind && left->is_distinct == right->is_distinct &&
           left->keeps_first == right->keeps_first && left->merges_parts == right->merges_parts &&
           left->is_descending == right->is_descending && left->routine == right->routine &&
           type_equals(left->result, right->result) &&
           are_absent_or_equal(left->argument, right->argument) &&
           are_absent_or_equal(left->fraction, right->fraction);
}

Type aggregate_partial_type(const Aggregate *aggregate)
{
    if (aggregate->kind == AGGREGATE_APPROX_COUNT_DISTINCT || aggregate->routine != NULL) {
        return type_of(TYPE_BYTEA);
    }
    if (aggregate->kind != AGGREGATE_SUM) {
        return aggregate->result;
    }
    /* A part of any other sum could be out of range where the whole is not, so it stays a state. */
    return type_is_integer(aggregate->argument->type) ? type_decimal(DECIMAL_MAX_DIGITS, 0)
                                                      : type_of(TYPE_BYTEA);
}

static bool sorts_values(AggregateKind kind)
{
    return kind >= AGGREGATE_APPROX_PERCENTILE;
}

bool aggregate_has_parts(const Aggregate *aggregate)
{
    if (aggregate->routine != NULL && !routine_has_parts(aggregate->routine)) {
        return false;
    }
    return !aggregate->is_distinct && !aggregate->keeps_first && !sorts_values(aggregate->kind);
}

bool aggregate_keeps_values(const Aggregate *aggregate, Expiry expiry)
{
    if (aggregate->is_distinct) {
        return true;
    }
    if (aggregate->routine != NULL) {
        return routine_keeps_rows(aggregate, expiry);
    }
    if (aggregate->kind == AGGREGATE_MIN || aggregate->kind == AGGREGATE_MAX) {
        return expiry != EXPIRY_NEVER && aggregate->result.kind != TYPE_BOOLEAN;
    }
    return sorts_values(aggregate->kind) && aggregate->kind != AGGREGATE_APPROX_PERCENTILE;
}

Value aggregate_empty_result(const Aggregate *aggregate)
{
    bool counts =
        aggregate->kind == AGGREGATE_COUNT || aggregate->kind == AGGREGATE_APPROX_COUNT_DISTINCT;
    return counts && aggregate->result.kind == TYPE_BIGINT ? value_of_integer(0) : value_null();
}

Accumulator aggregate_accumulator(const Aggregate *aggregate, Expiry expiry)
{
    switch (aggregate->kind) {
    case AGGREGATE_COUNT:
        return count_accumulator(aggregate);
    case AGGREGATE_SUM:
        return sum_accumulator(aggregate);
    case AGGREGATE_MIN:
    case AGGREGATE_MAX:
        return extreme_accumulator(aggregate, expiry);
    case AGGREGATE_BIT_AND:
    case AGGREGATE_BIT_OR:
    case AGGREGATE_BIT_XOR:
        return bits_accumulator(aggregate, expiry);
    case AGGREGATE_MOMENTS:
    case AGGREGATE_JOINT_MOMENTS:
        return moments_accumulator(aggregate);
    case AGGREGATE_APPROX_COUNT_DISTINCT:
        return cardinality_accumulator();
    case AGGREGATE_ROUTINE:
        return routine_keeps_rows(aggregate, expiry) ? routine_rows_accumulator()
                                                     : routine_state_accumulator();
    case AGGREGATE_APPROX_PERCENTILE:
    case AGGREGATE_PERCENTILE_CONT:
    case AGGREGATE_PERCENTILE_DISC:
    case AGGREGATE_MODE:
        return percentile_accumulator();
    default:
        return list_accumulator();
    }
}
