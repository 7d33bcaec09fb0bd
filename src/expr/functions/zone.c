/* AT TIME ZONE: from an instant to the time on a zone's clocks, and back. */
#include "expr/functions/zone.h"

#include "expr/functions/signature.h"

static const Recipe ZONE_FIRST = {zone_compile, 0, 0};

const void *zone_compile(Text name, Text options, Arena *arena, Error *error)
{
    (void)options;
    TimeZone *zone = arena_allocate(arena, sizeof *zone);
    if (zone == NULL || time_zone_load(name.bytes, name.length, zone)) {
        return zone;
    }
    error_set(error, SQLSTATE_INVALID_PARAMETER, "time zone \"%s\" not recognized",
              excerpt_of(name.bytes, name.length).text);
    error_hint(error, "write a name such as 'Europe/Paris'; the tzdata package holds them");
    return NULL;
}

bool put_instant_of_local(Call *call, size_t row, const TimeZone *zone, Int128 local)
{
    if (!decimal_is_small(local)) {
        return fail_out_of_range(call, row);
    }
    return put_timestamp(call, row, local - time_zone_offset_of_local(zone, (int64_t)local));
}

static bool to_instant_row(Call *call, size_t row, Workbench *bench)
{
    return put_instant_of_local(call, row, bench->compiled, integer_at(call, 1, row));
}

static bool to_instant(Call *call)
{
    return each_row_compiled(call, ZONE_FIRST, to_instant_row, NULL);
}

static bool to_local_row(Call *call, size_t row, Workbench *bench)
{
    int64_t instant = integer_at(call, 1, row);
    return put_timestamp(call, row,
                         (Int128)instant + time_zone_offset_at(bench->compiled, instant));
}

static bool to_local(Call *call)
{
    return each_row_compiled(call, ZONE_FIRST, to_local_row, NULL);
}

static bool prepare_zone(const Preparation *preparation)
{
    if (!prepare_compiled(preparation, ZONE_FIRST)) {
        return false;
    }
    const TimeZone *zone = preparation->function->prepared;
    if (zone != NULL && zone->change_count == 0 && zone->rule.standard_offset == 0 &&
        zone->rule.summer_offset == 0) {
        preparation->function->kernel = pass_through;
        preparation->function->can_fail = false;
    }
    return true;
}

static bool refine_zone(Resolution *resolution)
{
    resolution->function->prepare = prepare_zone;
    return true;
}

static bool shift_row(Call *call, size_t row)
{
    Interval zone = interval_at(call, 0, row);
    if (zone.months != 0 || zone.days != 0) {
        return call_fail(call, row, SQLSTATE_INVALID_PARAMETER,
                         "an interval that is a time zone must not include months or days");
    }
    Int128 offset = zone.microseconds - zone.microseconds % MICROSECONDS_PER_SECOND;
    bool is_to_local = call->result->type.kind == TYPE_TIMESTAMP;
    return put_timestamp(call, row, integer_at(call, 1, row) + (is_to_local ? offset : -offset));
}

static bool shift(Call *call)
{
    return each_row(call, shift_row);
}

const Signature ZONE_SIGNATURES[] = {
    {"timezone", {TEXT, TIMESTAMP}, TYPE_TIMESTAMPTZ, to_instant, CAN_FAIL, refine_zone},
    {"timezone", {TEXT, TIMESTAMPTZ}, TYPE_TIMESTAMP, to_local, CAN_FAIL, refine_zone},
    {"timezone", {INTERVAL, TIMESTAMP}, TYPE_TIMESTAMPTZ, shift, CAN_FAIL, NULL},
    {"timezone", {INTERVAL, TIMESTAMPTZ}, TYPE_TIMESTAMP, shift, CAN_FAIL, NULL},
    {0},
};
