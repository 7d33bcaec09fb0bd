/* Arithmetic on dates and timestamps, and the functions that make them. */
#include <inttypes.h>
#include <math.h>

#include "data/datetime_forms.h"
#include "expr/functions/signature.h"
#include "expr/functions/zone.h"

static inline bool put_date(Call *call, size_t row, Int128 days)
{
    if (!decimal_is_small(days) || !date_is_in_range((int64_t)days)) {
        return fail_out_of_range(call, row);
    }
    return put_integer(call, row, (int64_t)days);
}

static bool add_days_row(Call *call, size_t row)
{
    return put_date(call, row, (Int128)integer_at(call, 0, row) + integer_at(call, 1, row));
}

static bool add_days(Call *call)
{
    return each_row(call, add_days_row);
}

static bool subtract_days_row(Call *call, size_t row)
{
    return put_date(call, row, (Int128)integer_at(call, 0, row) - integer_at(call, 1, row));
}

static bool subtract_days(Call *call)
{
    return each_row(call, subtract_days_row);
}

static bool days_between_row(Call *call, size_t row)
{
    return put_integer(call, row, integer_at(call, 0, row) - integer_at(call, 1, row));
}

static bool days_between(Call *call)
{
    return each_row(call, days_between_row);
}

static inline bool put_moved(Call *call, size_t row, int64_t timestamp, Interval interval)
{
    if (interval.months == 0) {
        Int128 days = (Int128)interval.days * MICROSECONDS_PER_DAY;
        return put_timestamp(call, row, days + interval.microseconds + timestamp);
    }
    int64_t moved;
    if (!timestamp_add(timestamp, interval, &moved)) {
        return fail_out_of_range(call, row);
    }
    return put_integer(call, row, moved);
}

static bool add_interval_row(Call *call, size_t row)
{
    return put_moved(call, row, integer_at(call, 0, row), interval_at(call, 1, row));
}

static bool add_interval(Call *call)
{
    return each_row(call, add_interval_row);
}

static bool add_to_interval_row(Call *call, size_t row)
{
    return put_moved(call, row, integer_at(call, 1, row), interval_at(call, 0, row));
}

static bool add_to_interval(Call *call)
{
    return each_row(call, add_to_interval_row);
}

static bool subtract_interval_row(Call *call, size_t row)
{
    Interval interval = interval_at(call, 1, row);
    if (!interval_of(-(Int128)interval.months, -(Int128)interval.days,
                     -(Int128)interval.microseconds, &interval)) {
        return fail_out_of_range(call, row);
    }
    return put_moved(call, row, integer_at(call, 0, row), interval);
}

static bool subtract_interval(Call *call)
{
    return each_row(call, subtract_interval_row);
}

/*
 * The result has the type of the operand that is not the interval; a date counts as its midnight.
 */
static bool refine_move(Resolution *resolution)
{
    Argument *moved = &resolution->arguments[resolution->arguments[0].type.kind == TYPE_INTERVAL];
    if (moved->type.kind == TYPE_DATE) {
        moved->type = type_of(TYPE_TIMESTAMP);
    }
    resolution->function->result = moved->type;
    return true;
}

static bool time_between_row(Call *call, size_t row)
{
    int64_t difference;
    if (__builtin_sub_overflow(integer_at(call, 0, row), integer_at(call, 1, row), &difference)) {
        return fail_out_of_range(call, row);
    }
    Interval interval = {
        .days = (int32_t)(difference / MICROSECONDS_PER_DAY),
        .microseconds = difference % MICROSECONDS_PER_DAY,
    };
    return put_interval(call, row, interval);
}

static bool time_between(Call *call)
{
    return each_row(call, time_between_row);
}

static bool to_timestamp_row(Call *call, size_t row)
{
    double seconds = float_at(call, 0, row);
    if (!isfinite(seconds) || fabs(seconds) > 0x1p62) {
        return fail_out_of_range(call, row);
    }
    double whole = trunc(seconds);
    int64_t fraction = (int64_t)rint((seconds - whole) * MICROSECONDS_PER_SECOND);
    return put_timestamp(call, row, (Int128)(int64_t)whole * MICROSECONDS_PER_SECOND + fraction);
}

static bool to_timestamp(Call *call)
{
    return each_row(call, to_timestamp_row);
}

/* From the first three arguments. A negative year is before Christ. */
static bool read_date(const Call *call, size_t row, int64_t *days)
{
    int64_t year = integer_at(call, 0, row);
    int64_t month = integer_at(call, 1, row);
    int64_t day = integer_at(call, 2, row);
    if (year == 0 || !integer_fits(year, TYPE_INTEGER) || !integer_fits(month, TYPE_INTEGER) ||
        !integer_fits(day, TYPE_INTEGER)) {
        return false;
    }
    CalendarDate date = {year < 0 ? year + 1 : year, (int)month, (int)day};
    if (!calendar_is_valid(date)) {
        return false;
    }
    *days = date_of_calendar(date);
    return true;
}

static bool fail_date_fields(Call *call, size_t row)
{
    return call_fail(call, row, SQLSTATE_DATETIME_OVERFLOW,
                     "date field value out of range: %" PRId64 "-%02" PRId64 "-%02" PRId64,
                     integer_at(call, 0, row), integer_at(call, 1, row), integer_at(call, 2, row));
}

static bool make_date_row(Call *call, size_t row)
{
    int64_t days;
    return read_date(call, row, &days) ? put_date(call, row, days) : fail_date_fields(call, row);
}

static bool make_date(Call *call)
{
    return each_row(call, make_date_row);
}

static bool read_time(const Call *call, size_t row, int64_t *microseconds)
{
    int64_t hour = integer_at(call, 3, row);
    int64_t minute = integer_at(call, 4, row);
    double second = float_at(call, 5, row);
    if (hour < 0 || hour > 24 || minute < 0 || minute > 59 || !(second >= 0 && second <= 60)) {
        return false;
    }
    *microseconds = hour * MICROSECONDS_PER_HOUR + minute * MICROSECONDS_PER_MINUTE +
                    (int64_t)rint(second * MICROSECONDS_PER_SECOND);
    return *microseconds <= MICROSECONDS_PER_DAY;
}

/* `zone` may be NULL. */
static bool put_made_timestamp(Call *call, size_t row, const TimeZone *zone)
{
    int64_t days;
    int64_t time;
    if (!read_date(call, row, &days)) {
        return fail_date_fields(call, row);
    }
    if (!read_time(call, row, &time)) {
        return call_fail(call, row, SQLSTATE_DATETIME_OVERFLOW,
                         "time field value out of range: %" PRId64 ":%02" PRId64 ":%02g",
                         integer_at(call, 3, row), integer_at(call, 4, row),
                         float_at(call, 5, row));
    }
    Int128 local = (Int128)days * MICROSECONDS_PER_DAY + time;
    return zone == NULL ? put_timestamp(call, row, local)
                        : put_instant_of_local(call, row, zone, local);
}

static bool make_timestamp_row(Call *call, size_t row)
{
    return put_made_timestamp(call, row, NULL);
}

static bool make_timestamp(Call *call)
{
    return each_row(call, make_timestamp_row);
}

/* Here an offset such as +02 is east of UTC, as it is in the text of a timestamp. */
static const void *compile_zone_or_offset(Text name, Text options, Arena *arena, Error *error)
{
    char first = name.length == 0 ? '\0' : name.bytes[0];
    if (first != '+' && first != '-' && !is_digit(first)) {
        return zone_compile(name, options, arena, error);
    }
    int64_t offset;
    if (!datetime_parse_offset(name.bytes, name.length, &offset)) {
        error_set(error, SQLSTATE_INVALID_PARAMETER, "invalid time zone offset \"%s\"",
                  excerpt_of(name.bytes, name.length).text);
        error_hint(error, "write a sign and at most %d hours, as in '+02:00'", OFFSET_MAX_HOURS);
        return NULL;
    }
    TimeZone *zone = arena_allocate(arena, sizeof *zone);
    if (zone != NULL) {
        time_zone_fix(zone, offset);
    }
    return zone;
}

static const Recipe ZONE_LAST = {compile_zone_or_offset, 6, 0};

static bool make_in_zone_row(Call *call, size_t row, Workbench *bench)
{
    return put_made_timestamp(call, row, bench->compiled);
}

static bool make_in_zone(Call *call)
{
    return each_row_compiled(call, ZONE_LAST, make_in_zone_row, NULL);
}

static bool prepare_zone(const Preparation *preparation)
{
    return prepare_compiled(preparation, ZONE_LAST);
}

static bool refine_zone(Resolution *resolution)
{
    resolution->function->prepare = prepare_zone;
    return true;
}

const Signature TIMESTAMP_SIGNATURES[] = {
    {"+", {DATETIMES, INTERVAL}, WIDEST, add_interval, CAN_FAIL, refine_move},
    {"+", {INTERVAL, DATETIMES}, WIDEST, add_to_interval, CAN_FAIL, refine_move},
    {"-", {DATETIMES, INTERVAL}, WIDEST, subtract_interval, CAN_FAIL, refine_move},
    {"+", {DATE, INTEGERS}, TYPE_DATE, add_days, CAN_FAIL, NULL},
    {"+", {INTEGERS, DATE}, TYPE_DATE, add_days, CAN_FAIL, NULL},
    {"-", {DATE, INTEGERS}, TYPE_DATE, subtract_days, CAN_FAIL, NULL},
    {"-", {DATE, DATE}, TYPE_INTEGER, days_between, NEVER_FAILS, NULL},
    {"-", {TIMESTAMPS, TIMESTAMPS}, TYPE_INTERVAL, time_between, CAN_FAIL, NULL},
    {"to_timestamp", {DOUBLE}, TYPE_TIMESTAMPTZ, to_timestamp, CAN_FAIL, NULL},
    {"make_date", {INTEGERS, INTEGERS, INTEGERS}, TYPE_DATE, make_date, CAN_FAIL, NULL},
    {"make_timestamp",
     {INTEGERS, INTEGERS, INTEGERS, INTEGERS, INTEGERS, DOUBLE},
     TYPE_TIMESTAMP,
     make_timestamp,
     CAN_FAIL,
     NULL},
    {"make_timestamptz",
     {INTEGERS, INTEGERS, INTEGERS, INTEGERS, INTEGERS, DOUBLE},
     TYPE_TIMESTAMPTZ,
     make_timestamp,
     CAN_FAIL,
     NULL},
    {"make_timestamptz",
     {INTEGERS, INTEGERS, INTEGERS, INTEGERS, INTEGERS, DOUBLE, TEXT},
     TYPE_TIMESTAMPTZ,
     make_in_zone,
     CAN_FAIL,
     refine_zone},
    {0},
};
