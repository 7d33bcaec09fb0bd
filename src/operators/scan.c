/* Scan: the changes of one of the query's inputs, cut down to the columns that it reads. */
#include "operators/operators.h"

static bool scan_push(Operator *self, size_t port, const Batch *batch)
{
    (void)port;
    Batch picked;
    return batch_pick_columns(&picked, batch, self->node->spec, self->node->output.count,
                              operator_scratch(self)) &&
           operator_emit(self, &picked);
}

const OperatorClass SCAN_OPERATOR = {
    .size = sizeof(Operator),
    .push = scan_push,
};
