/* A time zone in POSIX's notation, such as "CET-1CEST,M3.5.0,M10.5.0/3". */
#ifndef WEIR_DATA_ZONE_RULE_H
#define WEIR_DATA_ZONE_RULE_H

#include "data/scanner.h"

typedef enum ChangeDay {
    CHANGE_ON_WEEKDAY,     /* Mm.w.d */
    CHANGE_ON_COMMON_DAY,  /* Jn: from 1, and 29 February does not count */
    CHANGE_ON_DAY_OF_YEAR, /* n: from 0 */
} ChangeDay;

typedef struct YearlyChange {
    ChangeDay kind;
    int month;
    int week; /* 5 is the last */
    int day;
    int32_t local_seconds;
} YearlyChange;

/* Offsets are in seconds east of UTC. They are equal if the clocks never change. */
typedef struct ZoneRule {
    int32_t standard_offset;
    int32_t summer_offset;
    YearlyChange summer_start;
    YearlyChange summer_end;
} ZoneRule;

bool zone_rule_parse(const char *text, size_t length, ZoneRule *rule);
int32_t zone_rule_offset_at(const ZoneRule *rule, int64_t seconds);

#endif
