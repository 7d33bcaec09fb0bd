#include "state/histogram.h"

#include <stdlib.h>

#include "base/random.h"

enum {
    LONGEST_GAP = 128, /* between two rows that are taken, so the sample spans some 32,000 */
};

/* Every row is taken until the sample is full, and then ever fewer. */
void histogram_observe(Histogram *histogram, const Batch *changes, size_t column)
{
    const Vector *values = &changes->columns[column];
    size_t row = histogram->rows_to_skip;
    while (row < changes->count) {
        if (batch_weight(changes, row) > 0) {
            size_t place = histogram->taken_count++ % HISTOGRAM_SAMPLE_SIZE;
            histogram->nulls[place] = vector_is_null(values, row);
            histogram->sample[place] = order_key(values->type, vector_at(values, row), true);
        }
        uint64_t laps = histogram->taken_count / HISTOGRAM_SAMPLE_SIZE;
        uint64_t gap = laps * laps < LONGEST_GAP ? laps * laps : LONGEST_GAP;
        row += 1 + random_below(&histogram->random, gap + 1);
    }
    histogram->rows_to_skip = row - changes->count;
}

static size_t sample_size(const Histogram *histogram)
{
    return histogram->taken_count < HISTOGRAM_SAMPLE_SIZE ? histogram->taken_count
                                                          : HISTOGRAM_SAMPLE_SIZE;
}

static int compare_keys(const void *left, const void *right)
{
    return datum_compare(STORAGE_INTEGER, left, right);
}

static void make_buckets(Histogram *histogram)
{
    int64_t keys[HISTOGRAM_SAMPLE_SIZE];
    size_t count = 0;
    for (size_t i = 0; i < sample_size(histogram); i++) {
        keys[count] = histogram->sample[i];
        count += !histogram->nulls[i];
    }
    qsort(keys, count, sizeof *keys, compare_keys);
    memset(histogram->buckets, 0, sizeof histogram->buckets);
    for (size_t i = 0; i < count; i++) {
        Bucket *bucket = &histogram->buckets[i * HISTOGRAM_BUCKETS / count];
        bucket->distinct_count += bucket->depth == 0 || keys[i] != bucket->keys.high;
        bucket->keys = (KeyRange){bucket->depth == 0 ? keys[i] : bucket->keys.low, keys[i]};
        bucket->depth++;
    }
    histogram->sorted_at = histogram->taken_count;
}

/* Within a bucket, the distinct keys count as evenly spread and as equally common. */
static double rows_within(const Bucket *bucket, KeyRange range)
{
    KeyRange common = {time_max(range.low, bucket->keys.low),
                       time_min(range.high, bucket->keys.high)};
    if (bucket->depth == 0 || common.low > common.high) {
        return 0;
    }
    double width = (double)((uint64_t)bucket->keys.high - (uint64_t)bucket->keys.low);
    double covered = (double)((uint64_t)common.high - (uint64_t)common.low);
    double key_count = 1 + (width == 0 ? 0 : (bucket->distinct_count - 1) * covered / width);
    return bucket->depth * key_count / bucket->distinct_count;
}

/* What the sample has missed counts as half a row. */
double histogram_share(Histogram *histogram, KeyRange range)
{
    if (histogram->sorted_at != histogram->taken_count) {
        make_buckets(histogram);
    }
    double rows = 0;
    for (size_t i = 0; i < HISTOGRAM_BUCKETS; i++) {
        rows += rows_within(&histogram->buckets[i], range);
    }
    return (rows > 0 ? rows : 0.5) / (double)sample_size(histogram);
}
