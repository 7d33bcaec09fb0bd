/* Which parts of a blueprint can run in lanes. */
#ifndef WEIR_PLAN_DIVISIONS_H
#define WEIR_PLAN_DIVISIONS_H

#include "dataflow/graph.h"

/* Marks the tops of the largest such parts, and gives their nodes lane keys. No answer changes. */
bool blueprint_divide(Blueprint blueprint, Arena *arena);

#endif
