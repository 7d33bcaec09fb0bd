/* JSONB as text. */
#ifndef WEIR_DATA_JSONB_TEXT_H
#define WEIR_DATA_JSONB_TEXT_H

#include "data/jsonb.h"
#include "data/value_text.h"

typedef enum JsonbStyle {
    JSONB_SPACED,   /* PostgreSQL's: a space after each comma and colon */
    JSONB_COMPACT,  /* no spaces */
    JSONB_INDENTED, /* an item on each line */
} JsonbStyle;

/* Appends the value. Running out of memory shows in the buffer. */
ParseResult jsonb_parse(Buffer *buffer, const char *text, size_t length);

/* Whether `jsonb_parse` takes the text. Allocates nothing. */
bool jsonb_is_valid(const char *text, size_t length);

/* Says why `jsonb_parse` refused the text. */
bool jsonb_parse_error(Error *error, const char *text, size_t length);

bool jsonb_depth_error(Error *error);

void jsonb_format(Buffer *buffer, const char *value, JsonbStyle style);

/*
 * As the operator ->> gives a value: a string without quotes or escapes, and null as NULL. A long
 * text borrows from the value, or lies in `scratch`, which is emptied first.
 */
bool jsonb_as_text(const char *value, Buffer *scratch, Value *text);

#endif
