/* Integers and booleans as text. */
#ifndef WEIR_DATA_INTEGER_TEXT_H
#define WEIR_DATA_INTEGER_TEXT_H

#include "data/digits.h"
#include "data/value_text.h"

/* The greatest value of an integer type. The least is one below its negation. */
static inline int64_t integer_maximum(TypeKind kind)
{
    if (kind == TYPE_SMALLINT) {
        return INT16_MAX;
    }
    return kind == TYPE_INTEGER ? INT32_MAX : INT64_MAX;
}

static inline bool integer_fits(int64_t value, TypeKind kind)
{
    return value <= integer_maximum(kind) && value >= -integer_maximum(kind) - 1;
}

static inline uint64_t integer_magnitude(int64_t value)
{
    return value < 0 ? 0 - (uint64_t)value : (uint64_t)value;
}

ParseResult integer_parse_any_form(const char *text, size_t length, int64_t *value);

/* Reads a BIGINT. For a narrower type, follow it with `integer_fits`. */
static inline ParseResult integer_parse(const char *text, size_t length, int64_t *value)
{
    uint64_t number;
    if (!digits_parse(text, length, &number)) {
        return integer_parse_any_form(text, length, value);
    }
    *value = (int64_t)number;
    return PARSE_OK;
}

/* Writes at most 20 bytes, and returns how many. */
static inline size_t integer_format(char *text, int64_t value)
{
    text[0] = '-';
    return (size_t)(digits_write(text + (value < 0), integer_magnitude(value)) - text);
}

/* 1, 0, on, off, or the start of true, false, yes or no, in any case. */
ParseResult boolean_parse(const char *text, size_t length, int64_t *value);

#endif
