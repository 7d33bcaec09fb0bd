#include "random.h"

#include <assert.h>

static uint64_t first_state;
static uint64_t state;

/* SplitMix64, whose neighbouring seeds give unrelated sequences. */
static uint64_t next_bits(void)
{
    state += 0x9e3779b97f4a7c15U;
    uint64_t bits = state;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31);
}

void seed_random(uint64_t seed)
{
    first_state = seed;
    state = seed;
}

uint64_t current_seed(void)
{
    return first_state;
}

size_t random_index(size_t count)
{
    assert(count > 0);
    return (size_t)(next_bits() % count);
}

int random_between(int low, int high)
{
    int count = high - low + 1;
    return low + (int)random_index((size_t)count);
}

bool chance(int percent)
{
    return random_between(1, 100) <= percent;
}
