/*
 * Scan: the changes of one of the query's inputs, cut down to the columns that it reads, and cut
 * into batches. In a lane it gives only the rows that are that lane's.
 */
#include "dataflow/lanes.h"
#include "operators/operators.h"

static bool scan_push(Operator *self, size_t port, const Batch *batch)
{
    (void)port;
    const Environment *environment = self->environment;
    Batch picked;
    if (!batch_pick_columns(&picked, batch, self->node->spec, self->node->output.count,
                            environment->scratch)) {
        return false;
    }
    if (environment->lane != NULL) {
        return lane_visit_own_rows(environment->lane, &picked, self->node->lane_key,
                                   operator_emitter(self));
    }
    return batch_visit_pieces(&picked, environment->batch_rows, operator_emitter(self),
                              environment->scratch);
}

const OperatorClass SCAN_OPERATOR = {
    .size = sizeof(Operator),
    .push = scan_push,
};
