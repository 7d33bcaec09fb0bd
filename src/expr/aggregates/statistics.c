/*
 * Statistics, as scalar functions of moments.
 *
 * Each is a quotient of "spreads", n × Σab − Σa × Σb. Those are exact, so nothing cancels, and a
 * result is rounded only on its way through the last division or root.
 */
#include <math.h>

#include "expr/aggregates/moments.h"
#include "expr/functions/kernel.h"

typedef enum Divisor {
    OF_POPULATION, /* n × n */
    OF_SAMPLE,     /* n × (n − 1) */
    OF_SUM,        /* n */
} Divisor;

typedef struct Statistic Statistic;

typedef Value Formula(const Statistic *statistic, const Moments *moments);

struct Statistic {
    const char *name;
    Formula *formula;
    size_t sum_count;
    Moment moment; /* what `scaled_spread` or `mean` is of */
    Divisor divisor;
    bool is_root;
};

/* first × second − third × fourth */
static void cross(BigNumber *result, const BigNumber *first, const BigNumber *second,
                  const BigNumber *third, const BigNumber *fourth)
{
    BigNumber left;
    BigNumber right;
    big_multiply(&left, first, second);
    big_multiply(&right, third, fourth);
    big_subtract(result, &left, &right);
}

static void spread_of(BigNumber *result, const Moments *moments, Moment product)
{
    const BigNumber *sums = moments->sums;
    BigNumber rows;
    big_from_integer(&rows, moments->counts.rows);
    cross(result, &rows, &sums[product], &sums[product == SUM_YY ? SUM_Y : SUM_X],
          &sums[product == SUM_XX ? SUM_X : SUM_Y]);
}

static bool are_none(Infinities infinities)
{
    return infinities.positive == 0 && infinities.negative == 0;
}

static bool is_finite(const Moments *moments, Moment product)
{
    return (product == SUM_YY || are_none(moments->counts.x)) &&
           (product == SUM_XX || are_none(moments->counts.y));
}

/* Whether the variable is the same in all rows. Gives its spread too. */
static bool is_constant(const Moments *moments, Moment square, BigNumber *spread)
{
    spread_of(spread, moments, square);
    return spread->count == 0 && is_finite(moments, square);
}

static void divisor_of(BigNumber *result, const Statistic *statistic, const Moments *moments)
{
    Int128 rows = moments->counts.rows;
    Int128 other = statistic->divisor == OF_SAMPLE ? rows - 1 : rows;
    big_from_integer(result, statistic->divisor == OF_SUM ? rows : rows * other);
}

static WideFloat quotient_of(const BigNumber *dividend, const BigNumber *divisor)
{
    return wide_float_divide(big_round(dividend), big_round(divisor));
}

static Value scaled_spread(const Statistic *statistic, const Moments *moments)
{
    BigNumber spread;
    BigNumber divisor;
    spread_of(&spread, moments, statistic->moment);
    divisor_of(&divisor, statistic, moments);
    if (divisor.count == 0) {
        return value_null();
    }
    if (!is_finite(moments, statistic->moment)) {
        return value_of_float(NAN);
    }
    WideFloat quotient = quotient_of(&spread, &divisor);
    return value_of_float(
        wide_float_value(statistic->is_root ? wide_float_root(quotient) : quotient));
}

static Value mean(const Statistic *statistic, const Moments *moments)
{
    Infinities infinities = statistic->moment == SUM_X ? moments->counts.x : moments->counts.y;
    if (!are_none(infinities)) {
        return value_of_float((infinities.positive > 0 ? HUGE_VAL : 0) -
                              (infinities.negative > 0 ? HUGE_VAL : 0));
    }
    BigNumber rows;
    big_from_integer(&rows, moments->counts.rows);
    return value_of_float(wide_float_value(quotient_of(&moments->sums[statistic->moment], &rows)));
}

static Value over_spread_of_x(const Moments *moments, const BigNumber *dividend)
{
    BigNumber xx;
    if (is_constant(moments, SUM_XX, &xx)) {
        return value_null();
    }
    return value_of_float(is_finite(moments, SUM_XY) ? wide_float_value(quotient_of(dividend, &xx))
                                                     : NAN);
}

static Value slope(const Statistic *statistic, const Moments *moments)
{
    (void)statistic;
    BigNumber xy;
    spread_of(&xy, moments, SUM_XY);
    return over_spread_of_x(moments, &xy);
}

static Value intercept(const Statistic *statistic, const Moments *moments)
{
    (void)statistic;
    const BigNumber *sums = moments->sums;
    BigNumber dividend;
    cross(&dividend, &sums[SUM_Y], &sums[SUM_XX], &sums[SUM_X], &sums[SUM_XY]);
    return over_spread_of_x(moments, &dividend);
}

/* r is its root. Rounding keeps order, so r² is at most 1, and is 1 for points on a line. */
static Value correlation(const Statistic *statistic, const Moments *moments)
{
    BigNumber xx;
    BigNumber yy;
    if (is_constant(moments, SUM_XX, &xx)) {
        return value_null();
    }
    if (is_constant(moments, SUM_YY, &yy)) {
        return statistic->is_root ? value_null() : value_of_float(1);
    }
    if (!is_finite(moments, SUM_XY)) {
        return value_of_float(NAN);
    }
    BigNumber xy;
    BigNumber dividend;
    BigNumber divisor;
    spread_of(&xy, moments, SUM_XY);
    big_multiply(&dividend, &xy, &xy);
    big_multiply(&divisor, &xx, &yy);
    WideFloat square = quotient_of(&dividend, &divisor);
    if (!statistic->is_root) {
        return value_of_float(wide_float_value(square));
    }
    double magnitude = wide_float_value(wide_float_root(square));
    return value_of_float(xy.is_negative ? -magnitude : magnitude);
}

static const Statistic STATISTICS[] = {
    {"var_pop", scaled_spread, SUM_XX + 1, SUM_XX, OF_POPULATION, false},
    {"var_samp", scaled_spread, SUM_XX + 1, SUM_XX, OF_SAMPLE, false},
    {"variance", scaled_spread, SUM_XX + 1, SUM_XX, OF_SAMPLE, false},
    {"stddev_pop", scaled_spread, SUM_XX + 1, SUM_XX, OF_POPULATION, true},
    {"stddev_samp", scaled_spread, SUM_XX + 1, SUM_XX, OF_SAMPLE, true},
    {"stddev", scaled_spread, SUM_XX + 1, SUM_XX, OF_SAMPLE, true},
    {"covar_pop", scaled_spread, MOMENT_COUNT, SUM_XY, OF_POPULATION, false},
    {"covar_samp", scaled_spread, MOMENT_COUNT, SUM_XY, OF_SAMPLE, false},
    {"regr_sxx", scaled_spread, MOMENT_COUNT, SUM_XX, OF_SUM, false},
    {"regr_syy", scaled_spread, MOMENT_COUNT, SUM_YY, OF_SUM, false},
    {"regr_sxy", scaled_spread, MOMENT_COUNT, SUM_XY, OF_SUM, false},
    {"regr_avgx", mean, MOMENT_COUNT, SUM_X, .is_root = false},
    {"regr_avgy", mean, MOMENT_COUNT, SUM_Y, .is_root = false},
    {"regr_slope", slope, MOMENT_COUNT, .is_root = false},
    {"regr_intercept", intercept, MOMENT_COUNT, .is_root = false},
    {"regr_r2", correlation, MOMENT_COUNT, .is_root = false},
    {"corr", correlation, MOMENT_COUNT, .is_root = true},
};

static void moments_at(const Call *call, size_t row, Moments *moments)
{
    const Statistic *statistic = call->prepared;
    Text bytes = text_at(call, 0, row);
    Decoder decoder = decoder_of(bytes.bytes, bytes.length);
    moments_decode(moments, statistic->sum_count, &decoder);
}

static bool float_statistic_row(Call *call, size_t row)
{
    const Statistic *statistic = call->prepared;
    Moments moments;
    moments_at(call, row, &moments);
    Value value = statistic->formula(statistic, &moments);
    return value.is_null ? call_set_null(call, row) : put_float(call, row, value.as.floating);
}

static bool float_statistic(Call *call)
{
    return each_row(call, float_statistic_row);
}

/* Multiplies by 10^first × 10^second. */
static void add_zeros(BigNumber *number, int first, int second)
{
    BigNumber power;
    BigNumber product;
    big_from_integer(&power, DECIMAL_POWERS[first]);
    big_multiply(&product, number, &power);
    big_from_integer(&power, DECIMAL_POWERS[second]);
    big_multiply(number, &product, &power);
}

/* The second argument is the scale of the values that were summed. */
static bool decimal_statistic_row(Call *call, size_t row)
{
    const Statistic *statistic = call->prepared;
    Moments moments;
    BigNumber spread;
    BigNumber divisor;
    moments_at(call, row, &moments);
    spread_of(&spread, &moments, SUM_XX);
    divisor_of(&divisor, statistic, &moments);
    if (divisor.count == 0) {
        return call_set_null(call, row);
    }
    int input_scale = (int)integer_at(call, 1, row);
    int scale = call->result->type.scale;
    add_zeros(&spread, scale, statistic->is_root ? scale : 0);
    add_zeros(&divisor, input_scale, input_scale);

    Int128 result;
    bool fits = statistic->is_root ? big_nearest_root(&spread, &divisor, &result)
                                   : big_nearest_quotient(&spread, &divisor, &result);
    if (!fits) {
        return call_fail(
            call, row, SQLSTATE_OUT_OF_RANGE,
            "%s is out of range for type numeric; cast its argument to double precision",
            statistic->name);
    }
    return put_decimal(call, row, result);
}

static bool decimal_statistic(Call *call)
{
    return each_row(call, decimal_statistic_row);
}

const Expr *expr_statistic(ExprBuilder builder, const char *name, const Expr *moments, Type input)
{
    const Statistic *statistic = STATISTICS;
    while (strcmp(statistic->name, name) != 0) {
        statistic++;
    }
    Function function = {statistic->name, float_statistic, type_of(TYPE_DOUBLE), .is_strict = true,
                         .prepared = statistic};
    if (input.kind == TYPE_DOUBLE) {
        return expr_apply(builder, function, &moments, 1);
    }
    function.kernel = decimal_statistic;
    function.result = type_of(TYPE_DECIMAL);
    function.can_fail = input.kind == TYPE_BIGINT || input.kind == TYPE_DECIMAL;
    const Expr *operands[] = {
        moments, expr_constant(builder, type_of(TYPE_INTEGER), value_of_integer(input.scale))};
    return expr_apply(builder, function, operands, 2);
}
