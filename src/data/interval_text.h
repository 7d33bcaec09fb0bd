/* Intervals as text. */
#ifndef WEIR_DATA_INTERVAL_TEXT_H
#define WEIR_DATA_INTERVAL_TEXT_H

#include "data/value_text.h"

/* '1 day 2 hours ago', '1d 2h', '1-2 3 04:05:06', 'P1DT2H'. A bare number counts seconds. */
ParseResult interval_parse(const char *text, size_t length, Interval *interval);

/* "1 year 2 mons 3 days 04:05:06", into VALUE_TEXT_MAX_BYTES. Returns the length. */
size_t interval_format(char *text, Interval interval);

#endif
