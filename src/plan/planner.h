/* Planning a query from start to end. */
#ifndef WEIR_PLAN_PLANNER_H
#define WEIR_PLAN_PLANNER_H

#include "dataflow/graph.h"
#include "plan/bind/binder.h"
#include "plan/survey.h"

/* What the one who asks will do with the rows. */
typedef enum Delivery {
    DELIVER_CHANGES,      /* net for each instant, in one order whatever the plan */
    DELIVER_COUNT,        /* net, in any order */
    DELIVER_CONTENTS,     /* any changes: the receiver sums them all, and sorts by `order` */
    DELIVER_VIEW,         /* any changes, of the visible columns */
    DELIVER_ONCE,         /* the contents at the only instant, in their order */
    DELIVER_NET_CONTENTS, /* as DELIVER_CONTENTS, but the sum is right after any instant */
} Delivery;

typedef struct PlanRequest {
    const Catalog *catalog;
    const AstStatement *statement;
    const Survey *survey; /* all of its inputs are in the catalog by now */
    Parameters parameters;
    RuleSet disabled_rules;
    const Value *now; /* of a query that is answered once, in the type of its clock; else NULL */
    int64_t wall_clock_ns;

    /* Of a write: its target, and the fields that its query has values for. */
    const InputSchema *target;
    Ids written_fields;
} PlanRequest;

typedef struct QueryPlan {
    Planner planner;
    Binder binder;
    Survey survey;
    BoundQuery bound;

    struct Feed *feed; /* if its rows go to another node */
    bool is_profiled;  /* its blueprint is to have a profile */
    bool answers_once; /* a client's SELECT, which runs on only until its files have been read */

    /* After `plan_finish`. The root may have columns to sort by after the visible ones. */
    const Plan *root;
    SortOrder order; /* by position */
    Blueprint blueprint;
    const struct Form *forms; /* see sharing/forms.h */
} QueryPlan;

/* The plan lives in the arena, must not move, and refers to the syntax tree's text. */
bool plan_bind(QueryPlan *plan, const PlanRequest *request, Arena *arena, Error *error);
bool plan_finish(QueryPlan *plan, Delivery delivery);

/* The part of `plan_bind` that comes before the statement is looked at. */
bool plan_begin(QueryPlan *plan, const PlanRequest *request, Arena *arena, Error *error);

/*
 * Of a finished plan: whether each row must be fed at its own instant for the contents to be right.
 */
bool plan_needs_instants(const QueryPlan *plan);

/* The most ticks that one step may span, lest time alone make too many rows; or TIME_NEVER. */
int64_t plan_longest_step(const Plan *root);

/* The clock of a query on these inputs. */
TimeKind survey_clock(const Survey *survey);

/* plan_write.c */

/*
 * Its outputs are the values of the written fields. For UPDATE and DELETE the old row comes first.
 */
bool bind_write(QueryPlan *plan, const PlanRequest *request);

/* Binding what is evaluated on single rows of an input. Columns are read by their positions. */
typedef struct RowBinder {
    Planner planner;
    Binder binder;
    Scope scope;
} RowBinder;

/* It must not move. Of the request, only the catalog, the parameters and `now` are used. */
void row_binder_init(RowBinder *binder, const PlanRequest *request, Arena *arena, Error *error);

/* Adds the input's columns, at the next positions. */
bool row_binder_add(RowBinder *binder, const InputSchema *input, const char *name,
                    bool needs_qualifier);

/* The result is cast to `type`, unless that is TYPE_UNKNOWN. */
const Expr *row_binder_bind(RowBinder *binder, const AstExpr *ast, const char *clause, Type type);

/* A select list on those rows. */
bool row_binder_bind_list(RowBinder *binder, const AstSelectItem *items, size_t count,
                          BoundQuery *bound);

/* A column's DEFAULT, or NULL of its type, as of a moment. */
const Expr *column_default(ExprBuilder builder, const Column *column, int64_t wall_clock_ns);

/* planner.c */

/* For an expression that reads no column. */
bool plan_constant(const AstExpr *ast, Parameters parameters, Type type, Arena *arena, Value *value,
                   Error *error);

/* build.c */
bool plan_build(Planner *planner, const Plan *root, Blueprint *blueprint);

/* explain.c. A line for each operator, then the clock and the rules that were applied. */
void plan_explain(const QueryPlan *plan, Buffer *text);

typedef struct Unboundedness {
    const char *cause; /* NULL if the state has a bound */
    const char *cure;
} Unboundedness;

/* Of the first operator whose state has no bound. */
Unboundedness plan_find_unbounded_state(const Plan *plan);

#endif
