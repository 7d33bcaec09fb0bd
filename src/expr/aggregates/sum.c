/*
 * sum. Every state is exact and cannot overflow, so a result that is out of range is NULL only
 * for as long as the rows that make it so are present.
 */
#include "expr/aggregates/accumulators.h"

#include "data/decimal.h"
#include "expr/exact_sum.h"

/* An integer has one part; a decimal two, its low and high words; an interval its three fields. */
typedef struct PartSums {
    int64_t count;
    Int128 parts[];
} PartSums;

typedef struct FloatSum {
    int64_t count;
    ExactSum sum;
} FloatSum;

/* The type of the values that are added up, which an encoded part does not show. */
static Type summand_type(const Aggregate *aggregate)
{
    return aggregate->argument->type.kind == TYPE_BYTEA ? aggregate->result
                                                        : aggregate->argument->type;
}

static size_t part_count_of(const Aggregate *aggregate)
{
    TypeKind kind = summand_type(aggregate).kind;
    if (kind == TYPE_INTERVAL) {
        return 3;
    }
    return kind == TYPE_DECIMAL ? 2 : 1;
}

static bool report_overflow(FailureHandler failures, Type type, Time time)
{
    Error failure;
    error_clear(&failure);
    error_set(&failure, SQLSTATE_OUT_OF_RANGE, "a sum is out of range for type %s",
              type_name(type).text);
    return failures.handle(failures.context, &failure, time);
}

static inline bool write_result(const Accumulation *pass, uint32_t slot, Value value, bool fits,
                                Time report_at)
{
    Vector results = pass->results;
    value = fits ? value : value_null();
    vector_set(&results, slot, &value);
    return fits || report_at == TIME_NEVER ||
           report_overflow(pass->failures, results.type, report_at);
}

static inline bool add_integer(const Accumulation *pass, void *state, size_t row, int64_t weight)
{
    PartSums *sums = state;
    const int64_t *integers = pass->argument.values;
    sums->count += weight;
    sums->parts[0] += (Int128)integers[row] * weight;
    return true;
}

/* A sum of fewer than 2^63 values of 64 bits has fewer than 38 digits. */
static inline bool read_integer_as_decimal(const Accumulation *pass, const void *state,
                                           uint32_t slot, Time report_at)
{
    (void)report_at;
    const PartSums *sums = state;
    Int128 *results = pass->results.values;
    results[slot] = sums->parts[0];
    pass->results.nulls[slot] = sums->count == 0;
    return true;
}

static inline bool read_integer(const Accumulation *pass, const void *state, uint32_t slot,
                                Time report_at)
{
    const PartSums *sums = state;
    int64_t total = (int64_t)sums->parts[0];
    if (total != sums->parts[0]) {
        return write_result(pass, slot, value_null(), false, report_at);
    }
    int64_t *results = pass->results.values;
    results[slot] = total;
    pass->results.nulls[slot] = sums->count == 0;
    return true;
}

static inline bool add_decimal(const Accumulation *pass, void *state, size_t row, int64_t weight)
{
    PartSums *sums = state;
    Int128 decimal = ((const Int128 *)pass->argument.values)[row];
    sums->count += weight;
    sums->parts[0] += (Int128)(uint64_t)decimal * weight;
    sums->parts[1] += (decimal >> 64) * weight;
    return true;
}

/* The result is a BIGINT where partial sums of integers are merged. */
static inline bool read_decimal(const Accumulation *pass, const void *state, uint32_t slot,
                                Time report_at)
{
    const PartSums *sums = state;
    Int128 high = sums->parts[1] + (sums->parts[0] >> 64);
    Value value = {.is_null = sums->count == 0};
    value.as.decimal = (Int128)((__uint128_t)high << 64 | (uint64_t)sums->parts[0]);

    bool fits = high == (int64_t)high;
    if (pass->results.type.kind == TYPE_DECIMAL) {
        fits = fits && decimal_fits(value.as.decimal, pass->results.type);
    } else {
        fits = fits && value.as.decimal == (int64_t)value.as.decimal;
        value.as.integer = (int64_t)value.as.decimal;
    }
    return write_result(pass, slot, value, fits, report_at);
}

static inline bool add_interval(const Accumulation *pass, void *state, size_t row, int64_t weight)
{
    PartSums *sums = state;
    Interval interval = ((const Interval *)pass->argument.values)[row];
    sums->count += weight;
    sums->parts[0] += (Int128)interval.microseconds * weight;
    sums->parts[1] += (Int128)interval.days * weight;
    sums->parts[2] += (Int128)interval.months * weight;
    return true;
}

static inline bool read_interval(const Accumulation *pass, const void *state, uint32_t slot,
                                 Time report_at)
{
    const PartSums *sums = state;
    Interval total = {(int64_t)sums->parts[0], (int32_t)sums->parts[1], (int32_t)sums->parts[2]};
    bool fits = total.microseconds == sums->parts[0] && total.days == sums->parts[1] &&
                total.months == sums->parts[2];
    Value value = {.as.interval = total, .is_null = sums->count == 0};
    return write_result(pass, slot, value, fits, report_at);
}

static bool accumulate_integers(const Accumulation *accumulation)
{
    if (accumulation->results.type.kind == TYPE_DECIMAL) {
        return accumulate_with(accumulation, add_integer, read_integer_as_decimal, READ_IS_CHEAP);
    }
    return accumulate_with(accumulation, add_integer, read_integer, READ_IS_CHEAP);
}

static void save_parts(const AccumulatorContext *context, const void *state, Buffer *buffer)
{
    const PartSums *sums = state;
    encode_integer(buffer, sums->count);
    for (size_t i = 0; i < part_count_of(context->aggregate); i++) {
        encode_wide_integer(buffer, sums->parts[i]);
    }
}

static bool load_parts(const AccumulatorContext *context, void *state, Decoder *decoder)
{
    PartSums *sums = state;
    sums->count = decode_integer(decoder);
    for (size_t i = 0; i < part_count_of(context->aggregate); i++) {
        sums->parts[i] = decode_wide_integer(decoder);
    }
    return true;
}

/* Writes what is in the buffer as the result. */
static inline bool write_encoded(const Accumulation *pass, uint32_t slot, int64_t count)
{
    return count == 0 ? slot_write(pass, slot, value_null()) : slot_write_buffer(pass, slot);
}

static inline bool read_encoded(const Accumulation *pass, const void *state, uint32_t slot,
                                Time report_at)
{
    (void)report_at;
    buffer_clear(pass->context.buffer);
    save_parts(&pass->context, state, pass->context.buffer);
    return write_encoded(pass, slot, ((const PartSums *)state)->count);
}

static inline bool add_encoded(const Accumulation *pass, void *state, size_t row, int64_t weight)
{
    PartSums *sums = state;
    Decoder decoder = encoded_argument(pass, row);
    sums->count += decode_integer(&decoder) * weight;
    for (size_t i = 0; i < part_count_of(pass->context.aggregate); i++) {
        sums->parts[i] += decode_wide_integer(&decoder) * weight;
    }
    return true;
}

/* The three ways to sum: values to a result, values to an encoded part, and parts to a result. */
static inline __attribute__((always_inline)) bool accumulate_sums(const Accumulation *accumulation,
                                                                  UpdateState *add, ReadState *read,
                                                                  UpdateState *add_part,
                                                                  ReadState *read_part)
{
    if (accumulation->context.aggregate->argument->type.kind == TYPE_BYTEA) {
        return accumulate_with(accumulation, add_part, read, READ_IS_COSTLY);
    }
    if (accumulation->results.type.kind == TYPE_BYTEA) {
        return accumulate_with(accumulation, add, read_part, READ_IS_COSTLY);
    }
    return accumulate_with(accumulation, add, read, READ_IS_COSTLY);
}

static bool accumulate_decimals(const Accumulation *accumulation)
{
    return accumulate_sums(accumulation, add_decimal, read_decimal, add_encoded, read_encoded);
}

static bool accumulate_intervals(const Accumulation *accumulation)
{
    return accumulate_sums(accumulation, add_interval, read_interval, add_encoded, read_encoded);
}

static inline void count_floats(FloatSum *sum, int64_t weight, Heap *heap)
{
    sum->count += weight;
    if (sum->count == 0) {
        exact_sum_reset(&sum->sum, heap);
    }
}

static inline bool add_float(const Accumulation *pass, void *state, size_t row, int64_t weight)
{
    FloatSum *sum = state;
    const double *floats = pass->argument.values;
    if (!exact_sum_add(&sum->sum, floats[row], weight, pass->context.heap)) {
        return false;
    }
    count_floats(sum, weight, pass->context.heap);
    return true;
}

static inline bool add_float_part(const Accumulation *pass, void *state, size_t row, int64_t weight)
{
    FloatSum *sum = state;
    Decoder decoder = encoded_argument(pass, row);
    if (!exact_sum_add_encoded(&sum->sum, &decoder, weight, pass->context.heap)) {
        return false;
    }
    count_floats(sum, weight, pass->context.heap);
    return true;
}

static inline bool read_float(const Accumulation *pass, const void *state, uint32_t slot,
                              Time report_at)
{
    (void)report_at;
    const FloatSum *sum = state;
    double *results = pass->results.values;
    results[slot] = exact_sum_value(&sum->sum, pass->results.type.kind);
    pass->results.nulls[slot] = sum->count == 0;
    return true;
}

static inline bool read_float_part(const Accumulation *pass, const void *state, uint32_t slot,
                                   Time report_at)
{
    (void)report_at;
    const FloatSum *sum = state;
    buffer_clear(pass->context.buffer);
    exact_sum_encode(&sum->sum, pass->context.buffer);
    return write_encoded(pass, slot, sum->count);
}

static bool accumulate_floats(const Accumulation *accumulation)
{
    return accumulate_sums(accumulation, add_float, read_float, add_float_part, read_float_part);
}

static void save_float(const AccumulatorContext *context, const void *state, Buffer *buffer)
{
    (void)context;
    const FloatSum *sum = state;
    encode_integer(buffer, sum->count);
    exact_sum_encode(&sum->sum, buffer);
}

static bool load_float(const AccumulatorContext *context, void *state, Decoder *decoder)
{
    FloatSum *sum = state;
    sum->count = decode_integer(decoder);
    return exact_sum_add_encoded(&sum->sum, decoder, 1, context->heap);
}

static void discard_float(const AccumulatorContext *context, void *state)
{
    FloatSum *sum = state;
    exact_sum_reset(&sum->sum, context->heap);
    sum->count = 0;
}

Accumulator sum_accumulator(const Aggregate *aggregate)
{
    size_t state_bytes = sizeof(PartSums) + part_count_of(aggregate) * sizeof(Int128);
    switch (type_storage(summand_type(aggregate))) {
    case STORAGE_INTEGER:
        return (Accumulator){state_bytes, accumulate_integers, save_parts, load_parts, NULL};
    case STORAGE_DECIMAL:
        return (Accumulator){state_bytes, accumulate_decimals, save_parts, load_parts, NULL};
    case STORAGE_INTERVAL:
        return (Accumulator){state_bytes, accumulate_intervals, save_parts, load_parts, NULL};
    default:
        return (Accumulator){sizeof(FloatSum), accumulate_floats, save_float, load_float,
                             discard_float};
    }
}
