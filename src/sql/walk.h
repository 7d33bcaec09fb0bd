/* Visiting the expressions of one level of a query. */
#ifndef WEIR_SQL_WALK_H
#define WEIR_SQL_WALK_H

#include "sql/ast.h"

/* Returning false ends the walk. */
typedef struct AstVisitor {
    bool (*visit)(void *context, const AstExpr *expr);
    void *context;
} AstVisitor;

/* Every node of the expression, which may be NULL, but none inside the query of a subquery. */
bool ast_walk_expr(const AstExpr *expr, AstVisitor visitor);

/*
 * The same for every expression in the query's own clauses, FROM included. It enters no other
 * query: not WITH, not one in FROM, and neither `left` nor `right`.
 */
bool ast_walk_query(const AstQuery *query, AstVisitor visitor);

#endif
