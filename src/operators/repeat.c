/*
 * Repeat: each row as many times as its last column says, without that column. EXCEPT ALL and
 * INTERSECT ALL end in it.
 */
#include "operators/operators.h"

static bool repeat_push(Operator *self, size_t port, const Batch *batch)
{
    (void)port;
    Arena *scratch = operator_scratch(self);
    int64_t *weights = arena_allocate(scratch, batch->count * sizeof *weights);
    uint32_t *rows = arena_allocate(scratch, batch->count * sizeof *rows);
    if (weights == NULL || rows == NULL) {
        return false;
    }
    const int64_t *copies = batch->columns[batch->column_count - 1].values;
    size_t count = 0;
    for (size_t row = 0; row < batch->count; row++) {
        weights[row] = batch_weight(batch, row) * copies[row];
        rows[count] = (uint32_t)row;
        count += copies[row] > 0;
    }
    Batch repeated = *batch;
    repeated.column_count--;
    repeated.weights.each = weights;
    return operator_emit_rows(self, &repeated, rows, count);
}

const OperatorClass REPEAT_OPERATOR = {
    .size = sizeof(Operator),
    .push = repeat_push,
};
