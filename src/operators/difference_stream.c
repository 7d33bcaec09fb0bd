/*
 * ISTREAM and DSTREAM, of changes that are net and whose instants have closed.
 *
 *   ISTREAM(A) at t  =  A(t) − A(t−1)         DSTREAM(A) at t  =  A(t−1) − A(t)
 *
 * State: none.
 */
#include "operators/operators.h"

static bool emit_with_sign(Operator *self, const Batch *batch, int64_t sign)
{
    Arena *scratch = operator_scratch(self);
    int64_t *weights = arena_allocate(scratch, batch->count * sizeof *weights);
    uint32_t *rows = arena_allocate(scratch, batch->count * sizeof *rows);
    if (weights == NULL || rows == NULL) {
        return false;
    }
    size_t count = 0;
    for (size_t row = 0; row < batch->count; row++) {
        weights[row] = batch_weight(batch, row) * sign;
        rows[count] = (uint32_t)row;
        count += weights[row] > 0;
    }
    Batch stream = *batch;
    stream.weights.each = weights;
    return operator_emit_rows(self, &stream, rows, count);
}

static bool istream_push(Operator *self, size_t port, const Batch *batch)
{
    (void)port;
    return emit_with_sign(self, batch, 1);
}

static bool dstream_push(Operator *self, size_t port, const Batch *batch)
{
    (void)port;
    return emit_with_sign(self, batch, -1);
}

const OperatorClass ISTREAM_OPERATOR = {
    .size = sizeof(Operator),
    .push = istream_push,
};

const OperatorClass DSTREAM_OPERATOR = {
    .size = sizeof(Operator),
    .push = dstream_push,
};
