/* From a call of an aggregate to the accumulators that compute it, and an expression over those. */
#ifndef WEIR_PLAN_AGGREGATE_CALL_H
#define WEIR_PLAN_AGGREGATE_CALL_H

#include "plan/plan.h"

/* The accumulators of one Aggregate or Over node, each with the column that has its result. */
typedef struct AggregateCalls {
    Aggregate *items;
    size_t count;
    Ids columns;
} AggregateCalls;

/* A call whose expressions are bound. */
typedef struct AggregateCall {
    const char *name;
    Exprs arguments; /* none for count(*); with WITHIN GROUP, the direct ones */
    bool has_star;
    bool is_distinct;
    bool is_within_group;
    Exprs order_values;
    SortOrder order;     /* by positions in `order_values` */
    const Expr *filter;  /* or NULL */
    Exprs ties;          /* what settles an open order, ahead of the arguments' own values */
    SortOrder tie_order; /* by positions in `ties` */
    const Expr *time;    /* of the row, for first and last; NULL if the rows have none */
    const struct Routine *routine; /* of an aggregate in C, else NULL */
} AggregateCall;

bool is_aggregate_name(const char *name);

/* Adds the accumulators that `calls` lacks. An error has a hint, but no place. */
const Expr *lower_aggregate_call(Planner *planner, const AggregateCall *call,
                                 AggregateCalls *calls);

#endif
