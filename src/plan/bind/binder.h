/* Resolving names and types, and lowering each form of SQL to the algebra. */
#ifndef WEIR_PLAN_BIND_BINDER_H
#define WEIR_PLAN_BIND_BINDER_H

#include "plan/aggregate_call.h"
#include "plan/names.h"
#include "plan/plan.h"

typedef struct Parameter {
    bool is_bound;
    Type type;
    Value value;
} Parameter;

typedef struct Parameters {
    const Parameter *items;
    size_t count;
} Parameters;

typedef struct Binder {
    Planner *planner;
    const Catalog *catalog;
    Parameters parameters;
} Binder;

/* What a part of a query is made of, as far as its clock is concerned. */
typedef struct Lineage {
    Ids inputs; /* among the planner's */
    int64_t *periods;
    size_t period_count;

} Lineage;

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
    bool is_stream;
    bool counts_in_arrival_order;
    Lineage lineage;
} BoundQuery;

typedef struct ScopeColumn {
    const char *table; /* NULL if it has no qualified name */
    const char *name;
    const Expr *expr;
    bool is_hidden;       /* from `*`, and behind any visible column of its name */
    bool needs_qualifier; /* USING has merged it into another */
    bool matches_any_case;
} ScopeColumn;

typedef struct Scope {
    ScopeColumn *columns;
    size_t count;
} Scope;

typedef struct BoundFrom {
    const Plan *plan;
    Scope scope;
    bool is_stream;
    bool counts_in_arrival_order;
    Lineage lineage;
} BoundFrom;

typedef struct ExprContext {
    const Scope *scope;
    AggregateCalls *aggregates; /* NULL where none is allowed */
    const char *clause;         /* for the error if one is met there */
} ExprContext;

/* bind_query.c */
bool bind_query(Binder *binder, const AstQuery *query, const WithScope *outer, BoundQuery *bound);

/* `types` are those of the columns that the rows are inserted into, or NULL. */
bool bind_values(Binder *binder, const AstQuery *query, const Type *types, BoundQuery *bound);

/* The plan with the first `count` outputs for its columns. */
const Plan *bound_query_project(Binder *binder, const BoundQuery *bound, size_t count);

/* Makes the plan's columns the outputs. */
bool bound_query_take_plan(Binder *binder, BoundQuery *bound, const Plan *plan);
bool lineage_add(Binder *binder, Lineage *lineage, const Lineage *other);

/* bind_subquery.c. For a query that is one part of another. */
bool bind_subquery(Binder *binder, const AstQuery *query, const WithScope *outer,
                   BoundQuery *bound);

/* bind_select.c */
bool bind_select(Binder *binder, const AstQuery *query, const WithScope *with, BoundQuery *bound);

/* The output that an ORDER BY or GROUP BY item names by number or by name, or NO_COLUMN. */
bool find_output(Binder *binder, const BoundQuery *bound, const AstExpr *item, size_t *position);

/* bind_set_operation.c */
bool bind_set_operation(Binder *binder, const AstQuery *query, const WithScope *with,
                        BoundQuery *bound);

/* bind_from.c. The input is one of the planner's. */
bool bind_input(Binder *binder, const InputSchema *input, BoundFrom *bound);
bool bind_from(Binder *binder, const AstFrom *from, const WithScope *with, BoundFrom *bound);

/*
 * bind_window.c. The first sorts a derived stream if the window needs that; the second applies it.
 */
bool prepare_for_window(Binder *binder, const AstFrom *from, BoundFrom *bound);
bool apply_window(Binder *binder, const AstWindow *window, BoundFrom *bound);

/* bind_expr.c */
const Expr *bind_expr(Binder *binder, const ExprContext *context, const AstExpr *ast);

/* Appends the parts of a boolean expression that AND joins. */
bool bind_conjuncts(Binder *binder, const ExprContext *context, const AstExpr *ast,
                    Exprs *conjuncts);

/* bind_aggregate.c. `*expr` is NULL if the call is not that of an aggregate. */
bool bind_aggregate(Binder *binder, const ExprContext *context, const AstExpr *ast,
                    const Expr **expr);

/* scope.c */
bool scope_add(Binder *binder, Scope *scope, ScopeColumn column);
bool scope_column_has_name(const ScopeColumn *column, const char *name);

/* Without a table: whether it can be named without one. */
bool scope_column_belongs_to(const ScopeColumn *column, const char *table);

/* `*found` is NULL if there is no such column. Two of them are an error. */
bool scope_find(Binder *binder, const Scope *scope, const char *table, AstName name,
                const ScopeColumn **found);
const Expr *scope_resolve(Binder *binder, const Scope *scope, const AstExpr *column);
bool report_unknown_table(Binder *binder, const Scope *scope, const AstExpr *reference);

#endif
