/* Instants on a query's clock. */
#ifndef WEIR_DATA_TIME_H
#define WEIR_DATA_TIME_H

#include <stdint.h>

/*
 * A count of ticks. Rows have times within ±TIME_LIMIT, and no length is above TIME_LIMIT / 2,
 * so a time plus a range, rounded up to a period, is never more than saturated.
 */
typedef int64_t Time;

#define TIME_LIMIT (INT64_C(1) << 62)
#define TIME_BEFORE_ALL INT64_MIN
#define TIME_NEVER INT64_MAX

static inline Time time_min(Time left, Time right)
{
    return left < right ? left : right;
}

static inline Time time_max(Time left, Time right)
{
    return left > right ? left : right;
}

/* Saturates. */
static inline Time time_add(Time time, int64_t ticks)
{
    Time sum;
    if (__builtin_add_overflow(time, ticks, &sum)) {
        return ticks > 0 ? TIME_NEVER : TIME_BEFORE_ALL;
    }
    return sum;
}

/* The longest length that divides both. */
static inline int64_t time_common_divisor(int64_t left, int64_t right)
{
    return right == 0 ? left : time_common_divisor(right, left % right);
}

/* The first multiple of `period` at or after `time`. */
static inline Time time_round_up(Time time, int64_t period)
{
    int64_t remainder = time % period;
    return remainder > 0 ? time_add(time, period - remainder) : time - remainder;
}

#endif
