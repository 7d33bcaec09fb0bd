/* The properties of the nodes that serve modes, loops and alerts. */
#ifndef WEIR_PLAN_MODEL_PROPERTIES_H
#define WEIR_PLAN_MODEL_PROPERTIES_H

#include "plan/plan.h"

/* `own` starts as a copy of the first input's, with no state. */
bool derive_model_properties(Planner *planner, const Plan *plan, Properties *own);

#endif
