/*
 * Slice: partial aggregates of a stream, ahead of a window that slides by a period.
 *
 * Time is cut at each boundary of the period, and at each boundary minus the range. All rows
 * between two cuts enter and leave the window together, so one partial result for each group, at
 * the slice's last instant, can stand for them. These are the paired windows of Krishnamurthy, Wu
 * and Franklin.
 *
 * State: a row of accumulators for each group of the open slice.
 */
#include "operators/grouping.h"

typedef struct Slice {
    Operator base;
    Grouping grouping;
    Time end; /* the last instant of the open slice, or TIME_NEVER */
} Slice;

static bool slice_init(Operator *self)
{
    Slice *slice = (Slice *)self;
    const SliceSpec *spec = self->node->spec;
    slice->end = TIME_NEVER;
    return grouping_init(&slice->grouping, self, &spec->grouping);
}

static void slice_release(Operator *self)
{
    grouping_release(&((Slice *)self)->grouping);
}

static Time end_of_slice(const SliceSpec *spec, Time time)
{
    Time entry = time_round_up(time, spec->period);
    Time exit = time_round_up(time_add(time, spec->lifetime_ticks), spec->period);
    return time_max(time, time_min(entry, exit - spec->lifetime_ticks));
}

static bool close_slice(Slice *slice)
{
    const RowTable *groups = &slice->grouping.groups;
    size_t batch_rows = slice->base.environment->batch_rows;
    ArenaMark mark = arena_mark(operator_scratch(&slice->base));
    for (size_t start = 0; start < groups->count; start += batch_rows) {
        size_t count = groups->count - start < batch_rows ? groups->count - start : batch_rows;
        if (!grouping_emit(&slice->grouping, groups->rows + start, count, slice->end)) {
            return false;
        }
        arena_rewind(operator_scratch(&slice->base), mark);
    }
    grouping_clear(&slice->grouping);
    slice->end = TIME_NEVER;
    return true;
}

static bool slice_push(Operator *self, size_t port, const Batch *batch)
{
    (void)port;
    Slice *slice = (Slice *)self;
    Arena *scratch = operator_scratch(self);
    ArenaMark mark = arena_mark(scratch);
    for (size_t start = 0; start < batch->count;) {
        Time time = batch_time(batch, start);
        if (time > slice->end && !close_slice(slice)) {
            return false;
        }
        slice->end = end_of_slice(self->node->spec, time);
        size_t end = batch_count_through(batch, slice->end);
        Batch part;
        if (!batch_slice(&part, batch, start, end - start, scratch) ||
            !grouping_absorb(&slice->grouping, &part)) {
            return false;
        }
        arena_rewind(scratch, mark);
        start = end;
    }
    return true;
}

static bool slice_advance(Operator *self, Step step)
{
    Slice *slice = (Slice *)self;
    return slice->end > step.frontier.closed || close_slice(slice);
}

static Time slice_next_wake(const Operator *self)
{
    return ((const Slice *)self)->end;
}

static bool slice_save(Operator *self, Snapshot *snapshot)
{
    Slice *slice = (Slice *)self;
    return grouping_save(&slice->grouping, snapshot, slice->end);
}

static bool slice_load(Operator *self, int part, const Batch *batch)
{
    Slice *slice = (Slice *)self;
    slice->end = batch_time(batch, 0);
    return grouping_load(&slice->grouping, part, batch);
}

static size_t slice_count_state(const Operator *self)
{
    return ((const Slice *)self)->grouping.groups.count;
}

const OperatorClass SLICE_OPERATOR = {
    .size = sizeof(Slice),
    .init = slice_init,
    .release = slice_release,
    .push = slice_push,
    .advance = slice_advance,
    .next_wake = slice_next_wake,
    .count_state = slice_count_state,
    .save = slice_save,
    .load = slice_load,
    .saved_key_column = grouping_saved_key_column,
};
