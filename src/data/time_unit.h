/* The units of time that intervals, date_trunc and extract know by name. */
#ifndef WEIR_DATA_TIME_UNIT_H
#define WEIR_DATA_TIME_UNIT_H

#include "data/scanner.h"
#include "data/value.h"

typedef enum TimeUnit {
    UNIT_MICROSECOND,
    UNIT_MILLISECOND,
    UNIT_SECOND,
    UNIT_MINUTE,
    UNIT_HOUR,
    UNIT_DAY,
    UNIT_WEEK,
    UNIT_MONTH,
    UNIT_QUARTER,
    UNIT_YEAR,
    UNIT_DECADE,
    UNIT_CENTURY,
    UNIT_MILLENNIUM,
    UNIT_NONE,
} TimeUnit;

/* By name, plural or abbreviation. */
TimeUnit time_unit_of(const ScannedWord *word);

/* Just one field of the result is not zero. */
Interval time_unit_length(TimeUnit unit);

#endif
