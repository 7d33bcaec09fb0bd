/*
 * Over: each row with the results of window functions on its frames. It serves OVER and SESSION.
 *
 * The changes of an instant are first all made to the partitions. The rows that they affect are
 * then computed again, and those whose results differ are emitted. Its input brings what it has of
 * an instant in one step.
 *
 * State: each copy of each row, with its results. A forward operator never changes a result, and
 * keeps only the rows that later frames can reach.
 */
#include "operators/over/over.h"

#include <assert.h>

enum {
    PART_ROWS,
    PART_PARTITIONS,
};

static size_t init_columns(Over *over)
{
    const OverSpec *spec = over->spec;
    size_t partition_bytes = sizeof(OverPartition);
    for (size_t i = 0; i < spec->call_count; i++) {
        const OverCall *call = &spec->calls[i];
        if (call->kind != OVER_AGGREGATE) {
            continue;
        }
        bool only_grows = spec->is_forward && !spec->is_irregular && call->frame.start.is_unbounded;
        Expiry expiry = only_grows ? EXPIRY_NEVER : EXPIRY_ANY;
        over->columns[i] = (OverColumn){
            .accumulator = aggregate_accumulator(&call->aggregate, expiry),
            .context = {&call->aggregate, expiry, &over->heap, &over->buffer},
            .span_offset = partition_bytes,
        };
        partition_bytes += sizeof(Span) + over->columns[i].accumulator.state_bytes;
    }
    return partition_bytes;
}

static bool over_init(Operator *self)
{
    Over *over = (Over *)self;
    over->spec = self->node->spec;
    heap_init(&over->heap, &self->memory);
    buffer_init(&over->buffer, &self->memory);
    arena_init(&over->copies, &self->memory);
    over->columns =
        memory_allocate_zeroed(&self->memory, over->spec->call_count, sizeof *over->columns);
    if (over->columns == NULL) {
        return false;
    }
    SortedLayout layout = {over->spec->sorted, self->node->output, init_columns(over),
                           .row_payload_bytes = sizeof(OverRow)};
    return sorted_state_init(&over->state, self, layout);
}

static void over_release(Operator *self)
{
    Over *over = (Over *)self;
    sorted_state_release(&over->state);
    heap_release(&over->heap);
    buffer_release(&over->buffer);
    arena_release(&over->copies);
    memory_free(over->columns);
    memory_free(over->changes);
    memory_free(over->emptied);
}

static bool note_change(Over *over, OverPartition *partition, OverRow *row)
{
    Memory *memory = &over->base.memory;
    if (!memory_reserve(memory, &over->changes, &over->change_capacity, over->change_count + 1,
                        sizeof *over->changes)) {
        return false;
    }
    over->changes[over->change_count++] = (OverChange){.partition = partition, .row = row};
    if (partition->is_emptied || !sorted_partition_is_empty(partition)) {
        return true;
    }
    if (!memory_reserve(memory, &over->emptied, &over->emptied_capacity, over->emptied_count + 1,
                        sizeof *over->emptied)) {
        return false;
    }
    partition->is_emptied = true;
    over->emptied[over->emptied_count++] = partition;
    return true;
}

static bool add_copy(Over *over, OverPartition *partition, const Vector *columns, size_t index)
{
    SortedState *state = &over->state;
    SortedRows *rows = &partition->sorted.rows;
    Probe probe = probe_of_columns(columns, index, state->order.order.count);
    bool is_first_fresh = over->spec->is_forward && partition->settled == rows->weight;
    int64_t offset =
        is_first_fresh ? rows->weight : sorted_rows_end_of(rows, &state->order, &probe);
    offset = time_max(offset, partition->settled);
    OverRow *row = row_store_add(&state->rows, columns, index);
    return row != NULL && sorted_rows_insert(rows, &state->order, offset, row, 1) &&
           over_note_row(over, partition, offset, row, 1) && note_change(over, partition, row);
}

static bool remove_copy(Over *over, OverPartition *partition, const Vector *columns, size_t index)
{
    SortedState *state = &over->state;
    Probe probe = probe_of_columns(columns, index, state->order.order.count);
    int64_t offset = sorted_rows_end_of(&partition->sorted.rows, &state->order, &probe) - 1;
    assert(offset >= 0);
    OverRow *row = over_row_at(partition, offset);
    return over_note_row(over, partition, offset, row, -1) &&
           sorted_state_remove(state, &partition->sorted, offset, 1) &&
           note_change(over, partition, row);
}

/* The batch's columns, and NULLs for the results. */
static Vector *with_blank_results(Over *over, const Batch *batch)
{
    Arena *scratch = operator_scratch(&over->base);
    RowType type = over->base.node->output;
    Vector *columns = arena_allocate(scratch, type.count * sizeof *columns);
    Value null = value_null();
    for (size_t i = 0; columns != NULL && i < type.count; i++) {
        if (i < batch->column_count) {
            columns[i] = batch->columns[i];
        } else if (!vector_of_constant(&columns[i], type.types[i], &null, batch->count, scratch)) {
            return NULL;
        }
    }
    return columns;
}

static bool apply_change(Over *over, OverPartition *partition, const Vector *columns, size_t index,
                         int64_t weight)
{
    const Environment *environment = over->base.environment;
    bool is_done = true;
    for (; is_done && weight > 0; weight--) {
        is_done = add_copy(over, partition, columns, index) &&
                  (weight == 1 || environment->may_continue(environment->context));
    }
    for (; is_done && weight < 0; weight++) {
        is_done = remove_copy(over, partition, columns, index);
    }
    return is_done;
}

static bool over_push(Operator *self, size_t port, const Batch *batch)
{
    (void)port;
    Over *over = (Over *)self;
    void **partitions = sorted_state_find(&over->state, batch);
    const Vector *columns = with_blank_results(over, batch);
    if (partitions == NULL || columns == NULL || !over_begin(over)) {
        return false;
    }
    for (size_t i = 0; i < batch->count; i++) {
        if (batch_time(batch, i) != over->instant && !over_settle(over)) {
            return false;
        }
        over->instant = batch_time(batch, i);
        if (!apply_change(over, partitions[i], columns, i, batch_weight(batch, i))) {
            return false;
        }
    }
    return over_flush(over);
}

static void *accumulator_state(const OverColumn *column, OverPartition *partition)
{
    return over_held_span(column, partition) + 1;
}

static void forget_partition(Operator *self, SortedPartition *partition)
{
    const Over *over = (const Over *)self;
    for (size_t i = 0; i < over->spec->call_count; i++) {
        const OverColumn *column = &over->columns[i];
        if (column->accumulator.discard != NULL) {
            column->accumulator.discard(&column->context,
                                        accumulator_state(column, (OverPartition *)partition));
        }
    }
}

static bool over_advance(Operator *self, Step step)
{
    Over *over = (Over *)self;
    if (over->change_count == 0) {
        return true;
    }
    if (!over_begin(over) || !over_settle(over) || !over_flush(over)) {
        return false;
    }
    sorted_state_free_retired(&over->state);
    for (size_t i = 0; i < over->emptied_count; i++) {
        ((OverPartition *)over->emptied[i])->is_emptied = false;
    }
    row_table_sweep(&over->state.partitions, over->emptied, over->emptied_count,
                    sorted_partition_is_empty);
    over->emptied_count = 0;
    sorted_state_drop_dead(&over->state, step.frontier.released, forget_partition);
    return true;
}

/* A partition is saved as its keys and one BYTEA of its accumulators, with `dropped` for a weight.
 */
static bool save_partition(Over *over, OverPartition *partition, Snapshot *snapshot)
{
    Buffer *buffer = &over->buffer;
    buffer_clear(buffer);
    for (size_t i = 0; i < over->spec->call_count; i++) {
        const OverColumn *column = &over->columns[i];
        if (over->spec->calls[i].kind == OVER_AGGREGATE) {
            encode_integer(buffer, over_held_span(column, partition)->start);
            encode_integer(buffer, over_held_span(column, partition)->end);
            column->accumulator.save(&column->context, accumulator_state(column, partition),
                                     buffer);
        }
    }
    return snapshot_write_packed(snapshot, PART_PARTITIONS, &over->state.partitions.store,
                                 partition, buffer, 0, partition->dropped);
}

static bool over_save(Operator *self, Snapshot *snapshot)
{
    Over *over = (Over *)self;
    for (size_t i = 0; i < over->state.partitions.count; i++) {
        if (!save_partition(over, over->state.partitions.rows[i], snapshot)) {
            return false;
        }
    }
    return sorted_state_save(&over->state, snapshot, PART_ROWS);
}

static bool load_rows(Over *over, const Batch *batch)
{
    SortedState *state = &over->state;
    void **partitions = sorted_state_find(state, batch);
    for (size_t i = 0; partitions != NULL && i < batch->count; i++) {
        OverPartition *partition = partitions[i];
        SortedRows *rows = &partition->sorted.rows;
        OverRow *row = row_store_add(&state->rows, batch->columns, i);
        if (row == NULL || !sorted_rows_insert(rows, &state->order, rows->weight, row, 1)) {
            return false;
        }
        row->is_shown = true;
        partition->settled += over->spec->is_forward;
    }
    return partitions != NULL;
}

static bool load_accumulators(Over *over, OverPartition *partition, const String *states)
{
    Decoder decoder = decoder_of(string_bytes(states), states->length);
    for (size_t i = 0; i < over->spec->call_count; i++) {
        const OverColumn *column = &over->columns[i];
        if (over->spec->calls[i].kind != OVER_AGGREGATE) {
            continue;
        }
        over_held_span(column, partition)->start = decode_integer(&decoder);
        over_held_span(column, partition)->end = decode_integer(&decoder);
        if (!column->accumulator.load(&column->context, accumulator_state(column, partition),
                                      &decoder)) {
            return false;
        }
    }
    return true;
}

static bool over_load(Operator *self, int part, const Batch *batch)
{
    Over *over = (Over *)self;
    if (part == PART_ROWS) {
        return load_rows(over, batch);
    }
    void **partitions = row_table_intern_batch(&over->state.partitions, batch,
                                               self->environment->hasher, operator_scratch(self));
    const String *states = batch->columns[batch->column_count - 1].values;
    for (size_t i = 0; partitions != NULL && i < batch->count; i++) {
        OverPartition *partition = partitions[i];
        partition->dropped = batch_weight(batch, i);
        if (!load_accumulators(over, partition, &states[i])) {
            return false;
        }
    }
    return partitions != NULL;
}

static size_t over_saved_key_column(const Node *node, int part, size_t nth)
{
    const OverSpec *spec = node->spec;
    size_t column = node->port_lane_keys[0].positions[nth];
    return part == PART_ROWS ? column : column_list_find(spec->sorted.keys, column);
}

static size_t over_count_state(const Operator *self)
{
    return ((const Over *)self)->state.rows.count;
}

const OperatorClass OVER_OPERATOR = {
    .size = sizeof(Over),
    .init = over_init,
    .release = over_release,
    .push = over_push,
    .advance = over_advance,
    .count_state = over_count_state,
    .save = over_save,
    .load = over_load,
    .saved_key_column = over_saved_key_column,
};
