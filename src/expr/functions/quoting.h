/* Writing a name or a text so that SQL reads it back. */
#ifndef WEIR_EXPR_FUNCTIONS_QUOTING_H
#define WEIR_EXPR_FUNCTIONS_QUOTING_H

#include "base/buffer.h"

/* As quote_ident: in double quotes only if it needs them. */
void append_quoted_name(Buffer *buffer, const char *name);

/* In single quotes, with each one inside doubled. */
void append_quoted_literal(Buffer *buffer, const char *text);

#endif
