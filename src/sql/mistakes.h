/* The mistakes that newcomers make, each with its cure. */
#ifndef WEIR_SQL_MISTAKES_H
#define WEIR_SQL_MISTAKES_H

#include <stdbool.h>

#include "sql/cursor.h"

/* These may add a hint to the error that was just reported at the token. They return false. */
bool hint_at_common_mistake(Parser *parser);
bool hint_at_misspelled_name(Parser *parser);

/* These fail if the text here would otherwise be taken for something that was not meant. */
bool refuse_path_without_quotes(Parser *parser);
bool refuse_window_without_brackets(Parser *parser);

#endif
