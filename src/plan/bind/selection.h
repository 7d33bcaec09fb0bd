/* What the steps of binding one SELECT share. */
#ifndef WEIR_PLAN_BIND_SELECTION_H
#define WEIR_PLAN_BIND_SELECTION_H

#include "plan/bind/binder.h"

/* The calls that have one PARTITION BY and one ORDER BY. */
typedef struct Window {
    Exprs partition;
    Exprs order_values;
    SortOrder order; /* by positions in `order_values` */
    Exprs edges;     /* of RANGE frames, whose `column` is a position here */
    OverCall *calls;
    Ids columns; /* one for each call */
    bool is_irregular;
} Window;

struct Windows {
    Window *items;
    size_t count;
};

/* The place of an expression that is computed after any grouping. */
typedef struct Slot {
    const Expr **expr;
    Place place;
} Slot;

typedef struct Slots {
    Slot *items;
    size_t count;
} Slots;

typedef struct Selection {
    Binder *binder;
    const AstSelect *select;
    Place place;
    BoundQuery *bound;
    BoundFrom from;
    Stage stage;
    ExprContext context;
    Place *places; /* of each output */
    AggregateCalls aggregates;
    Windows windows;
    Expansions expansions;
    KnownSubqueries subqueries;
    const Expr *having;
    bool is_grouped;
    Ids group_columns;
    const AstStep *step;
    Scope passed; /* of a step: what the next one can name. The shown columns are the outputs. */
} Selection;

/* bind_select.c */

/* All of the query but its LIMIT. The selection starts with only `binder` and `bound`. */
bool bind_selection(Selection *selection, const AstQuery *query, const WithScope *with);

/* The expressions that are computed after any grouping. */
bool list_upper_slots(Selection *selection, Slots *slots);

/* Adds the table functions to the stage, and forgets them. */
bool apply_expansions(Selection *selection);

/* select_list.c */

/* For an output that is just a column, which may be NULL. */
const char *name_of_reference(const AstExpr *reference, const ScopeColumn *column);

bool selection_add_output(Selection *selection, const Expr *expr, const char *name,
                          bool matches_any_case, Place place);
bool bind_select_list(Selection *selection);
bool bind_order(Selection *selection, const AstQuery *query);

/* The positions of the outputs that DISTINCT ON names, which are added if need be. */
bool bind_distinct_on(Selection *selection, Ids *positions);

/* step_list.c */

bool bind_step_list(Selection *selection);

/* Orders the outputs as the input is ordered, by hidden ones where need be. */
bool keep_step_order(Selection *selection);

/* bind_grouping.c */

/* A call that stands for GROUPING(...) until the keys are known. */
const Expr *bind_grouping_call(Binder *binder, const ExprContext *context, Exprs operands);

/* Groups the stage, and makes the expressions above it read the groups. */
bool apply_grouping(Selection *selection);
bool check_no_grouping_call(Selection *selection);

/* window_functions.c */

bool is_window_function_name(const char *name);
const Expr *bind_window_call(Binder *binder, const ExprContext *context, const AstExpr *ast);

/* bind_over.c */

/* The window of an OVER, which is added if it is new. It stays where it is until the next. */
Window *bind_over(Binder *binder, const ExprContext *context, Windows *windows,
                  const AstOver *over);
bool bind_frame(Binder *binder, const ExprContext *context, const AstOver *over, Window *window,
                Frame *frame);

/* Adds an over for each window. `ties` are the columns that settle an order without an arrival. */
bool apply_windows(Selection *selection, Ids ties);

#endif
