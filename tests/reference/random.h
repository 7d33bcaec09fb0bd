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

/* A place in the sequence, from which the same draws can be made again. */
typedef struct RandomMark {
    uint64_t state;
    uint64_t draw_count;
} RandomMark;

RandomMark mark_random(void);

/* The draws from the mark on come again, except that the one after `kept_count` is another. */
void replay_random(RandomMark mark, uint64_t kept_count);
void resume_random(RandomMark mark);

size_t random_index(size_t count);

/* Both ends are included. */
int random_between(int low, int high);
bool chance(int percent);

#endif
