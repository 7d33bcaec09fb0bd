/* Aggregates in C. */
#include "expr/aggregates/routine_aggregate.h"
#include "plan/aggregates/lowering.h"

const Expr *lower_routine(Lowering *lowering)
{
    AggregateCall *call = &lowering->call;
    const Routine *routine = call->routine;
    Exprs arguments = call->arguments;
    if (call->is_within_group) {
        Error *error = lowering->planner->error;
        error_set(error, SQLSTATE_WRONG_OBJECT_TYPE, "%s cannot have WITHIN GROUP", routine->name);
        error_hint(error, "write %s(... ORDER BY column)", routine->name);
        return NULL;
    }
    if (routine->code.ignores_order) {
        call->order = (SortOrder){0};
        call->tie_order = (SortOrder){0};
    }
    bool is_packed = routine_takes_pack(routine);
    for (size_t i = 0; is_packed && routine->is_strict && i < arguments.count; i++) {
        if (!lowering_skip_nulls(lowering, arguments.items[i])) {
            return NULL;
        }
    }
    Aggregate aggregate = {AGGREGATE_ROUTINE,
                           is_packed
                               ? lowering_pack_in_order(lowering, arguments.items, arguments.count)
                               : lowering_distinct_form(lowering, arguments.items[0]),
                           .is_distinct = call->is_distinct, .routine = routine};
    return expr_cast(lowering->builder, lowering_accumulate(lowering, aggregate), routine->result,
                     CAST_EXPLICIT);
}
