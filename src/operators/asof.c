/*
 * As-of join: each left row meets the right side as it stood at the row's own moment. It serves
 * ACTUAL, interval events and ASOF.
 *
 *   d(A ⋈ B) at t  =  Σ over the rows a of dA(t):  a ⋈ B(moment of a)
 *
 * A change to B emits nothing. Where moments are instants, all changes wait for the close, and B's
 * come first.
 *
 * State: the versions of B, and no row of A. A version that has ended stays while a row that it
 * matched is there to be retracted, or while a new row can still have so early a moment.
 */
#include "dataflow/merge.h"
#include "operators/operators.h"
#include "state/versions.h"

enum {
    PART_VERSIONS = 2, /* after those of the ports */
    SPAN_COLUMNS = 4,
};

typedef struct Asof {
    Operator base;
    const AsofSpec *spec;
    Merge merge;
    Versions versions;
    Version *blank;
    bool has_match; /* the left row whose pairs are being tested */
} Asof;

/* Left rows with their candidates. Where the join pads, the blank follows each row's last. */
typedef struct Pairs {
    const Batch *left;
    uint32_t *rows;
    void **versions;
    int64_t *weights;
    size_t count;
} Pairs;

static bool asof_init(Operator *self)
{
    Asof *asof = (Asof *)self;
    asof->spec = self->node->spec;
    merge_init(&asof->merge, self);
    asof->merge.first_port = 1;
    if (!versions_init(&asof->versions, self->node->ports[1], asof->spec->key_count,
                       &self->memory)) {
        return false;
    }
    asof->blank = row_store_add_blank(&asof->versions.present.store);
    return asof->blank != NULL;
}

static void asof_release(Operator *self)
{
    merge_release(&((Asof *)self)->merge);
    versions_release(&((Asof *)self)->versions);
}

static size_t first_value(const AsofSpec *spec, size_t side)
{
    return spec->key_count + (side == 0) + spec->has_operands;
}

/* So many of the values of each side. */
static bool gather_pairs(Asof *asof, const Pairs *pairs, const size_t counts[2], Batch *batch)
{
    Arena *scratch = operator_scratch(&asof->base);
    Vector *columns = arena_allocate(scratch, (counts[0] + counts[1]) * sizeof *columns);
    Batch left = {pairs->left->count,
                  pairs->left->columns + first_value(asof->spec, 0),
                  counts[0],
                  pairs->left->times,
                  {0}};
    bool is_done =
        columns != NULL && (rows_are_all(pairs->rows, pairs->count, left.count) ||
                            batch_gather(&left, &left, pairs->rows, pairs->count, scratch));
    for (size_t i = 0; is_done && i < counts[0]; i++) {
        columns[i] = left.columns[i];
    }
    for (size_t i = 0; is_done && i < counts[1]; i++) {
        is_done = row_store_gather_column(&asof->versions.present.store,
                                          first_value(asof->spec, 1) + i, pairs->versions,
                                          pairs->count, &columns[counts[0] + i], scratch);
    }
    *batch =
        (Batch){pairs->count, columns, counts[0] + counts[1], left.times, {.each = pairs->weights}};
    return is_done;
}

static bool test_condition(Asof *asof, const Pairs *pairs, Vector *truths)
{
    const RowType *ports = asof->base.node->ports;
    size_t counts[] = {ports[0].count - first_value(asof->spec, 0),
                       ports[1].count - first_value(asof->spec, 1)};
    Batch batch;
    Evaluation evaluation = operator_evaluation(&asof->base, &batch);
    return gather_pairs(asof, pairs, counts, &batch) &&
           expr_evaluate(&evaluation, asof->spec->condition, truths);
}

/* Keeps the pairs that match, and the blanks of the rows that have none. */
static void choose_pairs(Asof *asof, Pairs *pairs, const int64_t *truths)
{
    size_t kept = 0;
    for (size_t i = 0; i < pairs->count; i++) {
        Version *version = pairs->versions[i];
        int64_t weight = batch_weight(pairs->left, pairs->rows[i]);
        bool is_blank = version == asof->blank;
        bool is_kept = is_blank ? !asof->has_match : truths == NULL || truths[i] != 0;
        asof->has_match = !is_blank && (asof->has_match || is_kept);
        if (is_kept && !is_blank && asof->spec->left_rows_leave) {
            version->span.holders += weight;
        }
        pairs->rows[kept] = pairs->rows[i];
        pairs->versions[kept] = version;
        pairs->weights[kept] = is_blank ? weight : pairs->weights[i];
        kept += is_kept;
    }
    pairs->count = kept;
}

static bool emit_pairs(Asof *asof, Pairs *pairs)
{
    Arena *scratch = operator_scratch(&asof->base);
    ArenaMark mark = arena_mark(scratch);
    Vector truths = {0};
    Batch batch;
    if (pairs->count > 0 && asof->spec->condition != NULL &&
        !test_condition(asof, pairs, &truths)) {
        return false;
    }
    if (asof->spec->condition != NULL || asof->spec->pads || asof->spec->left_rows_leave) {
        choose_pairs(asof, pairs, truths.values);
    }
    if (pairs->count > 0 && (!gather_pairs(asof, pairs, asof->spec->output_counts, &batch) ||
                             !operator_emit(&asof->base, &batch))) {
        return false;
    }
    arena_rewind(scratch, mark);
    pairs->count = 0;
    return true;
}

/* A blank is tested as a removal, so that no failure is reported for it. */
static inline bool add_pair(Asof *asof, Pairs *pairs, size_t row, Version *version)
{
    int64_t weight = -1;
    if (version != asof->blank &&
        __builtin_mul_overflow(batch_weight(pairs->left, row), version->counted.count, &weight)) {
        return error_set(asof->base.environment->error, SQLSTATE_OUT_OF_RANGE,
                         "a join has more than 2^63 rows");
    }
    pairs->rows[pairs->count] = (uint32_t)row;
    pairs->versions[pairs->count] = version;
    pairs->weights[pairs->count] = weight;
    pairs->count++;
    return pairs->count < asof->base.environment->batch_rows || emit_pairs(asof, pairs);
}

static bool is_too_late(const Asof *asof, const Version *version, Value operand)
{
    const RowStore *store = &asof->versions.present.store;
    size_t column = asof->spec->key_count;
    Value own = row_store_get(store, version, column);
    int order = datum_compare(store->columns[column].storage, &own.as, &operand.as);
    return order > 0 || (order == 0 && !asof->spec->allows_equal);
}

/* Versions of the row's own instant may lie after it, within the tick. */
static Version *find_by_operand(const Asof *asof, VersionCursor cursor, Value operand)
{
    size_t position = cursor.position;
    Version *version = version_cursor_next(&cursor);
    while (version == NULL || is_too_late(asof, version, operand)) {
        if (position == 0) {
            return NULL;
        }
        version = cursor.history->ended[--position];
    }
    return version;
}

static inline bool add_candidates(Asof *asof, Pairs *pairs, size_t row, const History *history)
{
    const Vector *moments = &pairs->left->columns[asof->spec->key_count];
    if (history == NULL || vector_is_null(moments, row)) {
        return true;
    }
    int64_t moment = ((const int64_t *)moments->values)[row];
    Version *only = asof->spec->has_operands ? NULL : history_only_version(history, moment);
    if (only != NULL) {
        return add_pair(asof, pairs, row, only);
    }
    VersionCursor cursor = history_at(history, moment);
    if (asof->spec->has_operands) {
        Version *version = find_by_operand(asof, cursor, vector_get(moments + 1, row));
        return version == NULL || add_pair(asof, pairs, row, version);
    }
    for (Version *version; (version = version_cursor_next(&cursor)) != NULL;) {
        if (!add_pair(asof, pairs, row, version)) {
            return false;
        }
    }
    return true;
}

/* The changes of the right port, with the hashes of their keys and of their whole rows. */
typedef struct Revisions {
    const Batch *batch;
    const uint64_t *key_hashes;
    const uint64_t *hashes;
} Revisions;

static bool hash_revisions(const Asof *asof, const Batch *batch, Revisions *revisions)
{
    Hasher hasher = asof->base.environment->hasher;
    Arena *scratch = operator_scratch(&asof->base);
    *revisions = (Revisions){
        batch, hash_rows(hasher, batch->columns, asof->spec->key_count, batch->count, scratch),
        hash_rows(hasher, batch->columns, batch->column_count, batch->count, scratch)};
    return revisions->key_hashes != NULL && revisions->hashes != NULL;
}

static HashedRow revision_at(const Revisions *revisions, size_t row)
{
    return (HashedRow){revisions->batch, row, revisions->key_hashes[row], revisions->hashes[row]};
}

/* A row with a NULL key is not kept, so a left row with one finds nothing. */
static bool revise(Asof *asof, HashedRow change)
{
    const AsofSpec *spec = asof->spec;
    for (size_t i = 0; i < spec->strict_key_count; i++) {
        if (vector_is_null(&change.batch->columns[i], change.index)) {
            return true;
        }
    }
    Time time = batch_time(change.batch, change.index);
    Moment moment = {operator_moment(&asof->base, spec->counts_epochs, time), time, time};
    if (spec->counts_epochs) {
        moment.unseen_from =
            time_min(asof->base.environment->last_stamped_epoch + 1, moment.number);
    }
    moment.unseen_from = spec->has_operands ? TIME_NEVER : moment.unseen_from;
    return versions_apply(&asof->versions, change, moment);
}

static inline bool join_row(Asof *asof, Pairs *pairs, size_t row, const History *history)
{
    return add_candidates(asof, pairs, row, history) &&
           (!asof->spec->pads || add_pair(asof, pairs, row, asof->blank));
}

/* With no revision between them, rows can be looked up all at once. */
static bool join_rows(Asof *asof, Pairs *pairs, const uint64_t *hashes)
{
    const Batch *left = pairs->left;
    void **histories = row_table_find(&asof->versions.histories, left->columns, hashes, left->count,
                                      operator_scratch(&asof->base));
    bool is_done = histories != NULL;
    for (size_t row = 0; is_done && row < left->count; row++) {
        is_done = join_row(asof, pairs, row, histories[row]);
    }
    return is_done;
}

/* A version that a revision frees was never seen, so no pair that waits can hold it. */
static bool revise_and_join(Asof *asof, const Weave *weave, Pairs *pairs, const uint64_t *hashes)
{
    const RowTable *histories = &asof->versions.histories;
    const Batch *left = pairs->left;
    Revisions revisions;
    bool is_done = hash_revisions(asof, &weave->first, &revisions);
    row_table_prefetch_slots(histories, hashes, left->count);
    for (size_t i = 0; is_done && i < weave->count; i++) {
        if (weave->rows[i] < weave->first.count) {
            is_done = revise(asof, revision_at(&revisions, weave->rows[i]));
            continue;
        }
        size_t row = weave->rows[i] - weave->first.count;
        row_table_prefetch_row(histories, hashes, row, left->count);
        is_done = join_row(asof, pairs, row,
                           row_table_find_one(histories, left->columns, hashes[row], row));
    }
    return is_done;
}

static bool consume(Operator *self, const Weave *weave)
{
    Asof *asof = (Asof *)self;
    Arena *scratch = operator_scratch(self);
    const Batch *left = &weave->second;
    size_t capacity = self->environment->batch_rows;
    Pairs pairs = {left, arena_allocate(scratch, capacity * sizeof *pairs.rows),
                   arena_allocate(scratch, capacity * sizeof *pairs.versions),
                   arena_allocate(scratch, capacity * sizeof *pairs.weights), 0};
    const uint64_t *hashes =
        hash_rows(self->environment->hasher, left->columns,
                  left->count == 0 ? 0 : asof->spec->key_count, left->count, scratch);
    if (pairs.rows == NULL || pairs.versions == NULL || pairs.weights == NULL || hashes == NULL) {
        return false;
    }
    bool is_done = weave->first.count == 0 ? join_rows(asof, &pairs, hashes)
                                           : revise_and_join(asof, weave, &pairs, hashes);
    return is_done && emit_pairs(asof, &pairs);
}

static Time last_due_instant(const Asof *asof, Frontier frontier)
{
    return asof->spec->counts_epochs ? frontier.released : frontier.closed;
}

static bool asof_push(Operator *self, size_t port, const Batch *batch)
{
    Asof *asof = (Asof *)self;
    const Step *step = self->last_port_step;
    return step == NULL ? row_queue_push(&asof->merge.ports[port], batch)
                        : merge_pass(&asof->merge, port, batch,
                                     last_due_instant(asof, step->frontier), self, consume);
}

static bool asof_advance(Operator *self, Step step)
{
    Asof *asof = (Asof *)self;
    const AsofSpec *spec = asof->spec;
    if (!merge_drain(&asof->merge, last_due_instant(asof, step.frontier), self, consume)) {
        return false;
    }
    versions_sweep(&asof->versions, spec->lag == TIME_NEVER
                                        ? TIME_BEFORE_ALL
                                        : time_add(step.frontier.released, -spec->lag));
    return true;
}

static Time asof_next_wake(const Operator *self)
{
    return merge_next_time(&((const Asof *)self)->merge);
}

/* Its span follows its own columns. */
static bool save_version(Asof *asof, Version *version, Snapshot *snapshot)
{
    const RowStore *store = &asof->versions.present.store;
    ArenaMark mark = arena_mark(snapshot->scratch);
    size_t count = store->type.count;
    Vector *columns = arena_allocate(snapshot->scratch, (count + SPAN_COLUMNS) * sizeof *columns);
    Span span = version->span;
    int64_t numbers[SPAN_COLUMNS] = {span.born, span.died, span.died_at, span.holders};
    for (size_t i = 0; columns != NULL && i < SPAN_COLUMNS; i++) {
        columns[count + i] = (Vector){type_of(TYPE_BIGINT), .values = &numbers[i]};
    }
    void *packed = version;
    Batch row = {1, columns, count + SPAN_COLUMNS, .weights.all = version->counted.count};
    bool is_done =
        columns != NULL && row_store_gather(store, &packed, 1, columns, snapshot->scratch) &&
        snapshot_write(snapshot, PART_VERSIONS, (ColumnList){.count = asof->spec->key_count}, &row);
    arena_rewind(snapshot->scratch, mark);
    return is_done;
}

static bool asof_save(Operator *self, Snapshot *snapshot)
{
    Asof *asof = (Asof *)self;
    bool is_done = merge_save(&asof->merge, snapshot, (ColumnList){.count = asof->spec->key_count},
                              operator_scratch(self));
    for (size_t i = 0; is_done && i < asof->versions.histories.count; i++) {
        const History *history = asof->versions.histories.rows[i];
        for (size_t j = 0; is_done && j < history->ended_count; j++) {
            is_done = save_version(asof, history->ended[j], snapshot);
        }
        for (Version *version = history->present; is_done && version != NULL;
             version = version->next) {
            is_done = save_version(asof, version, snapshot);
        }
    }
    return is_done;
}

static bool asof_load(Operator *self, int part, const Batch *batch)
{
    Asof *asof = (Asof *)self;
    if (part != PART_VERSIONS) {
        return asof_push(self, (size_t)part, batch);
    }
    Batch rows = *batch;
    rows.column_count -= SPAN_COLUMNS;
    const Vector *numbers = rows.columns + rows.column_count;
    Revisions revisions;
    bool is_done = hash_revisions(asof, &rows, &revisions);
    for (size_t row = 0; is_done && row < rows.count; row++) {
        Span span = {
            vector_get(&numbers[0], row).as.integer, vector_get(&numbers[1], row).as.integer,
            vector_get(&numbers[2], row).as.integer, vector_get(&numbers[3], row).as.integer};
        is_done = versions_restore(&asof->versions, revision_at(&revisions, row), span);
    }
    return is_done;
}

static size_t asof_count_state(const Operator *self)
{
    const Asof *asof = (const Asof *)self;
    return asof->versions.present.store.count + merge_count(&asof->merge);
}

const OperatorClass ASOF_OPERATOR = {
    .size = sizeof(Asof),
    .init = asof_init,
    .release = asof_release,
    .push = asof_push,
    .advance = asof_advance,
    .next_wake = asof_next_wake,
    .count_state = asof_count_state,
    .save = asof_save,
    .load = asof_load,
};
