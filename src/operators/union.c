/*
 * Union of bags.
 *
 *   d(A + B)  =  dA + dB
 *
 * State: within a step, both sides are queued so that they leave in time order. For CONTINUE, the
 * second side's rows also wait while the first may have more at their instant.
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
    const UnionSpec *spec = self->node->spec;
    Merge *merge = &((Union *)self)->merge;
    if (!spec->is_ordered || (step.publishes && !spec->waits_for_close) || step.settles) {
        return merge_drain(merge, step.frontier.released, self, emit_woven);
    }
    /* Until its instant is closed, only the first port's rows can leave. */
    return merge_drain(merge, step.frontier.closed, self, emit_woven) &&
           row_queue_drain(&merge->ports[0], TIME_NEVER, self->environment->batch_rows,
                           operator_emitter(self), operator_scratch(self));
}

static Time union_next_wake(const Operator *self)
{
    return merge_next_time(&((const Union *)self)->merge);
}

static bool union_save(Operator *self, Snapshot *snapshot)
{
    return merge_save(&((Union *)self)->merge, snapshot, self->node->partition,
                      operator_scratch(self));
}

static bool union_load(Operator *self, int part, const Batch *batch)
{
    return union_push(self, (size_t)part, batch);
}

static size_t union_count_state(const Operator *self)
{
    return merge_count(&((const Union *)self)->merge);
}

const OperatorClass UNION_OPERATOR = {
    .size = sizeof(Union),
    .init = union_init,
    .release = union_release,
    .push = union_push,
    .advance = union_advance,
    .next_wake = union_next_wake,
    .count_state = union_count_state,
    .save = union_save,
    .load = union_load,
};
