/* Floats as text: correctly rounded on the way in, and shortest on the way out. */
#ifndef WEIR_DATA_FLOAT_TEXT_H
#define WEIR_DATA_FLOAT_TEXT_H

#include "data/value_text.h"

/* The results are canonical. A number that would become zero or infinite is out of range. */
ParseResult double_parse(const char *text, size_t length, double *value);
ParseResult real_parse(const char *text, size_t length, double *value);

/* These use at most 40 bytes, and return the length. */
size_t double_format(char *text, double value);
size_t real_format(char *text, double value);

#endif
