/* Hashing. With a fixed seed the results are stable across machines and releases. */
#ifndef WEIR_BASE_HASH_H
#define WEIR_BASE_HASH_H

#include <stddef.h>
#include <stdint.h>

/* Folds one word into a hash, by a 128-bit multiplication. */
static inline uint64_t hash_word(uint64_t hash, uint64_t word)
{
    __uint128_t product = (__uint128_t)(hash ^ word) * 0x9E3779B97F4A7C15U;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t length);

/* A seed that input cannot predict. */
uint64_t hash_random_seed(void);

#endif
