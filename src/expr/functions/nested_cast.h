/* The casts from an array or JSONB. Those from text are in cast.c, with every other type's. */
#ifndef WEIR_EXPR_FUNCTIONS_NESTED_CAST_H
#define WEIR_EXPR_FUNCTIONS_NESTED_CAST_H

#include "expr/function.h"

/* NULL if there is no such cast in that context. */
Kernel *nested_cast_kernel(Type from, Type to, CastContext context);

#endif
