/*
 * An equi-depth histogram of a column's recent values, as dQUOB keeps for its rules.
 *
 *   sample:   a ring of keys, from rows that are picked at random
 *   buckets:  | low .. high, distinct keys | ...     each has an equal share of the sorted sample
 *
 * Strings go by their hashes, so only their equalities can be estimated.
 */
#ifndef WEIR_STATE_HISTOGRAM_H
#define WEIR_STATE_HISTOGRAM_H

#include "data/batch.h"
#include "data/order_key.h"

enum {
    HISTOGRAM_SAMPLE_SIZE = 512,
    HISTOGRAM_BUCKETS = 32,
};

typedef struct Bucket {
    KeyRange keys;
    uint32_t depth;
    uint32_t distinct_count;
} Bucket;

/* It starts zeroed, and allocates nothing. */
typedef struct Histogram {
    int64_t sample[HISTOGRAM_SAMPLE_SIZE];
    bool nulls[HISTOGRAM_SAMPLE_SIZE];
    uint64_t taken_count;
    size_t rows_to_skip;
    uint64_t random;

    Bucket buckets[HISTOGRAM_BUCKETS];
    uint64_t sorted_at; /* the `taken_count` that the buckets were made at */
} Histogram;

void histogram_observe(Histogram *histogram, const Batch *changes, size_t column);

static inline bool histogram_is_empty(const Histogram *histogram)
{
    return histogram->taken_count == 0;
}

/* The share of all rows whose keys are in the range. The histogram is not empty. */
double histogram_share(Histogram *histogram, KeyRange range);

#endif
