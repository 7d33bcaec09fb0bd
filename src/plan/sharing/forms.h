/*
 * The canonical form of each node of a blueprint: what it gives, whatever the names, and whatever
 * the order of its conditions, its columns and the sides of its joins.
 *
 *   output  =  coarsen to `period` ( σ conditions ( rows ) ),  showing `columns`
 *
 * Conditions and the period are lifted as high as they commute, so a node is contained in any other
 * that has the same rows, fewer conditions, a finer period and the columns to make up for those.
 */
#ifndef WEIR_PLAN_SHARING_FORMS_H
#define WEIR_PLAN_SHARING_FORMS_H

#include "plan/planner.h"
#include "plan/sharing/digest.h"

typedef struct Condition {
    const Expr *expr;
    const Digest *columns; /* what its columns stand for here */
    size_t column_count;
    Digest digest;
} Condition;

typedef struct Form {
    bool is_shareable; /* if not, only `first_node` is set */
    bool is_sliced;    /* it has partial results, and those depend on where the slices are cut */
    size_t first_node; /* of its subtree */
    size_t height;     /* the most nodes that make new rows, from a scan up to it */
    Digest seed;

    Digest family; /* is equal wherever one node may contain another */
    Digest rows;
    Digest *columns;
    Condition *conditions;
    size_t condition_count;
    int64_t period; /* or 0 */
    bool is_early;  /* it has rows before its first boundary too, as a count of nothing does */
    Digest risks;   /* the sum of the expressions that can fail, in all its subtree */
} Form;

/* A node of a plan that has forms, with all that is below it. */
typedef struct Subplan {
    const QueryPlan *plan;
    size_t node;
} Subplan;

/* Leaves `plan->forms` NULL if nothing in the plan can be shared. */
bool plan_make_forms(QueryPlan *plan, Digest seed);

static inline const Node *subplan_node(Subplan subplan)
{
    return &subplan.plan->blueprint.nodes[subplan.node];
}

static inline const Plan *subplan_origin(Subplan subplan)
{
    return subplan_node(subplan)->origin;
}

static inline const Form *subplan_form(Subplan subplan)
{
    return &subplan.plan->forms[subplan.node];
}

static inline Subplan subplan_input(Subplan subplan, size_t side)
{
    return (Subplan){subplan.plan, subplan_node(subplan)->producers[side]};
}

static inline bool subplan_has_node(Subplan subplan, size_t node)
{
    return node <= subplan.node && node >= subplan_form(subplan)->first_node;
}

/* Equal for two nodes that differ at most in their columns. */
Digest form_of_rows(const Form *form);

/* Whether its result can be out of range, short of billions of rows. */
bool aggregate_can_overflow(const Aggregate *aggregate);

/* Whether the node only maps or drops each row by its values. */
bool node_is_row_step(const Node *node);

/* The period of the coarsening that its output goes to through such steps, or else 0. */
int64_t subplan_period_above(Subplan subplan);

#endif
