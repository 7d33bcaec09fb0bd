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

enum {
    SHORT_SLICE_ROWS = 64,
};

/* For a run of whole slices within one batch: the slice's end is one more key, the first. */
typedef struct Run {
    Expr end;
    GroupingSpec spec;
    Type *key_types;
    Grouping grouping;
} Run;

typedef struct Slice {
    Operator base;
    Grouping grouping;
    Run *run; /* NULL until slices have been short */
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
    Run *run = ((Slice *)self)->run;
    grouping_release(&((Slice *)self)->grouping);
    if (run != NULL) {
        grouping_release(&run->grouping);
        memory_free((void *)run->spec.keys);
        memory_free(run->key_types);
    }
    memory_free(run);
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

static bool make_run(Slice *slice)
{
    Operator *self = &slice->base;
    const GroupingSpec *own = slice->grouping.spec;
    Run *run = memory_allocate_zeroed(&self->memory, 1, sizeof *run);
    slice->run = run;
    if (run == NULL) {
        return false;
    }
    const Expr **keys = memory_allocate(&self->memory, (own->key_count + 1) * sizeof(Expr *));
    run->key_types = memory_allocate(&self->memory, (own->key_count + 1) * sizeof(Type));
    run->end = (Expr){EXPR_COLUMN, type_of(TYPE_BIGINT), .column = self->node->ports[0].count};
    run->spec = *own;
    run->spec.keys = keys;
    run->spec.key_count++;
    if (keys == NULL || run->key_types == NULL) {
        return false;
    }
    for (size_t i = 0; i <= own->key_count; i++) {
        keys[i] = i == 0 ? &run->end : own->keys[i - 1];
        run->key_types[i] = keys[i]->type;
    }
    return grouping_init_with_keys(&run->grouping, self, &run->spec, run->key_types);
}

/* Slices of a few rows each would cost more in calls than in rows, so those are done at once. */
static bool emit_run(Slice *slice, const Batch *rows)
{
    Operator *self = &slice->base;
    Arena *scratch = operator_scratch(self);
    Vector *columns = arena_allocate(scratch, (rows->column_count + 1) * sizeof *columns);
    Time *ends = arena_allocate(scratch, rows->count * sizeof *ends);
    if (columns == NULL || ends == NULL || (slice->run == NULL && !make_run(slice))) {
        return false;
    }
    for (size_t row = 0; row < rows->count; row++) {
        Time time = batch_time(rows, row);
        ends[row] =
            row > 0 && time <= ends[row - 1] ? ends[row - 1] : end_of_slice(self->node->spec, time);
    }
    for (size_t i = 0; i < rows->column_count; i++) {
        columns[i] = rows->columns[i];
    }
    columns[rows->column_count] = (Vector){type_of(TYPE_BIGINT), .values = ends};
    Grouping *grouping = &slice->run->grouping;
    Batch marked = {rows->count, columns, rows->column_count + 1, rows->times, rows->weights};
    const RowTable *groups = &grouping->groups;
    const Vector *results = grouping_absorb(grouping, &marked)
                                ? grouping_read(grouping, groups->rows, groups->count, ends[0])
                                : NULL;
    if (results == NULL) {
        return false;
    }
    Batch parts = {groups->count, results + 1, self->node->output.count,
                   .times.each = results[0].values, .weights.all = 1};
    bool is_done = operator_emit(self, &parts);
    grouping_clear(grouping);
    return is_done;
}

/* Where the batch's last slice begins. */
static size_t start_of_last_slice(const SliceSpec *spec, const Batch *batch, size_t from)
{
    Time end = end_of_slice(spec, batch_last_time(batch));
    size_t high = batch->count - 1;
    while (from < high) {
        size_t middle = from + (high - from) / 2;
        if (end_of_slice(spec, batch_time(batch, middle)) < end) {
            from = middle + 1;
        } else {
            high = middle;
        }
    }
    return from;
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
        bool is_new = slice->end == TIME_NEVER;
        Time last = is_new ? end_of_slice(self->node->spec, time) : slice->end;
        size_t end = batch_count_through(batch, last);
        bool starts_run = is_new && end - start < SHORT_SLICE_ROWS && end < batch->count;
        end = starts_run ? start_of_last_slice(self->node->spec, batch, end) : end;
        slice->end = starts_run ? TIME_NEVER : last;
        Batch part;
        if (!batch_slice(&part, batch, start, end - start, scratch) ||
            !(starts_run ? emit_run(slice, &part) : grouping_absorb(&slice->grouping, &part))) {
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
