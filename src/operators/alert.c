/*
 * Alert: a key fires once it has been in a relation for a delay, with its row as it is then. If it
 * has fired, it clears when it goes, with its last row.
 *
 * A row that is replaced leaves and comes within one instant, so a key is known to have gone only
 * when its instant is over.
 *
 * State: each key's row. Those that have not fired are linked in the order in which they will.
 */
#include "operators/operators.h"
#include "operators/outbox.h"
#include "state/row_table.h"

typedef struct Alarm {
    TableRow row;
    void *values;
    Time due; /* TIME_NEVER once it has fired */
    bool is_present;
    struct Alarm *next; /* of those that wait */
    struct Alarm *previous;
    struct Alarm *next_removed;
} Alarm;

typedef struct Alert {
    Operator base;
    const AlertSpec *spec;
    RowTable alarms;
    RowStore values;
    Alarm *first;
    Alarm *last;
    Alarm *removed; /* at the latest instant; none between steps */
    Time removed_at;
    Outbox outbox;
} Alert;

static bool alert_init(Operator *self)
{
    Alert *alert = (Alert *)self;
    alert->spec = self->node->spec;
    RowType keys = {self->node->ports[0].types, alert->spec->key_count};
    RowType values = {self->node->output.types, self->node->output.count - 1};
    outbox_init(&alert->outbox, self);
    return row_table_init(&alert->alarms, keys, keys.count, sizeof(Alarm), &self->memory) &&
           row_store_init(&alert->values, values, 0, &self->memory);
}

static void alert_release(Operator *self)
{
    Alert *alert = (Alert *)self;
    row_table_release(&alert->alarms);
    row_store_release(&alert->values);
    outbox_release(&alert->outbox);
}

static void start_waiting(Alert *alert, Alarm *alarm, Time due)
{
    alarm->due = due;
    if (due != TIME_NEVER) {
        alarm->previous = alert->last;
        *(alert->last == NULL ? &alert->first : &alert->last->next) = alarm;
        alert->last = alarm;
    }
}

static void stop_waiting(Alert *alert, Alarm *alarm)
{
    *(alarm->previous == NULL ? &alert->first : &alarm->previous->next) = alarm->next;
    *(alarm->next == NULL ? &alert->last : &alarm->next->previous) = alarm->previous;
    alarm->due = TIME_NEVER;
}

static bool emit(Alert *alert, const Alarm *alarm, Time time, bool clears)
{
    return outbox_add_row(&alert->outbox, &alert->values,
                          (RowChange){alarm->values, time, 1, value_of_integer(clears)});
}

/* All the changes through `time` have been applied. */
static bool settle_through(Alert *alert, Time time)
{
    while (alert->removed != NULL && alert->removed_at <= time) {
        Alarm *alarm = alert->removed;
        alert->removed = alarm->next_removed;
        if (alarm->is_present) {
            continue;
        }
        if (alarm->due != TIME_NEVER) {
            stop_waiting(alert, alarm);
        } else if (!emit(alert, alarm, alert->removed_at, true)) {
            return false;
        }
        row_store_remove(&alert->values, alarm->values);
        row_table_remove(&alert->alarms, alarm);
    }
    while (alert->first != NULL && alert->first->due <= time) {
        if (!emit(alert, alert->first, alert->first->due, false)) {
            return false;
        }
        stop_waiting(alert, alert->first);
    }
    return true;
}

/* `due` counts only if the key is new. */
static bool put_row(Alert *alert, Alarm *alarm, const Batch *batch, size_t index, Time due)
{
    if (alarm->values == NULL) {
        start_waiting(alert, alarm, due);
    } else {
        row_store_remove(&alert->values, alarm->values);
    }
    alarm->is_present = true;
    alarm->values = row_store_add(&alert->values, batch->columns + alert->spec->key_count, index);
    return alarm->values != NULL;
}

static bool apply_change(Alert *alert, const Batch *batch, size_t index, uint64_t hash)
{
    Time time = batch_time(batch, index);
    Alarm *alarm = settle_through(alert, time - 1)
                       ? row_table_intern_one(&alert->alarms, batch->columns, hash, index)
                       : NULL;
    if (alarm == NULL || batch_weight(batch, index) > 0) {
        return alarm != NULL &&
               put_row(alert, alarm, batch, index, time + alert->spec->delay_ticks);
    }
    alarm->is_present = false;
    alarm->next_removed = alert->removed;
    alert->removed = alarm;
    alert->removed_at = time;
    return true;
}

static bool alert_push(Operator *self, size_t port, const Batch *batch)
{
    (void)port;
    Alert *alert = (Alert *)self;
    const uint64_t *hashes =
        hash_rows(self->environment->hasher, batch->columns, alert->spec->key_count, batch->count,
                  operator_scratch(self));
    bool is_done = hashes != NULL;
    for (size_t i = 0; is_done && i < batch->count; i++) {
        is_done = apply_change(alert, batch, i, hashes[i]);
    }
    return is_done && outbox_flush(&alert->outbox);
}

static bool alert_advance(Operator *self, Step step)
{
    Alert *alert = (Alert *)self;
    return settle_through(alert, step.frontier.closed) && outbox_flush(&alert->outbox);
}

static Time alert_next_wake(const Operator *self)
{
    const Alarm *first = ((const Alert *)self)->first;
    return first == NULL ? TIME_NEVER : first->due;
}

/* A key is saved at the time that it is due, so those that wait come back in their order. */
static bool alert_save(Operator *self, Snapshot *snapshot)
{
    Alert *alert = (Alert *)self;
    for (size_t i = 0; i < alert->alarms.count; i++) {
        Alarm *alarm = alert->alarms.rows[i];
        if (!snapshot_write_keyed(snapshot, 0, &alert->alarms.store, alarm, &alert->values,
                                  (RowChange){alarm->values, alarm->due, .weight = 1})) {
            return false;
        }
    }
    return true;
}

static bool alert_load(Operator *self, int part, const Batch *batch)
{
    (void)part;
    Alert *alert = (Alert *)self;
    void **alarms = row_table_intern_batch(&alert->alarms, batch, self->environment->hasher,
                                           operator_scratch(self));
    bool is_done = alarms != NULL;
    for (size_t i = 0; is_done && i < batch->count; i++) {
        is_done = put_row(alert, alarms[i], batch, i, batch_time(batch, i));
    }
    return is_done;
}

static size_t alert_count_state(const Operator *self)
{
    return ((const Alert *)self)->alarms.count;
}

const OperatorClass ALERT_OPERATOR = {
    .size = sizeof(Alert),
    .init = alert_init,
    .release = alert_release,
    .push = alert_push,
    .advance = alert_advance,
    .next_wake = alert_next_wake,
    .count_state = alert_count_state,
    .save = alert_save,
    .load = alert_load,
};
