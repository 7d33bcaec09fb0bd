/* Resolving names and types, and lowering each form of SQL to the algebra. */
#ifndef WEIR_PLAN_BIND_BINDER_H
#define WEIR_PLAN_BIND_BINDER_H

#include "plan/aggregate_call.h"
#include "plan/names.h"
#include "plan/plan.h"

typedef struct ExprContext ExprContext;
typedef struct Windows Windows;

typedef struct Parameter {
    bool is_bound;
    Type type;
    Value value;
    Type *context_type; /* if not NULL, it gets the type that one of unknown type is cast to */
} Parameter;

typedef struct Parameters {
    const Parameter *items;
    size_t count;
} Parameters;

/* An expression that the statement supplies for a piece of syntax, such as DEFAULT. */
typedef struct Preset {
    const AstExpr *ast;
    const Expr *value;
} Preset;

/* The start or the end of a window on a time column, and the end as an expression over it. */
typedef struct WindowColumn {
    size_t column;
    const Expr *end;
    int64_t grain; /* every end is a multiple of so many ticks, or this is 0 */
} WindowColumn;

typedef struct WindowColumns {
    WindowColumn *items;
    size_t count;
} WindowColumns;

/* What a part of a query is made of, as far as its clock is concerned. */
typedef struct Lineage {
    Ids inputs; /* among the planner's */
    int64_t *periods;
    size_t period_count;
    const InputSchema *materialized; /* a view that would be among them, if it were not inlined */
} Lineage;

typedef struct Binder {
    Planner *planner;
    const Catalog *catalog;
    Parameters parameters;
    const Value *now; /* of a query that is answered once; else NULL */
    int64_t wall_clock_ns;

    Preset *presets;
    size_t preset_count;
    WindowColumns window_columns;
    References functions; /* that have been put in their callers' places */

    /* These depend on the part that is being bound. */
    Lineage subquery_lineage;       /* of the subqueries in its expressions */
    int64_t refresh_period;         /* 0 outside REFRESH EVERY and STREAM(...) */
    bool may_be_padded;             /* it is in a side of an outer join */
    bool closes_windows;            /* it is under EMIT ON WINDOW CLOSE */
    const Exprs *arguments;         /* $1 and on, in the body of a function */
    const AstFrom *stream_argument; /* interval events here are read as their stream */
    struct BoundLoop *loop;         /* the nearest FOR around it, or NULL */
    const ExprContext *beyond;      /* this context and those around it belong to another plan */
} Binder;

/* What is known of where rows come from. Any may be NULL. */
typedef struct Origin {
    const Expr
        *arrival; /* `_seq`, if they are a base stream's; their number, if one call made them */
    const Expr *position; /* their number among those that a call made from one row */
    const Expr *time;
} Origin;

/*
 * A query whose select list is not yet projected, so that whoever uses it can still give a type to
 * a NULL or a quoted literal.
 */
typedef struct BoundQuery {
    const Plan *plan;
    Exprs outputs;
    const char **names;
    bool *matches_any_case; /* of each name: it comes from an inferred schema */
    size_t visible_count;   /* the other outputs are only there to be sorted by */
    SortOrder order;        /* by the positions of outputs */
    bool is_limited;        /* the order has chosen rows, so it need not be shown */
    bool is_stream;
    bool counts_in_arrival_order;
    Origin origin;
    Lineage lineage;
} BoundQuery;

typedef struct ScopeColumn {
    const char *table; /* NULL if it has no qualified name */
    const char *name;
    const Expr *expr;
    bool is_hidden;       /* from `*`, and behind any visible column of its name */
    bool needs_qualifier; /* USING has merged it into another */
    bool matches_any_case;
    Ids table_key; /* the primary key that it depends on, if any */
} ScopeColumn;

typedef struct Scope {
    ScopeColumn *columns;
    size_t count;
} Scope;

/* A SESSION that is all of a FROM. Without one, `time` is NULL. */
typedef struct Session {
    Exprs partition;
    const Expr *time;
    int64_t gap;
    size_t start;
    size_t end;
    bool follows_clock;
} Session;

/* The ORDER BY of a view or a subquery, as far as it is by its columns. */
typedef struct ShownOrder {
    SortOrder order; /* by positions in `values` */
    Exprs values;
} ShownOrder;

/* What is read as ACTUAL, until the condition of its join is found. See bind_actual.c. */
typedef struct Actuals {
    struct Actual *items;
    size_t count;
    Exprs conjuncts; /* of the joins so far, which read them */
} Actuals;

typedef struct BoundFrom {
    const Plan *plan; /* without its `actuals`, whose columns are in the scope all the same */
    Actuals actuals;
    Scope scope;
    bool is_stream;
    bool counts_in_arrival_order;
    Origin origin;
    Lineage lineage;
    ShownOrder shown_order;
    Session session;
} BoundFrom;

/* Table functions that run side by side. */
typedef struct Expansions {
    ExpandCall *items;
    size_t count;
    Ids columns;
} Expansions;

/* The subqueries of one SELECT, so that one that is written twice is the same expression. */
typedef struct KnownSubquery {
    const AstExpr *ast;
    Exprs operands;
    const Expr *expr;
} KnownSubquery;

typedef struct KnownSubqueries {
    KnownSubquery *items;
    size_t count;
} KnownSubqueries;

/* Where an expression stands. Each list is NULL where its kind of call is not allowed. */
struct ExprContext {
    const Scope *scope;
    const WithScope *with; /* NULL where no subquery is allowed */
    const char *clause;    /* for the error if something is not */
    Origin origin;
    AggregateCalls *aggregates;
    Windows *windows;
    Expansions *expansions;
    KnownSubqueries *subqueries; /* may be NULL anywhere */
};

/* A plan that subqueries are being joined to. */
typedef struct Stage {
    const Plan *plan;
    const Plan *domain; /* an earlier and cheaper plan with at least its rows, or NULL */
} Stage;

static inline ExprBuilder binder_builder(const Binder *binder)
{
    return planner_builder(binder->planner);
}

/* bind_query.c */

bool bind_query(Binder *binder, const AstQuery *query, const WithScope *outer, BoundQuery *bound);

/* `types` are those of the columns that the rows are inserted into, or NULL. */
bool bind_values(Binder *binder, const AstQuery *query, const WithScope *with, const Type *types,
                 BoundQuery *bound);

/* The plan with the first `count` outputs for its columns. */
const Plan *bound_query_project(Binder *binder, const BoundQuery *bound, size_t count);

/* Makes the plan's columns the outputs. */
bool bound_query_take_plan(Binder *binder, BoundQuery *bound, const Plan *plan);

bool lineage_add(Binder *binder, Lineage *lineage, const Lineage *other);

/* bind_to_stream.c. For ISTREAM and its kin, REFRESH EVERY, and EMIT ON WINDOW CLOSE. */

bool bind_timed_query(Binder *binder, const AstQuery *query, const WithScope *with,
                      BoundQuery *bound);

/* bind_part.c. For a query that is one part of another. */

bool bind_part(Binder *binder, const AstQuery *query, const WithScope *outer, BoundQuery *bound);

/* bind_select.c and select_list.c */

bool bind_select(Binder *binder, const AstQuery *query, const WithScope *with, BoundQuery *bound);

/* The output that an ORDER BY or GROUP BY item names by number or by name, or NO_COLUMN. */
bool find_output(Binder *binder, const BoundQuery *bound, const AstExpr *item, size_t *position);

/* bind_limit.c */

bool apply_limit(Binder *binder, const AstQuery *query, const WithScope *with, BoundQuery *bound);

/* Keeps the first row for each value of the outputs at these positions. */
bool apply_distinct_on(Binder *binder, Ids positions, BoundQuery *bound);

/* Adds keys that settle the ties of an order: the arrival, or else the columns. */
bool break_ties(Planner *planner, const Plan *plan, const Expr *arrival, Ids columns,
                SortOrder *order);

/* bind_set_operation.c */

bool bind_set_operation(Binder *binder, const AstQuery *query, const WithScope *with,
                        BoundQuery *bound);

/* bind_from.c and bind_join.c. `lateral` has what a LATERAL item can read, and may be NULL. */

bool bind_from(Binder *binder, const AstFrom *from, const WithScope *with,
               const ExprContext *lateral, BoundFrom *bound);

/* For the input of TUMBLE and its kin, and a side of CONTINUE. */
bool bind_stream_argument(Binder *binder, const AstFrom *from, const WithScope *with,
                          BoundFrom *bound);

/* These two may leave `actuals` for a join around them, or for WHERE. */
bool bind_open_from(Binder *binder, const AstFrom *from, const WithScope *with,
                    const ExprContext *lateral, BoundFrom *bound);
bool bind_join(Binder *binder, const AstFrom *from, const WithScope *with,
               const ExprContext *lateral, BoundFrom *bound);

/* FROM and WHERE together, since WHERE may hold the condition of a join. `plan` is filtered. */
bool bind_from_where(Binder *binder, const AstSelect *select, const WithScope *with,
                     BoundFrom *bound, const Plan **plan);

/* The leading keys of its order that are visible outputs. */
SortOrder visible_order(const BoundQuery *query);

/* Fails unless the input is one of the planner's. */
bool bind_input(Binder *binder, const InputSchema *input, BoundFrom *bound);

/* bind_window.c. The first sorts a derived stream if the window needs that; the second applies it.
 */

bool prepare_for_window(Binder *binder, const AstFrom *from, BoundFrom *bound);
bool apply_window(Binder *binder, const AstWindow *window, BoundFrom *bound);

/* bind_time_window.c. For TUMBLE, HOP and SESSION, once their input is bound. */

bool apply_time_window(Binder *binder, const AstFrom *from, BoundFrom *bound);

/* window_ends.c */

/*
 * Whether it is a copy of the column that an input takes its time from. `*is_padded` is set if an
 * outer join can make it NULL.
 */
bool is_time_column(const Planner *planner, const Plan *plan, const Expr *expr, bool *is_padded);

/* The end of each row's window, or NULL without an error if the rows have none; and its grain. */
bool find_window_end(Binder *binder, const Plan *plan, const Expr **end, int64_t *grain);

/* bind_expr.c */

/* The DECIMAL that holds all the digits as written, or DOUBLE if there is none. */
Type type_of_fraction(const char *text);

const Expr *bind_expr(Binder *binder, const ExprContext *context, const AstExpr *ast);
const Expr *bind_condition(Binder *binder, const ExprContext *context, const AstExpr *ast);
bool bind_exprs(Binder *binder, const ExprContext *context, AstExprs asts, Exprs *exprs);

/* Appends the parts of a boolean expression that AND joins. */
bool bind_conjuncts(Binder *binder, const ExprContext *context, const AstExpr *ast,
                    Exprs *conjuncts);

/* The value of an expression that must not depend on the row. `clause` is for the error. */
bool bind_constant(Binder *binder, const ExprContext *context, const AstExpr *ast,
                   const char *clause, Type type, Value *value);

/* bind_comparison.c. Either side may be a row. */

const Expr *compare_rows(Binder *binder, const char *symbol, Exprs left, Exprs right);
const Expr *bind_comparison(Binder *binder, const ExprContext *context, const AstExpr *ast);
bool ast_is_comparison(const AstExpr *ast);

/* The fields of a row, or else the one value. */
bool bind_fields(Binder *binder, const ExprContext *context, const AstExpr *ast, Exprs *fields);

/* bind_call.c */

const Expr *bind_call(Binder *binder, const ExprContext *context, const AstExpr *ast);

/* Whether it is that of an aggregate, a window function or a table function. */
bool is_special_function_name(const char *name);

/* The body of a CREATE FUNCTION, on these arguments. */
const Expr *bind_function_body(Binder *binder, const ExprContext *context,
                               const AstStatement *function, Exprs arguments);

/* bind_json.c */

const Expr *json_field(Binder *binder, const Expr *document, const char *name);

/* These two leave any expression but such a field as it is. */
const Expr *json_field_as(ExprBuilder builder, const Expr *expr, Type type);
const Expr *json_field_like(ExprBuilder builder, const Expr *expr, const Expr *other);

/* False if none is such a field, too. */
bool json_fields_as(Binder *binder, Exprs exprs, TypeKind kind, Exprs *converted);
const Expr *call_on_json_fields(Binder *binder, const char *name, Exprs operands);
bool bind_arguments(Binder *binder, const ExprContext *context, const AstExpr *call,
                    Exprs *arguments);

/* bind_aggregate.c */

const Expr *bind_aggregate(Binder *binder, const ExprContext *context, const AstExpr *ast);

/* Rows that the call's order leaves equal stand as they arrived. The call borrows from `origin`. */
void break_ties_by_origin(AggregateCall *call, Origin *origin);

/* `inner` is the context of the arguments. */
bool bind_aggregate_call(Binder *binder, const ExprContext *inner, const AstExpr *ast,
                         AggregateCall *call);
const Expr *lower_call_on_fields(Binder *binder, AggregateCall call, AggregateCalls *calls);
bool bind_sort_items(Binder *binder, const ExprContext *context, const AstOrder *items,
                     size_t count, Exprs *values, SortOrder *order);

/* bind_table_function.c */

/* Adds the call, and gives the ids of its columns. */
bool bind_expansion(Binder *binder, const ExprContext *context, const AstExpr *ast,
                    Expansions *expansions, Ids *columns);

/* The last column of the result is the row's number. */
const Plan *plan_expand(Planner *planner, const Plan *input, Expansions expansions);
bool bind_function_item(Binder *binder, const AstFrom *from, const WithScope *with,
                        BoundFrom *bound);

/* bind_clock.c */

/* Inside a loop, now() is the stamp of the pass. */
const Expr *bind_now(Binder *binder);
const Expr *bind_clock(Binder *binder);

/*
 * Checks that each use of now() can be kept current. In the select list of a stream, one that is no
 * comparison becomes the row's time.
 */
const Expr *settle_clock(Binder *binder, const Expr *expr, bool has_row_time);

/* Puts a value in the place of now(). */
const Expr *freeze_clock(ExprBuilder builder, const Expr *expr, Value now);

/* bind_subquery.c. A subquery is first bound as a call that stands for it. */

const Expr *bind_subquery(Binder *binder, const ExprContext *context, const AstExpr *ast);
const Expr *bind_scalar_subquery(Binder *binder, BoundQuery *query, Place place);
bool bind_row_subquery(Binder *binder, const ExprContext *context, const AstExpr *ast,
                       Exprs *fields);
bool expr_has_subquery(const Expr *expr);

/* For a subquery, and for a call of a function that may have one. */
const Expr *find_known_subquery(const ExprContext *context, const AstExpr *ast, Exprs operands);
const Expr *remember_subquery(Binder *binder, const ExprContext *context, KnownSubquery known);

/* If the expression is such a call: the outer columns that its query reads. Otherwise NULL. */
const Ids *subquery_free_columns(const Expr *expr);

/* join_subqueries.c */

/* Joins the expression's subqueries to the stage, and gives the expression over its columns. */
const Expr *join_subqueries(Binder *binder, Stage *stage, const Expr *expr);

/* Filters the stage. Conjuncts without subqueries go first, so that those see fewer rows. */
bool stage_filter(Binder *binder, Stage *stage, Exprs conjuncts, Place place);

/* decorrelate.c */

/* A plan for all values of its outer columns at once, which it has in columns of its own. */
typedef struct Decorrelated {
    const Plan *plan;
    Exprs own;
    Exprs conditions; /* that match those to the outer columns */
} Decorrelated;

/* With `may_overreach`, the plan may also compute rows for values that the stage does not have. */
bool decorrelate(Planner *planner, const Stage *stage, const Plan *plan, bool may_overreach,
                 Decorrelated *result);

/* Those of the candidates that are free in the plan. */
bool find_outer_columns(Planner *planner, const Plan *plan, Ids candidates, Ids *outer);

/* Puts the columns that a list lacks before it, and for `exprs` each as an expression. */
bool prepend_columns(Planner *planner, Ids own, Ids *columns, Exprs *exprs);

/* Gives the results of an aggregate their values on no rows, where an outer join has NULLs. */
const Expr *fill_empty_results(Planner *planner, const Plan *aggregate, const Expr *expr);

/* dependent_join.c */

/* A join whose right side may read the columns of the stage. */
const Plan *plan_dependent_join(Planner *planner, JoinKind kind, const Stage *left,
                                const Plan *right, Exprs conjuncts);

/* Whether a conjunct compares the clock with columns of both sides, which no outer join can. */
bool has_clock_on_both_sides(Exprs conjuncts, const Plan *left, const Plan *right);

/* scope.c */

bool scope_add(Binder *binder, Scope *scope, ScopeColumn column);
bool scope_column_has_name(const ScopeColumn *column, const char *name);

/* Without a table: whether it can be named without one. */
bool scope_column_belongs_to(const ScopeColumn *column, const char *table);

/* `*found` is NULL if there is no such column. Two of them are an error. */
bool scope_find(Binder *binder, const Scope *scope, const char *table, AstName name,
                const ScopeColumn **found);

/* The innermost scope that has the table; or else the context's own. */
const Scope *scope_of_table(const ExprContext *context, const char *table);

/* Looks in the context, and then in those around it. */
const Expr *bind_column(Binder *binder, const ExprContext *context, const AstExpr *reference);

bool report_unknown_table(Binder *binder, const Scope *scope, const AstExpr *reference);

static inline const ExprContext *context_around(const ExprContext *context)
{
    return context->with == NULL ? NULL : context->with->enclosing;
}

#endif
