/* to_date and to_timestamp of a text: the parts that a template reads, put together. */
#include "data/datetime_forms.h"
#include "expr/functions/signature.h"
#include "expr/functions/time_reading.h"

static const Recipe TEMPLATE_SECOND = {time_template_compile, 1, 0};

/* 0 is 1 BC, which is also the year of a text that names none. */
static int64_t settle_year(const TimeParts *parts)
{
    int64_t sign = parts->values[PART_ERA] != 0 ? -1 : 1;
    int64_t year = parts->values[PART_YEAR];
    int64_t century = parts->values[PART_CENTURY] * sign;
    if (century == 0 || (year != 0 && parts->year_width > 2)) {
        return year * sign + (year * sign < 0);
    }
    if (year == 0) {
        return century > 0 ? century * 100 - 99 : century * 100 + 1;
    }
    int64_t within = year % 100 == 0 ? 100 : year % 100;
    return century > 0 ? (century - 1) * 100 + within : (century + 1) * 100 - within + 1;
}

/* The date that a Julian day, a week or a day of the year gives. Else it is 1 January. */
static bool settle_counted_date(const TimeParts *parts, CalendarDate *date)
{
    const int64_t *values = parts->values;
    int64_t week = values[PART_WEEK_OF_YEAR];
    int64_t day = week != 0 ? week * 7 - 6 : values[PART_DAY_OF_YEAR];
    *date = values[PART_JULIAN_DAY] != 0 ? calendar_of_date(DATE_FIRST + values[PART_JULIAN_DAY])
                                         : (CalendarDate){settle_year(parts), 1, 1};
    if (day == 0) {
        return true;
    }
    int64_t year = date->year;
    if (parts->is_iso) {
        if (week != 0 && values[PART_WEEKDAY] != 0) {
            day += values[PART_WEEKDAY] > 1 ? values[PART_WEEKDAY] - 2 : 6;
        }
        *date = calendar_of_date(iso_year_start(year) + day - 1);
        return true;
    }
    *date = calendar_of_date(date_of_calendar((CalendarDate){year, 1, 1}) + day - 1);
    return date->year == year;
}

static bool settle_date(const TimeParts *parts, int64_t *days)
{
    const int64_t *values = parts->values;
    CalendarDate date;
    int64_t day =
        values[PART_WEEK_OF_MONTH] != 0 ? values[PART_WEEK_OF_MONTH] * 7 - 6 : values[PART_DAY];
    if (!settle_counted_date(parts, &date) || day < 0 || day > 31) {
        return false;
    }
    date.month = values[PART_MONTH] != 0 ? (int)values[PART_MONTH] : date.month;
    date.day = day != 0 ? (int)day : date.day;
    if (!calendar_is_valid(date)) {
        return false;
    }
    *days = date_of_calendar(date);
    return date_is_in_range(*days);
}

static bool is_below(int64_t value, int64_t limit)
{
    return value >= 0 && value < limit;
}

/* Since midnight in UTC. */
static bool settle_time(const TimeParts *parts, int64_t *microseconds)
{
    const int64_t *values = parts->values;
    int64_t of_day = values[PART_SECOND_OF_DAY];
    int64_t hour = values[PART_HOUR] != 0 ? values[PART_HOUR] : of_day / 3600;
    int64_t minute = values[PART_MINUTE] != 0 ? values[PART_MINUTE] : of_day / 60 % 60;
    int64_t second = values[PART_SECOND] != 0 ? values[PART_SECOND] : of_day % 60;
    int64_t fraction = values[PART_FRACTION] + values[PART_ROUNDED_FRACTION];
    if (parts->is_half_day) {
        hour = hour % 12 + values[PART_HALF_DAY] * 12;
    }
    if (!is_below(hour, 24) || !is_below(minute, 60) || !is_below(second, 60) ||
        !is_below(fraction, MICROSECONDS_PER_SECOND) ||
        !is_below(values[PART_ZONE_HOURS], OFFSET_MAX_HOURS + 1) ||
        !is_below(values[PART_ZONE_MINUTES], 60)) {
        return false;
    }
    int64_t offset = values[PART_ZONE_HOURS] * 60 + values[PART_ZONE_MINUTES];
    minute += parts->zone_is_west ? offset : -offset;
    int64_t step = parts->fraction_width == 0
                       ? 1
                       : (int64_t)DIGIT_POWERS[FRACTION_WIDTH - parts->fraction_width];
    *microseconds = (hour * 3600 + minute * 60 + second) * MICROSECONDS_PER_SECOND +
                    (fraction + step / 2) / step * step;
    return true;
}

static bool check_parts(const TimeParts *parts, Error *error)
{
    const int64_t *values = parts->values;
    if (parts->is_half_day && (values[PART_HOUR] < 1 || values[PART_HOUR] > 12)) {
        return error_set(error, SQLSTATE_INVALID_DATETIME,
                         "hour \"%d\" is invalid for the 12-hour clock; HH24 reads the 24-hour one",
                         (int)values[PART_HOUR]);
    }
    bool counts_days =
        values[PART_DAY_OF_YEAR] != 0 || (values[PART_WEEK_OF_YEAR] != 0 && !parts->is_iso);
    if (counts_days && values[PART_YEAR] == 0 && values[PART_CENTURY] == 0) {
        return error_set(error, SQLSTATE_INVALID_DATETIME,
                         "cannot calculate day of year without year information");
    }
    return true;
}

static bool from_text_row(Call *call, size_t row, Workbench *bench)
{
    Text text = text_at(call, 0, row);
    TimeParts parts = {0};
    Error error;
    error_clear(&error);
    if (!time_parts_read(text, bench->compiled, &parts, &error) || !check_parts(&parts, &error)) {
        return fail_with(call, row, &error);
    }
    int64_t days;
    int64_t time;
    if (!settle_date(&parts, &days) || !settle_time(&parts, &time)) {
        return call_fail(call, row, SQLSTATE_DATETIME_OVERFLOW,
                         "date/time field value out of range: \"%s\"",
                         excerpt_of(text.bytes, text.length).text);
    }
    return call->result->type.kind == TYPE_DATE
               ? put_integer(call, row, days)
               : put_timestamp(call, row, (Int128)days * MICROSECONDS_PER_DAY + time);
}

static bool from_text(Call *call)
{
    return each_row_compiled(call, TEMPLATE_SECOND, from_text_row, NULL);
}

static bool prepare(const Preparation *preparation)
{
    return prepare_compiled(preparation, TEMPLATE_SECOND);
}

static bool refine(Resolution *resolution)
{
    resolution->function->prepare = prepare;
    return true;
}

const Signature TIME_FROM_TEXT_SIGNATURES[] = {
    {"to_date", {TEXT, TEXT}, TYPE_DATE, from_text, CAN_FAIL, refine},
    {"to_timestamp", {TEXT, TEXT}, TYPE_TIMESTAMPTZ, from_text, CAN_FAIL, refine},
    {0},
};
