/*
 * The Gregorian calendar, extended backwards, in UTC.
 *
 * Dates and timestamps cover the same days, 4714-11-24 BC to 294246-12-31, so any date is also
 * a timestamp.
 */
#ifndef WEIR_DATA_DATETIME_H
#define WEIR_DATA_DATETIME_H

#include "data/value.h"

#define MICROSECONDS_PER_MINUTE (60 * MICROSECONDS_PER_SECOND)
#define MICROSECONDS_PER_HOUR (60 * MICROSECONDS_PER_MINUTE)

enum {
    DATE_FIRST = -2440588,
    DATE_LAST = 106751981,
    DAYS_PER_MONTH = 30,   /* in an interval */
    DAYS_PER_ERA = 146097, /* 400 years, after which the calendar repeats */
};

typedef struct CalendarDate {
    int64_t year; /* 0 is 1 BC */
    int month;    /* from 1 */
    int day;      /* from 1 */
} CalendarDate;

static inline bool date_is_in_range(int64_t days)
{
    return days >= DATE_FIRST && days <= DATE_LAST;
}

static inline bool timestamp_is_in_range(int64_t microseconds)
{
    return microseconds >= DATE_FIRST * MICROSECONDS_PER_DAY &&
           microseconds < (DATE_LAST + 1) * MICROSECONDS_PER_DAY;
}

/* `divisor` is above zero. */
static inline int64_t floor_divide(int64_t dividend, int64_t divisor)
{
    return dividend / divisor - (dividend % divisor < 0);
}

static inline int64_t floor_modulo(int64_t dividend, int64_t divisor)
{
    int64_t remainder = dividend % divisor;
    return remainder < 0 ? remainder + divisor : remainder;
}

static inline int64_t timestamp_date(int64_t microseconds)
{
    return floor_divide(microseconds, MICROSECONDS_PER_DAY);
}

static inline int64_t timestamp_time_of_day(int64_t microseconds)
{
    return floor_modulo(microseconds, MICROSECONDS_PER_DAY);
}

static inline int calendar_month_length(int64_t year, int month)
{
    if (month == 2) {
        return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0) ? 29 : 28;
    }
    return 30 + (month + month / 8) % 2;
}

static inline bool calendar_is_valid(CalendarDate date)
{
    return date.month >= 1 && date.month <= 12 && date.day >= 1 &&
           (date.day <= 28 || date.day <= calendar_month_length(date.year, date.month));
}

/* The year is within 2 to the 40 of zero. */
static inline int64_t date_of_calendar(CalendarDate date)
{
    /* Years start in March, which puts the leap day last, and far enough back to be unsigned. */
    const int64_t eras_back = INT64_C(1) << 32;
    const int64_t epoch = eras_back * DAYS_PER_ERA + 719468;
    uint64_t year = (uint64_t)(date.year + eras_back * 400 - (date.month <= 2));
    uint32_t month = (uint32_t)(date.month <= 2 ? date.month + 9 : date.month - 3);
    uint64_t before_month = year * 365 + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5;
    return (int64_t)before_month + date.day - 1 - epoch;
}

/* Safe for any number of days. */
CalendarDate calendar_of_date(int64_t days);

/* Monday is 0. */
static inline int date_weekday(int64_t days)
{
    return (int)floor_modulo(days + 3, 7);
}

/* To the precision of the type. False if that carries it out of range. */
bool timestamp_round(Type type, int64_t *microseconds);

/* Adds months, keeping to the month's end, then days, then time. False if out of range. */
bool timestamp_add(int64_t timestamp, Interval interval, int64_t *result);

/* False if a field does not fit. */
bool interval_of(Int128 months, Int128 days, Int128 microseconds, Interval *interval);

/* The same, where the fraction of the months spills into days, and that of the days into time. */
bool interval_of_fractions(double months, double days, double microseconds, Interval *interval);

#endif
