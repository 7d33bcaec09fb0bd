#include "operators/sorted_state.h"

#include <assert.h>

bool sorted_state_init(SortedState *state, Operator *owner, SortedLayout layout)
{
    ColumnList keys = layout.spec.keys;
    *state = (SortedState){.owner = owner, .layout = layout};
    state->key_types = memory_allocate_zeroed(&owner->memory, keys.count, sizeof(Type));
    if (state->key_types == NULL) {
        return false;
    }
    for (size_t i = 0; i < keys.count; i++) {
        state->key_types[i] = layout.row_type.types[keys.positions == NULL ? i : keys.positions[i]];
    }
    state->order = (RowOrder){&state->rows, layout.spec.order};
    return row_table_init(&state->partitions, (RowType){state->key_types, keys.count}, keys.count,
                          layout.partition_bytes, &owner->memory) &&
           row_store_init(&state->rows, layout.row_type, layout.row_payload_bytes, &owner->memory);
}

void sorted_state_release(SortedState *state)
{
    row_table_release(&state->partitions);
    row_store_release(&state->rows);
    memory_free(state->key_types);
    memory_free(state->departed);
}

void **sorted_state_find(SortedState *state, const Batch *batch)
{
    Arena *scratch = operator_scratch(state->owner);
    ColumnList key = state->layout.spec.keys;
    Batch keys = *batch;
    if (key.positions != NULL &&
        !batch_pick_columns(&keys, batch, key.positions, key.count, scratch)) {
        return NULL;
    }
    return row_table_intern_batch(&state->partitions, &keys, state->owner->environment->hasher,
                                  scratch);
}

bool sorted_state_retire(SortedState *state, void *row)
{
    if (state->departed_count == state->departed_capacity &&
        !memory_reserve(&state->owner->memory, &state->departed, &state->departed_capacity,
                        state->departed_count + 1, sizeof *state->departed)) {
        return false;
    }
    state->departed[state->departed_count++] = row;
    return true;
}

void sorted_state_free_retired(SortedState *state)
{
    while (state->departed_count > 0) {
        row_store_remove(&state->rows, state->departed[--state->departed_count]);
    }
}

void *sorted_state_apply_at(SortedState *state, SortedPartition *partition, const Batch *batch,
                            size_t index, int64_t offset)
{
    SortedRows *tree = &partition->rows;
    int64_t weight = batch_weight(batch, index);
    Probe probe = probe_of_columns(batch->columns, index, state->order.order.count);
    SortedCursor found = sorted_rows_at(tree, offset);
    if (found.row != NULL && probe_compare(&state->order, &probe, found.row) == 0) {
        sorted_rows_adjust(tree, &state->order, offset, weight);
        return found.weight + weight > 0 || sorted_state_retire(state, found.row) ? found.row
                                                                                  : NULL;
    }
    assert(weight > 0);
    void *row = row_store_add(&state->rows, batch->columns, index);
    return row != NULL && sorted_rows_insert(tree, &state->order, offset, row, weight) ? row : NULL;
}

void *sorted_state_apply(SortedState *state, SortedPartition *partition, const Batch *batch,
                         size_t index, int64_t *offset)
{
    Probe probe = probe_of_columns(batch->columns, index, state->order.order.count);
    *offset = sorted_rows_start_of(&partition->rows, &state->order, &probe);
    return sorted_state_apply_at(state, partition, batch, index, *offset);
}

bool sorted_state_remove(SortedState *state, SortedPartition *partition, int64_t offset,
                         int64_t copies)
{
    SortedCursor found = sorted_rows_at(&partition->rows, offset);
    sorted_rows_adjust(&partition->rows, &state->order, offset, -time_min(copies, found.weight));
    return copies < found.weight || sorted_state_retire(state, found.row);
}

bool sorted_state_begin(SortedState *state)
{
    Arena *scratch = operator_scratch(state->owner);
    size_t batch_rows = state->owner->environment->batch_rows;
    RowType output = state->owner->node->output;
    return change_list_allocate(&state->output, batch_rows, scratch) &&
           (!state->layout.has_mark ||
            (vector_allocate(&state->marks, output.types[output.count - 1], batch_rows, scratch) &&
             vector_allow_nulls(&state->marks, batch_rows, scratch)));
}

static bool flush(SortedState *state)
{
    Operator *owner = state->owner;
    Arena *scratch = operator_scratch(owner);
    ArenaMark mark = arena_mark(scratch);
    ChangeList *list = &state->output;
    size_t column_count = owner->node->output.count;
    size_t stored_count = column_count - state->layout.has_mark;
    Vector *columns = arena_allocate(scratch, column_count * sizeof *columns);
    if (columns == NULL) {
        return false;
    }
    for (size_t i = 0; i < stored_count; i++) {
        if (!row_store_gather_column(&state->rows, state->layout.first_output + i, list->rows,
                                     list->count, &columns[i], scratch)) {
            return false;
        }
    }
    if (state->layout.has_mark) {
        columns[stored_count] = state->marks;
        vector_drop_unused_nulls(&columns[stored_count], list->count);
    }
    Batch batch = {
        list->count, columns, column_count, {.each = list->times}, {.each = list->weights}};
    list->count = 0;
    bool is_done = operator_emit(owner, &batch);
    arena_rewind(scratch, mark);
    return is_done;
}

bool sorted_state_finish(SortedState *state)
{
    if (state->output.count > 0 && !flush(state)) {
        return false;
    }
    sorted_state_free_retired(state);
    return true;
}

bool sorted_state_emit(SortedState *state, RowChange change)
{
    if (state->layout.has_mark) {
        vector_set(&state->marks, state->output.count, &change.mark);
    }
    change_list_add(&state->output, change.row, change.time, change.weight);
    return !change_list_is_full(&state->output) || flush(state);
}

bool sorted_state_emit_range(SortedState *state, const SortedPartition *partition, int64_t start,
                             int64_t end, RowChange like)
{
    if (start >= end) {
        return true;
    }
    SortedCursor cursor = sorted_rows_at(&partition->rows, start);
    for (; cursor.row != NULL && cursor.offset < end; sorted_cursor_next(&cursor)) {
        int64_t copies =
            time_min(end, cursor.offset + cursor.weight) - time_max(start, cursor.offset);
        if (!sorted_state_emit(
                state, (RowChange){cursor.row, like.time, like.weight * copies, like.mark})) {
            return false;
        }
    }
    return true;
}

bool sorted_partition_is_empty(const void *partition)
{
    return ((const SortedPartition *)partition)->rows.weight == 0;
}

static void drop_partition(SortedState *state, SortedPartition *partition)
{
    while (partition->rows.weight > 0) {
        SortedCursor first = sorted_rows_at(&partition->rows, 0);
        sorted_rows_adjust(&partition->rows, &state->order, 0, -first.weight);
        row_store_remove(&state->rows, first.row);
    }
    row_table_remove(&state->partitions, partition);
}

void sorted_state_drop_dead(SortedState *state, Time now,
                            void (*forget)(Operator *owner, SortedPartition *partition))
{
    Retention retention = state->layout.spec.retention;
    if (!retention_is_due(retention, state->partitions.count, state->survivors)) {
        return;
    }
    int64_t cutoff = retention_cutoff(retention, now);
    for (size_t i = state->partitions.count; i-- > 0;) {
        SortedPartition *partition = state->partitions.rows[i];
        const void *last = sorted_rows_at(&partition->rows, partition->rows.weight - 1).row;
        if (row_store_get(&state->rows, last, retention.column).as.integer >= cutoff) {
            continue;
        }
        if (forget != NULL) {
            forget(state->owner, partition);
        }
        drop_partition(state, partition);
    }
    state->survivors = state->partitions.count;
}

bool sorted_state_save(SortedState *state, Snapshot *snapshot, int part)
{
    Arena *scratch = operator_scratch(state->owner);
    SnapshotPart saved = {snapshot, part, state->layout.spec.keys};
    ChangeList list;
    if (!change_list_allocate(&list, state->owner->environment->batch_rows, scratch)) {
        return false;
    }
    for (size_t i = 0; i < state->partitions.count; i++) {
        const SortedPartition *partition = state->partitions.rows[i];
        SortedCursor cursor = sorted_rows_at(&partition->rows, 0);
        for (; cursor.row != NULL; sorted_cursor_next(&cursor)) {
            change_list_add(&list, cursor.row, 0, cursor.weight);
            if (change_list_is_full(&list) &&
                !change_list_flush(&list, &state->rows, snapshot_part_writer(&saved), scratch)) {
                return false;
            }
        }
    }
    return change_list_flush(&list, &state->rows, snapshot_part_writer(&saved), scratch);
}

bool sorted_state_load(SortedState *state, const Batch *batch)
{
    void **partitions = sorted_state_find(state, batch);
    for (size_t i = 0; partitions != NULL && i < batch->count; i++) {
        int64_t offset;
        if (sorted_state_apply(state, partitions[i], batch, i, &offset) == NULL) {
            return false;
        }
    }
    return partitions != NULL;
}
