/* How old a stream row can be when it comes to an as-of join. */
#ifndef WEIR_PLAN_LAG_H
#define WEIR_PLAN_LAG_H

#include "plan/plan.h"

/* The most ticks from a left row's moment to its insertion, or TIME_NEVER if there is no limit. */
bool find_moment_lag(Planner *planner, const Plan *asof, int64_t *ticks);

#endif
