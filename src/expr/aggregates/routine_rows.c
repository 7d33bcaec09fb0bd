/*
 * An aggregate in C whose state cannot follow its rows: it depends on their order, or has no
 * inverse. The accumulator keeps the rows sorted, and makes a state of them for each result.
 */
#include "expr/aggregates/routine_aggregate.h"
#include "expr/aggregates/sorted.h"

typedef struct Listing {
    Vector values;
    size_t count;
} Listing;

static bool list_copies(void *context, const RankNode *node)
{
    Listing *listing = context;
    Value value = {.as = node->value};
    for (int64_t copy = 0; copy < node->count; copy++) {
        vector_set(&listing->values, listing->count++, &value);
    }
    return true;
}

static bool merge_all(const RoutineCall *call, const Listing *parts, void *state)
{
    void *room = arena_allocate(call->arena, call->routine->code.state_bytes);
    for (size_t i = 0; room != NULL && i < parts->count; i++) {
        routine_merge_part(call->routine, state, vector_at(&parts->values, i), room);
    }
    return room != NULL;
}

/* A bad row fails in every result that it is part of, so each reports just its first. */
static bool add_all(const Accumulation *pass, RoutineCall *call, const Listing *rows, void *state,
                    Time report_at)
{
    weir_argument exposed[WEIR_MAX_ARGUMENTS];
    if (!routine_expose_values(call, &rows->values, rows->count, exposed)) {
        return false;
    }
    routine_call_choose(call, exposed, 0, rows->count);
    call->routine->code.add(state, &call->base);
    const RowFailure *first = NULL;
    for (size_t row = 0; call->failures != NULL && first == NULL && row < rows->count; row++) {
        first = routine_call_failure(call, row);
    }
    return !call->is_out_of_memory && routine_report(pass, first, report_at);
}

static bool recompute(const Accumulation *pass, const void *rows, uint32_t slot, Time report_at)
{
    const Aggregate *aggregate = pass->context.aggregate;
    int64_t total = rank_tree_total(rows);
    if (total == 0) {
        return slot_write(pass, slot, value_null());
    }
    if (total > INT32_MAX) {
        return slot_fail(pass, slot, report_at, SQLSTATE_LIMIT_EXCEEDED,
                         "a group has too many rows to be passed to an aggregate in one call");
    }
    ArenaMark mark = arena_mark(pass->arena);
    void *state = arena_allocate_zeroed(pass->arena, 1, aggregate->routine->code.state_bytes);
    Listing listing = {0};
    if (state == NULL ||
        !vector_allocate(&listing.values, aggregate->argument->type, (size_t)total, pass->arena)) {
        return false;
    }
    rank_tree_visit(rows, list_copies, &listing);
    RoutineCall call;
    routine_call_init(&call, aggregate->routine, pass->arena);
    bool is_added = aggregate->merges_parts ? merge_all(&call, &listing, state)
                                            : add_all(pass, &call, &listing, state, report_at);
    return is_added && routine_write_result(pass, &call, state, slot, report_at, mark);
}

static bool accumulate_rows(const Accumulation *accumulation)
{
    return accumulate_with(accumulation, sorted_add, recompute, READ_IS_COSTLY);
}

Accumulator routine_rows_accumulator(void)
{
    return sorted_accumulator(accumulate_rows);
}
