/* Syntax trees as compact text, so that a test can state a whole tree in a line. */
#ifndef WEIR_TESTS_SUPPORT_SYNTAX_TEXT_H
#define WEIR_TESTS_SUPPORT_SYNTAX_TEXT_H

#include "base/buffer.h"
#include "sql/ast.h"

void syntax_write_expr(Buffer *out, const AstExpr *expr);
void syntax_write_statement(Buffer *out, const AstStatement *statement);

#endif
