/*
 * Not a rule: a volatile call is made once for each row, and only where that row is never
 * retracted.
 *
 * Before the rules run, each such call is put in a projection, which no rule copies, computes
 * elsewhere, or gives rows that can leave. Afterwards the plan is checked for just that.
 */
#ifndef WEIR_PLAN_REWRITE_VOLATILE_CALLS_H
#define WEIR_PLAN_REWRITE_VOLATILE_CALLS_H

#include "plan/plan.h"

/* How a query is run. */
typedef enum Running {
    RUNS_CONTINUOUSLY,
    RUNS_AT_ONE_INSTANT,
    RUNS_THROUGH_HISTORY, /* once, with each row of a stream at its own instant */
} Running;

const Plan *pin_volatile_calls(Planner *planner, const Plan *plan);
bool check_volatile_calls(Planner *planner, const Plan *plan, Running running);

#endif
