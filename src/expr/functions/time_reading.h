/* Reading the parts of a date and a time out of a text, by a template. */
#ifndef WEIR_EXPR_FUNCTIONS_TIME_READING_H
#define WEIR_EXPR_FUNCTIONS_TIME_READING_H

#include "expr/functions/time_template.h"

/*
 * Parts that say the same share a value: a month's name is in PART_MONTH, an ISO year in PART_YEAR,
 * and so on. The two fractions are in microseconds. Zero stands for a part that is absent.
 */
typedef struct TimeParts {
    int64_t values[PART_EXACT];
    int year_width;
    int fraction_width; /* to which the time is rounded; 0 if it is not */
    bool is_half_day;
    bool is_iso;
    bool is_gregorian;
    bool zone_is_west;
} TimeParts;

/* `parts` starts zeroed. Either the text or the template may end before the other. */
bool time_parts_read(Text text, const TimeTemplate *template, TimeParts *parts, Error *error);

#endif
