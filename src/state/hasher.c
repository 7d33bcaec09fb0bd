#include "state/hasher.h"

uint64_t *hash_rows(Hasher hasher, const Vector *columns, size_t column_count, size_t count,
                    Arena *arena)
{
    uint64_t *hashes = arena_allocate(arena, count * sizeof *hashes);
    if (hashes == NULL) {
        return NULL;
    }
    for (size_t row = 0; row < count; row++) {
        hashes[row] = hasher.seed;
    }
    for (size_t i = 0; i < column_count && !hasher.is_constant; i++) {
        vector_hash(&columns[i], count, hashes);
    }
    return hashes;
}
