/*
 * Recall: for each key that a table has ever had, its first row, or else its latest. It serves
 * modes by column.
 *
 * A row counts only if it is there at the end of its moment. Until then it is shown on trial.
 *
 * State: for each key, the row that has counted and the one on trial.
 */
#include "operators/operators.h"
#include "operators/outbox.h"
#include "state/row_table.h"

enum {
    PART_SETTLED,
    PART_ON_TRIAL,
};

typedef struct Recollection {
    TableRow row;
    void *settled;
    void *on_trial;
    int64_t moment; /* of the trial */
} Recollection;

typedef struct Recall {
    Operator base;
    const RecallSpec *spec;
    RowTable keys;
    RowStore rows;
    Outbox outbox;
} Recall;

static bool recall_init(Operator *self)
{
    Recall *recall = (Recall *)self;
    recall->spec = self->node->spec;
    RowType keys = {self->node->ports[0].types, recall->spec->key_count};
    outbox_init(&recall->outbox, self);
    return row_table_init(&recall->keys, keys, keys.count, sizeof(Recollection), &self->memory) &&
           row_store_init(&recall->rows, self->node->output, 0, &self->memory);
}

static void recall_release(Operator *self)
{
    Recall *recall = (Recall *)self;
    row_table_release(&recall->keys);
    row_store_release(&recall->rows);
    outbox_release(&recall->outbox);
}

/* Either row may be NULL. */
static bool replace_shown(Recall *recall, void *old, void *new, Time time)
{
    Outbox *outbox = &recall->outbox;
    return (old == NULL ||
            outbox_add_row(outbox, &recall->rows, (RowChange){old, time, .weight = -1})) &&
           (new == NULL ||
            outbox_add_row(outbox, &recall->rows, (RowChange){new, time, .weight = 1}));
}

static void settle(Recall *recall, Recollection *key, int64_t moment)
{
    if (key->on_trial != NULL && key->moment != moment) {
        if (key->settled != NULL) {
            row_store_remove(&recall->rows, key->settled);
        }
        key->settled = key->on_trial;
        key->on_trial = NULL;
    }
    key->moment = moment;
}

static bool apply_change(Recall *recall, Recollection *key, const Batch *batch, size_t index)
{
    const RecallSpec *spec = recall->spec;
    Time time = batch_time(batch, index);
    settle(recall, key, operator_moment(&recall->base, spec->counts_epochs, time));
    if (key->on_trial != NULL) {
        bool is_done = replace_shown(recall, key->on_trial, key->settled, time);
        row_store_remove(&recall->rows, key->on_trial);
        key->on_trial = NULL;
        return is_done;
    }
    if (batch_weight(batch, index) < 0 || (spec->recalls_first && key->settled != NULL)) {
        return true;
    }
    key->on_trial = row_store_add(&recall->rows, batch->columns + spec->key_count, index);
    return key->on_trial != NULL && replace_shown(recall, key->settled, key->on_trial, time);
}

static bool has_no_row(const void *row)
{
    const Recollection *key = row;
    return key->settled == NULL && key->on_trial == NULL;
}

static bool recall_push(Operator *self, size_t port, const Batch *batch)
{
    (void)port;
    Recall *recall = (Recall *)self;
    void **keys = row_table_intern_batch(&recall->keys, batch, self->environment->hasher,
                                         operator_scratch(self));
    bool is_done = keys != NULL;
    for (size_t i = 0; is_done && i < batch->count; i++) {
        is_done = apply_change(recall, keys[i], batch, i);
    }
    if (is_done) {
        row_table_sweep(&recall->keys, keys, batch->count, has_no_row);
    }
    return is_done && outbox_flush(&recall->outbox);
}

static bool recall_save(Operator *self, Snapshot *snapshot)
{
    Recall *recall = (Recall *)self;
    for (size_t i = 0; i < recall->keys.count; i++) {
        Recollection *key = recall->keys.rows[i];
        for (int part = PART_SETTLED; part <= PART_ON_TRIAL; part++) {
            RowChange saved = {part == PART_SETTLED ? key->settled : key->on_trial, key->moment,
                               .weight = 1};
            if (saved.row != NULL && !snapshot_write_keyed(snapshot, part, &recall->keys.store, key,
                                                           &recall->rows, saved)) {
                return false;
            }
        }
    }
    return true;
}

static bool recall_load(Operator *self, int part, const Batch *batch)
{
    Recall *recall = (Recall *)self;
    void **keys = row_table_intern_batch(&recall->keys, batch, self->environment->hasher,
                                         operator_scratch(self));
    for (size_t i = 0; keys != NULL && i < batch->count; i++) {
        Recollection *key = keys[i];
        void *row = row_store_add(&recall->rows, batch->columns + recall->spec->key_count, i);
        if (row == NULL) {
            return false;
        }
        *(part == PART_SETTLED ? &key->settled : &key->on_trial) = row;
        key->moment = batch_time(batch, i);
    }
    return keys != NULL;
}

static size_t recall_count_state(const Operator *self)
{
    return ((const Recall *)self)->rows.count;
}

const OperatorClass RECALL_OPERATOR = {
    .size = sizeof(Recall),
    .init = recall_init,
    .release = recall_release,
    .push = recall_push,
    .count_state = recall_count_state,
    .save = recall_save,
    .load = recall_load,
};
