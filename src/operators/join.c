/*
 * Join on equal keys and on inequalities; with neither, the product.
 *
 * Changes are taken one at a time, in time order, and each meets the other side as it stands then.
 * Over an instant that comes to
 *
 *   d(A ⋈ B) at t  =  dA(t) ⋈ B(t)  +  A(t−1) ⋈ dB(t)
 *
 * An outer, semi, anti or mark join also keeps a tally of each row's matches.
 *
 * State: an index for each side, which is ordered if there are inequalities. A row leaves when it
 * is retracted, or when the clock shows that nothing can match it any more; or it never enters.
 * Where a side's index is shared, the join's own has just the difference from that one.
 */
#include "operators/join.h"

enum {
    NOT_KEPT = INT32_MAX,
};

/* One side's share of a woven batch. */
typedef struct SideChanges {
    const Batch *batch;
    const uint64_t *hashes;
    void **other_keys;
    void **shared_keys; /* NULL unless the other side has a shared index */

    /* The rows that go into the index. Without `places` that is all; else each has its place. */
    StagedChanges staged;
    uint32_t *places;
} SideChanges;

/* What the changes of a woven batch lead to. */
typedef struct Outcome {
    Meetings meetings;
    Matches matches;
} Outcome;

static bool init_side(Join *join, size_t side)
{
    Operator *self = &join->base;
    const JoinSpec *spec = join->spec;
    const JoinSide *own = &spec->sides[side];
    bool is_plain = spec->kind == JOIN_INNER && spec->inequality_count == 0 &&
                    !retention_is_limited(own->retention);
    IndexShape shape = {self->node->ports[side],
                        spec->key_count,
                        is_plain ? own->expiry : EXPIRY_ANY,
                        join_tallies_side(spec->kind, side),
                        own->order,
                        .is_difference = own->shared != NULL};
    if (own->shared != NULL) {
        shape.expiry = EXPIRY_ANY;
        join->shared_version = own->shared->version;
    }
    if (!index_init(&join->sides[side], shape, self->environment->hasher, &self->memory)) {
        return false;
    }
    if (own->shared != NULL) {
        row_store_accept_foreign_rows(&join->sides[side].entries.store);
    }
    if (spec->kind == JOIN_INNER) {
        return true;
    }
    join->blanks[side] = row_store_add_blank(&join->sides[side].entries.store);
    return join->blanks[side] != NULL;
}

static bool join_init(Operator *self)
{
    Join *join = (Join *)self;
    join->spec = self->node->spec;
    merge_init(&join->merge, self);
    return init_side(join, 0) && init_side(join, 1);
}

static void join_release(Operator *self)
{
    Join *join = (Join *)self;
    merge_release(&join->merge);
    index_release(&join->sides[0]);
    index_release(&join->sides[1]);
}

static bool is_outdated(const Join *join, size_t side)
{
    const SharedIndex *shared = join->spec->sides[side].shared;
    return shared != NULL && shared->version != join->shared_version;
}

/* Once a shared index has caught up, there is no difference from it. */
static bool drop_old_difference(Join *join)
{
    for (size_t side = 0; side < 2; side++) {
        if (is_outdated(join, side)) {
            index_release(&join->sides[side]);
            return init_side(join, side);
        }
    }
    return true;
}

bool join_row_cannot_match(const JoinSpec *spec, const Batch *batch, size_t row)
{
    for (size_t i = 0; i < join_first_value(spec); i++) {
        bool is_strict = i < spec->strict_key_count || i >= spec->key_count;
        if (is_strict && vector_is_null(&batch->columns[i], row)) {
            return true;
        }
    }
    return false;
}

static bool meet(Join *join, Meeting *meeting, IndexEntry *other, Outcome *outcome)
{
    meeting->other = other;
    meeting->other_count = other == NULL ? 0 : other->counted.count;
    if (join->spec->kind == JOIN_INNER) {
        return matches_add_pair(join, &outcome->matches, meeting);
    }
    Meetings *meetings = &outcome->meetings;
    meetings->items[meetings->count++] = *meeting;
    return meetings->count < join->base.environment->batch_rows ||
           meetings_settle(join, meetings, &outcome->matches);
}

static bool meet_all(Join *join, Meeting *meeting, const IndexKey *key, Outcome *outcome)
{
    for (IndexEntry *other = key == NULL ? NULL : key->first; other != NULL; other = other->next) {
        if (!meet(join, meeting, other, outcome)) {
            return false;
        }
    }
    return true;
}

/* A difference takes back rows of the shared index. No pair may leave before it has come. */
static bool meet_equals(Join *join, Meeting *meeting, const IndexKey *key, const IndexKey *shared,
                        Outcome *outcome)
{
    bool is_insertion = meeting->weight > 0;
    return meet_all(join, meeting, is_insertion ? shared : key, outcome) &&
           meet_all(join, meeting, is_insertion ? key : shared, outcome);
}

typedef enum Verdict {
    VERDICT_MATCH,
    VERDICT_MISS,
    VERDICT_END, /* and so will all the rows after it */
} Verdict;

static inline Verdict judge(const Join *join, const Meeting *meeting, const IndexEntry *other)
{
    const JoinSpec *spec = join->spec;
    size_t side = meeting->side;
    const RowStore *own_store = &join->sides[side].entries.store;
    const RowStore *other_store = &join->sides[1 - side].entries.store;
    Verdict verdict = VERDICT_MATCH;
    for (size_t i = 0; i < spec->inequality_count; i++) {
        size_t column = spec->key_count + i;
        int order = datum_compare(own_store->columns[column].storage,
                                  row_store_datum(own_store, meeting->entry, column),
                                  row_store_datum(other_store, other, column));
        Inequality inequality = spec->inequalities[i];
        bool is_less = side == 0 ? order < 0 : order > 0;
        bool holds = order == 0 ? inequality.allows_equal : is_less == inequality.is_less;
        bool is_null = row_store_is_null(other_store, other, column);
        if (!holds && !is_null && spec->sides[1 - side].ends_walk[i]) {
            return VERDICT_END;
        }
        verdict = holds && !is_null ? verdict : VERDICT_MISS;
    }
    return verdict;
}

/* The walk starts where the inequality that the other side is sorted by begins to hold. */
static int64_t start_of_walk(const Join *join, const Meeting *meeting, const IndexKey *key)
{
    const JoinSpec *spec = join->spec;
    const Index *index = &join->sides[1 - meeting->side];
    size_t column = index->shape.order.keys[0].column;
    Inequality inequality = spec->inequalities[column - spec->key_count];
    if (inequality.is_less != (meeting->side == 0)) {
        return 0;
    }
    Value operand =
        row_store_get(&join->sides[meeting->side].entries.store, meeting->entry, column);
    Probe probe = probe_of_value(&operand);
    return inequality.allows_equal ? sorted_rows_start_of(&key->sorted, &index->order, &probe)
                                   : sorted_rows_end_of(&key->sorted, &index->order, &probe);
}

static bool meet_in_order(Join *join, Meeting *meeting, const IndexKey *key, Outcome *outcome)
{
    if (key->first == key->last) {
        return key->first == NULL || judge(join, meeting, key->first) != VERDICT_MATCH ||
               meet(join, meeting, key->first, outcome);
    }
    SortedCursor cursor = sorted_rows_at(&key->sorted, start_of_walk(join, meeting, key));
    for (; cursor.row != NULL; sorted_cursor_next(&cursor)) {
        Verdict verdict = judge(join, meeting, cursor.row);
        if (verdict == VERDICT_END) {
            break;
        }
        if (verdict == VERDICT_MATCH && !meet(join, meeting, cursor.row, outcome)) {
            return false;
        }
    }
    return true;
}

static bool apply_change(Join *join, size_t side, SideChanges *changes, size_t row,
                         Outcome *outcome)
{
    const JoinSpec *spec = join->spec;
    Meeting meeting = {.side = side,
                       .time = batch_time(changes->batch, row),
                       .weight = batch_weight(changes->batch, row)};
    const IndexKey *key = changes->other_keys[row];
    const IndexKey *shared = changes->shared_keys == NULL ? NULL : changes->shared_keys[row];
    bool has_key = key != NULL || shared != NULL;
    Index *index = &join->sides[side];
    size_t place = changes->places == NULL ? row : changes->places[row];
    if (place == NOT_KEPT && !has_key) {
        return true;
    }
    meeting.entry = place == NOT_KEPT
                        ? row_store_borrow(&index->entries.store, changes->batch->columns, row,
                                           operator_scratch(&join->base))
                        : index_apply(index, &changes->staged, place, meeting.weight);
    if (meeting.entry == NULL) {
        return false;
    }
    bool is_tallied = join_tallies_side(spec->kind, side);
    bool is_done = true;
    if (has_key && !(is_tallied && join_row_cannot_match(spec, changes->batch, row))) {
        is_done = spec->inequality_count == 0 || key == NULL
                      ? meet_equals(join, &meeting, key, shared, outcome)
                      : meet_in_order(join, &meeting, key, outcome);
    }
    return is_done && (!is_tallied || meet(join, &meeting, NULL, outcome));
}

/*
 * A row that will be dead before the other side's next change is never stored. In a band join that
 * is most of the side which comes later. Returns how many rows are kept, and their numbers.
 */
static size_t choose_kept_rows(const Join *join, size_t side, const Weave *weave, uint32_t *places,
                               uint32_t *kept)
{
    const Batch *own = side == 0 ? &weave->first : &weave->second;
    const Batch *other = side == 0 ? &weave->second : &weave->first;
    Retention retention = join->spec->sides[side].retention;
    const int64_t *values = own->columns[retention.column].values;
    int64_t cutoff = INT64_MIN;
    size_t next = 0;
    size_t count = 0;
    for (size_t row = 0; row < own->count; row++) {
        if (row == 0 || (next < other->count && batch_time(other, next) < batch_time(own, row))) {
            while (next < other->count && batch_time(other, next) < batch_time(own, row)) {
                next++;
            }
            cutoff = retention_cutoff(retention, next < other->count ? batch_time(other, next)
                                                                     : batch_last_time(own));
        }
        bool is_kept = values[row] >= cutoff;
        places[row] = is_kept ? (uint32_t)count : NOT_KEPT;
        kept[count] = (uint32_t)row;
        count += is_kept;
    }
    return count;
}

static bool stage_side(Join *join, size_t side, const Weave *weave, SideChanges *changes)
{
    const JoinSpec *spec = join->spec;
    Arena *scratch = operator_scratch(&join->base);
    Batch kept = *changes->batch;
    if (kept.count == 0 || spec->kind != JOIN_INNER || spec->sides[side].expiry != EXPIRY_NEVER ||
        !retention_is_limited(spec->sides[side].retention)) {
        bool is_staged = index_stage(&join->sides[side], &kept, &changes->staged, scratch);
        changes->hashes = changes->staged.hashes;
        return is_staged;
    }
    uint32_t *rows = arena_allocate(scratch, kept.count * sizeof *rows);
    changes->places = arena_allocate(scratch, kept.count * sizeof *changes->places);
    changes->hashes = hash_rows(join->base.environment->hasher, kept.columns, spec->key_count,
                                kept.count, scratch);
    return rows != NULL && changes->places != NULL && changes->hashes != NULL &&
           batch_gather(&kept, changes->batch, rows,
                        choose_kept_rows(join, side, weave, changes->places, rows), scratch) &&
           index_stage(&join->sides[side], &kept, &changes->staged, scratch);
}

static void **find_keys(Join *join, const Index *index, const SideChanges *changes)
{
    return row_table_find(&index->keys, changes->batch->columns, changes->hashes,
                          changes->batch->count, operator_scratch(&join->base));
}

/* Both sides are staged before either looks for its matches, so that it finds new keys too. */
static bool stage_sides(Join *join, const Weave *weave, SideChanges changes[2])
{
    if (!drop_old_difference(join) || !stage_side(join, 0, weave, &changes[0]) ||
        !stage_side(join, 1, weave, &changes[1])) {
        return false;
    }
    for (size_t side = 0; side < 2; side++) {
        const SharedIndex *shared = join->spec->sides[1 - side].shared;
        SideChanges *own = &changes[side];
        own->other_keys = find_keys(join, &join->sides[1 - side], own);
        own->shared_keys = shared == NULL ? NULL : find_keys(join, &shared->index, own);
        if (own->other_keys == NULL || (shared != NULL && own->shared_keys == NULL)) {
            return false;
        }
    }
    return true;
}

static bool consume(Operator *self, const Weave *weave)
{
    Join *join = (Join *)self;
    Arena *scratch = operator_scratch(self);
    size_t meeting_count = join->spec->kind == JOIN_INNER ? 0 : self->environment->batch_rows;
    SideChanges changes[2] = {{.batch = &weave->first}, {.batch = &weave->second}};
    Outcome outcome = {.meetings.items = arena_allocate(scratch, meeting_count * sizeof(Meeting))};
    if (outcome.meetings.items == NULL || !matches_allocate(join, &outcome.matches) ||
        !stage_sides(join, weave, changes)) {
        return false;
    }
    for (size_t i = 0; i < weave->count; i++) {
        size_t side = weave->rows[i] >= weave->first.count;
        size_t row = weave->rows[i] - side * weave->first.count;
        if (!apply_change(join, side, &changes[side], row, &outcome)) {
            return false;
        }
    }
    if (!meetings_settle(join, &outcome.meetings, &outcome.matches) ||
        !matches_flush(join, &outcome.matches)) {
        return false;
    }
    index_sweep(&join->sides[0], &changes[0].staged);
    index_sweep(&join->sides[1], &changes[1].staged);
    return true;
}

/* A row with a NULL key matches nothing, so it is needed only if it is shown without a match. */
static bool drop_unmatchable(const Join *join, size_t port, Batch *batch)
{
    bool has_nulls = false;
    for (size_t i = 0; i < join_first_value(join->spec); i++) {
        has_nulls |= batch->columns[i].nulls != NULL;
    }
    if (!has_nulls || join_tallies_side(join->spec->kind, port)) {
        return true;
    }
    Arena *scratch = operator_scratch(&join->base);
    uint32_t *rows = arena_allocate(scratch, batch->count * sizeof *rows);
    size_t count = 0;
    for (size_t row = 0; rows != NULL && row < batch->count; row++) {
        rows[count] = (uint32_t)row;
        count += !join_row_cannot_match(join->spec, batch, row);
    }
    return rows != NULL && batch_gather(batch, batch, rows, count, scratch);
}

static bool join_push(Operator *self, size_t port, const Batch *batch)
{
    Join *join = (Join *)self;
    const Step *step = self->last_port_step;
    Batch keyed = *batch;
    if (!drop_unmatchable(join, port, &keyed)) {
        return false;
    }
    return step == NULL || keyed.count == 0
               ? row_queue_push(&join->merge.ports[port], &keyed)
               : merge_pass(&join->merge, port, &keyed, step->frontier.released, self, consume);
}

static bool join_advance(Operator *self, Step step)
{
    Join *join = (Join *)self;
    if (!drop_old_difference(join) ||
        !merge_drain(&join->merge, step.frontier.released, self, consume)) {
        return false;
    }
    for (size_t side = 0; side < 2; side++) {
        Index *index = &join->sides[side];
        Retention retention = join->spec->sides[side].retention;
        if (retention_is_due(retention, index->entries.count, join->survivors[side])) {
            index_drop_below(index, retention.column,
                             retention_cutoff(retention, step.frontier.released));
            join->survivors[side] = index->entries.count;
        }
    }
    return true;
}

static bool join_save(Operator *self, Snapshot *snapshot)
{
    Join *join = (Join *)self;
    for (int side = 0; side < 2; side++) {
        SnapshotPart part = {snapshot, side, {.count = join->spec->key_count}};
        if (!is_outdated(join, side) &&
            !index_visit(&join->sides[side], snapshot_part_writer(&part), operator_scratch(self))) {
            return false;
        }
    }
    Batch count = {.count = 1, .weights.all = join->row_count};
    return snapshot_write(snapshot, JOIN_PART_ROW_COUNT, (ColumnList){0}, &count);
}

static bool join_load(Operator *self, int part, const Batch *batch)
{
    Join *join = (Join *)self;
    if (part == JOIN_PART_ROW_COUNT) {
        for (size_t row = 0; row < batch->count; row++) {
            join->row_count = time_add(join->row_count, batch_weight(batch, row));
        }
        return true;
    }
    return index_absorb(&join->sides[part], batch, operator_scratch(self));
}

static size_t join_count_state(const Operator *self)
{
    const Join *join = (const Join *)self;
    return join->sides[0].entries.store.count + join->sides[1].entries.store.count;
}

const OperatorClass JOIN_OPERATOR = {
    .size = sizeof(Join),
    .init = join_init,
    .release = join_release,
    .push = join_push,
    .advance = join_advance,
    .count_state = join_count_state,
    .save = join_save,
    .load = join_load,
};
