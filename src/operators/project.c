/*
 * Project.
 *
 *   d(π A)  =  π dA
 */
#include "operators/operators.h"

static bool project(void *context, const Batch *batch)
{
    Operator *self = context;
    Evaluation evaluation = operator_evaluation(self, batch);
    Batch projected;
    return expr_evaluate_all(&evaluation, self->node->spec, self->node->output.count, &projected) &&
           operator_emit(self, &projected);
}

/* A weight stands for several rows, and a volatile call gives each a value of its own. */
static bool project_push(Operator *self, size_t port, const Batch *batch)
{
    (void)port;
    const Expr *const *exprs = self->node->spec;
    for (size_t i = 0; i < self->node->output.count; i++) {
        if (exprs[i]->is_volatile) {
            return batch_visit_copies(batch, self->environment->batch_rows,
                                      (BatchVisitor){project, self}, operator_scratch(self));
        }
    }
    return project(self, batch);
}

const OperatorClass PROJECT_OPERATOR = {
    .size = sizeof(Operator),
    .push = project_push,
};
