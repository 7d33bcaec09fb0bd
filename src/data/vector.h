/*
 * A column of values.
 *
 *   values:  | v0 | v1 | 0 | v3 |     8 or 16 bytes each; zero where the row is NULL
 *   nulls:   |  0 |  0 | 1 |  0 |     absent when no row is
 *
 * A vector is a view: it owns nothing and does not know its length.
 */
#ifndef WEIR_DATA_VECTOR_H
#define WEIR_DATA_VECTOR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/arena.h"
#include "data/type.h"
#include "data/value.h"

typedef struct Vector {
    Type type;
    bool is_constant; /* every row holds the same value: a kernel may read just the first */
    void *values;
    bool *nulls;
} Vector;

static inline bool vector_is_null(const Vector *vector, size_t row)
{
    return vector->nulls != NULL && vector->nulls[row];
}

static inline void *vector_at(const Vector *vector, size_t row)
{
    return (char *)vector->values + row * type_width(vector->type);
}

/* Word by word: a value that is stored in one width and loaded in another stalls the processor. */
static inline Value vector_get(const Vector *vector, size_t row)
{
    const uint64_t *words = vector_at(vector, row);
    uint64_t second = type_width(vector->type) == 8 ? 0 : words[1];
    return (Value){.as.words = {words[0], second}, .is_null = vector_is_null(vector, row)};
}

/* The vector must have `nulls` if the value is NULL. A long string is borrowed. */
static inline void vector_set(Vector *vector, size_t row, const Value *value)
{
    uint64_t *words = vector_at(vector, row);
    words[0] = value->as.words[0];
    if (type_width(vector->type) == 16) {
        words[1] = value->as.words[1];
    }
    if (vector->nulls != NULL) {
        vector->nulls[row] = value->is_null;
    }
}

/* The rows from `start` on. */
static inline Vector vector_slice(const Vector *vector, size_t start)
{
    Vector slice = *vector;
    slice.values = vector_at(vector, start);
    slice.nulls = vector->nulls == NULL ? NULL : vector->nulls + start;
    return slice;
}

/* Room for `count` undefined values, none of them NULL. */
static inline bool vector_allocate(Vector *vector, Type type, size_t count, Arena *arena)
{
    *vector = (Vector){.type = type, .values = arena_allocate(arena, count * type_width(type))};
    return vector->values != NULL;
}

/* Gives the vector `nulls`, all false, unless it has them. */
bool vector_allow_nulls(Vector *vector, size_t count, Arena *arena);

/* Drops `nulls` if none of the first `count` is set, which lets readers take their fast paths. */
void vector_drop_unused_nulls(Vector *vector, size_t count);

/* Restores the rule that a NULL's bytes are zero. */
void vector_zero_nulls(Vector *vector, size_t count);

bool vector_of_constant(Vector *vector, Type type, const Value *value, size_t count, Arena *arena);

/* The given rows of `source`, in that order. Long strings stay borrowed. */
bool vector_gather(Vector *vector, const Vector *source, const uint32_t *rows, size_t count,
                   Arena *arena);

void gather_words(uint64_t *restrict to, const uint64_t *from, const uint32_t *rows, size_t count);

/* Folds each row's value into `hashes[row]`. What is stored depends on it, so it never changes. */
void vector_hash(const Vector *vector, size_t count, uint64_t *hashes);

/* Two NULLs are identical. */
static inline bool vector_is_identical(const Vector *left, size_t left_row, const Vector *right,
                                       size_t right_row)
{
    return vector_is_null(left, left_row) == vector_is_null(right, right_row) &&
           datum_is_identical(type_storage(left->type), vector_at(left, left_row),
                              vector_at(right, right_row));
}

#endif
