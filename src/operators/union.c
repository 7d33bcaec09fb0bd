/*
 * Union of bags.
 *
 *   d(A + B)  =  dA + dB
 *
 * State: none between steps. Within one, both sides are queued so that they leave in time order.
 */
#include "dataflow/merge.h"
#include "operators/operators.h"

typedef struct Union {
    Operator base;
    Merge merge;
} Union;

static bool union_init(Operator *self)
{
    merge_init(&((Union *)self)->merge, self);
    return true;
}

static void union_release(Operator *self)
{
    merge_release(&((Union *)self)->merge);
}

static bool union_push(Operator *self, size_t port, const Batch *batch)
{
    return row_queue_push(&((Union *)self)->merge.ports[port], batch);
}

static bool emit_woven(Operator *self, const Weave *weave)
{
    Batch batch;
    return weave_to_batch(weave, &batch, operator_scratch(self)) && operator_emit(self, &batch);
}

static bool union_advance(Operator *self, Step step)
{
    return merge_drain(&((Union *)self)->merge, step.frontier.released, self, emit_woven);
}

const OperatorClass UNION_OPERATOR = {
    .size = sizeof(Union),
    .init = union_init,
    .release = union_release,
    .push = union_push,
    .advance = union_advance,
};
