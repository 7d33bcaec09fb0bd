/* From expressions and plans back to SQL. Where no text is sure to mean the same, there is none. */
#ifndef WEIR_PLAN_SQL_TEXT_H
#define WEIR_PLAN_SQL_TEXT_H

#include "plan/explain.h"

/* expr_text.c */

/* For an expression on the input's fields, with `names` for them. False if it appends nothing. */
bool expr_write_sql(Buffer *text, const Expr *expr, const InputSchema *input,
                    const char *const *names, Arena *arena);

/* The same for a condition that another node is to apply. Rows on which it fails count as wanted.
 */
void condition_write(Buffer *text, const Expr *condition, const InputSchema *input,
                     const char *const *names, Arena *arena);

/* plan_text.c */

/*
 * Appends a query in pipe syntax that gives an operator's rows, maybe with more columns of their
 * input. False if there is none, and the text is then of no use.
 */
bool plan_line_write_sql(const PlanLine *line, Buffer *text, Arena *arena);

#endif
