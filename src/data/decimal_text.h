/* DECIMALs as text. */
#ifndef WEIR_DATA_DECIMAL_TEXT_H
#define WEIR_DATA_DECIMAL_TEXT_H

#include "data/value_text.h"

/* Takes an exponent too, and rounds to the type's scale. There is no NaN and no infinity. */
ParseResult decimal_parse(const char *text, size_t length, Type type, Int128 *value);

/* Uses at most 48 bytes, and returns the length. */
size_t decimal_format(char *text, Int128 value, Type type);

#endif
