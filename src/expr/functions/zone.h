/* An argument that names a time zone. */
#ifndef WEIR_EXPR_FUNCTIONS_ZONE_H
#define WEIR_EXPR_FUNCTIONS_ZONE_H

#include "data/time_zone.h"
#include "expr/functions/compiled.h"

/* A Compiler that gives a TimeZone. */
const void *zone_compile(Text name, Text options, Arena *arena, Error *error);

/* The result is the instant at which the zone's clocks show `local`. */
bool put_instant_of_local(Call *call, size_t row, const TimeZone *zone, Int128 local);

#endif
