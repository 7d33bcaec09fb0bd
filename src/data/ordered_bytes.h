/*
 * Values as bytes that compare as the values do, so that a sequence of them is one string.
 *
 * An array is its elements in this form, ascending with NULLs last, one after another. The
 * argument of an aggregate that takes several values, or an order, is packed in the same way.
 *
 *   NULL:      | 0 if NULLs come first, else 2 |
 *   a value:   | 1 | its bytes, all inverted if the order descends |
 *
 * Numbers are big-endian. A string ends in a 0, and its own 0s and 1s are written as two bytes.
 */
#ifndef WEIR_DATA_ORDERED_BYTES_H
#define WEIR_DATA_ORDERED_BYTES_H

#include "base/buffer.h"
#include "data/value.h"

typedef struct Direction {
    bool is_descending;
    bool nulls_first;
} Direction;

void ordered_bytes_append(Buffer *buffer, Type type, const Value *value, Direction direction);

/*
 * Reads the value at `*next`, and moves that past it. A long string borrows the bytes, or lies in
 * `arena`. False only when memory has run out.
 */
bool ordered_bytes_read(const char **next, Type type, Direction direction, Arena *arena,
                        Value *value);

/* The end of the value that starts at `bytes`. */
const char *ordered_bytes_skip(const char *bytes, Type type, Direction direction);

#endif
