/* Writing a name so that SQL reads it back. */
#ifndef WEIR_EXPR_FUNCTIONS_QUOTING_H
#define WEIR_EXPR_FUNCTIONS_QUOTING_H

#include "base/buffer.h"

/* As quote_ident: in double quotes only if it needs them. */
void append_quoted_name(Buffer *buffer, const char *name);

#endif
