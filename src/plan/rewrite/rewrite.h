/* The rewrites. Each takes a whole plan and gives one with the same net change at every instant. */
#ifndef WEIR_PLAN_REWRITE_REWRITE_H
#define WEIR_PLAN_REWRITE_REWRITE_H

#include "plan/plan.h"

/* Applies the rules that are on, in their order. The plan keeps its columns. */
const Plan *rewrite_plan(Planner *planner, const Plan *plan);

/* Whether the rule is on. Call it last, once the rule is known to fit: it counts as applied. */
bool rule_applies(Planner *planner, Rule rule);

/* Whether its output at an instant follows from its input at that instant alone. */
bool plan_is_timeless(const Plan *plan);

/* The first node that does more than map or drop each row by its values. */
const Plan *below_row_steps(const Plan *plan);

/* The chain of steps from `plan` down to `bottom`, over `input` instead. */
const Plan *row_steps_over(Planner *planner, const Plan *plan, const Plan *bottom,
                           const Plan *input);

/*
 * Splits an aggregate into one that gives partial results and one that merges them. `parts` gets
 * its columns and its aggregates, and `merge` its keys and its aggregates.
 */
bool can_split_aggregate(const Plan *aggregate);
bool split_aggregate(Planner *planner, const Plan *whole, Plan *parts, Plan *merge);

/* These rewrite one node, whose inputs have been rewritten already. */
const Plan *reduce_window(Planner *planner, const Plan *plan);
const Plan *slice_window(Planner *planner, const Plan *plan);
const Plan *drop_redundant_distinct(Planner *planner, const Plan *plan);
const Plan *merge_projections(Planner *planner, const Plan *plan);
const Plan *reduce_semi_join(Planner *planner, const Plan *plan);
const Plan *push_coarsening(Planner *planner, const Plan *plan);
const Plan *close_groups(Planner *planner, const Plan *plan);
const Plan *push_aggregate(Planner *planner, const Plan *plan);

/* Not a rule: it replaces each use of now() by the timers, or the ticks, that it needs. */
const Plan *lower_clock(Planner *planner, const Plan *plan);

/* Conjuncts that are all true where these are, and that the other rules can do more with. */
bool simplify_conjuncts(Planner *planner, Exprs conjuncts, Exprs *simple);

/* The plan filtered by the conjuncts, with those and its own moved as far down as they can go. */
const Plan *push_filters(Planner *planner, const Plan *plan, Exprs conjuncts);
const Plan *push_filters_into_join(Planner *planner, const Plan *join, Exprs conjuncts);
const Plan *push_filters_into_outer_join(Planner *planner, const Plan *join, Exprs conjuncts);
const Plan *number_top(Planner *planner, const Plan *plan);
const Plan *push_filters_into_over(Planner *planner, const Plan *over, Exprs conjuncts);
const Plan *push_filters_into_asof(Planner *planner, const Plan *asof, Exprs conjuncts);

/* Divides conjuncts into those that can go below a node that has these columns, and the rest. */
bool split_conjuncts(Planner *planner, Exprs conjuncts, Ids columns, Exprs *below, Exprs *above);

/* Makes keys and inequalities of the conjuncts that can be, and leaves the others in `rest`. */
bool take_join_conditions(Planner *planner, Plan *join, Exprs conjuncts, Exprs *rest);
bool take_join_keys(Planner *planner, Plan *join, Exprs *conjuncts); /* just the keys */

/* The plan with at least the needed columns, and as few others as it can do with. */
const Plan *push_columns(Planner *planner, const Plan *plan, Ids needed);

/*
 * The plan with all its columns, but with NULLs for the fields that `push_columns` would not read.
 * A bad value in a field that is read costs its row, so which are read must not depend on a rule.
 */
const Plan *blank_unused_fields(Planner *planner, const Plan *plan, Ids needed);

#endif
