/* date_trunc and date_bin: a time rounded down to the start of its period. */
#include "data/datetime.h"
#include "expr/functions/time_field.h"
#include "expr/functions/zone.h"

static const Recipe ZONE_LAST = {zone_compile, 2, 0};

static bool is_truncatable(TimeField field, TypeKind kind)
{
    return field < UNIT_NONE && (field != UNIT_WEEK || kind != TYPE_INTERVAL);
}

/* Decades start at a year that ends in 0, but centuries and millennia at one that ends in 1. */
static int64_t truncate_date(int64_t days, TimeUnit unit)
{
    if (unit == UNIT_WEEK) {
        return days - date_weekday(days);
    }
    CalendarDate date = calendar_of_date(days);
    int64_t month = date.year * 12 + date.month - 1;
    int64_t origin = unit >= UNIT_CENTURY ? 12 : 0;
    month -= floor_modulo(month - origin, time_unit_length(unit).months);
    return date_of_calendar(
        (CalendarDate){floor_divide(month, 12), (int)floor_modulo(month, 12) + 1, 1});
}

static inline bool put_truncated_timestamp(Call *call, size_t row, TimeField field)
{
    int64_t time = integer_at(call, 1, row);
    if (field < UNIT_DAY) {
        int64_t length = time_unit_length((TimeUnit)field).microseconds;
        return put_integer(call, row, time - floor_modulo(time, length));
    }
    int64_t days = timestamp_date(time);
    days = field == UNIT_DAY ? days : truncate_date(days, (TimeUnit)field);
    return put_timestamp(call, row, (Int128)days * MICROSECONDS_PER_DAY);
}

static bool trunc_timestamp(Call *call)
{
    return each_row_with_field(call, is_truncatable, put_truncated_timestamp);
}

/* A period below a day keeps the offset of the instant, so an hour that repeats is two hours. */
static bool trunc_in_zone_row(Call *call, size_t row, Workbench *bench)
{
    TimeField *field = bench->context;
    if (*field == UNIT_NONE || !call->arguments[0].is_constant) {
        Error error;
        error_clear(&error);
        if (!time_field_find(text_at(call, 0, row), call->result->type, is_truncatable, field,
                             &error)) {
            return fail_with(call, row, &error);
        }
    }
    int64_t instant = integer_at(call, 1, row);
    Int128 local = (Int128)instant + time_zone_offset_at(bench->compiled, instant);
    if (!decimal_is_small(local)) {
        return fail_out_of_range(call, row);
    }
    if (*field < UNIT_DAY) {
        int64_t length = time_unit_length((TimeUnit)*field).microseconds;
        return put_timestamp(call, row, instant - floor_modulo((int64_t)local, length));
    }
    int64_t days = timestamp_date((int64_t)local);
    days = *field == UNIT_DAY ? days : truncate_date(days, (TimeUnit)*field);
    return put_instant_of_local(call, row, bench->compiled, (Int128)days * MICROSECONDS_PER_DAY);
}

static bool trunc_in_zone(Call *call)
{
    TimeField field = UNIT_NONE;
    return each_row_compiled(call, ZONE_LAST, trunc_in_zone_row, &field);
}

static bool prepare_zone(const Preparation *preparation)
{
    return prepare_compiled(preparation, ZONE_LAST);
}

static bool refine_zone(Resolution *resolution)
{
    TimeField field;
    resolution->function->prepare = prepare_zone;
    return time_field_resolve(resolution, is_truncatable, &field);
}

static bool put_truncated_interval(Call *call, size_t row, TimeField field)
{
    Interval interval = interval_at(call, 1, row);
    Interval length = time_unit_length((TimeUnit)field);
    if (length.months != 0) {
        interval = (Interval){.months = interval.months - interval.months % length.months};
    } else if (length.microseconds != 0) {
        interval.microseconds -= interval.microseconds % length.microseconds;
    } else {
        interval.microseconds = 0;
    }
    return put_interval(call, row, interval);
}

static bool trunc_interval(Call *call)
{
    return each_row_with_field(call, is_truncatable, put_truncated_interval);
}

/* The first day of all is a Monday in mid-month, so only months and longer can reach before it. */
static bool refine_unit(Resolution *resolution)
{
    TimeField field;
    if (!time_field_resolve(resolution, is_truncatable, &field)) {
        return false;
    }
    resolution->function->can_fail = field > UNIT_WEEK;
    return true;
}

static bool date_bin_row(Call *call, size_t row)
{
    Interval stride = interval_at(call, 0, row);
    if (stride.months != 0) {
        return call_fail(call, row, SQLSTATE_NOT_SUPPORTED,
                         "the stride of date_bin cannot hold months or years");
    }
    Int128 length = interval_span(stride);
    if (length <= 0 || !decimal_is_small(length)) {
        return call_fail(call, row, SQLSTATE_DATETIME_OVERFLOW, "stride %s",
                         length <= 0 ? "must be greater than zero" : "out of range");
    }
    int64_t time = integer_at(call, 1, row);
    int64_t since_origin;
    if (__builtin_sub_overflow(time, integer_at(call, 2, row), &since_origin)) {
        return fail_out_of_range(call, row);
    }
    return put_timestamp(call, row, (Int128)time - floor_modulo(since_origin, (int64_t)length));
}

static bool date_bin(Call *call)
{
    return each_row(call, date_bin_row);
}

const Signature TRUNCATION_SIGNATURES[] = {
    {"date_trunc", {TEXT, TIMESTAMP}, TYPE_TIMESTAMP, trunc_timestamp, CAN_FAIL, refine_unit},
    {"date_trunc", {TEXT, TIMESTAMPTZ}, TYPE_TIMESTAMPTZ, trunc_timestamp, CAN_FAIL, refine_unit},
    {"date_trunc",
     {TEXT, TIMESTAMPTZ, TEXT},
     TYPE_TIMESTAMPTZ,
     trunc_in_zone,
     CAN_FAIL,
     refine_zone},
    {"date_trunc", {TEXT, INTERVAL}, TYPE_INTERVAL, trunc_interval, CAN_FAIL, refine_unit},
    {"date_bin", {INTERVAL, TIMESTAMP, TIMESTAMP}, TYPE_TIMESTAMP, date_bin, CAN_FAIL, NULL},
    {"date_bin", {INTERVAL, TIMESTAMPTZ, TIMESTAMPTZ}, TYPE_TIMESTAMPTZ, date_bin, CAN_FAIL, NULL},
    {0},
};
