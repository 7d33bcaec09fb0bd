/* The words that PostgreSQL keeps from being names. Weir's own syntax adds none. */
#ifndef WEIR_SQL_KEYWORDS_H
#define WEIR_SQL_KEYWORDS_H

#include <stdbool.h>

#include "sql/lexer.h"

/* A quoted name, or a word that is not reserved. */
bool token_is_name(Token token);

/* A name that can label an output column without AS. */
bool token_is_bare_label(Token token);

/* In capitals, each followed by a space. */
const char *sql_reserved_words(void);

#endif
