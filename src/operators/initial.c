/*
 * Initial: the rows of a relation at the query's first instant, as a stream.
 *
 *   STREAM(A) at t  =  A(t) if t is the first instant, and else nothing
 *
 * A relation on system time is complete as soon as the first epoch has ended.
 *
 * State: until then, that instant and its changes.
 */
#include "operators/operators.h"
#include "state/netter.h"

enum {
    PART_CHANGES,
    PART_INSTANT,
};

typedef struct Initial {
    Operator base;
    Netter netter;
    Time instant; /* TIME_NEVER once it has emitted */
} Initial;

static bool initial_init(Operator *self)
{
    const InitialSpec *spec = self->node->spec;
    const Environment *environment = self->environment;
    netter_init(&((Initial *)self)->netter, self->node->output, spec->order, environment->hasher,
                environment->batch_rows, &self->memory);
    return true;
}

static void initial_release(Operator *self)
{
    netter_release(&((Initial *)self)->netter);
}

/* A loop can start its query before any input has begun. */
static bool initial_start(Operator *self, Time first_instant)
{
    const InitialSpec *spec = self->node->spec;
    Time of_inputs = TIME_NEVER;
    for (size_t i = 0; i < spec->input_count; i++) {
        of_inputs = time_min(of_inputs, self->environment->input_starts[i]);
    }
    ((Initial *)self)->instant =
        of_inputs == TIME_NEVER ? first_instant : time_max(first_instant, of_inputs);
    return true;
}

static bool initial_push(Operator *self, size_t port, const Batch *batch)
{
    (void)port;
    Initial *initial = (Initial *)self;
    Batch early = *batch;
    early.count = initial->instant == TIME_NEVER ? 0 : batch_count_through(batch, initial->instant);
    early.times = (Series){.all = initial->instant};
    return early.count == 0 || netter_add(&initial->netter, &early, operator_scratch(self));
}

static bool initial_advance(Operator *self, Step step)
{
    const InitialSpec *spec = self->node->spec;
    Initial *initial = (Initial *)self;
    bool ends_epoch = spec->counts_epochs && step.settles;
    bool is_complete =
        (ends_epoch ? step.frontier.released : step.frontier.closed) >= initial->instant;
    if (initial->instant == TIME_NEVER || !is_complete) {
        return true;
    }
    initial->instant = TIME_NEVER;
    bool is_done =
        netter_drain(&initial->netter, TIME_NEVER, operator_emitter(self), operator_scratch(self));
    netter_release(&initial->netter);
    return is_done;
}

static Time initial_next_wake(const Operator *self)
{
    return ((const Initial *)self)->instant;
}

static bool initial_save(Operator *self, Snapshot *snapshot)
{
    Initial *initial = (Initial *)self;
    SnapshotPart changes = {snapshot, PART_CHANGES, self->node->partition};
    Batch instant = {.count = 1, .times.all = initial->instant, .weights.all = 1};
    return netter_read(&initial->netter, TIME_NEVER, snapshot_part_writer(&changes),
                       operator_scratch(self)) &&
           snapshot_write(snapshot, PART_INSTANT, (ColumnList){0}, &instant);
}

static bool initial_load(Operator *self, int part, const Batch *batch)
{
    Initial *initial = (Initial *)self;
    if (part == PART_INSTANT) {
        initial->instant = batch_time(batch, 0);
        return true;
    }
    return netter_add(&initial->netter, batch, operator_scratch(self));
}

static size_t initial_count_state(const Operator *self)
{
    return ((const Initial *)self)->netter.rows.count;
}

const OperatorClass INITIAL_OPERATOR = {
    .size = sizeof(Initial),
    .init = initial_init,
    .release = initial_release,
    .start = initial_start,
    .push = initial_push,
    .advance = initial_advance,
    .next_wake = initial_next_wake,
    .count_state = initial_count_state,
    .save = initial_save,
    .load = initial_load,
};
