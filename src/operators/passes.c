/*
 * Passes: a row for each pass of a loop, at its stamp.
 *
 * State: the number and the stamp of the next.
 */
#include "operators/operators.h"

enum {
    FIRST_LOOK_AHEAD = 4, /* passes; it doubles while all of them are due */
};

typedef struct Passes {
    Operator base;
    LoopPosition next; /* with that pass's own stamp, or TIME_NEVER after the last */
} Passes;

/* A condition that never fails would otherwise keep one instant going for ever. */
static bool count_same_stamp(Passes *self, const Batch *due, size_t *count)
{
    bool has_moved = batch_last_time(due) != self->next.stamp;
    *count = has_moved ? 0 : *count + due->count;
    if (*count <= MAX_PASSES_AT_ONCE) {
        return true;
    }
    Error *error = self->base.environment->error;
    error_set(error, SQLSTATE_LIMIT_EXCEEDED, "more than %d passes of the loop have one stamp",
              MAX_PASSES_AT_ONCE);
    return error_hint(error, "take longer steps");
}

static bool run_through(Passes *self, Time time, bool emits)
{
    const Environment *environment = self->base.environment;
    ArenaMark mark = arena_mark(environment->scratch);
    size_t most = FIRST_LOOK_AHEAD;
    size_t at_one_stamp = 0;
    while (self->next.stamp <= time) {
        Batch passes;
        most = most < environment->batch_rows ? most : environment->batch_rows;
        if (!loop_evaluate(self->base.node->spec, self->next, most, &passes, environment->scratch,
                           environment->error)) {
            return false;
        }
        Batch due = passes;
        due.count = batch_count_through(&passes, time);
        if (due.count > 0 && !count_same_stamp(self, &due, &at_one_stamp)) {
            return false;
        }
        self->next.number += (int64_t)due.count;
        self->next.stamp = passes.count == 0
                               ? TIME_NEVER
                               : batch_time(&passes, due.count - (due.count == passes.count));
        due.count = emits ? due.count : 0;
        if (!operator_emit(&self->base, &due)) {
            return false;
        }
        most *= 2;
        arena_rewind(environment->scratch, mark);
    }
    return true;
}

/* A query begins no later than its first pass, unless it starts afresh. */
static bool passes_start(Operator *self, Time first_instant)
{
    const Loop *loop = self->node->spec;
    ((Passes *)self)->next = (LoopPosition){0, loop->first_stamp};
    return run_through((Passes *)self, first_instant - 1, false);
}

static bool passes_advance(Operator *self, Step step)
{
    return run_through((Passes *)self, step.frontier.closed, true);
}

static Time passes_next_wake(const Operator *self)
{
    return ((const Passes *)self)->next.stamp;
}

static bool passes_save(Operator *self, Snapshot *snapshot)
{
    LoopPosition next = ((Passes *)self)->next;
    Batch saved = {.count = 1, .times.all = next.stamp, .weights.all = next.number};
    return snapshot_write(snapshot, 0, (ColumnList){0}, &saved);
}

static bool passes_load(Operator *self, int part, const Batch *batch)
{
    (void)part;
    ((Passes *)self)->next = (LoopPosition){batch_weight(batch, 0), batch_time(batch, 0)};
    return true;
}

const OperatorClass PASSES_OPERATOR = {
    .size = sizeof(Passes),
    .start = passes_start,
    .advance = passes_advance,
    .next_wake = passes_next_wake,
    .save = passes_save,
    .load = passes_load,
};
