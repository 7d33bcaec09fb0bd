/* How the tables inside a process hash their keys. */
#ifndef WEIR_STATE_HASHER_H
#define WEIR_STATE_HASHER_H

#include "data/batch.h"

typedef struct Hasher {
    uint64_t seed;
    bool is_constant; /* for tests: every key collides */
} Hasher;

/* A hash of each of `count` rows, in `arena`. */
uint64_t *hash_rows(Hasher hasher, const Vector *columns, size_t column_count, size_t count,
                    Arena *arena);

#endif
