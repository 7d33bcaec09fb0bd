/* What the families of accumulators share. */
#ifndef WEIR_EXPR_ACCUMULATORS_H
#define WEIR_EXPR_ACCUMULATORS_H

#include "expr/aggregate.h"

Accumulator count_accumulator(const Aggregate *aggregate);
Accumulator sum_accumulator(const Aggregate *aggregate);
Accumulator extreme_accumulator(const Aggregate *aggregate, Expiry expiry);

typedef bool UpdateState(const Accumulation *pass, void *state, size_t row, int64_t weight);

/* A result that is out of range is reported as a failure at that time, unless it is TIME_NEVER. */
typedef bool ReadState(const Accumulation *pass, const void *state, uint32_t slot, Time report_at);

typedef enum ReadCost {
    READ_IS_CHEAP, /* cheaper than a mispredicted branch */
    READ_IS_COSTLY,
} ReadCost;

/* The loop of every accumulator. It is inlined, and so are the functions that it is given. */
static inline __attribute__((always_inline)) bool accumulate_with(const Accumulation *accumulation,
                                                                  UpdateState *update,
                                                                  ReadState *read, ReadCost cost)
{
    /* A local copy cannot be aliased by the states, so its fields stay in registers. */
    const Accumulation pass = *accumulation;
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
