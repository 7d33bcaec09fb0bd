/* How Nexmark's bids choose an auction, a person and a price. */
#ifndef WEIR_BENCH_AUCTIONS_H
#define WEIR_BENCH_AUCTIONS_H

#include <math.h>

#include "random.h"

enum {
    AUCTIONS_PER_ROUND = 3,
    FIRST_ID = 1000,
    HOT_ID_STEP = 100,
    RECENT_AUCTIONS = 100,
    RECENT_PEOPLE = 1000,
};

/* The hot id is the newest of `count`, rounded down. Any other is one of the last `recent`. */
static inline uint64_t choose_id(Random *random, uint64_t count, double hot_share, uint32_t recent)
{
    uint64_t newest = count - 1;
    if (random_fraction(random) < hot_share) {
        return FIRST_ID + newest / HOT_ID_STEP * HOT_ID_STEP;
    }
    return FIRST_ID + newest - random_below(random, count < recent ? (uint32_t)count : recent);
}

static inline uint64_t choose_price(Random *random)
{
    return (uint64_t)llround(100 * pow(10, 6 * random_fraction(random)));
}

#endif
