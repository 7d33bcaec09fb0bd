#include "operators/grouping.h"

enum {
    PART_GROUPS,
    PART_FIRST_PAIRS, /* and one more for each aggregate */
};

bool grouping_init(Grouping *grouping, Operator *owner, const GroupingSpec *spec)
{
    return grouping_init_with_keys(grouping, owner, spec, owner->node->output.types);
}

bool grouping_init_with_keys(Grouping *grouping, Operator *owner, const GroupingSpec *spec,
                             const Type *key_types)
{
    *grouping = (Grouping){.owner = owner, .spec = spec};
    heap_init(&grouping->heap, &owner->memory);
    buffer_init(&grouping->buffer, &owner->memory);
    grouping->aggregates =
        memory_allocate_zeroed(&owner->memory, spec->aggregate_count, sizeof(GroupedAggregate));
    if (grouping->aggregates == NULL || !distincts_init(&grouping->distincts, owner, spec)) {
        return false;
    }
    size_t payload_bytes = sizeof(Group);
    for (size_t i = 0; i < spec->aggregate_count; i++) {
        const Aggregate *aggregate = &spec->aggregates[i];
        GroupedAggregate *grouped = &grouping->aggregates[i];
        grouped->accumulator = aggregate_accumulator(aggregate, spec->expiry);
        grouped->state_offset = payload_bytes;
        payload_bytes += grouped->accumulator.state_bytes;
    }
    RowType keys = {key_types, spec->key_count};
    return row_table_init(&grouping->groups, keys, keys.count, payload_bytes, &owner->memory);
}

void grouping_release(Grouping *grouping)
{
    distincts_release(&grouping->distincts);
    memory_free(grouping->aggregates);
    row_table_release(&grouping->groups);
    heap_release(&grouping->heap);
    buffer_release(&grouping->buffer);
}

void grouping_clear(Grouping *grouping)
{
    row_table_clear(&grouping->groups);
    heap_clear(&grouping->heap);
}

bool grouping_find(Grouping *grouping, const Batch *batch, GroupedRows *rows)
{
    Operator *owner = grouping->owner;
    Evaluation evaluation = operator_evaluation(owner, batch);
    Batch keys;
    if (!expr_evaluate_all(&evaluation, grouping->spec->keys, grouping->spec->key_count, &keys)) {
        return false;
    }
    *rows = (GroupedRows){
        .count = batch->count, .batch = batch, .times = batch->times, .keys = keys.columns};
    rows->groups = row_table_intern_batch(&grouping->groups, &keys, owner->environment->hasher,
                                          operator_scratch(owner));
    return rows->groups != NULL;
}

static AccumulatorContext context_of(Grouping *grouping, size_t index)
{
    return (AccumulatorContext){&grouping->spec->aggregates[index], grouping->spec->expiry,
                                &grouping->heap, &grouping->buffer};
}

static bool accumulate_one(Grouping *grouping, size_t index, const GroupedRows *rows,
                           const int64_t *weights, const Vector *results)
{
    const Aggregate *aggregate = &grouping->spec->aggregates[index];
    GroupedAggregate *grouped = &grouping->aggregates[index];
    Evaluation evaluation = operator_evaluation(grouping->owner, rows->batch);
    Accumulation accumulation = {
        .context = context_of(grouping, index),
        .count = rows->count,
        .groups = rows->groups,
        .state_offset = grouped->state_offset,
        .times = rows->times,
        .weights = weights,
        .before = rows->before,
        .after = rows->after,
        .results = *results,
        .arena = evaluation.arena,
        .failures = evaluation.failures,
    };
    if (rows->batch != NULL && aggregate->argument != NULL &&
        !expr_evaluate(&evaluation, aggregate->argument, &accumulation.argument)) {
        return false;
    }
    if (rows->batch != NULL && aggregate->is_distinct) {
        accumulation.weights = distincts_weigh(&grouping->distincts, index, rows->batch, rows->keys,
                                               &accumulation.argument);
    }
    return accumulation.weights != NULL && grouped->accumulator.accumulate(&accumulation);
}

bool grouping_accumulate(Grouping *grouping, const GroupedRows *rows, size_t slot_count,
                         Vector *results)
{
    Arena *scratch = operator_scratch(grouping->owner);
    heap_free_retired(&grouping->heap);
    Series series = rows->batch == NULL ? (Series){0} : rows->batch->weights;
    const int64_t *weights = series_expand(series, rows->count, scratch);
    for (size_t i = 0; i < grouping->spec->aggregate_count; i++) {
        if (!vector_allocate(&results[i], grouping->spec->aggregates[i].result, slot_count,
                             scratch) ||
            !vector_allow_nulls(&results[i], slot_count, scratch) ||
            !accumulate_one(grouping, i, rows, weights, &results[i])) {
            return false;
        }
    }
    distincts_end_batch(&grouping->distincts);
    return true;
}

bool grouping_absorb(Grouping *grouping, const Batch *batch)
{
    Vector *unread = arena_allocate(operator_scratch(grouping->owner),
                                    grouping->spec->aggregate_count * sizeof *unread);
    GroupedRows rows;
    return unread != NULL && grouping_find(grouping, batch, &rows) &&
           grouping_accumulate(grouping, &rows, 1, unread);
}

Vector *grouping_read(Grouping *grouping, void **groups, size_t count, Time time)
{
    Operator *owner = grouping->owner;
    Arena *scratch = operator_scratch(owner);
    size_t key_count = grouping->spec->key_count;
    size_t column_count = key_count + grouping->spec->aggregate_count;
    Vector *columns = arena_allocate(scratch, column_count * sizeof *columns);
    uint32_t *before = arena_allocate_zeroed(scratch, count, sizeof *before);
    uint32_t *after = arena_allocate(scratch, count * sizeof *after);
    if (columns == NULL || before == NULL || after == NULL) {
        return NULL;
    }
    for (size_t i = 0; i < count; i++) {
        after[i] = (uint32_t)i + 1;
    }
    GroupedRows rows = {
        .count = count, .times.all = time, .groups = groups, .before = before, .after = after};
    if (!row_store_gather(&grouping->groups.store, groups, count, columns, scratch) ||
        !grouping_accumulate(grouping, &rows, count + 1, columns + key_count)) {
        return NULL;
    }
    for (size_t i = key_count; i < column_count; i++) {
        columns[i] = vector_slice(&columns[i], 1);
        vector_drop_unused_nulls(&columns[i], count);
    }
    return columns;
}

bool grouping_emit(Grouping *grouping, void **groups, size_t count, Time time)
{
    Operator *owner = grouping->owner;
    Batch batch = {count,
                   grouping_read(grouping, groups, count, time),
                   owner->node->output.count,
                   {.all = time},
                   {.all = 1}};
    return batch.columns != NULL && operator_emit(owner, &batch);
}

bool grouping_emit_all(Grouping *grouping, Time time)
{
    const RowTable *groups = &grouping->groups;
    size_t batch_rows = grouping->owner->environment->batch_rows;
    ArenaMark mark = arena_mark(operator_scratch(grouping->owner));
    for (size_t start = 0; start < groups->count; start += batch_rows) {
        size_t count = groups->count - start < batch_rows ? groups->count - start : batch_rows;
        if (!grouping_emit(grouping, groups->rows + start, count, time)) {
            return false;
        }
        arena_rewind(operator_scratch(grouping->owner), mark);
    }
    return true;
}

void grouping_drop(Grouping *grouping, void *group)
{
    for (size_t i = 0; i < grouping->spec->aggregate_count; i++) {
        const GroupedAggregate *grouped = &grouping->aggregates[i];
        AccumulatorContext context = context_of(grouping, i);
        if (grouped->accumulator.discard != NULL) {
            grouped->accumulator.discard(&context, (char *)group + grouped->state_offset);
        }
    }
    row_table_remove(&grouping->groups, group);
}

/* A key is read in place, since reading a result could report its failure again. */
static bool read_column(Grouping *grouping, void **groups, size_t count, size_t column,
                        Vector *values)
{
    if (column < grouping->spec->key_count) {
        return row_store_gather_column(&grouping->groups.store, column, groups, count, values,
                                       operator_scratch(grouping->owner));
    }
    const Vector *columns = grouping_read(grouping, groups, count, 0);
    *values = columns == NULL ? (Vector){0} : columns[column];
    return columns != NULL;
}

/* The table is swept from its end, since the last row takes the place of one that is removed. */
bool grouping_drop_below(Grouping *grouping, size_t column, int64_t cutoff)
{
    RowTable *groups = &grouping->groups;
    Arena *scratch = operator_scratch(grouping->owner);
    size_t batch_rows = grouping->owner->environment->batch_rows;
    ArenaMark mark = arena_mark(scratch);
    for (size_t end = groups->count; end > 0;) {
        size_t count = end < batch_rows ? end : batch_rows;
        end -= count;
        Vector values;
        if (!read_column(grouping, groups->rows + end, count, column, &values)) {
            return false;
        }
        for (size_t i = count; i-- > 0;) {
            if (!vector_is_null(&values, i) && ((const int64_t *)values.values)[i] < cutoff) {
                grouping_drop(grouping, groups->rows[end + i]);
            }
        }
        arena_rewind(scratch, mark);
    }
    return distincts_drop_orphans(&grouping->distincts, groups);
}

/* A group is saved as its keys and one BYTEA of all its states, with its rows for a weight. */
static bool save_group(Grouping *grouping, void *group, Snapshot *snapshot, Time time)
{
    Buffer *buffer = &grouping->buffer;
    buffer_clear(buffer);
    for (size_t i = 0; i < grouping->spec->aggregate_count; i++) {
        const GroupedAggregate *grouped = &grouping->aggregates[i];
        AccumulatorContext context = context_of(grouping, i);
        grouped->accumulator.save(&context, (char *)group + grouped->state_offset, buffer);
    }
    return snapshot_write_packed(snapshot, PART_GROUPS, &grouping->groups.store, group, buffer,
                                 time, ((Group *)group)->row_count);
}

bool grouping_save(Grouping *grouping, Snapshot *snapshot, Time time)
{
    for (size_t i = 0; i < grouping->groups.count; i++) {
        if (!save_group(grouping, grouping->groups.rows[i], snapshot, time)) {
            return false;
        }
    }
    for (size_t i = 0; i < grouping->spec->aggregate_count; i++) {
        SnapshotPart part = {
            snapshot, PART_FIRST_PAIRS + (int)i, {.count = grouping->spec->key_count}};
        if (!distincts_visit(&grouping->distincts, i, time, snapshot_part_writer(&part))) {
            return false;
        }
    }
    return true;
}

static bool load_states(Grouping *grouping, Group *group, const String *states)
{
    Decoder decoder = decoder_of(string_bytes(states), states->length);
    for (size_t i = 0; i < grouping->spec->aggregate_count; i++) {
        const GroupedAggregate *grouped = &grouping->aggregates[i];
        AccumulatorContext context = context_of(grouping, i);
        if (!grouped->accumulator.load(&context, (char *)group + grouped->state_offset, &decoder)) {
            return false;
        }
    }
    return true;
}

bool grouping_load(Grouping *grouping, int part, const Batch *batch)
{
    Hasher hasher = grouping->owner->environment->hasher;
    Arena *scratch = operator_scratch(grouping->owner);
    if (part != PART_GROUPS) {
        return distincts_load(&grouping->distincts, (size_t)part - PART_FIRST_PAIRS, batch);
    }
    void **groups = row_table_intern_batch(&grouping->groups, batch, hasher, scratch);
    const String *states = batch->columns[grouping->spec->key_count].values;
    for (size_t row = 0; groups != NULL && row < batch->count; row++) {
        Group *group = groups[row];
        group->row_count = batch_weight(batch, row);
        if (!load_states(grouping, group, &states[row])) {
            return false;
        }
    }
    return groups != NULL;
}

/* Every part starts with the keys, as the output does. */
size_t grouping_saved_key_column(const Node *node, int part, size_t nth)
{
    (void)part;
    return node->lane_key.positions[nth];
}
