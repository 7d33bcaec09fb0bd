/*
 * Slice: partial aggregates of a stream, ahead of a window that slides by a period.
 *
 * Time is cut at each boundary of the period, and at each boundary minus the range. All rows
 * between two cuts enter and leave the window together, so one partial result for each group, at
 * the slice's last instant, can stand for them. These are the paired windows of Krishnamurthy, Wu
 * and Franklin. Finer slices serve as well, so windows that share the operator cut it by turns.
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

static Time next_cut(Cuts cuts, Time time)
{
    Time entry = time_round_up(time, cuts.period);
    Time exit = time_round_up(time_add(time, cuts.lifetime_ticks), cuts.period);
    return time_max(time, time_min(entry, exit - cuts.lifetime_ticks));
}

static Time end_of_slice(const SliceSpec *spec, Time time)
{
    if (spec->shared_cuts == NULL) {
        return next_cut(spec->cuts, time);
    }
    Time end = TIME_NEVER;
    for (size_t i = 0; i < spec->shared_cuts->count; i++) {
        end = time_min(end, next_cut(spec->shared_cuts->items[i], time));
    }
    return end;
}

static bool close_slice(Slice *slice)
{
    if (!grouping_emit_all(&slice->grouping, slice->end)) {
        return false;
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
        slice->end = slice->end == TIME_NEVER ? end_of_slice(self->node->spec, time) : slice->end;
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
    if (step.ends_slices && slice->end != TIME_NEVER) {
        slice->end = time_min(slice->end, step.frontier.closed + 1);
        return close_slice(slice);
    }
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
    slice->end = time_min(slice->end, batch_time(batch, 0));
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
