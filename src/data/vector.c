#include "data/vector.h"

#include "base/hash.h"
#include "base/vectorised.h"

bool vector_allow_nulls(Vector *vector, size_t count, Arena *arena)
{
    if (vector->nulls == NULL) {
        vector->nulls = arena_allocate_zeroed(arena, count, sizeof(bool));
    }
    return vector->nulls != NULL;
}

void vector_drop_unused_nulls(Vector *vector, size_t count)
{
    if (vector->nulls != NULL && memchr(vector->nulls, true, count) == NULL) {
        vector->nulls = NULL;
    }
}

VECTORISED static void zero_words(uint64_t *restrict words, const bool *nulls, size_t count)
{
    const uint8_t *flags = (const uint8_t *)nulls;
    for (size_t row = 0; row < count; row++) {
        words[row] &= (uint64_t)flags[row] - 1;
    }
}

void vector_zero_nulls(Vector *vector, size_t count)
{
    if (vector->nulls == NULL) {
        return;
    }
    if (type_width(vector->type) == 8) {
        zero_words(vector->values, vector->nulls, count);
        return;
    }
    Datum *datums = vector->values;
    for (size_t row = 0; row < count; row++) {
        uint64_t mask = (uint64_t)vector->nulls[row] - 1;
        datums[row].words[0] &= mask;
        datums[row].words[1] &= mask;
    }
}

/* The two alternate. */
VECTORISED static void fill_words(uint64_t *words, size_t count, uint64_t even, uint64_t odd)
{
    for (size_t pair = 0; pair < count / 2; pair++) {
        words[2 * pair] = even;
        words[2 * pair + 1] = odd;
    }
    if (count % 2 != 0) {
        words[count - 1] = even;
    }
}

bool vector_of_constant(Vector *vector, Type type, const Value *value, size_t count, Arena *arena)
{
    if (!vector_allocate(vector, type, count, arena)) {
        return false;
    }
    vector->is_constant = true;
    size_t word_count = type_width(type) / 8;
    fill_words(vector->values, count * word_count, value->as.words[0],
               value->as.words[word_count - 1]);
    if (value->is_null) {
        if (!vector_allow_nulls(vector, count, arena)) {
            return false;
        }
        memset(vector->nulls, true, count);
    }
    return true;
}

void gather_words(uint64_t *restrict to, const uint64_t *from, const uint32_t *rows, size_t count)
{
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        to[i] = from[rows[i]];
    }
}

static void gather_datums(Datum *restrict to, const Datum *from, const uint32_t *rows, size_t count)
{
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        to[i] = from[rows[i]];
    }
}

static bool gather_nulls(Vector *vector, const bool *from, const uint32_t *rows, size_t count,
                         Arena *arena)
{
    bool *to = arena_allocate(arena, count);
    if (to == NULL) {
        return false;
    }
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        to[i] = from[rows[i]];
    }
    vector->nulls = to;
    vector_drop_unused_nulls(vector, count);
    return true;
}

bool vector_gather(Vector *vector, const Vector *source, const uint32_t *rows, size_t count,
                   Arena *arena)
{
    if (!vector_allocate(vector, source->type, count, arena)) {
        return false;
    }
    if (type_width(source->type) == 8) {
        gather_words(vector->values, source->values, rows, count);
    } else {
        gather_datums(vector->values, source->values, rows, count);
    }
    return source->nulls == NULL || gather_nulls(vector, source->nulls, rows, count, arena);
}

/* A NULL hashes as the zero that stands in its place. */
void vector_hash(const Vector *vector, size_t count, uint64_t *hashes)
{
    if (type_width(vector->type) == 8) {
        const uint64_t *words = vector->values;
        for (size_t row = 0; row < count; row++) {
            hashes[row] = hash_word(hashes[row], words[row]);
        }
        return;
    }
    const Datum *datums = vector->values;
    bool holds_strings = type_storage(vector->type) == STORAGE_STRING;
    for (size_t row = 0; row < count; row++) {
        const Datum *datum = &datums[row];
        if (holds_strings && !string_is_inline(&datum->string)) {
            hashes[row] = hash_bytes(hashes[row], datum->string.pointer, datum->string.length);
        } else {
            hashes[row] = hash_word(hash_word(hashes[row], datum->words[0]), datum->words[1]);
        }
    }
}
