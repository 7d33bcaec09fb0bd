/*
 * Filter.
 *
 *   d(σ A)  =  σ dA
 */
#include "operators/operators.h"

static bool filter_push(Operator *self, size_t port, const Batch *batch)
{
    (void)port;
    Evaluation evaluation = operator_evaluation(self, batch);
    uint32_t *rows;
    size_t count;
    if (!expr_select(&evaluation, self->node->spec, &rows, &count)) {
        return false;
    }
    return count == batch->count ? operator_emit(self, batch)
                                 : operator_emit_rows(self, batch, rows, count);
}

const OperatorClass FILTER_OPERATOR = {
    .size = sizeof(Operator),
    .push = filter_push,
};
