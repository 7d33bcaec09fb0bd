#include "state/hasher.h"

#include "base/hash.h"
#include "base/word_bytes.h"

enum {
    PAIR_BYTES = 16,
    LONGEST_FOLDED_BYTES = 128,
};

/* Either factor could be made zero by one who knew the seed, so both depend on it. */
static inline uint64_t fold_pair(uint64_t hash, uint64_t secret, uint64_t first, uint64_t second)
{
    __uint128_t product = (__uint128_t)(first ^ secret) * (second ^ hash);
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* One multiplication for each 16 bytes, as in wyhash. The last loads overlap the ones before. */
static inline uint64_t hash_long_string(uint64_t hash, uint64_t secret, const String *string)
{
    const char *next = string->pointer;
    const char *end = next + string->length;
    if (string->length > LONGEST_FOLDED_BYTES) {
        return hash_bytes(hash, next, string->length);
    }
    hash += secret * string->length;
    if (string->length < PAIR_BYTES) {
        return fold_pair(hash, secret, load_word(next), load_word(end - 8));
    }
    for (; end - next > PAIR_BYTES; next += PAIR_BYTES) {
        hash = fold_pair(hash, secret, load_word(next), load_word(next + 8));
    }
    return fold_pair(hash, secret, load_word(end - PAIR_BYTES), load_word(end - 8));
}

/* A NULL hashes as the zero that stands in its place. */
static void fold_column(const Vector *column, size_t count, uint64_t secret,
                        uint64_t *restrict hashes)
{
    if (type_width(column->type) == 8) {
        const uint64_t *words = column->values;
#pragma GCC unroll 4
        for (size_t row = 0; row < count; row++) {
            hashes[row] = hash_word(hashes[row], words[row]);
        }
        return;
    }
    const Datum *datums = column->values;
    bool holds_strings = type_storage(column->type) == STORAGE_STRING;
    for (size_t row = 0; row < count; row++) {
        const Datum *datum = &datums[row];
        hashes[row] = holds_strings && !string_is_inline(&datum->string)
                          ? hash_long_string(hashes[row], secret, &datum->string)
                          : fold_pair(hashes[row], secret, datum->words[0], datum->words[1]);
    }
}

uint64_t *hash_rows(Hasher hasher, const Vector *columns, size_t column_count, size_t count,
                    Arena *arena)
{
    uint64_t *hashes = arena_allocate(arena, count * sizeof *hashes);
    if (hashes == NULL) {
        return NULL;
    }
    series_copy((int64_t *)hashes, (Series){.all = (int64_t)hasher.seed}, count);
    uint64_t secret = hash_word(hasher.seed, UINT64_MAX);
    for (size_t i = 0; i < column_count && !hasher.is_constant; i++) {
        fold_column(&columns[i], count, secret, hashes);
    }
    return hashes;
}
