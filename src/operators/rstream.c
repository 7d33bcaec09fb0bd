/*
 * RSTREAM: all of a relation, at chosen instants.
 *
 *   RSTREAM(A) at t  =  A(t)
 *
 * The first port has the net changes of A at instants that have closed. The instants are the
 * boundaries of the periods; without any, they are those at which either port has a row.
 *
 * State: A; the next instant at which it is due; and the rows of the second port at the open
 * instant.
 */
#include "dataflow/merge.h"
#include "operators/operators.h"
#include "state/row_table.h"

enum {
    PART_CONTENTS,
    PART_DUE,
    PART_PULSES,
};

typedef struct Rstream {
    Operator base;
    Merge merge;
    RowTable contents;
    Time due; /* the next instant to emit at, or TIME_NEVER if none is known yet */
} Rstream;

static bool rstream_init(Operator *self)
{
    Rstream *rstream = (Rstream *)self;
    RowType type = self->node->output;
    rstream->due = TIME_NEVER;
    merge_init(&rstream->merge, self);
    return row_table_init(&rstream->contents, type, type.count, sizeof(CountedRow), &self->memory);
}

static void rstream_release(Operator *self)
{
    Rstream *rstream = (Rstream *)self;
    merge_release(&rstream->merge);
    row_table_release(&rstream->contents);
}

/* One pulse stands for all the rows of its instant. */
static bool push_pulses(Rstream *rstream, const Batch *batch)
{
    RowQueue *pulses = &rstream->merge.ports[1];
    Time *times = arena_allocate(operator_scratch(&rstream->base), batch->count * sizeof *times);
    if (times == NULL) {
        return false;
    }
    Time last =
        row_queue_count(pulses) == 0 ? TIME_BEFORE_ALL : row_queue_time_at(pulses, pulses->end - 1);
    Batch distinct = {.times.each = times, .weights.all = 1};
    for (size_t row = 0; row < batch->count; row++) {
        times[distinct.count] = batch_time(batch, row);
        distinct.count += batch_time(batch, row) != last;
        last = batch_time(batch, row);
    }
    return row_queue_push(pulses, &distinct);
}

static bool rstream_push(Operator *self, size_t port, const Batch *batch)
{
    Rstream *rstream = (Rstream *)self;
    return port == 0 ? row_queue_push(&rstream->merge.ports[0], batch)
                     : push_pulses(rstream, batch);
}

static Time next_boundary(const RstreamSpec *spec, Time time)
{
    Time boundary = TIME_NEVER;
    for (size_t i = 0; i < spec->period_count; i++) {
        boundary = time_min(boundary, time_round_up(time, spec->periods[i]));
    }
    return boundary;
}

static bool flush(Rstream *rstream, ChangeList *output)
{
    return change_list_flush(output, &rstream->contents.store, operator_emitter(&rstream->base),
                             operator_scratch(&rstream->base));
}

/* An empty relation has nothing to emit, and stays so until its next change makes it due again. */
static bool emit_due_through(Rstream *rstream, Time time, ChangeList *output)
{
    const RowTable *contents = &rstream->contents;
    while (rstream->due <= time) {
        bool is_empty = contents->count == 0;
        for (size_t i = 0; i < contents->count; i++) {
            CountedRow *row = contents->rows[i];
            change_list_add(output, row, rstream->due, row->count);
            if (change_list_is_full(output) && !flush(rstream, output)) {
                return false;
            }
        }
        rstream->due =
            is_empty ? TIME_NEVER : next_boundary(rstream->base.node->spec, rstream->due + 1);
    }
    return true;
}

/* A row that leaves may still be in the output, so it is only detached, and is listed in `gone`. */
static bool apply_change(RowTable *contents, const Batch *changes, const uint64_t *hashes,
                         size_t index, ChangeList *gone)
{
    CountedRow *row = row_table_intern_one(contents, changes->columns, hashes[index], index);
    if (row == NULL) {
        return false;
    }
    row->count += batch_weight(changes, index);
    if (row->count == 0) {
        row_table_detach(contents, row);
        change_list_add(gone, row, 0, 0);
    }
    return true;
}

static bool consume(Operator *self, const Weave *weave)
{
    Rstream *rstream = (Rstream *)self;
    const RstreamSpec *spec = self->node->spec;
    const Batch *changes = &weave->first;
    Arena *scratch = operator_scratch(self);
    const uint64_t *hashes = hash_rows(self->environment->hasher, changes->columns,
                                       changes->column_count, changes->count, scratch);
    ChangeList output;
    ChangeList gone;
    if (hashes == NULL || !change_list_allocate(&output, self->environment->batch_rows, scratch) ||
        !change_list_allocate(&gone, changes->count, scratch)) {
        return false;
    }
    for (size_t i = 0; i < weave->count; i++) {
        size_t row = weave->rows[i];
        bool is_change = row < changes->count;
        Time time =
            is_change ? batch_time(changes, row) : batch_time(&weave->second, row - changes->count);
        if (!emit_due_through(rstream, time - 1, &output) ||
            (is_change && !apply_change(&rstream->contents, changes, hashes, row, &gone))) {
            return false;
        }
        if (rstream->due == TIME_NEVER) {
            rstream->due = spec->period_count == 0 ? time : next_boundary(spec, time);
        }
    }
    if (!flush(rstream, &output)) {
        return false;
    }
    for (size_t i = 0; i < gone.count; i++) {
        row_store_remove(&rstream->contents.store, gone.rows[i]);
    }
    return true;
}

static bool rstream_advance(Operator *self, Step step)
{
    Rstream *rstream = (Rstream *)self;
    ChangeList output;
    return merge_drain(&rstream->merge, step.frontier.closed, self, consume) &&
           change_list_allocate(&output, self->environment->batch_rows, operator_scratch(self)) &&
           emit_due_through(rstream, step.frontier.closed, &output) && flush(rstream, &output);
}

static Time rstream_next_wake(const Operator *self)
{
    const Rstream *rstream = (const Rstream *)self;
    const RowQueue *pulses = &rstream->merge.ports[1];
    return time_min(rstream->due, row_queue_time_at(pulses, pulses->head));
}

static bool rstream_save(Operator *self, Snapshot *snapshot)
{
    Rstream *rstream = (Rstream *)self;
    Arena *scratch = operator_scratch(self);
    SnapshotPart contents = {snapshot, PART_CONTENTS, self->node->partition};
    SnapshotPart pulses = {snapshot, PART_PULSES, {0}};
    Batch due = {.count = 1, .times.all = rstream->due, .weights.all = 1};
    return row_table_visit_counted(&rstream->contents, 0, self->environment->batch_rows,
                                   snapshot_part_writer(&contents), scratch) &&
           snapshot_write(snapshot, PART_DUE, (ColumnList){0}, &due) &&
           row_queue_visit(&rstream->merge.ports[1], snapshot_part_writer(&pulses), scratch);
}

static bool rstream_load(Operator *self, int part, const Batch *batch)
{
    Rstream *rstream = (Rstream *)self;
    if (part == PART_DUE) {
        rstream->due = time_min(rstream->due, batch_time(batch, 0));
        return true;
    }
    if (part == PART_PULSES) {
        return push_pulses(rstream, batch);
    }
    return row_table_add_counts(&rstream->contents, batch, self->environment->hasher,
                                operator_scratch(self));
}

static size_t rstream_count_state(const Operator *self)
{
    return ((const Rstream *)self)->contents.count;
}

const OperatorClass RSTREAM_OPERATOR = {
    .size = sizeof(Rstream),
    .init = rstream_init,
    .release = rstream_release,
    .push = rstream_push,
    .advance = rstream_advance,
    .next_wake = rstream_next_wake,
    .count_state = rstream_count_state,
    .save = rstream_save,
    .load = rstream_load,
};
