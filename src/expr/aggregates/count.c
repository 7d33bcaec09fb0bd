/* count. The state is the count. */
#include "expr/aggregates/accumulators.h"

static inline bool count_row(const Accumulation *pass, void *state, size_t row, int64_t weight)
{
    (void)pass;
    (void)row;
    *(int64_t *)state += weight;
    return true;
}

static inline bool count_part(const Accumulation *pass, void *state, size_t row, int64_t weight)
{
    const int64_t *counts = pass->argument.values;
    *(int64_t *)state += counts[row] * weight;
    return true;
}

static inline bool read_count(const Accumulation *pass, const void *state, uint32_t slot,
                              Time report_at)
{
    (void)report_at;
    int64_t *results = pass->results.values;
    results[slot] = *(const int64_t *)state;
    return true;
}

/* Under FILTER, whether a row counts is as good as random. */
static inline bool count_unless_null(const Accumulation *pass, void *state, size_t row,
                                     int64_t weight)
{
    const bool *nulls = pass->argument.values;
    *(int64_t *)state += weight & ((int64_t)nulls[row] - 1);
    return true;
}

/* A count needs only the flags of the NULLs, so those are passed as the values. */
static bool accumulate_rows(const Accumulation *accumulation)
{
    Accumulation pass = *accumulation;
    pass.argument = (Vector){.values = accumulation->argument.nulls};
    if (pass.argument.values == NULL) {
        return accumulate_with(&pass, count_row, read_count, READ_IS_CHEAP);
    }
    return accumulate_with(&pass, count_unless_null, read_count, READ_IS_CHEAP);
}

static bool accumulate_parts(const Accumulation *accumulation)
{
    return accumulate_with(accumulation, count_part, read_count, READ_IS_CHEAP);
}

static void save_count(const AccumulatorContext *context, const void *state, Buffer *buffer)
{
    (void)context;
    encode_integer(buffer, *(const int64_t *)state);
}

static bool load_count(const AccumulatorContext *context, void *state, Decoder *decoder)
{
    (void)context;
    *(int64_t *)state = decode_integer(decoder);
    return true;
}

Accumulator count_accumulator(const Aggregate *aggregate)
{
    return (Accumulator){sizeof(int64_t),
                         aggregate->merges_parts ? accumulate_parts : accumulate_rows, save_count,
                         load_count, NULL};
}
