/* Arrays as text: {1,NULL,"a b"}. Each `type` here is an array's. */
#ifndef WEIR_DATA_ARRAY_TEXT_H
#define WEIR_DATA_ARRAY_TEXT_H

#include "data/array.h"
#include "data/value_text.h"

/* These two append the elements, and leave `scratch` as they found it. */
ParseResult array_parse(Buffer *buffer, Type type, const char *text, size_t length, Arena *scratch);

/* From a JSON array. Each element is read from its text, unless the elements are JSONB. */
ParseResult array_parse_json(Buffer *buffer, Type type, const char *text, size_t length,
                             Arena *scratch);

/* Says why `array_parse` refused the text. */
bool array_parse_error(Error *error, ParseResult result, Type type, const char *text,
                       size_t length);

void array_format(Buffer *buffer, Type type, const String *array);

/* An element that is not NULL, without quotes. A boolean is "t" or "f". */
void array_format_element(Buffer *buffer, Type element, const Value *value);

#endif
