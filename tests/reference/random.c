#include "random.h"

#include <assert.h>

static uint64_t first_state;
static uint64_t state;
static uint64_t draw_count;
static uint64_t altered_draw; /* from 1; 0 for none */
static uint64_t alteration;

/* SplitMix64, whose neighbouring seeds give unrelated sequences. */
static uint64_t next_bits(void)
{
    state += 0x9e3779b97f4a7c15U;
    draw_count++;
    uint64_t bits = draw_count == altered_draw ? state ^ alteration : state;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31);
}

void seed_random(uint64_t seed)
{
    first_state = seed;
    resume_random((RandomMark){.state = seed});
}

RandomMark mark_random(void)
{
    return (RandomMark){state, draw_count};
}

void resume_random(RandomMark mark)
{
    state = mark.state;
    draw_count = mark.draw_count;
    altered_draw = 0;
}

void replay_random(RandomMark mark, uint64_t kept_count)
{
    alteration = state;
    resume_random(mark);
    altered_draw = draw_count + kept_count + 1;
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
