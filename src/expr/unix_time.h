/* Numbers that count time from the Unix epoch, in the unit that an input declares. */
#ifndef WEIR_EXPR_UNIX_TIME_H
#define WEIR_EXPR_UNIX_TIME_H

#include "data/time.h"
#include "expr/expr.h"

/*
 * In microseconds, of a number or a date; TIME_NEVER if that is out of range. A number is rounded
 * down; a float, which is never exact, to the nearest.
 */
Time time_of_value(const Vector *column, size_t row, int64_t unit_ns);

/* The same as an expression of a timestamp type, which is NULL where that is out of range. */
const Expr *expr_unix_time(ExprBuilder builder, const Expr *number, int64_t unit_ns, Type type);

#endif
