/* Columns that keep up with the clock, and the state that can be dropped because they do. */
#ifndef WEIR_PLAN_HORIZONS_H
#define WEIR_PLAN_HORIZONS_H

#include "plan/plan.h"

/* Whether an expression over the plan's columns has a horizon. `column` is left unset. */
bool find_horizon(const Plan *plan, const Expr *expr, Horizon *horizon);

/* One of a side's keys, or after those of its operands. */
const Expr *join_port_column(const Plan *join, size_t side, size_t index);

bool derive_horizons(Planner *planner, const Plan *plan, Horizons *horizons);

/*
 * For a join, `column` counts that side's keys and then its operands. For an aggregate, a top or
 * an over it is an id.
 */
Retention plan_retention(const Planner *planner, const Plan *plan, size_t side);

#endif
