/*
 * Restart: passes a relation on, and takes all of it back when the part of the query that makes it
 * starts afresh. What comes after sees the difference of the two answers.
 *
 * State: the relation.
 */
#include "operators/operators.h"
#include "state/row_table.h"

typedef struct Restart {
    Operator base;
    RowTable contents;
} Restart;

static bool restart_init(Operator *self)
{
    RowType type = self->node->output;
    return row_table_init(&((Restart *)self)->contents, type, type.count, sizeof(CountedRow),
                          &self->memory);
}

static void restart_release(Operator *self)
{
    row_table_release(&((Restart *)self)->contents);
}

static bool restart_start(Operator *self, Time first_instant)
{
    RowTable *contents = &((Restart *)self)->contents;
    for (size_t i = 0; i < contents->count; i++) {
        CountedRow *row = contents->rows[i];
        row->count = -row->count;
    }
    bool is_done = row_table_visit_counted(contents, first_instant, self->environment->batch_rows,
                                           operator_emitter(self), operator_scratch(self));
    row_table_clear(contents);
    return is_done;
}

static bool restart_load(Operator *self, int part, const Batch *batch)
{
    (void)part;
    return row_table_add_counts(&((Restart *)self)->contents, batch, self->environment->hasher,
                                operator_scratch(self));
}

static bool restart_push(Operator *self, size_t port, const Batch *batch)
{
    (void)port;
    return restart_load(self, 0, batch) && operator_emit(self, batch);
}

static bool restart_save(Operator *self, Snapshot *snapshot)
{
    SnapshotPart part = {snapshot, 0, self->node->partition};
    return row_table_visit_counted(&((Restart *)self)->contents, 0, self->environment->batch_rows,
                                   snapshot_part_writer(&part), operator_scratch(self));
}

static size_t restart_count_state(const Operator *self)
{
    return ((const Restart *)self)->contents.count;
}

const OperatorClass RESTART_OPERATOR = {
    .size = sizeof(Restart),
    .init = restart_init,
    .release = restart_release,
    .start = restart_start,
    .push = restart_push,
    .count_state = restart_count_state,
    .save = restart_save,
    .load = restart_load,
};
