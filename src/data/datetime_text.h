/* Dates and timestamps as text. */
#ifndef WEIR_DATA_DATETIME_TEXT_H
#define WEIR_DATA_DATETIME_TEXT_H

#include "data/value_text.h"

/* These ignore what their type has no place for: a DATE the time, and a TIMESTAMP the offset. */
ParseResult date_parse(const char *text, size_t length, int64_t *days);
ParseResult timestamp_parse(const char *text, size_t length, int64_t *microseconds);
ParseResult timestamptz_parse(const char *text, size_t length, int64_t *microseconds);

/*
 * For inferring a type: the one that holds all of `YYYY-MM-DD[( |T)HH:MM:SS[.f][Z|+hh[[:]mm]]]`,
 * or TYPE_UNKNOWN for any other text.
 */
TypeKind datetime_iso_kind(const char *text, size_t length);

/* These take any value, use at most 48 bytes, and return the length. */
size_t date_format(char *text, int64_t days);
size_t timestamp_format(char *text, int64_t microseconds);
size_t timestamptz_format(char *text, int64_t microseconds);

/* The date of the timestamp before, which the next nearly always shares. Starts zeroed. */
typedef struct DayMemo {
    bool is_set;
    int64_t midnight;
    char date[sizeof "YYYY-MM-DD" - 1];
} DayMemo;

/* The same text as the two functions above, in a third of the time. */
size_t timestamp_format_in_run(char *text, int64_t microseconds, bool has_zone, DayMemo *memo);

#endif
