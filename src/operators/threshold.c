/*
 * Threshold: a semi, anti or mark join on one inequality, against one value for each key.
 *
 *   x > (SELECT avg(y) ...)      EXISTS (SELECT ... WHERE y < x)
 *
 * The left rows are sorted so that those that match come first. When the value moves, only the rows
 * between its old place and its new one are emitted. It moves by a removal and an insertion, so
 * that waits for the end of the instant, or of the step.
 *
 * State: the left rows, and the value of each key.
 */
#include "operators/join.h"
#include "operators/sorted_state.h"

enum {
    PART_ROWS,
    PART_LIMITS,
};

/* A limit is a packed row of the right port, or NULL while the key has none. */
typedef struct ThresholdKey {
    SortedPartition partition;
    void *shown_limit; /* the one that the output so far goes by */
    void *limit;
    struct ThresholdKey *next_moved;
    bool has_moved;
} ThresholdKey;

typedef struct Threshold {
    Operator base;
    const JoinSpec *spec;
    Merge merge;
    SortedState state;
    RowStore limits;
    ThresholdKey *moved;
    Time instant;       /* at which they moved */
    ChangeList touched; /* within a call: keys that may have been left with nothing */
} Threshold;

static bool threshold_init(Operator *self)
{
    Threshold *threshold = (Threshold *)self;
    const JoinSpec *spec = self->node->spec;
    threshold->spec = spec;
    merge_init(&threshold->merge, self);
    SortedLayout layout = {
        .spec = {.keys.count = spec->key_count, .order = spec->sides[0].order},
        .row_type = self->node->ports[0],
        .partition_bytes = sizeof(ThresholdKey),
        .first_output = join_first_value(spec),
        .has_mark = spec->kind == JOIN_MARK,
    };
    return sorted_state_init(&threshold->state, self, layout) &&
           row_store_init(&threshold->limits, self->node->ports[1], 0, &self->memory);
}

static void threshold_release(Operator *self)
{
    Threshold *threshold = (Threshold *)self;
    merge_release(&threshold->merge);
    sorted_state_release(&threshold->state);
    row_store_release(&threshold->limits);
}

static bool threshold_push(Operator *self, size_t port, const Batch *batch)
{
    return row_queue_push(&((Threshold *)self)->merge.ports[port], batch);
}

static int64_t count_matches(const Threshold *threshold, const ThresholdKey *key, const void *limit)
{
    if (limit == NULL) {
        return 0;
    }
    Value value = row_store_get(&threshold->limits, limit, threshold->spec->key_count);
    const SortedRows *rows = &key->partition.rows;
    return threshold->spec->inequalities[0].allows_equal
               ? sorted_rows_end_of(rows, &threshold->state.order, &(Probe){1, .value = &value})
               : sorted_rows_start_of(rows, &threshold->state.order, &(Probe){1, .value = &value});
}

static bool is_shown(const Threshold *threshold, bool matches)
{
    return threshold->spec->kind == JOIN_MARK || matches == (threshold->spec->kind == JOIN_SEMI);
}

static bool emit_crossing(Threshold *threshold, const ThresholdKey *key)
{
    int64_t before = count_matches(threshold, key, key->shown_limit);
    int64_t after = count_matches(threshold, key, key->limit);
    for (int64_t weight = -1; weight <= 1; weight += 2) {
        bool matches = (after > before) == (weight > 0);
        RowChange like = {NULL, threshold->instant, weight, value_of_integer(matches)};
        if (is_shown(threshold, matches) &&
            !sorted_state_emit_range(&threshold->state, &key->partition, time_min(before, after),
                                     time_max(before, after), like)) {
            return false;
        }
    }
    return true;
}

static bool key_is_unused(const void *row)
{
    const ThresholdKey *key = row;
    return sorted_partition_is_empty(row) && key->limit == NULL && !key->has_moved;
}

/* Lists the keys in `touched`, which has room for them. */
static bool settle(Threshold *threshold)
{
    for (; threshold->moved != NULL; threshold->moved = threshold->moved->next_moved) {
        ThresholdKey *key = threshold->moved;
        if (!emit_crossing(threshold, key)) {
            return false;
        }
        if (key->shown_limit != NULL && key->shown_limit != key->limit) {
            row_store_remove(&threshold->limits, key->shown_limit);
        }
        key->shown_limit = key->limit;
        key->has_moved = false;
        change_list_add(&threshold->touched, key, 0, 0);
    }
    return true;
}

static bool change_limit(Threshold *threshold, ThresholdKey *key, const Batch *batch, size_t index)
{
    if (join_row_cannot_match(threshold->spec, batch, index)) {
        return true;
    }
    if (!key->has_moved) {
        key->has_moved = true;
        key->next_moved = threshold->moved;
        threshold->moved = key;
    }
    if (batch_weight(batch, index) > 0) {
        key->limit = row_store_add(&threshold->limits, batch->columns, index);
        return key->limit != NULL;
    }
    if (key->limit != key->shown_limit) {
        row_store_remove(&threshold->limits, key->limit);
    }
    key->limit = NULL;
    return true;
}

static bool change_row(Threshold *threshold, ThresholdKey *key, const Batch *batch, size_t index)
{
    SortedState *state = &threshold->state;
    int64_t offset;
    void *row = sorted_state_apply(state, &key->partition, batch, index, &offset);
    if (row == NULL) {
        return false;
    }
    bool matches = false;
    if (key->shown_limit != NULL) {
        Value limit =
            row_store_get(&threshold->limits, key->shown_limit, threshold->spec->key_count);
        int order = probe_compare(&state->order, &(Probe){1, .value = &limit}, row);
        matches = order > 0 || (order == 0 && threshold->spec->inequalities[0].allows_equal);
    }
    RowChange change = {row, batch_time(batch, index), batch_weight(batch, index),
                        value_of_integer(matches)};
    return !is_shown(threshold, matches) || sorted_state_emit(state, change);
}

static bool begin(Threshold *threshold, size_t change_count)
{
    size_t count = 2 * change_count;
    for (const ThresholdKey *key = threshold->moved; key != NULL; key = key->next_moved) {
        count++;
    }
    return change_list_allocate(&threshold->touched, count, operator_scratch(&threshold->base)) &&
           sorted_state_begin(&threshold->state);
}

static bool finish(Threshold *threshold)
{
    row_table_sweep(&threshold->state.partitions, threshold->touched.rows, threshold->touched.count,
                    key_is_unused);
    return sorted_state_finish(&threshold->state);
}

static bool consume(Operator *self, const Weave *weave)
{
    Threshold *threshold = (Threshold *)self;
    const Batch *batches[] = {&weave->first, &weave->second};
    void *no_keys[1] = {NULL};
    void **keys[2] = {no_keys, no_keys};
    for (size_t side = 0; side < 2; side++) {
        if (batches[side]->count == 0) {
            continue;
        }
        keys[side] = sorted_state_find(&threshold->state, batches[side]);
        if (keys[side] == NULL) {
            return false;
        }
    }
    bool is_done = begin(threshold, weave->count);
    for (size_t i = 0; is_done && i < weave->count; i++) {
        size_t side = weave->rows[i] >= weave->first.count;
        size_t index = weave->rows[i] - side * weave->first.count;
        Time time = batch_time(batches[side], index);
        if (time != threshold->instant && !settle(threshold)) {
            return false;
        }
        threshold->instant = time;
        ThresholdKey *key = keys[side][index];
        change_list_add(&threshold->touched, key, 0, 0);
        is_done = side == 0 ? change_row(threshold, key, batches[0], index)
                            : change_limit(threshold, key, batches[1], index);
    }
    return is_done && finish(threshold);
}

static bool threshold_advance(Operator *self, Step step)
{
    Threshold *threshold = (Threshold *)self;
    return merge_drain(&threshold->merge, step.frontier.released, self, consume) &&
           (threshold->moved == NULL ||
            (begin(threshold, 0) && settle(threshold) && finish(threshold)));
}

static bool threshold_save(Operator *self, Snapshot *snapshot)
{
    Threshold *threshold = (Threshold *)self;
    const RowTable *keys = &threshold->state.partitions;
    SnapshotPart part = {snapshot, PART_LIMITS, {.count = threshold->spec->key_count}};
    ChangeList limits;
    if (!change_list_allocate(&limits, keys->count, operator_scratch(self))) {
        return false;
    }
    for (size_t i = 0; i < keys->count; i++) {
        const ThresholdKey *key = keys->rows[i];
        if (key->limit != NULL) {
            change_list_add(&limits, key->limit, 0, 1);
        }
    }
    return change_list_flush(&limits, &threshold->limits, snapshot_part_writer(&part),
                             operator_scratch(self)) &&
           sorted_state_save(&threshold->state, snapshot, PART_ROWS);
}

static bool threshold_load(Operator *self, int part, const Batch *batch)
{
    Threshold *threshold = (Threshold *)self;
    if (part == PART_ROWS) {
        return sorted_state_load(&threshold->state, batch);
    }
    void **keys = sorted_state_find(&threshold->state, batch);
    for (size_t i = 0; keys != NULL && i < batch->count; i++) {
        ThresholdKey *key = keys[i];
        key->limit = row_store_add(&threshold->limits, batch->columns, i);
        key->shown_limit = key->limit;
        if (key->limit == NULL) {
            return false;
        }
    }
    return keys != NULL;
}

static size_t threshold_count_state(const Operator *self)
{
    const Threshold *threshold = (const Threshold *)self;
    return threshold->state.rows.count + threshold->limits.count;
}

const OperatorClass THRESHOLD_OPERATOR = {
    .size = sizeof(Threshold),
    .init = threshold_init,
    .release = threshold_release,
    .push = threshold_push,
    .advance = threshold_advance,
    .count_state = threshold_count_state,
    .save = threshold_save,
    .load = threshold_load,
};
