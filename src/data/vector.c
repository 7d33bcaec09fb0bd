#include "data/vector.h"

#include "base/hash.h"

bool vector_allocate(Vector *vector, Type type, size_t count, Arena *arena)
{
    *vector = (Vector){.type = type, .values = arena_allocate(arena, count * type_width(type))};
    return vector->values != NULL;
}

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

void vector_zero_nulls(Vector *vector, size_t count)
{
    if (vector->nulls == NULL) {
        return;
    }
    size_t width = type_width(vector->type);
    for (size_t row = 0; row < count; row++) {
        if (vector->nulls[row]) {
            memset((char *)vector->values + row * width, 0, width);
        }
    }
}

bool vector_of_constant(Vector *vector, Type type, const Value *value, size_t count, Arena *arena)
{
    if (!vector_allocate(vector, type, count, arena)) {
        return false;
    }
    vector->is_constant = true;
    const Datum datum = value->as;
    if (type_width(type) == 8) {
        uint64_t *words = vector->values;
        for (size_t row = 0; row < count; row++) {
            words[row] = datum.words[0];
        }
    } else {
        Datum *datums = vector->values;
        for (size_t row = 0; row < count; row++) {
            datums[row] = datum;
        }
    }
    if (value->is_null) {
        if (!vector_allow_nulls(vector, count, arena)) {
            return false;
        }
        memset(vector->nulls, true, count);
    }
    return true;
}

bool vector_gather(Vector *vector, const Vector *source, const uint32_t *rows, size_t count,
                   Arena *arena)
{
    if (!vector_allocate(vector, source->type, count, arena)) {
        return false;
    }
    if (type_width(source->type) == 8) {
        const uint64_t *from = source->values;
        uint64_t *to = vector->values;
        for (size_t i = 0; i < count; i++) {
            to[i] = from[rows[i]];
        }
    } else {
        const Datum *from = source->values;
        Datum *to = vector->values;
        for (size_t i = 0; i < count; i++) {
            to[i] = from[rows[i]];
        }
    }
    if (source->nulls != NULL) {
        if (!vector_allow_nulls(vector, count, arena)) {
            return false;
        }
        const bool *from = source->nulls;
        bool *to = vector->nulls;
        for (size_t i = 0; i < count; i++) {
            to[i] = from[rows[i]];
        }
        vector_drop_unused_nulls(vector, count);
    }
    return true;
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
