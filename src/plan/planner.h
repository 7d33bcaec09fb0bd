/* Planning a query from start to end. */
#ifndef WEIR_PLAN_PLANNER_H
#define WEIR_PLAN_PLANNER_H

#include "dataflow/graph.h"
#include "plan/bind/binder.h"
#include "plan/survey.h"

/* What the one who asks will do with the rows. */
typedef enum Delivery {
    DELIVER_CHANGES,  /* net for each instant, in one order whatever the plan */
    DELIVER_COUNT,    /* net, in any order */
    DELIVER_CONTENTS, /* any changes: the receiver sums them all, and sorts by `order` */
    DELIVER_ONCE,     /* the contents at the only instant, in their order */
} Delivery;

typedef struct PlanRequest {
    const Catalog *catalog;
    const AstStatement *statement;
    const Survey *survey; /* all of its inputs are in the catalog by now */
    Parameters parameters;
    RuleSet disabled_rules;
    RowType insert_types; /* of an INSERT's columns, which the query's are cast to */
} PlanRequest;

typedef struct QueryPlan {
    Planner planner;
    Binder binder;
    BoundQuery bound;

    /* After `plan_finish`. The root may have columns to sort by after the visible ones. */
    const Plan *root;
    SortOrder order; /* by position */
    Blueprint blueprint;
} QueryPlan;

/* The plan lives in the arena, must not move, and refers to the syntax tree's text. */
bool plan_bind(QueryPlan *plan, const PlanRequest *request, Arena *arena, Error *error);
bool plan_finish(QueryPlan *plan, Delivery delivery);

/* The part of `plan_bind` that comes before the statement is looked at. */
bool plan_begin(QueryPlan *plan, const PlanRequest *request, Arena *arena, Error *error);

/* For an expression that reads no column. */
bool plan_constant(const AstExpr *ast, Parameters parameters, Type type, Arena *arena, Value *value,
                   Error *error);

/* build.c */
bool plan_build(Planner *planner, const Plan *root, Blueprint *blueprint);

/* explain.c. A line for each operator, then the clock and the rules that were applied. */
void plan_explain(const QueryPlan *plan, Buffer *text);

/* The first operator whose state has no bound, as a cause and a cure. False if there is none. */
bool plan_find_unbounded_state(const Plan *plan, const char **cause, const char **cure);

#endif
