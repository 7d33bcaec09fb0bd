/*
 * Making tree nodes. Each function returns NULL or false if memory runs out, and also if a node
 * that it is given is NULL, so the result of a parse can be passed on unchecked.
 */
#ifndef WEIR_SQL_NODE_H
#define WEIR_SQL_NODE_H

#include <stdbool.h>

#include "sql/ast.h"
#include "sql/cursor.h"

AstExpr *node_leaf(Parser *parser, AstExprKind kind, Place place, const char *text);

/* A node that stands for an operator, and so has no name to give to a column. */
AstExpr *node_operator(Parser *parser, AstExprKind kind, Place place, AstExpr *first);
AstExpr *node_cast(Parser *parser, Place place, AstExpr *operand, Type type);

/* Adds an operand, and returns `expr`. */
AstExpr *node_add(Parser *parser, AstExpr *expr, AstExpr *operand);
bool node_append(Parser *parser, AstExprs *list, AstExpr *item);

AstQuery *node_query(Parser *parser, AstQueryKind kind, Place place);
AstQuery *node_query_over(Parser *parser, AstQueryKind kind, Place place, AstQuery *left);
AstFrom *node_from(Parser *parser, AstFromKind kind, Place place);

/* SELECT * FROM `from`. */
AstQuery *node_select_all(Parser *parser, AstFrom *from);

#endif
