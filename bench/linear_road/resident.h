/*
 * The generator and the validator take all their memory before the engine is opened, and touch it.
 * Whatever the process grows by after that is counted as the engine's.
 */
#ifndef WEIR_BENCH_RESIDENT_H
#define WEIR_BENCH_RESIDENT_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Zeroed. The process ends if there is no room. */
static inline void *allocate_resident(size_t count, size_t size)
{
    void *block = calloc(count, size);
    if (block == NULL) {
        fputs("linear_road: out of memory\n", stderr);
        exit(EXIT_FAILURE);
    }
    explicit_bzero(block, count * size);
    return block;
}

#endif
