/*
 * Session: each row of a stream, with the time at which its key's session began. A row that comes a
 * gap or more after the one before it begins one.
 *
 * It is what two forward overs would give. Those keep rows in trees, and take ten times as long.
 *
 * State: for each key two times, until the clock is a gap past the later.
 */
#include "operators/operators.h"
#include "state/row_table.h"

typedef struct OpenSession {
    TableRow row;
    bool has_begun;
    int64_t start;
    int64_t latest;
} OpenSession;

typedef struct Sessions {
    Operator base;
    const OverSpec *spec;
    Type *key_types;
    RowTable open;
    size_t survivors;
} Sessions;

static bool session_init(Operator *self)
{
    Sessions *sessions = (Sessions *)self;
    sessions->spec = self->node->spec;
    ColumnList keys = sessions->spec->sorted.keys;
    sessions->key_types = memory_allocate_zeroed(&self->memory, keys.count, sizeof(Type));
    for (size_t i = 0; sessions->key_types != NULL && i < keys.count; i++) {
        sessions->key_types[i] = self->node->ports[0].types[keys.positions[i]];
    }
    return sessions->key_types != NULL &&
           row_table_init(&sessions->open, (RowType){sessions->key_types, keys.count}, keys.count,
                          sizeof(OpenSession), &self->memory);
}

static void session_release(Operator *self)
{
    row_table_release(&((Sessions *)self)->open);
    memory_free(((Sessions *)self)->key_types);
}

static void **find_sessions(Sessions *sessions, const Batch *keys)
{
    Operator *self = &sessions->base;
    return row_table_intern_batch(&sessions->open, keys, self->environment->hasher,
                                  operator_scratch(self));
}

static void note_rows(void *const *open, const int64_t *times, size_t count, int64_t gap,
                      int64_t *starts)
{
    for (size_t row = 0; row < count; row++) {
        OpenSession *session = open[row];
        bool goes_on = session->has_begun && times[row] < time_add(session->latest, gap);
        session->start = goes_on ? session->start : times[row];
        session->latest = times[row];
        session->has_begun = true;
        starts[row] = session->start;
    }
}

static bool session_push(Operator *self, size_t port, const Batch *batch)
{
    (void)port;
    Sessions *sessions = (Sessions *)self;
    const OverCall *call = &sessions->spec->calls[0];
    ColumnList key = sessions->spec->sorted.keys;
    Arena *scratch = operator_scratch(self);
    Vector *columns = arena_allocate(scratch, (batch->column_count + 1) * sizeof *columns);
    Batch keys;
    void **open = batch_pick_columns(&keys, batch, key.positions, key.count, scratch)
                      ? find_sessions(sessions, &keys)
                      : NULL;
    if (columns == NULL || open == NULL ||
        !vector_allocate(&columns[batch->column_count], call->aggregate.result, batch->count,
                         scratch)) {
        return false;
    }
    memcpy(columns, batch->columns, batch->column_count * sizeof *columns);
    note_rows(open, columns[call->aggregate.argument->column].values, batch->count, call->nth,
              columns[batch->column_count].values);
    return operator_emit(self, &(Batch){batch->count, columns, batch->column_count + 1,
                                        batch->times, batch->weights});
}

/* Whatever column its retention goes by, a session is over a gap after its latest row. */
static bool session_advance(Operator *self, Step step)
{
    Sessions *sessions = (Sessions *)self;
    RowTable *open = &sessions->open;
    Retention retention = sessions->spec->sorted.retention;
    if (!retention_is_due(retention, open->count, sessions->survivors)) {
        return true;
    }
    retention.lag = sessions->spec->calls[0].nth;
    retention.ticks_per_unit = sessions->spec->ticks_per_unit;
    int64_t cutoff = retention_cutoff(retention, step.frontier.released);
    for (size_t i = open->count; i-- > 0;) {
        if (((const OpenSession *)open->rows[i])->latest < cutoff) {
            row_table_remove(open, open->rows[i]);
        }
    }
    sessions->survivors = open->count;
    return true;
}

/* A session is saved as its key, with its start for a time and its latest for a weight. */
static bool session_save(Operator *self, Snapshot *snapshot)
{
    const RowTable *open = &((Sessions *)self)->open;
    bool is_done = true;
    for (size_t i = 0; is_done && i < open->count; i++) {
        OpenSession *session = open->rows[i];
        is_done =
            snapshot_write_keyed(snapshot, 0, &open->store, session, &(RowStore){0},
                                 (RowChange){NULL, session->start, .weight = session->latest});
    }
    return is_done;
}

static bool session_load(Operator *self, int part, const Batch *batch)
{
    (void)part;
    void **open = find_sessions((Sessions *)self, batch);
    for (size_t row = 0; open != NULL && row < batch->count; row++) {
        OpenSession *session = open[row];
        *session =
            (OpenSession){session->row, true, batch_time(batch, row), batch_weight(batch, row)};
    }
    return open != NULL;
}

static size_t session_saved_key_column(const Node *node, int part, size_t nth)
{
    (void)part;
    const OverSpec *spec = node->spec;
    return column_list_find(spec->sorted.keys, node->port_lane_keys[0].positions[nth]);
}

static size_t session_count_state(const Operator *self)
{
    return ((const Sessions *)self)->open.count;
}

const OperatorClass SESSION_OPERATOR = {
    .size = sizeof(Sessions),
    .init = session_init,
    .release = session_release,
    .push = session_push,
    .advance = session_advance,
    .count_state = session_count_state,
    .save = session_save,
    .load = session_load,
    .saved_key_column = session_saved_key_column,
};
