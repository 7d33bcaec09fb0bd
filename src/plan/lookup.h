/* Which rows of a table a one-time query can do with. */
#ifndef WEIR_PLAN_LOOKUP_H
#define WEIR_PLAN_LOOKUP_H

#include "plan/plan.h"

/*
 * For each field of the input, a value that all the rows which the plan uses have there, or NULL.
 * The array is in `arena`.
 */
const Value **find_pinned_fields(const Planner *planner, const Plan *root, size_t input,
                                 Arena *arena);

#endif
