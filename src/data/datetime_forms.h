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
    bool has_time;
    bool has_offset;
} WrittenTime;

ParseResult datetime_parse_any_form(const char *text, size_t length, WrittenTime *written);

/* An offset alone, such as +02 or -03:30, in microseconds east of UTC. */
bool datetime_parse_offset(const char *text, size_t length, int64_t *offset);

#endif
