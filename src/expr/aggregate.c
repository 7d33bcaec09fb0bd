#include "expr/aggregate.h"

#include "expr/accumulators.h"

const char *aggregate_name(AggregateKind kind)
{
    static const char *const names[] = {
        [AGGREGATE_COUNT] = "count",
        [AGGREGATE_SUM] = "sum",
        [AGGREGATE_MIN] = "min",
        [AGGREGATE_MAX] = "max",
    };
    return names[kind];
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

bool aggregate_resolve(Aggregate *aggregate, Error *error)
{
    if (aggregate->kind == AGGREGATE_COUNT) {
        aggregate->result = type_of(TYPE_BIGINT);
        return true;
    }
    Type argument = aggregate->argument->type;
    aggregate->result = argument;
    if (aggregate->kind == AGGREGATE_SUM && !sum_type(argument, &aggregate->result)) {
        error_set(error, SQLSTATE_UNDEFINED_FUNCTION, "values of type %s cannot be added up",
                  type_name(argument).text);
        return error_hint(error, "sum and avg take numbers and intervals; cast the argument");
    }
    return true;
}

bool aggregate_equals(const Aggregate *left, const Aggregate *right)
{
    if (left->kind != right->kind || left->is_distinct != right->is_distinct ||
        left->keeps_first != right->keeps_first || left->merges_parts != right->merges_parts ||
        !type_equals(left->result, right->result)) {
        return false;
    }
    if (left->argument == NULL || right->argument == NULL) {
        return left->argument == right->argument;
    }
    return expr_equals(left->argument, right->argument);
}

Type aggregate_partial_type(const Aggregate *aggregate)
{
    if (aggregate->kind != AGGREGATE_SUM) {
        return aggregate->result;
    }
    /* A part of any other sum could be out of range where the whole is not, so it stays a state. */
    return type_is_integer(aggregate->argument->type) ? type_decimal(DECIMAL_MAX_DIGITS, 0)
                                                      : type_of(TYPE_BYTEA);
}

bool aggregate_has_parts(const Aggregate *aggregate)
{
    return !aggregate->is_distinct && !aggregate->keeps_first;
}

bool aggregate_keeps_values(const Aggregate *aggregate, Expiry expiry)
{
    bool is_extreme = aggregate->kind == AGGREGATE_MIN || aggregate->kind == AGGREGATE_MAX;
    return aggregate->is_distinct || (is_extreme && expiry != EXPIRY_NEVER);
}

Value aggregate_empty_result(const Aggregate *aggregate)
{
    return aggregate->kind == AGGREGATE_COUNT ? value_of_integer(0) : value_null();
}

Accumulator aggregate_accumulator(const Aggregate *aggregate, Expiry expiry)
{
    switch (aggregate->kind) {
    case AGGREGATE_COUNT:
        return count_accumulator(aggregate);
    case AGGREGATE_SUM:
        return sum_accumulator(aggregate);
    default:
        return extreme_accumulator(aggregate, expiry);
    }
}
