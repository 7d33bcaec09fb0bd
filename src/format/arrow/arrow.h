/*
 * Arrays of Apache Arrow's C data interface, read as vectors.
 *
 * The interface does not say how long a buffer is, so pointers and counts are trusted. Values are
 * not: each is checked against what its type may hold.
 */
#ifndef WEIR_FORMAT_ARROW_ARROW_H
#define WEIR_FORMAT_ARROW_ARROW_H

#include <weir_arrow.h>

#include "base/error.h"
#include "data/vector.h"

typedef enum ArrowLayout {
    ARROW_NULLS,
    ARROW_BITS,
    ARROW_SIGNED,
    ARROW_UNSIGNED,
    ARROW_FLOATS,
    ARROW_DECIMALS,
    ARROW_MONTHS_DAYS_NANOSECONDS,
    ARROW_OFFSETS, /* of strings, in one buffer of bytes */
    ARROW_VIEWS,
} ArrowLayout;

typedef struct ArrowFormat {
    ArrowLayout layout;
    size_t width; /* the bytes of a value, or of an offset */
    Type type;

    /* What turns a count of its unit into one of the type's. At most one of them is above 1. */
    int64_t multiplier;
    int64_t divisor;
} ArrowFormat;

/* Some rows of an array, and the vector that they are becoming. */
typedef struct ArrowReading {
    ArrowFormat format;
    const struct ArrowArray *array;
    size_t first; /* in the array's buffers */
    size_t count;
    Vector *vector;
    Arena *arena;
    Error *error;
} ArrowReading;

/* Fails unless the two are a record batch with that many columns, each of a format that is known.
 */
bool arrow_check_batch(const struct ArrowSchema *schema, const struct ArrowArray *batch,
                       size_t column_count, Error *error);

/* The type in which a column of a checked batch is read: TYPE_UNKNOWN if it can only be NULL. */
Type arrow_column_type(const struct ArrowSchema *schema, size_t column);

/* The vector borrows from the batch wherever it can. */
bool arrow_read_column(const struct ArrowSchema *schema, const struct ArrowArray *batch,
                       size_t column, Vector *vector, Arena *arena, Error *error);

/* arrow_format.c */

bool arrow_format_parse(const char *text, ArrowFormat *format);

/* arrow_numbers.c and arrow_strings.c. The vector has its type and its `nulls` already. */

bool arrow_read_numbers(const ArrowReading *reading);
bool arrow_read_strings(const ArrowReading *reading);

/* arrow.c. Rows count from 0, as Arrow's do. */
bool arrow_refuse_row(const ArrowReading *reading, size_t row, const char *code, const char *cause);

static inline bool arrow_bit(const void *bits, size_t index)
{
    return (((const uint8_t *)bits)[index / 8] >> index % 8 & 1) != 0;
}

#endif
