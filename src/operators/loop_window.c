/*
 * Loop window: at each stamp, the rows of a stream that lie between the ends of its passes.
 *
 * Only the difference from the stamp before is emitted, so a window that moves forward costs each
 * row one insertion and at most one removal. Passes that share a stamp get one window, from their
 * earliest left end to their latest right one.
 *
 * State: the ends that are shown, and the rows that a later pass may add or remove.
 */
#include "dataflow/merge.h"
#include "operators/operators.h"
#include "operators/outbox.h"

enum {
    PART_LEFT = 2, /* after those of the ports */
    PART_RIGHT,
};

/* Both are included. */
typedef struct Ends {
    Time left;
    Time right;
} Ends;

static const Ends NO_ENDS = {TIME_NEVER, TIME_BEFORE_ALL};

typedef struct LoopWindow {
    Operator base;
    const LoopWindowSpec *spec;
    const WindowCourse *course;
    Merge ports;
    Ends shown;
    bool is_over;
    Outbox outbox;
} LoopWindow;

static bool loop_window_init(Operator *self)
{
    LoopWindow *window = (LoopWindow *)self;
    window->spec = self->node->spec;
    window->course = &window->spec->loop->courses[window->spec->window];
    window->shown = NO_ENDS;
    merge_init(&window->ports, self);
    outbox_init(&window->outbox, self);
    return true;
}

static void loop_window_release(Operator *self)
{
    merge_release(&((LoopWindow *)self)->ports);
    outbox_release(&((LoopWindow *)self)->outbox);
}

static bool loop_window_push(Operator *self, size_t port, const Batch *batch)
{
    LoopWindow *window = (LoopWindow *)self;
    Batch wanted = *batch;
    wanted.count = port == 0 ? batch_count_through(batch, window->course->latest) : batch->count;
    return window->is_over || row_queue_push(&window->ports.ports[port], &wanted);
}

static bool emit_between(LoopWindow *window, Ends ends, Time stamp, int64_t sign)
{
    RowQueue *rows = &window->ports.ports[0];
    Arena *scratch = operator_scratch(&window->base);
    ArenaMark mark = arena_mark(scratch);
    Strand strand = {.continues = ends.left <= ends.right};
    for (uint64_t position = strand.continues ? row_queue_find(rows, ends.left) : 0;
         strand.continues; position += strand.batch.count) {
        if (!row_queue_peek(rows, position, ends.right, window->base.environment->batch_rows,
                            &strand, scratch)) {
            return false;
        }
        Batch changes = strand.batch;
        int64_t *weights = arena_allocate(scratch, changes.count * sizeof *weights);
        for (size_t row = 0; weights != NULL && row < changes.count; row++) {
            weights[row] = sign * batch_weight(&changes, row);
        }
        changes.times = (Series){.all = stamp};
        changes.weights.each = weights;
        if (weights == NULL || !outbox_add(&window->outbox, &changes)) {
            return false;
        }
        arena_rewind(scratch, mark);
    }
    return true;
}

/* The rows of `ends` that lie before `other`, and those that lie after it. */
static bool emit_outside(LoopWindow *window, Ends ends, Ends other, Time stamp, int64_t sign)
{
    if (other.left > other.right) {
        return emit_between(window, ends, stamp, sign);
    }
    Ends before = {ends.left, time_min(ends.right, other.left - 1)};
    Ends after = {time_max(ends.left, other.right + 1), ends.right};
    return emit_between(window, before, stamp, sign) && emit_between(window, after, stamp, sign);
}

static bool move_to(LoopWindow *window, Ends ends, Time stamp)
{
    Ends old = window->shown;
    window->shown = ends;
    return emit_outside(window, old, ends, stamp, -1) && emit_outside(window, ends, old, stamp, 1);
}

/* `hull` has the ends of the passes so far with the same stamp. */
static bool take_passes(LoopWindow *window, const Batch *passes, Ends *hull)
{
    const LoopWindowSpec *spec = window->spec;
    RowQueue *queue = &window->ports.ports[1];
    for (size_t row = 0; row < passes->count; row++) {
        Time stamp = batch_time(passes, row);
        hull->left = time_min(hull->left, loop_left_end(spec->loop, passes, row, spec->window));
        hull->right = time_max(hull->right, loop_right_end(spec->loop, passes, row, spec->window));
        window->is_over = vector_get(&passes->columns[PASS_IS_LAST], row).as.integer != 0;
        if (row_queue_time_at(queue, queue->head + row + 1) != stamp) {
            if (!move_to(window, *hull, stamp)) {
                return false;
            }
            *hull = NO_ENDS;
        }
    }
    row_queue_drop(queue, passes->count);
    return true;
}

static void forget_history(LoopWindow *window)
{
    RowQueue *rows = &window->ports.ports[0];
    Time needed = window->course->earliest;
    if (window->course->moves_forward && window->shown.left != NO_ENDS.left) {
        needed = time_max(window->shown.left,
                          window->course->only_grows ? window->shown.right + 1 : needed);
    }
    row_queue_drop(rows, row_queue_find(rows, window->is_over ? TIME_NEVER : needed) - rows->head);
}

/* Passes come only for instants that have closed. */
static bool loop_window_advance(Operator *self, Step step)
{
    (void)step;
    LoopWindow *window = (LoopWindow *)self;
    RowQueue *queue = &window->ports.ports[1];
    Ends hull = NO_ENDS;
    while (row_queue_count(queue) > 0) {
        Strand passes;
        if (!row_queue_peek(queue, queue->head, TIME_NEVER, self->environment->batch_rows, &passes,
                            operator_scratch(self)) ||
            !take_passes(window, &passes.batch, &hull)) {
            return false;
        }
    }
    forget_history(window);
    return outbox_flush(&window->outbox);
}

/* Each end is saved as a time, and whether the loop is over as a weight. */
static bool loop_window_save(Operator *self, Snapshot *snapshot)
{
    LoopWindow *window = (LoopWindow *)self;
    Batch left = {.count = 1, .times.all = window->shown.left, .weights.all = window->is_over};
    Batch right = {.count = 1, .times.all = window->shown.right};
    return merge_save(&window->ports, snapshot, self->node->partition, operator_scratch(self)) &&
           snapshot_write(snapshot, PART_LEFT, (ColumnList){0}, &left) &&
           snapshot_write(snapshot, PART_RIGHT, (ColumnList){0}, &right);
}

static bool loop_window_load(Operator *self, int part, const Batch *batch)
{
    LoopWindow *window = (LoopWindow *)self;
    if (part == PART_LEFT) {
        window->shown.left = batch_time(batch, 0);
        window->is_over = batch_weight(batch, 0) != 0;
    } else if (part == PART_RIGHT) {
        window->shown.right = batch_time(batch, 0);
    }
    return part >= PART_LEFT || loop_window_push(self, (size_t)part, batch);
}

static size_t loop_window_count_state(const Operator *self)
{
    return merge_count(&((const LoopWindow *)self)->ports);
}

const OperatorClass LOOP_WINDOW_OPERATOR = {
    .size = sizeof(LoopWindow),
    .init = loop_window_init,
    .release = loop_window_release,
    .push = loop_window_push,
    .advance = loop_window_advance,
    .count_state = loop_window_count_state,
    .save = loop_window_save,
    .load = loop_window_load,
};
