/*
 * Arrays of one dimension, whose first element is number 1.
 *
 * An array is a string: its elements as ordered bytes, with nothing around them. So the empty
 * array is the empty string, two arrays are joined by joining their bytes, and a slice is a
 * substring.
 */
#ifndef WEIR_DATA_ARRAY_H
#define WEIR_DATA_ARRAY_H

#include "base/buffer.h"
#include "data/value.h"

/* The elements that are still to come. */
typedef struct ArrayCursor {
    Type element;
    const char *next;
    const char *end;
} ArrayCursor;

/* `element` is the type of the value, which may be NULL. */
void array_append(Buffer *buffer, Type element, const Value *value);

/* `type` is the array's. The cursor lives no longer than `*array`. */
static inline ArrayCursor array_cursor(Type type, const String *array)
{
    const char *bytes = string_bytes(array);
    return (ArrayCursor){type_element(type), bytes, bytes + array->length};
}

static inline bool array_is_done(const ArrayCursor *cursor)
{
    return cursor->next == cursor->end;
}

/* A long string borrows from the array, or lies in `arena`. False only when memory has run out. */
bool array_read(ArrayCursor *cursor, Arena *arena, Value *value);

/* Passes `count` elements, or all if there are fewer. Returns how many it passed. */
int64_t array_skip(ArrayCursor *cursor, int64_t count);

int64_t array_count(ArrayCursor cursor);

#endif
