/* The built-in functions whose result differs from one call to the next. */
#ifndef WEIR_EXPR_FUNCTIONS_VOLATILE_H
#define WEIR_EXPR_FUNCTIONS_VOLATILE_H

#include "expr/function.h"

/* None takes an argument. False if there is none of that name. */
bool volatile_function_find(const char *name, const Place *site, Function *function);

/* pg_sleep, on a DOUBLE. It gives the empty text, as which PostgreSQL shows `void`. */
Function sleep_function(const Place *site);

#endif
