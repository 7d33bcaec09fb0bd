/*
 * Timer: each row falls due at an instant of its own, and enters, leaves or is marked then. It
 * serves comparisons with now(), and EMIT ON WINDOW CLOSE.
 *
 * State: the rows that are not due yet, in the order in which they will be. A change to a row that
 * is due needs none.
 */

#include "operators/due_time.h"
#include "operators/sorted_state.h"
#include "state/netter.h"

enum {
    FEWEST_SUMMED_ROWS = 3,
};

typedef struct Timer {
    Operator base;
    const TimerSpec *spec;
    Type *types;   /* of a row that waits: when it is due, and then its columns */
    SortKey *keys; /* by all of those */
    SortedState state;
    SortedPartition *waiting;
    int64_t guess_offset;
} Timer;

static bool timer_init(Operator *self)
{
    Timer *timer = (Timer *)self;
    RowType input = self->node->ports[0];
    size_t count = input.count + 1;
    timer->spec = self->node->spec;
    timer->types = memory_allocate_zeroed(&self->memory, count, sizeof *timer->types);
    timer->keys = memory_allocate_zeroed(&self->memory, count, sizeof *timer->keys);
    if (timer->types == NULL || timer->keys == NULL) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        timer->types[i] = i == 0 ? type_of(TYPE_BIGINT) : input.types[i - 1];
        timer->keys[i].column = i;
    }
    SortedLayout layout = {
        .spec.order = {timer->keys, count},
        .row_type = {timer->types, count},
        .partition_bytes = sizeof(SortedPartition),
        .first_output = 1,
        .has_mark = timer->spec->mode == TIMER_MARK,
    };
    if (!sorted_state_init(&timer->state, self, layout)) {
        return false;
    }
    void **only = sorted_state_find(&timer->state, &(Batch){.count = 1});
    timer->waiting = only == NULL ? NULL : only[0];
    return only != NULL;
}

static void timer_release(Operator *self)
{
    Timer *timer = (Timer *)self;
    sorted_state_release(&timer->state);
    memory_free(timer->types);
    memory_free(timer->keys);
}

static Time due_time_at(const Timer *timer, int64_t offset)
{
    const void *row = sorted_rows_at(&timer->waiting->rows, offset).row;
    return row == NULL ? TIME_NEVER : row_store_get(&timer->state.rows, row, 0).as.integer;
}

static Time timer_next_wake(const Operator *self)
{
    return due_time_at((const Timer *)self, 0);
}

/* Rows that a coarsening below still holds come at its next boundary. */
static Time timer_last_instant(const Operator *self, Time now)
{
    const Timer *timer = (const Timer *)self;
    if (timer->spec->mode != TIMER_CLOSE) {
        return TIME_BEFORE_ALL;
    }
    Value never = value_of_integer(TIME_NEVER);
    Probe probe = probe_of_value(&never);
    int64_t count = sorted_rows_start_of(&timer->waiting->rows, &timer->state.order, &probe);
    Time boundary = timer->spec->grain > 0 ? time_round_up(now, timer->spec->grain) : now;
    return count > 0 ? time_max(boundary, due_time_at(timer, count - 1)) : boundary;
}

static bool is_shown(const Timer *timer, Value is_due)
{
    TimerMode mode = timer->spec->mode;
    return mode == TIMER_MARK ||
           (!is_due.is_null && (is_due.as.integer != 0) == (mode != TIMER_BEFORE));
}

static bool emit(Timer *timer, RowChange change)
{
    return !is_shown(timer, change.mark) || sorted_state_emit(&timer->state, change);
}

static bool fire_through(Timer *timer, Time time)
{
    SortedState *state = &timer->state;
    while (timer_next_wake(&timer->base) <= time) {
        SortedCursor first = sorted_rows_at(&timer->waiting->rows, 0);
        Time due = row_store_get(&state->rows, first.row, 0).as.integer;
        if (!emit(timer, (RowChange){first.row, due, -first.weight, value_of_integer(false)}) ||
            !emit(timer, (RowChange){first.row, due, first.weight, value_of_integer(true)}) ||
            !sorted_state_remove(state, timer->waiting, 0, first.weight)) {
            return false;
        }
    }
    return true;
}

static bool apply_change(Timer *timer, const Batch *timed, size_t index, bool is_unknown)
{
    SortedState *state = &timer->state;
    Time due = ((const Time *)timed->columns[0].values)[index];
    RowChange change = {.time = batch_time(timed, index), .weight = batch_weight(timed, index)};
    change.mark = is_unknown ? value_null() : value_of_integer(due <= change.time);
    if (due > change.time) {
        int64_t offset;
        change.row = sorted_state_apply(state, timer->waiting, timed, index, &offset);
        return change.row != NULL && emit(timer, change);
    }
    if (!is_shown(timer, change.mark) || (timer->spec->mode == TIMER_CLOSE && due < change.time)) {
        return true;
    }
    change.row = row_store_add(&state->rows, timed->columns, index);
    return change.row != NULL && sorted_state_retire(state, change.row) && emit(timer, change);
}

static bool apply_changes(void *context, const Batch *batch)
{
    Operator *self = context;
    Timer *timer = context;
    Arena *scratch = operator_scratch(self);
    Vector *columns = arena_allocate(scratch, (batch->column_count + 1) * sizeof *columns);
    bool *is_unknown = arena_allocate(scratch, batch->count);
    if (columns == NULL || is_unknown == NULL ||
        !vector_allocate(&columns[0], timer->types[0], batch->count, scratch) ||
        !find_due_times(timer->spec, batch, &timer->guess_offset, columns[0].values, is_unknown,
                        scratch) ||
        !sorted_state_begin(&timer->state)) {
        return false;
    }
    for (size_t i = 0; i < batch->column_count; i++) {
        columns[i + 1] = batch->columns[i];
    }
    Batch timed = {batch->count, columns, batch->column_count + 1, batch->times, batch->weights};
    for (size_t i = 0; i < batch->count; i++) {
        if (!fire_through(timer, batch_time(batch, i)) ||
            !apply_change(timer, &timed, i, is_unknown[i])) {
            return false;
        }
    }
    return sorted_state_finish(&timer->state);
}

static bool apply_sum(Operator *self, const Batch *batch, Time time)
{
    const Environment *environment = self->environment;
    Netter netter;
    netter_init(&netter, self->node->ports[0], (SortOrder){0}, environment->hasher,
                environment->batch_rows, &self->memory);
    Batch at_once = *batch;
    at_once.times = (Series){.all = time};
    return netter_pass(&netter, &at_once, (BatchVisitor){apply_changes, self},
                       environment->scratch);
}

/*
 * A row that is not shown until it is due may come and go unseen. So of those that are not due by
 * the batch's end, only the sum matters: a group that changes a hundred times moves in the tree
 * once.
 */
static bool timer_push(Operator *self, size_t port, const Batch *batch)
{
    (void)port;
    const TimerSpec *spec = ((Timer *)self)->spec;
    Arena *scratch = operator_scratch(self);
    if (spec->mode == TIMER_BEFORE || spec->mode == TIMER_MARK || batch->weights.each == NULL ||
        batch->count < FEWEST_SUMMED_ROWS) {
        return apply_changes(self, batch);
    }
    Batch early;
    Batch others;
    return split_early_rows(spec, batch, &early, &others, scratch) &&
           (others.count == 0 || apply_changes(self, &others)) &&
           (early.count == 0 || apply_sum(self, &early, batch_last_time(batch)));
}

static bool timer_advance(Operator *self, Step step)
{
    Timer *timer = (Timer *)self;
    return timer_next_wake(self) > step.frontier.released ||
           (sorted_state_begin(&timer->state) && fire_through(timer, step.frontier.released) &&
            sorted_state_finish(&timer->state));
}

static bool timer_save(Operator *self, Snapshot *snapshot)
{
    return sorted_state_save(&((Timer *)self)->state, snapshot, 0);
}

static bool timer_load(Operator *self, int part, const Batch *batch)
{
    (void)part;
    return sorted_state_load(&((Timer *)self)->state, batch);
}

static size_t timer_saved_key_column(const Node *node, int part, size_t nth)
{
    (void)part;
    return 1 + node->port_lane_keys[0].positions[nth];
}

static size_t timer_count_state(const Operator *self)
{
    return ((const Timer *)self)->state.rows.count;
}

const OperatorClass TIMER_OPERATOR = {
    .size = sizeof(Timer),
    .init = timer_init,
    .release = timer_release,
    .push = timer_push,
    .advance = timer_advance,
    .next_wake = timer_next_wake,
    .last_instant = timer_last_instant,
    .count_state = timer_count_state,
    .save = timer_save,
    .load = timer_load,
    .saved_key_column = timer_saved_key_column,
};
