/* extract, which gives a field of a time as a DECIMAL, and date_part, which gives a float. */
#include "data/datetime.h"
#include "expr/functions/time_field.h"

enum {
    FINEST_SCALE = 6,
    MOST_WHOLE_DIGITS = 17, /* of the seconds in the longest interval */
    THURSDAY = 3,
};

#define MICROSECONDS_PER_YEAR (MICROSECONDS_PER_DAY * 1461 / 4)

static bool is_extractable(TimeField field, TypeKind kind)
{
    if (field == FIELD_TIME_ZONE || field == FIELD_JULIAN) {
        return field == FIELD_TIME_ZONE ? kind == TYPE_TIMESTAMPTZ : kind == TYPE_DATE;
    }
    if (kind == TYPE_INTERVAL) {
        return field <= FIELD_EPOCH && field != UNIT_WEEK;
    }
    return kind != TYPE_DATE || field >= UNIT_DAY;
}

static inline int field_scale(TimeField field, TypeKind kind)
{
    if (field == UNIT_SECOND || (field == FIELD_EPOCH && kind != TYPE_DATE)) {
        return FINEST_SCALE;
    }
    return field == UNIT_MILLISECOND ? 3 : 0;
}

static inline int64_t field_of_time(int64_t microseconds, TimeField field)
{
    if (field == UNIT_HOUR) {
        return microseconds / MICROSECONDS_PER_HOUR;
    }
    if (field == UNIT_MINUTE) {
        return microseconds / MICROSECONDS_PER_MINUTE % 60;
    }
    return microseconds % MICROSECONDS_PER_MINUTE;
}

/* Years, centuries and millennia count from 1, and back from -1. */
static int64_t ordinal_period(int64_t year, int64_t length)
{
    int64_t period = floor_divide(year - 1, length);
    return period < 0 ? period : period + 1;
}

static int64_t day_of_year(int64_t days)
{
    return days - date_of_calendar((CalendarDate){calendar_of_date(days).year, 1, 1}) + 1;
}

/* An ISO week belongs to the year that holds its Thursday. */
static int64_t thursday_of_week(int64_t days)
{
    return days - date_weekday(days) + THURSDAY;
}

static int64_t field_of_date(int64_t days, TimeField field)
{
    CalendarDate date = calendar_of_date(days);
    switch (field) {
    case UNIT_DAY:
        return date.day;
    case UNIT_WEEK:
        return (day_of_year(thursday_of_week(days)) + 6) / 7;
    case UNIT_MONTH:
        return date.month;
    case UNIT_QUARTER:
        return (date.month + 2) / 3;
    case UNIT_YEAR:
        return ordinal_period(date.year, 1);
    case UNIT_DECADE:
        return floor_divide(date.year, 10);
    case UNIT_CENTURY:
        return ordinal_period(date.year, 100);
    case UNIT_MILLENNIUM:
        return ordinal_period(date.year, 1000);
    case FIELD_EPOCH:
        return days * (MICROSECONDS_PER_DAY / MICROSECONDS_PER_SECOND);
    case FIELD_DAY_OF_WEEK:
        return (date_weekday(days) + 1) % 7;
    case FIELD_ISO_DAY_OF_WEEK:
        return date_weekday(days) + 1;
    case FIELD_DAY_OF_YEAR:
        return day_of_year(days);
    case FIELD_ISO_YEAR:
        return ordinal_period(calendar_of_date(thursday_of_week(days)).year, 1);
    case FIELD_JULIAN:
        return days - DATE_FIRST;
    default: /* the offset from UTC */
        return 0;
    }
}

static inline int64_t field_of_timestamp(int64_t microseconds, TimeField field)
{
    if (field < UNIT_DAY) {
        return field_of_time(timestamp_time_of_day(microseconds), field);
    }
    return field == FIELD_EPOCH ? microseconds : field_of_date(timestamp_date(microseconds), field);
}

static Int128 field_of_interval(Interval interval, TimeField field)
{
    int64_t years = interval.months / 12;
    interval.months %= 12;
    switch (field) {
    case FIELD_EPOCH:
        return (Int128)years * MICROSECONDS_PER_YEAR + interval_span(interval);
    case UNIT_MILLENNIUM:
        return years / 1000;
    case UNIT_CENTURY:
        return years / 100;
    case UNIT_DECADE:
        return years / 10;
    case UNIT_YEAR:
        return years;
    case UNIT_QUARTER:
        return interval.months / 3 + 1;
    case UNIT_MONTH:
        return interval.months;
    case UNIT_DAY:
        return interval.days;
    default:
        return field_of_time(interval.microseconds, field);
    }
}

static inline bool put_field(Call *call, size_t row, TimeField field)
{
    TypeKind kind = call->arguments[1].type.kind;
    Int128 value;
    if (kind == TYPE_INTERVAL) {
        value = field_of_interval(interval_at(call, 1, row), field);
    } else if (kind == TYPE_DATE) {
        value = field_of_date(integer_at(call, 1, row), field);
    } else {
        value = field_of_timestamp(integer_at(call, 1, row), field);
    }

    int scale = field_scale(field, kind);
    if (call->result->type.kind == TYPE_DOUBLE) {
        return put_float(call, row, decimal_to_double(value, scale));
    }
    return put_decimal(call, row, value * DECIMAL_POWERS[call->result->type.scale - scale]);
}

static bool extract(Call *call)
{
    return each_row_with_field(call, is_extractable, put_field);
}

static bool refine_field(Resolution *resolution)
{
    TimeField field;
    if (!time_field_resolve(resolution, is_extractable, &field)) {
        return false;
    }
    Function *function = resolution->function;
    function->can_fail = field == UNIT_NONE;
    if (function->result.kind == TYPE_DECIMAL && field != UNIT_NONE) {
        int scale = field_scale(field, resolution->arguments[1].type.kind);
        function->result = type_decimal_with_room(MOST_WHOLE_DIGITS, scale, false);
    }
    return true;
}

const Signature EXTRACT_SIGNATURES[] = {
    {"extract", {TEXT, DATETIMES}, TYPE_DECIMAL, extract, CAN_FAIL, refine_field},
    {"extract", {TEXT, INTERVAL}, TYPE_DECIMAL, extract, CAN_FAIL, refine_field},
    {"date_part", {TEXT, TIMESTAMPS}, TYPE_DOUBLE, extract, CAN_FAIL, refine_field},
    {"date_part", {TEXT, INTERVAL}, TYPE_DOUBLE, extract, CAN_FAIL, refine_field},
    {0},
};
