/* What a name in FROM stands for. The survey and the binder must agree on it. */
#ifndef WEIR_PLAN_NAMES_H
#define WEIR_PLAN_NAMES_H

#include "plan/system.h"
#include "sql/schemas.h"

enum {
    MAX_QUERY_DEPTH = 200,   /* of queries within queries, through views and WITH too */
    MAX_QUERY_PARTS = 10000, /* queries in one statement, each counted as often as it is used */
};

/* What a query can name besides the catalog: WITH queries, innermost first, and outer columns. */
typedef struct WithScope {
    const AstWith *items;
    size_t count;
    const struct WithScope *outer;
    const struct ExprContext *enclosing; /* the expression that it is a subquery of, if any */
} WithScope;

/* Either an input, or a query with the scope that it is read in, or neither. */
typedef struct Named {
    InputSchema *input;
    const AstQuery *query;
    AstNames column_aliases;
    WithScope scope;
    const AstStatement *view;        /* if the query is a view's */
    const InputSchema *materialized; /* if that view stands in for a materialized one */
    const SystemRelation *system;    /* a table has an input only once the engine has made it */
    const AstFrom *recursion;        /* where the query named itself, before it was unrolled */
} Named;

/* `from` is a name or a file. */
bool resolve_name(const Catalog *catalog, const WithScope *scope, const AstFrom *from, Arena *arena,
                  Named *named, Error *error);

/* The user's function that a call means, or NULL. So may the catalog be. */
const Definition *resolve_function(const Catalog *catalog, const AstExpr *call);

/* The error for a name that is nothing, with the names that exist. */
bool report_missing_name(const Catalog *catalog, AstName name, Error *error);

/* The same for a statement that would change it, which refuses a system table for what it is. */
bool report_unknown_name(const Catalog *catalog, AstName name, Error *error);

#endif
