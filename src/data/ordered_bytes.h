/*
 * Values as bytes that compare as the values do, so that a sequence of them is one string.
 *
 * An array is its elements in this form, ascending with NULLs last, one after another. The
 * argument of an aggregate that takes several values, or an order, is packed in the same way.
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

#endif
