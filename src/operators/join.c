/*
 * Inner join on equal keys; with no keys, the product.
 *
 * Changes are taken one at a time, in time order, and each meets the other side as it stands then.
 * Over an instant that comes to
 *
 *   d(A ⋈ B) at t  =  dA(t) ⋈ B(t)  +  A(t−1) ⋈ dB(t)
 *
 * State: an index for each side. A row with a NULL key matches nothing, and is not kept.
 */
#include "dataflow/merge.h"
#include "operators/operators.h"
#include "state/index.h"

#define MAX_JOINED_ROWS (INT64_C(1) << 53)

enum {
    PART_ROW_COUNT = 2, /* after those of the sides */
};

typedef struct Join {
    Operator base;
    Merge merge;
    Index sides[2];
    int64_t row_count; /* of its output, which bounds every sum of weights further on */
} Join;

/* One side's share of a woven batch. */
typedef struct SideChanges {
    const Batch *batch;
    StagedChanges staged;
    void **other_keys;
} SideChanges;

/* Pairs of entries, on their way to becoming a batch. */
typedef struct Matches {
    ChangeList list; /* has the left entries */
    void **right_entries;
} Matches;

static bool join_init(Operator *self)
{
    Join *join = (Join *)self;
    const JoinSpec *spec = self->node->spec;
    merge_init(&join->merge, self);
    for (size_t side = 0; side < 2; side++) {
        if (!index_init(&join->sides[side], self->node->ports[side], spec->key_count,
                        spec->expiry[side], self->environment->hasher, &self->memory)) {
            return false;
        }
    }
    return true;
}

static void join_release(Operator *self)
{
    Join *join = (Join *)self;
    merge_release(&join->merge);
    index_release(&join->sides[0]);
    index_release(&join->sides[1]);
}

static bool has_null_key(const Batch *batch, size_t key_count, size_t row)
{
    for (size_t i = 0; i < key_count; i++) {
        if (vector_is_null(&batch->columns[i], row)) {
            return true;
        }
    }
    return false;
}

static bool join_push(Operator *self, size_t port, const Batch *batch)
{
    const JoinSpec *spec = self->node->spec;
    uint32_t *rows = arena_allocate(operator_scratch(self), batch->count * sizeof *rows);
    if (rows == NULL) {
        return false;
    }
    size_t count = 0;
    for (size_t row = 0; row < batch->count; row++) {
        rows[count] = (uint32_t)row;
        count += !has_null_key(batch, spec->key_count, row);
    }
    Batch keyed = *batch;
    if (count < batch->count && !batch_gather(&keyed, batch, rows, count, operator_scratch(self))) {
        return false;
    }
    return row_queue_push(&((Join *)self)->merge.ports[port], &keyed);
}

static bool emit_matches(Join *join, Matches *matches)
{
    Operator *self = &join->base;
    const JoinSpec *spec = self->node->spec;
    Arena *scratch = operator_scratch(self);
    ArenaMark mark = arena_mark(scratch);
    ChangeList *list = &matches->list;
    size_t column_count = self->node->output.count;
    size_t left_count = self->node->ports[0].count - spec->key_count;

    Vector *columns = arena_allocate(scratch, column_count * sizeof *columns);
    Batch batch = {
        list->count, columns, column_count, {.each = list->times}, {.each = list->weights}};
    if (columns == NULL ||
        !index_gather_values(&join->sides[0], list->rows, list->count, columns, scratch) ||
        !index_gather_values(&join->sides[1], matches->right_entries, list->count,
                             columns + left_count, scratch) ||
        !operator_emit(self, &batch)) {
        return false;
    }
    arena_rewind(scratch, mark);
    list->count = 0;
    return true;
}

static bool report_overflow(const Operator *self)
{
    return error_set(self->environment->error, SQLSTATE_OUT_OF_RANGE,
                     "a join has more than 2^53 rows");
}

static bool apply_change(Join *join, size_t side, SideChanges *changes, size_t row,
                         Matches *matches)
{
    Time time = batch_time(changes->batch, row);
    int64_t weight = batch_weight(changes->batch, row);
    IndexEntry *entry = index_apply(&join->sides[side], &changes->staged, row, weight);
    const IndexKey *other_key = changes->other_keys[row];

    for (IndexEntry *other = other_key == NULL ? NULL : other_key->first; other != NULL;
         other = other->next) {
        int64_t product;
        if (__builtin_mul_overflow(weight, other->counted.count, &product) ||
            __builtin_add_overflow(join->row_count, product, &join->row_count) ||
            join->row_count > MAX_JOINED_ROWS) {
            return report_overflow(&join->base);
        }
        matches->right_entries[matches->list.count] = side == 0 ? other : entry;
        change_list_add(&matches->list, side == 0 ? entry : other, time, product);
        if (change_list_is_full(&matches->list) && !emit_matches(join, matches)) {
            return false;
        }
    }
    return true;
}

/* Both sides are staged before either looks for its matches, so that it finds new keys too. */
static bool stage_sides(Join *join, SideChanges changes[2], Arena *scratch)
{
    for (size_t side = 0; side < 2; side++) {
        if (!index_stage(&join->sides[side], changes[side].batch, &changes[side].staged, scratch)) {
            return false;
        }
    }
    for (size_t side = 0; side < 2; side++) {
        const Batch *batch = changes[side].batch;
        changes[side].other_keys =
            row_table_find(&join->sides[1 - side].keys, batch->columns, changes[side].staged.hashes,
                           batch->count, scratch);
        if (changes[side].other_keys == NULL) {
            return false;
        }
    }
    return true;
}

static bool consume(Operator *self, const Weave *weave)
{
    Join *join = (Join *)self;
    Arena *scratch = operator_scratch(self);
    size_t batch_rows = self->environment->batch_rows;
    SideChanges changes[2] = {{.batch = &weave->first}, {.batch = &weave->second}};
    Matches matches = {.right_entries = arena_allocate(scratch, batch_rows * sizeof(void *))};
    if (matches.right_entries == NULL ||
        !change_list_allocate(&matches.list, batch_rows, scratch) ||
        !stage_sides(join, changes, scratch)) {
        return false;
    }
    for (size_t i = 0; i < weave->count; i++) {
        size_t side = weave->rows[i] >= weave->first.count;
        size_t row = weave->rows[i] - side * weave->first.count;
        if (!apply_change(join, side, &changes[side], row, &matches)) {
            return false;
        }
    }
    if (!emit_matches(join, &matches)) {
        return false;
    }
    index_sweep(&join->sides[0], &changes[0].staged);
    index_sweep(&join->sides[1], &changes[1].staged);
    return true;
}

static bool join_advance(Operator *self, Step step)
{
    return merge_drain(&((Join *)self)->merge, step.frontier.released, self, consume);
}

static bool join_save(Operator *self, Snapshot *snapshot)
{
    const JoinSpec *spec = self->node->spec;
    for (int side = 0; side < 2; side++) {
        SnapshotPart part = {snapshot, side, {.count = spec->key_count}};
        if (!index_visit(&((Join *)self)->sides[side], snapshot_part_writer(&part),
                         operator_scratch(self))) {
            return false;
        }
    }
    Batch count = {.count = 1, .weights.all = ((Join *)self)->row_count};
    return snapshot_write(snapshot, PART_ROW_COUNT, (ColumnList){0}, &count);
}

static bool join_load(Operator *self, int part, const Batch *batch)
{
    if (part == PART_ROW_COUNT) {
        ((Join *)self)->row_count = batch_weight(batch, 0);
        return true;
    }
    return index_absorb(&((Join *)self)->sides[part], batch, operator_scratch(self));
}

const OperatorClass JOIN_OPERATOR = {
    .size = sizeof(Join),
    .init = join_init,
    .release = join_release,
    .push = join_push,
    .advance = join_advance,
    .save = join_save,
    .load = join_load,
};
