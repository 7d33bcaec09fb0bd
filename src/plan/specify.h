/* The spec of each node's operator: ids become positions, and properties choose its state. */
#ifndef WEIR_PLAN_SPECIFY_H
#define WEIR_PLAN_SPECIFY_H

#include "plan/plan.h"

/* `ports` are the node's inputs as its operator gets them. */
const void *specify_operator(Planner *planner, const Plan *plan, const Plan *const ports[2]);

/* Where the columns are in a plan's rows. None if one of them is missing. */
bool position_columns(Planner *planner, const Plan *plan, Ids columns, ColumnList *list);

#endif
