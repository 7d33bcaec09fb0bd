/* Splitting one aggregate into a part below a join and a part above it. */
#ifndef WEIR_PLAN_REWRITE_PARTIAL_SUMS_H
#define WEIR_PLAN_REWRITE_PARTIAL_SUMS_H

#include "plan/plan.h"

/* The aggregate that goes below the join, while its keys and results are found. */
typedef struct Partial {
    Planner *planner;
    const Plan *rows; /* what it groups */
    Exprs keys;
    Ids key_columns;
    Aggregate *aggregates;
    Ids result_columns;
    bool is_refused; /* the answer would not be the same */
} Partial;

/* The expression with each part that reads only `rows` made a key. */
const Expr *partial_read_keys(Partial *partial, const Expr *expr);

/* Makes the aggregate one over partial results, unless it sets `is_refused`. */
bool partial_split(Partial *partial, Aggregate *aggregate);

#endif
