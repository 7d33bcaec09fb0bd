/*
 * The ordered-set aggregates: percentiles and mode.
 *
 * An approximate percentile is an exact one of rounded values. As in DDSketch, those are evenly
 * spaced on a logarithmic scale, so their number has a bound and so has the relative error.
 */
#include "expr/aggregates/percentile.h"

#include <math.h>

#include "data/array.h"
#include "data/datetime.h"
#include "expr/aggregates/sorted.h"
#include "expr/functions/kernel.h"

enum {
    APPROXIMATE_BITS = 7,
};

static double round_roughly(double number)
{
    if (!isfinite(number)) {
        return number;
    }
    int exponent;
    double digits = frexp(number, &exponent) * (1 << APPROXIMATE_BITS);
    double nearest = ldexp(rint(digits), exponent - APPROXIMATE_BITS);
    return isfinite(nearest) ? nearest : ldexp(trunc(digits), exponent - APPROXIMATE_BITS);
}

static bool round_all_roughly(Call *call)
{
    return map_floats(call, round_roughly);
}

const Expr *expr_round_roughly(ExprBuilder builder, const Expr *number)
{
    Function function = {"round_roughly", round_all_roughly, type_of(TYPE_DOUBLE),
                         .is_strict = true};
    return expr_apply(builder, function, &number, 1);
}

/* A rank that is computed in floats can lie just outside the tree. */
static const Datum *value_at(const RankTree *tree, double rank)
{
    int64_t last = rank_tree_total(tree) - 1;
    return rank_tree_at(tree, rank >= (double)last ? last : (int64_t)fmax(rank, 0));
}

static bool interpolate_intervals(Interval low, Interval high, double share, Interval *result)
{
    Interval step;
    return interval_of_fractions(
               ((double)high.months - low.months) * share, ((double)high.days - low.days) * share,
               (double)((Int128)high.microseconds - low.microseconds) * share, &step) &&
           interval_of((Int128)low.months + step.months, (Int128)low.days + step.days,
                       (Int128)low.microseconds + step.microseconds, result);
}

/* False if the result is out of range. A string is borrowed from the tree. */
static bool find_percentile(const Aggregate *aggregate, const RankTree *tree, const Value *fraction,
                            Value *result)
{
    if (fraction->is_null) {
        *result = value_null();
        return true;
    }
    int64_t total = rank_tree_total(tree);
    if (aggregate->kind != AGGREGATE_PERCENTILE_CONT) {
        *result = (Value){.as = *value_at(tree, ceil(fraction->as.floating * (double)total) - 1)};
        return true;
    }
    double rank = fraction->as.floating * (double)(total - 1);
    double share = rank - floor(rank);
    const Datum *low = value_at(tree, floor(rank));
    *result = (Value){.as = *low};
    if (share == 0) {
        return true;
    }
    const Datum *high = value_at(tree, ceil(rank));
    if (aggregate->argument->type.kind == TYPE_INTERVAL) {
        return interpolate_intervals(low->interval, high->interval, share, &result->as.interval);
    }
    *result = value_of_float(low->floating + share * (high->floating - low->floating));
    return true;
}

static bool write_overflow(const Accumulation *pass, uint32_t slot, Time report_at)
{
    return slot_fail(pass, slot, report_at, SQLSTATE_DATETIME_OVERFLOW,
                     "a percentile is out of range for type interval");
}

static bool read_percentiles(const Accumulation *pass, const RankTree *tree, uint32_t slot,
                             Time report_at)
{
    const Aggregate *aggregate = pass->context.aggregate;
    ArrayCursor fractions =
        array_cursor(aggregate->fraction->type, &aggregate->fraction->constant.as.string);
    Buffer *buffer = pass->context.buffer;
    buffer_clear(buffer);
    while (!array_is_done(&fractions)) {
        Value fraction;
        Value value;
        if (!array_read(&fractions, pass->arena, &fraction)) {
            return false;
        }
        if (!find_percentile(aggregate, tree, &fraction, &value)) {
            return write_overflow(pass, slot, report_at);
        }
        array_append(buffer, aggregate->argument->type, &value);
        if (buffer->length > STRING_MAX_BYTES) {
            return slot_fail_too_long(pass, slot, report_at);
        }
    }
    return slot_write_buffer(pass, slot);
}

static bool read_percentile(const Accumulation *pass, const void *state, uint32_t slot,
                            Time report_at)
{
    const Expr *fraction = pass->context.aggregate->fraction;
    if (rank_tree_total(state) == 0 || fraction->constant.is_null) {
        return slot_write(pass, slot, value_null());
    }
    if (fraction->type.kind == TYPE_ARRAY) {
        return read_percentiles(pass, state, slot, report_at);
    }
    Value value;
    return find_percentile(pass->context.aggregate, state, &fraction->constant, &value)
               ? slot_write(pass, slot, value)
               : write_overflow(pass, slot, report_at);
}

static bool read_mode(const Accumulation *pass, const void *state, uint32_t slot, Time report_at)
{
    (void)report_at;
    if (rank_tree_total(state) == 0) {
        return slot_write(pass, slot, value_null());
    }
    return slot_write(pass, slot, (Value){.as = *rank_tree_commonest(state)});
}

static bool accumulate_percentile(const Accumulation *accumulation)
{
    bool is_mode = accumulation->context.aggregate->kind == AGGREGATE_MODE;
    return accumulate_with(accumulation, sorted_add, is_mode ? read_mode : read_percentile,
                           READ_IS_COSTLY);
}

Accumulator percentile_accumulator(void)
{
    return sorted_accumulator(accumulate_percentile);
}
