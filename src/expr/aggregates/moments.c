/* The accumulator of moments. A DECIMAL counts as the integer that holds it. */
#include "expr/aggregates/moments.h"

#include <math.h>

#include "expr/aggregates/accumulators.h"
#include "expr/aggregates/packing.h"

typedef struct MomentState {
    MomentCounts counts;
    BigNumber *sums[]; /* each ends after its limbs; NULL for zero */
} MomentState;

static const BigNumber ZERO = {0};

static size_t sum_count_of(const Aggregate *aggregate)
{
    return aggregate->kind == AGGREGATE_JOINT_MOMENTS ? MOMENT_COUNT : SUM_XX + 1;
}

static size_t state_bytes_of(const Aggregate *aggregate)
{
    return sizeof(MomentState) + sum_count_of(aggregate) * sizeof(BigNumber *);
}

static void encode_infinities(Buffer *buffer, Infinities infinities)
{
    encode_integer(buffer, infinities.positive);
    encode_integer(buffer, infinities.negative);
}

static Infinities decode_infinities(Decoder *decoder)
{
    int64_t positive = decode_integer(decoder);
    return (Infinities){positive, decode_integer(decoder)};
}

static void add_infinities(Infinities *total, Infinities more, int64_t weight)
{
    total->positive += more.positive * weight;
    total->negative += more.negative * weight;
}

void moments_decode(Moments *moments, size_t sum_count, Decoder *decoder)
{
    moments->counts.rows = decode_integer(decoder);
    moments->counts.x = decode_infinities(decoder);
    moments->counts.y = decode_infinities(decoder);
    for (size_t i = 0; i < sum_count; i++) {
        big_decode(&moments->sums[i], decoder);
    }
}

static void save_moments(const AccumulatorContext *context, const void *state, Buffer *buffer)
{
    const MomentState *held = state;
    encode_integer(buffer, held->counts.rows);
    encode_infinities(buffer, held->counts.x);
    encode_infinities(buffer, held->counts.y);
    for (size_t i = 0; i < sum_count_of(context->aggregate); i++) {
        big_encode(buffer, held->sums[i] == NULL ? &ZERO : held->sums[i]);
    }
}

static bool store_sum(BigNumber **sum, const BigNumber *value, Heap *heap)
{
    if (*sum != NULL && (*sum)->count != value->count) {
        heap_free(heap, *sum, big_number_bytes(*sum));
        *sum = NULL;
    }
    if (value->count == 0) {
        return true;
    }
    *sum = *sum != NULL ? *sum : heap_allocate(heap, big_number_bytes(value));
    if (*sum == NULL) {
        return false;
    }
    memcpy(*sum, value, big_number_bytes(value));
    return true;
}

static bool add_moments(const AccumulatorContext *context, MomentState *held, const Moments *more,
                        int64_t weight)
{
    held->counts.rows += more->counts.rows * weight;
    add_infinities(&held->counts.x, more->counts.x, weight);
    add_infinities(&held->counts.y, more->counts.y, weight);

    BigNumber factor;
    BigNumber term;
    BigNumber total;
    big_from_integer(&factor, weight);
    for (size_t i = 0; i < sum_count_of(context->aggregate); i++) {
        big_multiply(&term, &more->sums[i], &factor);
        big_add(&total, held->sums[i] == NULL ? &ZERO : held->sums[i], &term);
        if (!store_sum(&held->sums[i], &total, context->heap)) {
            return false;
        }
    }
    return true;
}

static Infinities take_number(BigNumber *result, Storage storage, const Datum *number)
{
    if (storage != STORAGE_FLOAT) {
        big_from_integer(result, storage == STORAGE_INTEGER ? number->integer : number->decimal);
        return (Infinities){0};
    }
    double value = number->floating;
    big_from_double(result, isfinite(value) ? value : 0);
    return (Infinities){isnan(value) || value == HUGE_VAL, isnan(value) || value == -HUGE_VAL};
}

static bool add_number(const Accumulation *pass, void *state, size_t row, int64_t weight)
{
    Value x = vector_get(&pass->argument, row);
    Moments one;
    BigNumber *sums = one.sums;
    one.counts = (MomentCounts){.rows = 1};
    one.counts.x = take_number(&sums[SUM_X], type_storage(pass->argument.type), &x.as);
    big_multiply(&sums[SUM_XX], &sums[SUM_X], &sums[SUM_X]);
    return add_moments(&pass->context, state, &one, weight);
}

static bool add_pair(const Accumulation *pass, void *state, size_t row, int64_t weight)
{
    PackedValues pair = packed_values(vector_at(&pass->argument, row));
    Value y;
    Value x;
    if (!packed_read(&pair, type_of(TYPE_DOUBLE), pass->arena, &y) ||
        !packed_read(&pair, type_of(TYPE_DOUBLE), pass->arena, &x)) {
        return false;
    }
    Moments one;
    BigNumber *sums = one.sums;
    one.counts.rows = 1;
    one.counts.x = take_number(&sums[SUM_X], STORAGE_FLOAT, &x.as);
    one.counts.y = take_number(&sums[SUM_Y], STORAGE_FLOAT, &y.as);
    big_multiply(&sums[SUM_XX], &sums[SUM_X], &sums[SUM_X]);
    big_multiply(&sums[SUM_YY], &sums[SUM_Y], &sums[SUM_Y]);
    big_multiply(&sums[SUM_XY], &sums[SUM_X], &sums[SUM_Y]);
    return add_moments(&pass->context, state, &one, weight);
}

static bool add_part(const Accumulation *pass, void *state, size_t row, int64_t weight)
{
    Decoder decoder = encoded_argument(pass, row);
    Moments part;
    moments_decode(&part, sum_count_of(pass->context.aggregate), &decoder);
    return add_moments(&pass->context, state, &part, weight);
}

static bool read_moments(const Accumulation *pass, const void *state, uint32_t slot, Time report_at)
{
    (void)report_at;
    if (((const MomentState *)state)->counts.rows == 0) {
        return slot_write(pass, slot, value_null());
    }
    buffer_clear(pass->context.buffer);
    save_moments(&pass->context, state, pass->context.buffer);
    return slot_write_buffer(pass, slot);
}

static bool accumulate_moments(const Accumulation *accumulation)
{
    const Aggregate *aggregate = accumulation->context.aggregate;
    UpdateState *add = aggregate->kind == AGGREGATE_JOINT_MOMENTS ? add_pair : add_number;
    return accumulate_with(accumulation, aggregate->merges_parts ? add_part : add, read_moments,
                           READ_IS_COSTLY);
}

static bool load_moments(const AccumulatorContext *context, void *state, Decoder *decoder)
{
    Moments saved;
    moments_decode(&saved, sum_count_of(context->aggregate), decoder);
    return add_moments(context, state, &saved, 1);
}

static void discard_moments(const AccumulatorContext *context, void *state)
{
    MomentState *held = state;
    for (size_t i = 0; i < sum_count_of(context->aggregate); i++) {
        store_sum(&held->sums[i], &ZERO, context->heap);
    }
    held->counts = (MomentCounts){0};
}

Accumulator moments_accumulator(const Aggregate *aggregate)
{
    return (Accumulator){state_bytes_of(aggregate), accumulate_moments, save_moments, load_moments,
                         discard_moments};
}
