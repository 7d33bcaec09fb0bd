#include "data/datetime.h"

#include <math.h>

CalendarDate calendar_of_date(int64_t days)
{
    /* Eras start on 1 March; the one that holds the epoch began in 1600. */
    const uint32_t epoch_in_era = 135080;
    uint32_t shifted = (uint32_t)floor_modulo(days, DAYS_PER_ERA) + epoch_in_era;
    int64_t first_year = 1600 + 400 * floor_divide(days, DAYS_PER_ERA);

    /* Counting in quarter days spreads the leap days evenly over centuries, then over years. */
    uint32_t century = (4 * shifted + 3) / DAYS_PER_ERA;
    uint32_t quarters = (4 * shifted + 3) % DAYS_PER_ERA | 3;
    uint32_t year = 100 * century + quarters / 1461;
    uint32_t day_of_year = quarters % 1461 / 4;
    uint32_t month = (5 * day_of_year + 2) / 153;

    return (CalendarDate){
        .year = first_year + year + (month >= 10),
        .month = (int)(month >= 10 ? month - 9 : month + 3),
        .day = (int)(day_of_year - (153 * month + 2) / 5 + 1),
    };
}

static int64_t date_add_months(int64_t days, int64_t months)
{
    CalendarDate date = calendar_of_date(days);
    int64_t month = date.month - 1 + months;
    date.year += floor_divide(month, 12);
    date.month = (int)floor_modulo(month, 12) + 1;
    int length = calendar_month_length(date.year, date.month);
    date.day = date.day < length ? date.day : length;
    return date_of_calendar(date);
}

bool timestamp_round(Type type, int64_t *microseconds)
{
    static const int64_t units[SECOND_DIGITS + 1] = {1, 10, 100, 1000, 10000, 100000, 1000000};

    /* PostgreSQL rounds a half away from its own epoch, the start of the year 2000. */
    const int64_t epoch = 10957 * MICROSECONDS_PER_DAY;
    int64_t unit = units[type.length];
    int64_t half = *microseconds >= epoch ? unit / 2 : (unit - 1) / 2;
    *microseconds = floor_divide(*microseconds + half, unit) * unit;
    return timestamp_is_in_range(*microseconds);
}

bool timestamp_add(int64_t timestamp, Interval interval, int64_t *result)
{
    int64_t days = interval.days;
    if (interval.months != 0) {
        int64_t date = timestamp_date(timestamp);
        days += date_add_months(date, interval.months) - date;
    }
    Int128 sum = (Int128)days * MICROSECONDS_PER_DAY + timestamp + interval.microseconds;
    *result = (int64_t)sum;
    return sum == *result && timestamp_is_in_range(*result);
}

bool interval_of(Int128 months, Int128 days, Int128 microseconds, Interval *interval)
{
    *interval = (Interval){
        .microseconds = (int64_t)microseconds,
        .days = (int32_t)days,
        .months = (int32_t)months,
    };
    return interval->months == months && interval->days == days &&
           interval->microseconds == microseconds;
}

/* Hides a float's error, so that a third of three days is a day and not a hair less. */
static double round_to_millionths(double value)
{
    return rint(value * 1e6) / 1e6;
}

bool interval_of_fractions(double months, double days, double microseconds, Interval *interval)
{
    const double days_per_month = 30;
    const double seconds_per_day = 86400;
    double spilled_days = round_to_millionths((months - trunc(months)) * days_per_month);
    double fraction = days - trunc(days) + spilled_days - trunc(spilled_days);
    double seconds = round_to_millionths(fraction * seconds_per_day);
    double carried_days = trunc(seconds / seconds_per_day);

    days = trunc(days) + trunc(spilled_days) + carried_days;
    double time =
        rint(microseconds + (seconds - carried_days * seconds_per_day) * MICROSECONDS_PER_SECOND);
    return fabs(months) < 0x1p63 && fabs(days) < 0x1p63 && fabs(time) < 0x1p63 &&
           interval_of((int64_t)months, (int64_t)days, (int64_t)time, interval);
}
