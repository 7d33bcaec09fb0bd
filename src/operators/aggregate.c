/*
 * Aggregate. It serves GROUP BY, DISTINCT and the set operations.
 *
 *   d(γ A) at t  =  Σ over the groups that dA(t) touches:  result(t) − result(t−1)
 *
 * A batch spans many instants. Each pair of a group and an instant in it is a visit, with two
 * slots for the group's results: before the visit's first row, and after its last. Each accumulator
 * then fills its slots in a single pass, however short the instants are.
 *
 * State: a row of accumulators for each group that has rows, until the clock shows that no
 * change can reach it any more.
 */
#include "base/vectorised.h"
#include "operators/grouping.h"

typedef struct AggregateOperator {
    Operator base;
    Grouping grouping;
    size_t survivors;
} AggregateOperator;

/* Numbered from 1. Visit v has the slots 2v and 2v + 1. */
typedef struct Visits {
    size_t end;
    uint32_t *first_rows;
    uint32_t *last_rows;
    bool *has_rows; /* for each slot: whether the group had any then */
} Visits;

static const AggregateSpec *spec_of(const Operator *self)
{
    return self->node->spec;
}

static bool aggregate_init(Operator *self)
{
    return grouping_init(&((AggregateOperator *)self)->grouping, self, &spec_of(self)->grouping);
}

static void aggregate_release(Operator *self)
{
    grouping_release(&((AggregateOperator *)self)->grouping);
}

static bool aggregate_start(Operator *self, Time first_instant)
{
    if (!spec_of(self)->keeps_empty_group) {
        return true;
    }
    Grouping *grouping = &((AggregateOperator *)self)->grouping;
    GroupedRows rows;
    return grouping_find(grouping, &(Batch){.count = 1}, &rows) &&
           grouping_emit(grouping, rows.groups, 1, first_instant);
}

/* Counts the rows into their groups too. Whether a row begins a visit is as good as random. */
static void find_visits(const GroupedRows *rows, Visits *visits, uint32_t *before)
{
    const Batch batch = *rows->batch;
    void *const *groups = rows->groups;
    uint32_t *first_rows = visits->first_rows;
    uint32_t *last_rows = visits->last_rows;
    bool *has_rows = visits->has_rows;
    uint32_t end = 1;
    uint32_t instant_start = 1;
    Time instant = TIME_BEFORE_ALL;

    for (size_t row = 0; row < batch.count; row++) {
        Group *group = groups[row];
        instant_start = batch_time(&batch, row) != instant ? end : instant_start;
        instant = batch_time(&batch, row);

        uint32_t is_first = group->visit < instant_start;
        uint32_t visit = group->visit + (end - group->visit) * is_first;
        before[row] = 2 * end * is_first;
        first_rows[end] = (uint32_t)row;
        end += is_first;

        int64_t row_count = group->row_count;
        has_rows[before[row]] = row_count != 0;
        row_count += batch_weight(&batch, row);
        has_rows[2 * visit + 1] = row_count != 0;
        last_rows[visit] = (uint32_t)row;
        group->row_count = row_count;
        group->visit = visit;
    }
    visits->end = end;
}

/* The same for rows that are all of one group, whose count can then stay in a register. */
static void find_visits_of_one(const GroupedRows *rows, Visits *visits, uint32_t *before)
{
    const Batch batch = *rows->batch;
    Group *group = rows->groups[0];
    int64_t row_count = group->row_count;
    uint32_t visit = 0;
    Time instant = TIME_BEFORE_ALL;

    for (size_t row = 0; row < batch.count; row++) {
        uint32_t is_first = batch_time(&batch, row) != instant;
        instant = batch_time(&batch, row);
        visits->first_rows[visit + 1] = (uint32_t)row;
        visit += is_first;
        before[row] = 2 * visit * is_first;
        visits->has_rows[before[row]] = row_count != 0;
        row_count += batch_weight(&batch, row);
        visits->has_rows[2 * visit + 1] = row_count != 0;
        visits->last_rows[visit] = (uint32_t)row;
    }
    group->row_count = row_count;
    visits->end = visit + 1;
}

static bool assign_slots(GroupedRows *rows, bool has_keys, Visits *visits, Arena *scratch)
{
    size_t capacity = rows->count + 1;
    uint32_t *before = arena_allocate(scratch, rows->count * sizeof *before);
    uint32_t *after = arena_allocate_zeroed(scratch, rows->count, sizeof *after);
    visits->first_rows = arena_allocate(scratch, capacity * sizeof *visits->first_rows);
    visits->last_rows = arena_allocate(scratch, capacity * sizeof *visits->last_rows);
    visits->has_rows = arena_allocate(scratch, 2 * capacity);
    if (before == NULL || after == NULL || visits->first_rows == NULL ||
        visits->last_rows == NULL || visits->has_rows == NULL) {
        return false;
    }
    (has_keys ? find_visits : find_visits_of_one)(rows, visits, before);
    for (uint32_t visit = 1; visit < visits->end; visit++) {
        uint32_t last_row = visits->last_rows[visit];
        after[last_row] = 2 * visit + 1;
        ((Group *)rows->groups[last_row])->visit = 0;
    }
    rows->before = before;
    rows->after = after;
    return true;
}

VECTORISED static void mark_changed(const Vector *results, size_t visit_end, bool *has_changed)
{
    const bool *nulls = results->nulls;
    if (type_width(results->type) == 8) {
        const uint64_t *words = results->values;
        for (size_t visit = 1; visit < visit_end; visit++) {
            has_changed[visit] |= (words[2 * visit] != words[2 * visit + 1]) |
                                  (nulls[2 * visit] != nulls[2 * visit + 1]);
        }
        return;
    }
    for (size_t visit = 1; visit < visit_end; visit++) {
        has_changed[visit] =
            has_changed[visit] || !vector_is_identical(results, 2 * visit, results, 2 * visit + 1);
    }
}

/* The slots to emit: those at which the group existed, unless its row is the same in both. */
static uint32_t *choose_slots(Operator *self, Visits *visits, const Vector *results, size_t *count)
{
    const AggregateSpec *spec = spec_of(self);
    bool *has_changed = arena_allocate(operator_scratch(self), visits->end);
    uint32_t *slots = arena_allocate(operator_scratch(self), 2 * visits->end * sizeof *slots);
    if (has_changed == NULL || slots == NULL) {
        return NULL;
    }
    bool *exists = visits->has_rows;
    if (spec->keeps_empty_group) {
        memset(exists, true, 2 * visits->end);
    }
    for (size_t visit = 1; visit < visits->end; visit++) {
        has_changed[visit] = exists[2 * visit] != exists[2 * visit + 1];
    }
    for (size_t i = 0; i < spec->grouping.aggregate_count; i++) {
        if (memchr(has_changed + 1, false, visits->end - 1) == NULL) {
            break;
        }
        mark_changed(&results[i], visits->end, has_changed);
    }
    size_t chosen = 0;
    for (size_t visit = 1, end = visits->end; visit < end; visit++) {
        size_t shows_before = exists[2 * visit] & has_changed[visit];
        size_t shows_after = exists[2 * visit + 1] & has_changed[visit];
        slots[chosen] = (uint32_t)(2 * visit);
        slots[chosen + shows_before] = (uint32_t)(2 * visit + 1);
        chosen += shows_before + shows_after;
    }
    *count = chosen;
    return slots;
}

static bool emit_slots(Operator *self, const GroupedRows *rows, const Visits *visits,
                       const Vector *results, const uint32_t *slots, size_t count)
{
    const GroupingSpec *spec = &spec_of(self)->grouping;
    Arena *scratch = operator_scratch(self);
    uint32_t *sources = arena_allocate(scratch, count * sizeof *sources);
    int64_t *weights = arena_allocate(scratch, count * sizeof *weights);
    Vector *columns = arena_allocate(scratch, self->node->output.count * sizeof *columns);
    if (sources == NULL || weights == NULL || columns == NULL) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        sources[i] = visits->first_rows[slots[i] / 2];
        weights[i] = (int64_t)(slots[i] % 2) * 2 - 1;
    }
    Batch keys = {rows->count, rows->keys, spec->key_count, rows->batch->times, {0}};
    if (!batch_gather(&keys, &keys, sources, count, scratch)) {
        return false;
    }
    memcpy(columns, keys.columns, spec->key_count * sizeof *columns);
    for (size_t i = 0; i < spec->aggregate_count; i++) {
        if (!vector_gather(&columns[spec->key_count + i], &results[i], slots, count, scratch)) {
            return false;
        }
    }
    Batch changes = {count, columns, self->node->output.count, keys.times, {.each = weights}};
    return operator_emit(self, &changes);
}

/* Mostly a result is NULL only where its group has no rows, and those slots are never emitted. */
VECTORISED static void drop_nulls_of_absent_groups(Vector *results, const Visits *visits)
{
    const uint8_t *nulls = (const uint8_t *)results->nulls;
    const uint8_t *exists = (const uint8_t *)visits->has_rows;
    uint8_t any = 0;
    for (size_t slot = 2; slot < 2 * visits->end; slot++) {
        any |= nulls[slot] & exists[slot];
    }
    results->nulls = any != 0 ? results->nulls : NULL;
}

static bool emit_changes(Operator *self, const GroupedRows *rows, Visits *visits, Vector *results)
{
    size_t count;
    const uint32_t *slots = choose_slots(self, visits, results, &count);
    if (slots == NULL) {
        return false;
    }
    size_t batch_rows = self->environment->batch_rows;
    for (size_t i = 0; i < spec_of(self)->grouping.aggregate_count; i++) {
        drop_nulls_of_absent_groups(&results[i], visits);
    }
    ArenaMark mark = arena_mark(operator_scratch(self));
    for (size_t start = 0; start < count; start += batch_rows) {
        size_t size = count - start < batch_rows ? count - start : batch_rows;
        if (!emit_slots(self, rows, visits, results, slots + start, size)) {
            return false;
        }
        arena_rewind(operator_scratch(self), mark);
    }
    return true;
}

static bool group_is_empty(const void *group)
{
    return ((const Group *)group)->row_count == 0;
}

static bool aggregate_push(Operator *self, size_t port, const Batch *batch)
{
    (void)port;
    const AggregateSpec *spec = spec_of(self);
    Grouping *grouping = &((AggregateOperator *)self)->grouping;
    Arena *scratch = operator_scratch(self);
    Vector *results = arena_allocate(scratch, spec->grouping.aggregate_count * sizeof *results);
    GroupedRows rows;
    Visits visits;
    if (results == NULL || !grouping_find(grouping, batch, &rows) ||
        !assign_slots(&rows, spec->grouping.key_count > 0, &visits, scratch) ||
        !grouping_accumulate(grouping, &rows, 2 * visits.end, results) ||
        !emit_changes(self, &rows, &visits, results)) {
        return false;
    }
    if (spec->grouping.expiry != EXPIRY_NEVER && !spec->keeps_empty_group) {
        row_table_sweep(&grouping->groups, rows.groups, rows.count, group_is_empty);
    }
    return true;
}

static bool aggregate_advance(Operator *self, Step step)
{
    AggregateOperator *aggregate = (AggregateOperator *)self;
    Grouping *grouping = &aggregate->grouping;
    Retention retention = spec_of(self)->retention;
    if (!retention_is_due(retention, grouping->groups.count, aggregate->survivors)) {
        return true;
    }
    bool is_done = grouping_drop_below(grouping, retention.column,
                                       retention_cutoff(retention, step.frontier.released));
    aggregate->survivors = grouping->groups.count;
    return is_done;
}

static bool aggregate_announce(Operator *self, Time time)
{
    return grouping_emit_all(&((AggregateOperator *)self)->grouping, time);
}

static bool aggregate_save(Operator *self, Snapshot *snapshot)
{
    return grouping_save(&((AggregateOperator *)self)->grouping, snapshot, 0);
}

static bool aggregate_load(Operator *self, int part, const Batch *batch)
{
    return grouping_load(&((AggregateOperator *)self)->grouping, part, batch);
}

static size_t aggregate_count_state(const Operator *self)
{
    return ((const AggregateOperator *)self)->grouping.groups.count;
}

const OperatorClass AGGREGATE_OPERATOR = {
    .size = sizeof(AggregateOperator),
    .init = aggregate_init,
    .release = aggregate_release,
    .start = aggregate_start,
    .push = aggregate_push,
    .advance = aggregate_advance,
    .count_state = aggregate_count_state,
    .announce = aggregate_announce,
    .save = aggregate_save,
    .load = aggregate_load,
    .saved_key_column = grouping_saved_key_column,
};
