/* Stretches of time: the age of one time at another, whether two overlap, and making one. */
#include <math.h>

#include "expr/functions/kernel.h"
#include "expr/functions/signature.h"

enum {
    SECONDS_ARGUMENT = 6,
};

/* Field by field. A borrowed month is as long as that of the earlier time. */
static bool age_row(Call *call, size_t row)
{
    int sign = integer_at(call, 0, row) < integer_at(call, 1, row) ? -1 : 1;
    int64_t later = integer_at(call, sign < 0, row);
    int64_t earlier = integer_at(call, sign > 0, row);
    CalendarDate end = calendar_of_date(timestamp_date(later));
    CalendarDate start = calendar_of_date(timestamp_date(earlier));

    int64_t time = timestamp_time_of_day(later) - timestamp_time_of_day(earlier);
    int days = end.day - start.day - (time < 0);
    int months = (int)(end.year - start.year) * 12 + end.month - start.month - (days < 0);
    time += time < 0 ? MICROSECONDS_PER_DAY : 0;
    days += days < 0 ? calendar_month_length(start.year, start.month) : 0;
    return put_interval(
        call, row,
        (Interval){.months = sign * months, .days = sign * days, .microseconds = sign * time});
}

static bool age(Call *call)
{
    return each_row(call, age_row);
}

/* With one end unknown, the known one is its start. */
typedef struct Period {
    int64_t start;
    int64_t end;
    int known_count;
} Period;

/* From two arguments: both ends, or an end and a length. False if the other is out of range. */
static bool read_period(const Call *call, size_t first, size_t row, Period *period)
{
    bool has_one = !vector_is_null(&call->arguments[first], row);
    bool has_other = !vector_is_null(&call->arguments[first + 1], row);
    int64_t one = integer_at(call, first, row);
    int64_t other = 0;
    if (call->arguments[first + 1].type.kind != TYPE_INTERVAL) {
        other = integer_at(call, first + 1, row);
    } else if (!has_one) {
        has_other = false;
    } else if (!timestamp_add(one, interval_at(call, first + 1, row), &other)) {
        return false;
    }
    bool is_reversed = !has_one || (has_other && other < one);
    *period = (Period){is_reversed ? other : one, is_reversed ? one : other, has_one + has_other};
    return true;
}

static bool overlaps_row(Call *call, size_t row)
{
    Period left;
    Period right;
    if (!read_period(call, 0, row, &left) || !read_period(call, 2, row, &right)) {
        return call_fail(call, row, SQLSTATE_DATETIME_OVERFLOW, "timestamp out of range");
    }
    Period first = left.start < right.start ? left : right;
    Period second = left.start < right.start ? right : left;
    if (first.known_count == 2 && second.known_count == 2) {
        return put_integer(call, row, second.start == first.start || second.start < first.end);
    }
    bool starts_inside = first.known_count == 2 && second.known_count == 1 &&
                         second.start > first.start && second.start < first.end;
    return starts_inside ? put_integer(call, row, true) : call_set_null(call, row);
}

static bool overlaps(Call *call)
{
    return each_row(call, overlaps_row);
}

/* Years, months, weeks, days, hours, minutes and seconds, of which the last may be left out. */
static bool make_interval_row(Call *call, size_t row)
{
    Int128 fields[SECONDS_ARGUMENT] = {0};
    for (size_t i = 0; i < call->argument_count && i < SECONDS_ARGUMENT; i++) {
        fields[i] = integer_at(call, i, row);
    }
    double seconds =
        call->argument_count > SECONDS_ARGUMENT ? float_at(call, SECONDS_ARGUMENT, row) : 0;
    double fraction = rint(seconds * MICROSECONDS_PER_SECOND);
    Interval interval;
    if (!(fabs(fraction) < 0x1p63) ||
        !interval_of(fields[0] * 12 + fields[1], fields[2] * 7 + fields[3],
                     (fields[4] * 60 + fields[5]) * MICROSECONDS_PER_MINUTE + (int64_t)fraction,
                     &interval)) {
        return fail_out_of_range(call, row);
    }
    return put_interval(call, row, interval);
}

static bool make_interval(Call *call)
{
    return each_row(call, make_interval_row);
}

/* No date, timestamp or interval is infinite. */
static bool is_finite_row(Call *call, size_t row)
{
    return put_integer(call, row, true);
}

static bool is_finite(Call *call)
{
    return each_row(call, is_finite_row);
}

const Signature PERIOD_SIGNATURES[] = {
    {"age", {TIMESTAMPS, TIMESTAMPS}, TYPE_INTERVAL, age, NEVER_FAILS, NULL},
    {"overlaps",
     {TIMESTAMPS, TIMESTAMPS | INTERVAL, TIMESTAMPS, TIMESTAMPS | INTERVAL},
     TYPE_BOOLEAN,
     overlaps,
     CAN_FAIL | TAKES_NULLS,
     NULL},
    {"make_interval", {0}, TYPE_INTERVAL, make_interval, NEVER_FAILS, NULL},
    {"make_interval", {INTEGERS}, TYPE_INTERVAL, make_interval, CAN_FAIL, NULL},
    {"make_interval",
     {INTEGERS, INTEGERS, INTEGERS, INTEGERS, INTEGERS, INTEGERS, DOUBLE},
     TYPE_INTERVAL,
     make_interval,
     CAN_FAIL | OPTIONAL_AFTER_TWO,
     NULL},
    {"isfinite", {DATETIMES | INTERVAL}, TYPE_BOOLEAN, is_finite, NEVER_FAILS, NULL},
    {0},
};
