/*
 * Closing aggregate: each group once, as it stands at the end of its window. It serves GROUP BY
 * under EMIT ON WINDOW CLOSE, where nobody sees a group before that, or any change after.
 *
 * State: a row of accumulators for each group whose window is open.
 */
#include "operators/grouping.h"
#include "state/time_heap.h"

typedef struct ClosingAggregate {
    Operator base;
    Grouping grouping;
    TimeHeap ends; /* of the groups' windows */
    Time last_end;
} ClosingAggregate;

static const AggregateSpec *spec_of(const ClosingAggregate *aggregate)
{
    return aggregate->base.node->spec;
}

static bool closing_init(Operator *self)
{
    ClosingAggregate *aggregate = (ClosingAggregate *)self;
    aggregate->last_end = TIME_BEFORE_ALL;
    return grouping_init(&aggregate->grouping, self, &spec_of(aggregate)->grouping);
}

static void closing_release(Operator *self)
{
    grouping_release(&((ClosingAggregate *)self)->grouping);
    time_heap_release(&((ClosingAggregate *)self)->ends);
}

/* False if no clock can ever be there. */
static bool find_end(const ClosingAggregate *aggregate, const void *group, Time *end)
{
    Closing closing = spec_of(aggregate)->closing;
    Value key = row_store_get(&aggregate->grouping.groups.store, group, closing.key);
    return !key.is_null && !__builtin_add_overflow(key.as.integer, closing.offset, end) &&
           !__builtin_mul_overflow(*end, closing.ticks_per_unit, end) && *end <= TIME_LIMIT;
}

/* The groups from `first` on are new. Those whose windows ended before `earliest` came too late. */
static bool schedule_groups(ClosingAggregate *aggregate, size_t first, Time earliest)
{
    const RowTable *groups = &aggregate->grouping.groups;
    for (size_t i = groups->count; i-- > first;) {
        Time end;
        if (!find_end(aggregate, groups->rows[i], &end) || end < earliest) {
            grouping_drop(&aggregate->grouping, groups->rows[i]);
            continue;
        }
        aggregate->last_end = time_max(aggregate->last_end, end);
        if (!time_heap_push(&aggregate->ends, end, groups->rows[i], &aggregate->base.memory)) {
            return false;
        }
    }
    return true;
}

/* Emits up to a batch of the groups whose windows end first. */
static bool close_first(ClosingAggregate *aggregate)
{
    size_t batch_rows = aggregate->base.environment->batch_rows;
    void **groups = arena_allocate(operator_scratch(&aggregate->base), batch_rows * sizeof *groups);
    if (groups == NULL) {
        return false;
    }
    Time end = time_heap_first_time(&aggregate->ends);
    size_t count = 0;
    while (count < batch_rows && time_heap_first_time(&aggregate->ends) == end) {
        groups[count++] = time_heap_pop(&aggregate->ends).item;
    }
    if (!grouping_emit(&aggregate->grouping, groups, count, end)) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        grouping_drop(&aggregate->grouping, groups[i]);
    }
    return true;
}

static bool close_through(ClosingAggregate *aggregate, Time time)
{
    Arena *scratch = operator_scratch(&aggregate->base);
    ArenaMark mark = arena_mark(scratch);
    while (aggregate->ends.count > 0 && time_heap_first_time(&aggregate->ends) <= time) {
        if (!close_first(aggregate)) {
            return false;
        }
        arena_rewind(scratch, mark);
    }
    return true;
}

/* No window ends between two multiples of the grain, so the rows there are taken together. */
static bool closing_push(Operator *self, size_t port, const Batch *batch)
{
    (void)port;
    ClosingAggregate *aggregate = (ClosingAggregate *)self;
    Arena *scratch = operator_scratch(self);
    ArenaMark mark = arena_mark(scratch);
    for (size_t start = 0; start < batch->count;) {
        Time boundary = time_round_up(batch_time(batch, start), spec_of(aggregate)->closing.grain);
        size_t end = batch_count_through(batch, boundary);
        Batch part;
        if (!close_through(aggregate, boundary - 1) ||
            !batch_slice(&part, batch, start, end - start, scratch)) {
            return false;
        }
        size_t known_count = aggregate->grouping.groups.count;
        if (!grouping_absorb(&aggregate->grouping, &part) ||
            !schedule_groups(aggregate, known_count, boundary)) {
            return false;
        }
        arena_rewind(scratch, mark);
        start = end;
    }
    return true;
}

static bool closing_advance(Operator *self, Step step)
{
    return close_through((ClosingAggregate *)self, step.frontier.closed);
}

static Time closing_next_wake(const Operator *self)
{
    return time_heap_first_time(&((const ClosingAggregate *)self)->ends);
}

static Time closing_last_instant(const Operator *self, Time now)
{
    (void)now;
    const ClosingAggregate *aggregate = (const ClosingAggregate *)self;
    return aggregate->ends.count > 0 ? aggregate->last_end : TIME_BEFORE_ALL;
}

static bool closing_save(Operator *self, Snapshot *snapshot)
{
    return grouping_save(&((ClosingAggregate *)self)->grouping, snapshot, 0);
}

static bool closing_load(Operator *self, int part, const Batch *batch)
{
    ClosingAggregate *aggregate = (ClosingAggregate *)self;
    size_t known_count = aggregate->grouping.groups.count;
    return grouping_load(&aggregate->grouping, part, batch) &&
           schedule_groups(aggregate, known_count, TIME_BEFORE_ALL);
}

static size_t closing_count_state(const Operator *self)
{
    return ((const ClosingAggregate *)self)->grouping.groups.count;
}

const OperatorClass CLOSING_AGGREGATE_OPERATOR = {
    .size = sizeof(ClosingAggregate),
    .init = closing_init,
    .release = closing_release,
    .push = closing_push,
    .advance = closing_advance,
    .next_wake = closing_next_wake,
    .last_instant = closing_last_instant,
    .count_state = closing_count_state,
    .save = closing_save,
    .load = closing_load,
    .saved_key_column = grouping_saved_key_column,
};
