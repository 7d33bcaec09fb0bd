/*
 * Net: within each instant, sums the weights of equal rows. With an order it sorts them, removals
 * first. With a period it coarsens too, by rounding times up first:
 *
 *   coarsen(A)(t)  =  A(the last multiple of the period at or before t)
 *
 * State: the changes of the instants that are still open. One that need not wait for the close
 * lets them go when a step publishes.
 */
#include "operators/operators.h"
#include "state/netter.h"

typedef struct Net {
    Operator base;
    Netter netter;
} Net;

static bool net_init(Operator *self)
{
    const NetSpec *spec = self->node->spec;
    const Environment *environment = self->environment;
    netter_init(&((Net *)self)->netter, self->node->output, spec->order, environment->hasher,
                environment->batch_rows, &self->memory);
    return true;
}

static void net_release(Operator *self)
{
    netter_release(&((Net *)self)->netter);
}

/* TIME_NEVER while it is not known; TIME_BEFORE_ALL if it is the query's. */
static Time own_first_instant(const Operator *self, OwnInputs own)
{
    Time first = own.count == 0 ? TIME_BEFORE_ALL : TIME_NEVER;
    for (size_t i = 0; i < own.count; i++) {
        first = time_min(first, self->environment->input_starts[own.inputs[i]]);
    }
    return first;
}

static bool emit_through(Net *net, Time time)
{
    const NetSpec *spec = net->base.node->spec;
    Time first_instant = own_first_instant(&net->base, spec->folds_into);
    if (time < first_instant) {
        return true;
    }
    netter_fold_into(&net->netter, first_instant);
    return netter_drain(&net->netter, time, operator_emitter(&net->base),
                        operator_scratch(&net->base));
}

static bool emit_whole_instants(Net *net, const Batch *batch)
{
    const NetSpec *spec = net->base.node->spec;
    return spec->trusts_batches ? operator_emit(&net->base, batch)
                                : netter_pass(&net->netter, batch, operator_emitter(&net->base),
                                              operator_scratch(&net->base));
}

/* Only a batch's first and last instants can have rows in another, so the rest are never copied. */
static bool pass_inner_instants(Net *net, Batch *batch)
{
    Arena *scratch = operator_scratch(&net->base);
    Time first = batch_time(batch, 0);
    size_t inner_start = batch_count_through(batch, first);
    size_t inner_end = batch_count_through(batch, batch_last_time(batch) - 1);
    Batch whole = *batch;
    Batch head = *batch;
    head.count = inner_start;
    Batch inner;
    return inner_end <= inner_start ||
           (netter_add(&net->netter, &head, scratch) && emit_through(net, first) &&
            batch_slice(&inner, &whole, inner_start, inner_end - inner_start, scratch) &&
            emit_whole_instants(net, &inner) &&
            batch_slice(batch, &whole, inner_end, whole.count - inner_end, scratch));
}

/* A step can bring any number of rows, so the instants that they have passed do not wait for it. */
static bool net_push(Operator *self, size_t port, const Batch *batch)
{
    (void)port;
    Net *net = (Net *)self;
    const NetSpec *spec = self->node->spec;
    Batch changes = *batch;
    if (spec->period > 0 && !batch_round_times_up(&changes, spec->period, operator_scratch(self))) {
        return false;
    }
    if (spec->period == 0 && batch_time(batch, 0) >= own_first_instant(self, spec->folds_into) &&
        !pass_inner_instants(net, &changes)) {
        return false;
    }
    return netter_add(&net->netter, &changes, operator_scratch(self)) &&
           emit_through(net, batch_last_time(batch) - 1);
}

static bool net_advance(Operator *self, Step step)
{
    const NetSpec *spec = self->node->spec;
    bool is_output = self->node->consumer == NO_NODE;
    bool shows_open_instant =
        (step.publishes || (step.settles && !is_output)) && !spec->waits_for_close;
    return emit_through((Net *)self,
                        shows_open_instant ? step.frontier.released : step.frontier.closed);
}

static Time net_next_wake(const Operator *self)
{
    const NetSpec *spec = self->node->spec;
    return time_max(netter_first_time(&((const Net *)self)->netter),
                    own_first_instant(self, spec->folds_into));
}

static bool net_save(Operator *self, Snapshot *snapshot)
{
    SnapshotPart part = {snapshot, 0, self->node->partition};
    return netter_read(&((Net *)self)->netter, TIME_NEVER, snapshot_part_writer(&part),
                       operator_scratch(self));
}

static bool net_load(Operator *self, int part, const Batch *batch)
{
    (void)part;
    return netter_add(&((Net *)self)->netter, batch, operator_scratch(self));
}

static size_t net_count_state(const Operator *self)
{
    return ((const Net *)self)->netter.rows.count;
}

const OperatorClass NET_OPERATOR = {
    .size = sizeof(Net),
    .init = net_init,
    .release = net_release,
    .push = net_push,
    .advance = net_advance,
    .next_wake = net_next_wake,
    .count_state = net_count_state,
    .save = net_save,
    .load = net_load,
};
