/* Arithmetic on intervals. Months, days and time stay apart, except where a function says not. */
#include "data/datetime.h"
#include "expr/functions/kernel.h"
#include "expr/functions/signature.h"

static inline bool put_fields(Call *call, size_t row, Int128 months, Int128 days, Int128 time)
{
    Interval interval;
    if (!interval_of(months, days, time, &interval)) {
        return fail_out_of_range(call, row);
    }
    return put_interval(call, row, interval);
}

static inline bool put_sum(Call *call, size_t row, Interval left, Interval right, Int128 sign)
{
    return put_fields(call, row, left.months + sign * right.months, left.days + sign * right.days,
                      left.microseconds + sign * right.microseconds);
}

static bool add_row(Call *call, size_t row)
{
    return put_sum(call, row, interval_at(call, 0, row), interval_at(call, 1, row), 1);
}

static bool add(Call *call)
{
    return each_row(call, add_row);
}

static bool subtract_row(Call *call, size_t row)
{
    return put_sum(call, row, interval_at(call, 0, row), interval_at(call, 1, row), -1);
}

static bool subtract(Call *call)
{
    return each_row(call, subtract_row);
}

static bool negate_row(Call *call, size_t row)
{
    return put_sum(call, row, (Interval){0}, interval_at(call, 0, row), -1);
}

static bool negate(Call *call)
{
    return each_row(call, negate_row);
}

static bool put_fractional(Call *call, size_t row, double months, double days, double time)
{
    Interval interval;
    if (!interval_of_fractions(months, days, time, &interval)) {
        return fail_out_of_range(call, row);
    }
    return put_interval(call, row, interval);
}

static bool put_product(Call *call, size_t row, Interval interval, double factor)
{
    return put_fractional(call, row, interval.months * factor, interval.days * factor,
                          (double)interval.microseconds * factor);
}

static bool multiply_row(Call *call, size_t row)
{
    return put_product(call, row, interval_at(call, 0, row), float_at(call, 1, row));
}

static bool multiply(Call *call)
{
    return each_row(call, multiply_row);
}

static bool multiply_number_row(Call *call, size_t row)
{
    return put_product(call, row, interval_at(call, 1, row), float_at(call, 0, row));
}

static bool multiply_number(Call *call)
{
    return each_row(call, multiply_number_row);
}

static bool divide_row(Call *call, size_t row)
{
    Interval interval = interval_at(call, 0, row);
    double divisor = float_at(call, 1, row);
    if (divisor == 0) {
        return fail_division_by_zero(call, row);
    }
    return put_fractional(call, row, interval.months / divisor, interval.days / divisor,
                          (double)interval.microseconds / divisor);
}

static bool divide(Call *call)
{
    return each_row(call, divide_row);
}

static bool justify_hours_row(Call *call, size_t row)
{
    Interval interval = interval_at(call, 0, row);
    Int128 time = (Int128)interval.days * MICROSECONDS_PER_DAY + interval.microseconds;
    return put_fields(call, row, interval.months, time / MICROSECONDS_PER_DAY,
                      time % MICROSECONDS_PER_DAY);
}

static bool justify_hours(Call *call)
{
    return each_row(call, justify_hours_row);
}

static bool justify_days_row(Call *call, size_t row)
{
    Interval interval = interval_at(call, 0, row);
    int64_t days = (int64_t)interval.months * DAYS_PER_MONTH + interval.days;
    return put_fields(call, row, days / DAYS_PER_MONTH, days % DAYS_PER_MONTH,
                      interval.microseconds);
}

static bool justify_days(Call *call)
{
    return each_row(call, justify_days_row);
}

static bool justify_interval_row(Call *call, size_t row)
{
    Int128 span = interval_span(interval_at(call, 0, row));
    Int128 days = span / MICROSECONDS_PER_DAY;
    return put_fields(call, row, days / DAYS_PER_MONTH, days % DAYS_PER_MONTH,
                      span % MICROSECONDS_PER_DAY);
}

static bool justify_interval(Call *call)
{
    return each_row(call, justify_interval_row);
}

static Int128 saturate(Int128 value, int64_t limit)
{
    if (value > limit) {
        return limit;
    }
    return value < -limit ? -limit : value;
}

/* Intervals that are equal become identical, so they can be hashed: as days and time alone. */
static bool interval_key_row(Call *call, size_t row)
{
    Int128 span = interval_span(interval_at(call, 0, row));
    Int128 days = saturate(span / MICROSECONDS_PER_DAY, INT32_MAX);
    return put_fields(call, row, 0, days, saturate(span - days * MICROSECONDS_PER_DAY, INT64_MAX));
}

static bool interval_key(Call *call)
{
    return each_row(call, interval_key_row);
}

const Signature INTERVAL_SIGNATURES[] = {
    {"+", {INTERVAL, INTERVAL}, TYPE_INTERVAL, add, CAN_FAIL, NULL},
    {"-", {INTERVAL, INTERVAL}, TYPE_INTERVAL, subtract, CAN_FAIL, NULL},
    {"-", {INTERVAL}, TYPE_INTERVAL, negate, CAN_FAIL, NULL},
    {"*", {INTERVAL, DOUBLE}, TYPE_INTERVAL, multiply, CAN_FAIL, NULL},
    {"*", {DOUBLE, INTERVAL}, TYPE_INTERVAL, multiply_number, CAN_FAIL, NULL},
    {"/", {INTERVAL, DOUBLE}, TYPE_INTERVAL, divide, CAN_FAIL, NULL},
    {"justify_hours", {INTERVAL}, TYPE_INTERVAL, justify_hours, CAN_FAIL, NULL},
    {"justify_days", {INTERVAL}, TYPE_INTERVAL, justify_days, CAN_FAIL, NULL},
    {"justify_interval", {INTERVAL}, TYPE_INTERVAL, justify_interval, CAN_FAIL, NULL},
    {"interval_key", {INTERVAL}, TYPE_INTERVAL, interval_key, NEVER_FAILS, NULL},
    {0},
};
