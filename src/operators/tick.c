/*
 * Tick: a row without columns at each multiple of a period, from the first instant on.
 *
 * State: the time of the next.
 */
#include "operators/operators.h"

typedef struct Tick {
    Operator base;
    Time next;
} Tick;

static int64_t period_of(const Operator *self)
{
    return *(const int64_t *)self->node->spec;
}

static bool tick_start(Operator *self, Time first_instant)
{
    ((Tick *)self)->next = time_round_up(first_instant, period_of(self));
    return true;
}

static bool tick_advance(Operator *self, Step step)
{
    Tick *tick = (Tick *)self;
    size_t batch_rows = self->environment->batch_rows;
    Time *times = arena_allocate(operator_scratch(self), batch_rows * sizeof *times);
    while (times != NULL && tick->next <= step.frontier.released) {
        Batch batch = {.times.each = times, .weights.all = 1};
        for (; batch.count < batch_rows && tick->next <= step.frontier.released; batch.count++) {
            times[batch.count] = tick->next;
            tick->next = time_add(tick->next, period_of(self));
        }
        if (!operator_emit(self, &batch)) {
            return false;
        }
    }
    return times != NULL;
}

static Time tick_next_wake(const Operator *self)
{
    return ((const Tick *)self)->next;
}

static bool tick_save(Operator *self, Snapshot *snapshot)
{
    Batch next = {.count = 1, .times.all = tick_next_wake(self), .weights.all = 1};
    return snapshot_write(snapshot, 0, (ColumnList){0}, &next);
}

static bool tick_load(Operator *self, int part, const Batch *batch)
{
    (void)part;
    ((Tick *)self)->next = batch_time(batch, 0);
    return true;
}

const OperatorClass TICK_OPERATOR = {
    .size = sizeof(Tick),
    .start = tick_start,
    .advance = tick_advance,
    .next_wake = tick_next_wake,
    .save = tick_save,
    .load = tick_load,
};
