/* The many ways to write a date and a time, other than the ISO form that has a fast path. */
#ifndef WEIR_DATA_DATETIME_FORMS_H
#define WEIR_DATA_DATETIME_FORMS_H

#include "data/value_text.h"

enum {
    OFFSET_MAX_HOURS = 15,
};

typedef struct WrittenTime {
    int64_t date;   /* in range */
    int64_t time;   /* microseconds since midnight, up to a whole day */
    int64_t offset; /* microseconds east of UTC */
} WrittenTime;

ParseResult datetime_parse_any_form(const char *text, size_t length, WrittenTime *written);

#endif
