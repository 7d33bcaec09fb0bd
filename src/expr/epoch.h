/* The epoch in which a row passes, which dataflow/operator.h explains. */
#ifndef WEIR_EXPR_EPOCH_H
#define WEIR_EXPR_EPOCH_H

#include "expr/expr.h"

/* A BIGINT. It counts as reading the row's time, so no rewrite moves it. */
const Expr *expr_epoch(ExprBuilder builder);

#endif
