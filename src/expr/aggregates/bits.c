/*
 * bit_and, bit_or and bit_xor. An exclusive or undoes itself, and so does nothing else: where rows
 * can leave, the other two count the rows that have each bit.
 */
#include "expr/aggregates/accumulators.h"

typedef struct BitState {
    int64_t rows;
    int64_t word;   /* the result, if there are rows */
    int64_t ones[]; /* for each bit of the type, if they are counted */
} BitState;

static size_t counted_bits(const Aggregate *aggregate, Expiry expiry)
{
    if (expiry == EXPIRY_NEVER || aggregate->kind == AGGREGATE_BIT_XOR) {
        return 0;
    }
    switch (aggregate->result.kind) {
    case TYPE_SMALLINT:
        return 16;
    case TYPE_INTEGER:
        return 32;
    default:
        return 64;
    }
}

static bool fold_word(const Accumulation *pass, void *state, size_t row, int64_t weight)
{
    BitState *bits = state;
    int64_t word = ((const int64_t *)pass->argument.values)[row];
    AggregateKind kind = pass->context.aggregate->kind;
    if (kind == AGGREGATE_BIT_XOR) {
        bits->word ^= weight % 2 == 0 ? 0 : word;
    } else if (kind == AGGREGATE_BIT_AND && bits->rows > 0) {
        bits->word &= word;
    } else {
        bits->word |= word;
    }
    bits->rows += weight;
    return true;
}

static bool count_bits(const Accumulation *pass, void *state, size_t row, int64_t weight)
{
    BitState *bits = state;
    uint64_t word = ((const uint64_t *)pass->argument.values)[row];
    size_t width = counted_bits(pass->context.aggregate, pass->context.expiry);
    bits->rows += weight;
    int64_t needed = pass->context.aggregate->kind == AGGREGATE_BIT_AND ? bits->rows : 1;
    uint64_t result = 0;
    for (size_t bit = 0; bit < width; bit++) {
        bits->ones[bit] += (int64_t)(word >> bit & 1) * weight;
        /* The sign bit stands for all above it. */
        uint64_t mask = bit + 1 == width ? UINT64_MAX << bit : UINT64_C(1) << bit;
        result |= bits->ones[bit] >= needed ? mask : 0;
    }
    bits->word = bits->rows == 0 ? 0 : (int64_t)result;
    return true;
}

static bool read_bits(const Accumulation *pass, const void *state, uint32_t slot, Time report_at)
{
    (void)report_at;
    const BitState *bits = state;
    int64_t *results = pass->results.values;
    results[slot] = bits->word;
    pass->results.nulls[slot] = bits->rows == 0;
    return true;
}

static bool accumulate_bits(const Accumulation *accumulation)
{
    if (counted_bits(accumulation->context.aggregate, accumulation->context.expiry) == 0) {
        return accumulate_with(accumulation, fold_word, read_bits, READ_IS_CHEAP);
    }
    return accumulate_with(accumulation, count_bits, read_bits, READ_IS_CHEAP);
}

static void save_bits(const AccumulatorContext *context, const void *state, Buffer *buffer)
{
    const BitState *bits = state;
    encode_integer(buffer, bits->rows);
    encode_integer(buffer, bits->word);
    for (size_t bit = 0; bit < counted_bits(context->aggregate, context->expiry); bit++) {
        encode_integer(buffer, bits->ones[bit]);
    }
}

static bool load_bits(const AccumulatorContext *context, void *state, Decoder *decoder)
{
    BitState *bits = state;
    bits->rows = decode_integer(decoder);
    bits->word = decode_integer(decoder);
    for (size_t bit = 0; bit < counted_bits(context->aggregate, context->expiry); bit++) {
        bits->ones[bit] = decode_integer(decoder);
    }
    return true;
}

Accumulator bits_accumulator(const Aggregate *aggregate, Expiry expiry)
{
    size_t state_bytes = sizeof(BitState) + counted_bits(aggregate, expiry) * sizeof(int64_t);
    return (Accumulator){state_bytes, accumulate_bits, save_bits, load_bits, NULL};
}
