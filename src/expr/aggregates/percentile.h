#ifndef WEIR_EXPR_AGGREGATES_PERCENTILE_H
#define WEIR_EXPR_AGGREGATES_PERCENTILE_H

#include "expr/expr.h"

/* A DOUBLE rounded to 7 bits: one of 64 values for each power of two, and off by at most 1/128. */
const Expr *expr_round_roughly(ExprBuilder builder, const Expr *number);

#endif
