/* The arithmetic of TUMBLE and HOP, on integers and on timestamps in microseconds. */
#ifndef WEIR_EXPR_TIME_WINDOW_H
#define WEIR_EXPR_TIME_WINDOW_H

#include "expr/expr.h"
#include "expr/table_function.h"

/* The last multiple of `period` at or before the time. Its name is "window_floor". */
const Expr *expr_window_floor(ExprBuilder builder, const Expr *time, int64_t period);

/* The time plus a length in its own units. */
const Expr *expr_time_plus(ExprBuilder builder, const Expr *time, int64_t length);

/*
 * The same, and it cannot fail: past the range of 64 bits it is NULL, or else the end of that
 * range. Its name is "shift".
 */
const Expr *expr_shift(ExprBuilder builder, const Expr *time, int64_t length, bool saturates);

/* Takes a time, a slide and a size, and gives the start of each window that holds the time. */
TableFunction hop_function(Type time);
bool is_hop_function(const TableFunction *function);

#endif
