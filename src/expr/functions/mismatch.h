/* What to say about a call that no signature fits. */
#ifndef WEIR_EXPR_FUNCTIONS_MISMATCH_H
#define WEIR_EXPR_FUNCTIONS_MISMATCH_H

#include "expr/function.h"

/* Returns false. */
bool report_mismatch(const char *name, const Argument *arguments, size_t count, Error *error);

#endif
