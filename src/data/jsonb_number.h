/* The numbers in JSONB, which are as long and as exact as PostgreSQL's NUMERIC. */
#ifndef WEIR_DATA_JSONB_NUMBER_H
#define WEIR_DATA_JSONB_NUMBER_H

#include "data/jsonb.h"
#include "data/value_text.h"

enum {
    JSONB_EXPONENT_BYTES = 3,
};

/* Of a number other than zero. */
static inline const char *jsonb_number_end(const char *number)
{
    char last = jsonb_tag(number) == JSONB_NEGATIVE ? (char)0xFF : 0;
    const char *next = number + 1 + JSONB_EXPONENT_BYTES;
    while (*next != last) {
        next++;
    }
    return next + 1;
}

/* Appends the number that starts at `*next`, in JSON's grammar, and moves that past it. */
ParseResult jsonb_number_parse(Buffer *buffer, const char **next, const char *end);

/* Without an exponent, and without zeros at the end of a fraction. */
void jsonb_number_format(Buffer *buffer, const char *number);

#endif
