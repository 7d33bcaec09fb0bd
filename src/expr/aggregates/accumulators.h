/* What the families of accumulators share. */
#ifndef WEIR_EXPR_AGGREGATES_ACCUMULATORS_H
#define WEIR_EXPR_AGGREGATES_ACCUMULATORS_H

#include "expr/aggregate.h"

Accumulator count_accumulator(const Aggregate *aggregate);
Accumulator sum_accumulator(const Aggregate *aggregate);
Accumulator extreme_accumulator(const Aggregate *aggregate, Expiry expiry);
Accumulator bits_accumulator(const Aggregate *aggregate, Expiry expiry);
Accumulator moments_accumulator(const Aggregate *aggregate);
Accumulator cardinality_accumulator(void);
Accumulator percentile_accumulator(void);
Accumulator list_accumulator(void);

/* These give a slot its result. A long string, or the scratch buffer, is copied to the arena. */
bool slot_write(const Accumulation *pass, uint32_t slot, Value value);
bool slot_write_buffer(const Accumulation *pass, uint32_t slot);

/* The result is NULL, and a failure is reported at that time, unless it is TIME_NEVER. */
bool slot_fail(const Accumulation *pass, uint32_t slot, Time report_at, const char *code,
               const char *message);
bool slot_fail_too_long(const Accumulation *pass, uint32_t slot, Time report_at);

/* For an argument that is a part's saved state. */
static inline Decoder encoded_argument(const Accumulation *pass, size_t row)
{
    const String *bytes = (const String *)pass->argument.values + row;
    return decoder_of(string_bytes(bytes), bytes->length);
}

typedef bool UpdateState(const Accumulation *pass, void *state, size_t row, int64_t weight);

/* A result that is out of range is reported as a failure at that time, unless it is TIME_NEVER. */
typedef bool ReadState(const Accumulation *pass, const void *state, uint32_t slot, Time report_at);

typedef enum ReadCost {
    READ_IS_CHEAP, /* cheaper than a mispredicted branch */
    READ_IS_COSTLY,
} ReadCost;

static inline __attribute__((always_inline)) bool only_update(const Accumulation pass,
                                                              UpdateState *update)
{
    for (size_t row = 0; row < pass.count; row++) {
        int64_t weight = pass.weights[row];
        if (weight != 0 && !vector_is_null(&pass.argument, row) &&
            !update(&pass, (char *)pass.groups[row] + pass.state_offset, row, weight)) {
            return false;
        }
    }
    return true;
}

/* The loop of every accumulator. It is inlined, and so are the functions that it is given. */
static inline __attribute__((always_inline)) bool accumulate_with(const Accumulation *accumulation,
                                                                  UpdateState *update,
                                                                  ReadState *read, ReadCost cost)
{
    /* A local copy cannot be aliased by the states, so its fields stay in registers. */
    const Accumulation pass = *accumulation;
    if (pass.after == NULL) {
        return only_update(pass, update);
    }
    for (size_t row = 0; row < pass.count; row++) {
        void *state = (char *)pass.groups[row] + pass.state_offset;
        uint32_t before = pass.before[row];
        uint32_t after = pass.after[row];
        int64_t weight = pass.weights[row];
        bool was_just_read = cost == READ_IS_COSTLY && before != SCRATCH_SLOT && row > 0 &&
                             pass.groups[row - 1] == pass.groups[row];
        if (was_just_read) {
            Vector results = pass.results;
            Value value = vector_get(&results, pass.after[row - 1]);
            vector_set(&results, before, &value);
        } else if ((cost == READ_IS_CHEAP || before != SCRATCH_SLOT) &&
                   !read(&pass, state, before, TIME_NEVER)) {
            return false;
        }
        if (weight != 0 && !vector_is_null(&pass.argument, row) &&
            !update(&pass, state, row, weight)) {
            return false;
        }
        if ((cost == READ_IS_CHEAP || after != SCRATCH_SLOT) &&
            !read(&pass, state, after,
                  after != SCRATCH_SLOT ? series_at(pass.times, row) : TIME_NEVER)) {
            return false;
        }
    }
    return true;
}

#endif
