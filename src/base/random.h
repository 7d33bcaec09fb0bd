/* Cheap numbers that look random, for sampling. A state may start as any value. */
#ifndef WEIR_BASE_RANDOM_H
#define WEIR_BASE_RANDOM_H

#include "base/hash.h"

/* Less than `bound`, which is not 0. */
static inline uint64_t random_below(uint64_t *state, uint64_t bound)
{
    *state += 0xA0761D6478BD642FU;
    return hash_word(hash_word(*state, 0), 0) % bound;
}

#endif
