/*
 * Delay: each change waits for the next multiple of a period, and for that instant to close. It
 * coarsens as Net does, but sums nothing, so rows that left first in, first out still do.
 *
 * State: the changes of the periods that are still open.
 */
#include "operators/operators.h"
#include "state/row_queue.h"

typedef struct Delay {
    Operator base;
    RowQueue waiting;
} Delay;

static bool delay_init(Operator *self)
{
    row_queue_init(&((Delay *)self)->waiting, self->node->output, &self->memory);
    return true;
}

static void delay_release(Operator *self)
{
    row_queue_release(&((Delay *)self)->waiting);
}

static bool emit_through(Delay *delay, Time time)
{
    return row_queue_drain(&delay->waiting, time, delay->base.environment->batch_rows,
                           operator_emitter(&delay->base), operator_scratch(&delay->base));
}

static bool delay_push(Operator *self, size_t port, const Batch *batch)
{
    (void)port;
    Delay *delay = (Delay *)self;
    const NetSpec *spec = self->node->spec;
    const Step *step = self->last_port_step;
    Batch changes = *batch;
    if (!batch_round_times_up(&changes, spec->period, operator_scratch(self))) {
        return false;
    }
    row_queue_lend(&delay->waiting, &changes);
    bool is_done = step == NULL || emit_through(delay, step->frontier.closed);
    return row_queue_end_loan(&delay->waiting, operator_scratch(self)) && is_done;
}

static bool delay_advance(Operator *self, Step step)
{
    return emit_through((Delay *)self, step.frontier.closed);
}

static Time delay_next_wake(const Operator *self)
{
    const RowQueue *waiting = &((const Delay *)self)->waiting;
    return row_queue_time_at(waiting, waiting->head);
}

static bool delay_save(Operator *self, Snapshot *snapshot)
{
    SnapshotPart part = {snapshot, 0, self->node->partition};
    return row_queue_visit(&((Delay *)self)->waiting, snapshot_part_writer(&part),
                           operator_scratch(self));
}

static bool delay_load(Operator *self, int part, const Batch *batch)
{
    (void)part;
    return row_queue_push(&((Delay *)self)->waiting, batch);
}

static size_t delay_count_state(const Operator *self)
{
    return row_queue_count(&((const Delay *)self)->waiting);
}

const OperatorClass DELAY_OPERATOR = {
    .size = sizeof(Delay),
    .init = delay_init,
    .release = delay_release,
    .push = delay_push,
    .advance = delay_advance,
    .next_wake = delay_next_wake,
    .count_state = delay_count_state,
    .save = delay_save,
    .load = delay_load,
};
