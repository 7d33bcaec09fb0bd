/*
 * Lifetime: each row of a stream is present for a fixed number of ticks.
 *
 *   d(S [RANGE n]) at t  =  S(t) − S(t − n)
 *
 * State: the removals that are to come. They fall due in the order that their rows arrived, so
 * they wait in a queue, ready to be emitted as they are. With a shared buffer, it has only those of
 * the rows that came before it began to share.
 */
#include "operators/operators.h"
#include "state/row_queue.h"

typedef struct Lifetime {
    Operator base;
    RowQueue removals;
} Lifetime;

static bool lifetime_init(Operator *self)
{
    row_queue_init(&((Lifetime *)self)->removals, self->node->output, &self->memory);
    return true;
}

static void lifetime_release(Operator *self)
{
    row_queue_release(&((Lifetime *)self)->removals);
}

static bool schedule_removals(Lifetime *lifetime, const Batch *batch)
{
    const LifetimeSpec *spec = lifetime->base.node->spec;
    Arena *scratch = operator_scratch(&lifetime->base);
    Time *times = arena_allocate(scratch, batch->count * sizeof *times);
    int64_t *weights = arena_allocate(scratch, batch->count * sizeof *weights);
    if (times == NULL || weights == NULL) {
        return false;
    }
    for (size_t row = 0; row < batch->count; row++) {
        times[row] = time_add(batch_time(batch, row), spec->ticks);
        weights[row] = -batch_weight(batch, row);
    }
    Batch removals = *batch;
    removals.times.each = times;
    removals.weights.each = weights;
    return row_queue_push(&lifetime->removals, &removals);
}

/* Emits the arrivals among the removals that are due through `time`. */
static bool emit_through(Lifetime *lifetime, const Batch *arrivals, Time time)
{
    Operator *self = &lifetime->base;
    RowQueue *removals = &lifetime->removals;
    Arena *scratch = operator_scratch(self);
    ArenaMark mark = arena_mark(scratch);
    size_t batch_rows = self->environment->batch_rows;

    size_t emitted = 0;
    while (emitted < arrivals->count || row_queue_time_at(removals, removals->head) <= time) {
        Strand due;
        Strand fresh = {0};
        Weave weave;
        Batch changes;
        if (!row_queue_peek(removals, removals->head, time, batch_rows, &due, scratch) ||
            !batch_slice(&fresh.batch, arrivals, emitted, arrivals->count - emitted, scratch) ||
            !weave_by_time(&weave, &due, &fresh, batch_rows, scratch) ||
            !weave_to_batch(&weave, &changes, scratch) || !operator_emit(self, &changes)) {
            return false;
        }
        row_queue_drop(removals, weave.first.count);
        emitted += weave.second.count;
        arena_rewind(scratch, mark);
    }
    return true;
}

static bool lifetime_push(Operator *self, size_t port, const Batch *batch)
{
    (void)port;
    Lifetime *lifetime = (Lifetime *)self;
    const LifetimeSpec *spec = self->node->spec;
    return (spec->is_fed_removals || schedule_removals(lifetime, batch)) &&
           emit_through(lifetime, batch, batch_last_time(batch));
}

static bool lifetime_advance(Operator *self, Step step)
{
    return emit_through((Lifetime *)self, &(Batch){0}, step.frontier.released);
}

static Time lifetime_next_wake(const Operator *self)
{
    const RowQueue *removals = &((const Lifetime *)self)->removals;
    return row_queue_time_at(removals, removals->head);
}

typedef struct Announcement {
    Operator *self;
    Time time;
} Announcement;

static bool announce_rows(void *context, const Batch *removals)
{
    const Announcement *announcement = context;
    Operator *self = announcement->self;
    Batch rows;
    return batch_as_changes(&rows, removals, announcement->time, -1, operator_scratch(self)) &&
           operator_emit(self, &rows);
}

static bool lifetime_announce(Operator *self, Time time)
{
    RowQueue *removals = &((Lifetime *)self)->removals;
    return row_queue_visit_from(removals, removals->head, self->environment->batch_rows,
                                (BatchVisitor){announce_rows, &(Announcement){self, time}},
                                operator_scratch(self));
}

static bool lifetime_save(Operator *self, Snapshot *snapshot)
{
    SnapshotPart part = {snapshot, 0, self->node->partition};
    return row_queue_visit(&((Lifetime *)self)->removals, snapshot_part_writer(&part),
                           operator_scratch(self));
}

static bool lifetime_load(Operator *self, int part, const Batch *batch)
{
    (void)part;
    return row_queue_push(&((Lifetime *)self)->removals, batch);
}

static size_t lifetime_count_state(const Operator *self)
{
    return row_queue_count(&((const Lifetime *)self)->removals);
}

const OperatorClass LIFETIME_OPERATOR = {
    .size = sizeof(Lifetime),
    .init = lifetime_init,
    .release = lifetime_release,
    .push = lifetime_push,
    .advance = lifetime_advance,
    .next_wake = lifetime_next_wake,
    .count_state = lifetime_count_state,
    .announce = lifetime_announce,
    .save = lifetime_save,
    .load = lifetime_load,
};
