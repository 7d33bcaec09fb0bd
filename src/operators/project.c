/*
 * Project.
 *
 *   d(π A)  =  π dA
 */
#include "operators/operators.h"

static bool project_push(Operator *self, size_t port, const Batch *batch)
{
    (void)port;
    Evaluation evaluation = operator_evaluation(self, batch);
    Batch projected;
    return expr_evaluate_all(&evaluation, self->node->spec, self->node->output.count, &projected) &&
           operator_emit(self, &projected);
}

const OperatorClass PROJECT_OPERATOR = {
    .size = sizeof(Operator),
    .push = project_push,
};
