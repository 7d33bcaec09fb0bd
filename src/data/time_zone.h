/* Time zones: the system's TZif files, common abbreviations, and POSIX rules. */
#ifndef WEIR_DATA_TIME_ZONE_H
#define WEIR_DATA_TIME_ZONE_H

#include "data/zone_rule.h"

enum {
    ZONE_MAX_CHANGES = 512,
    ZONE_NAME_MAX_BYTES = 127,
};

/* offsets[i] holds until changes[i], and the rule from the last change on. All is in seconds. */
typedef struct TimeZone {
    size_t change_count;
    int64_t changes[ZONE_MAX_CHANGES];
    int32_t offsets[ZONE_MAX_CHANGES + 1];
    ZoneRule rule;
} TimeZone;

/* Ignores case. False if there is no such zone. */
bool time_zone_load(const char *name, size_t length, TimeZone *zone);

/* A zone that is always `offset` microseconds east of UTC. */
void time_zone_fix(TimeZone *zone, int64_t offset);

/* The fixed offset of a word such as "pst", in microseconds east of UTC. */
bool time_zone_abbreviation(const ScannedWord *word, int64_t *offset);

/* The microseconds east of UTC at an instant. */
int64_t time_zone_offset_at(const TimeZone *zone, int64_t instant);

/*
 * The same for a time on the zone's clocks. A time that they skip has the offset from before the
 * change, and one that they repeat has the offset from after it.
 */
int64_t time_zone_offset_of_local(const TimeZone *zone, int64_t local);

#endif
