/* A small, fast generator with a fixed seed, so that every machine makes the same data. */
#ifndef WEIR_BENCH_RANDOM_H
#define WEIR_BENCH_RANDOM_H

#include <stdint.h>

typedef struct Random {
    uint64_t state;
} Random;

/* A linear congruential step. Only its high bits are good, so only they are handed out. */
static inline uint32_t random_next(Random *random)
{
    random->state = random->state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(random->state >> 32);
}

static inline uint64_t random_below(Random *random, uint32_t limit)
{
    return ((uint64_t)random_next(random) * limit) >> 32;
}

/* At least 0, and less than 1. */
static inline double random_fraction(Random *random)
{
    return random_next(random) / 4294967296.0;
}

#endif
