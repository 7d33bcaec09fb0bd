/*
 * The one source of chance. C leaves the order of a call's arguments open, so an expression draws
 * at most once: otherwise a seed would mean different things to different compilers.
 */
#ifndef REFERENCE_RANDOM_H
#define REFERENCE_RANDOM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "scratch.h"

#define ONE_OF(array) ((array)[random_index(LENGTH(array))])

void seed_random(uint64_t seed);
uint64_t current_seed(void);
size_t random_index(size_t count);

/* Both ends are included. */
int random_between(int low, int high);
bool chance(int percent);

#endif
