/* Values to text and back, as PostgreSQL's input and output functions do it, in UTC. */
#ifndef WEIR_DATA_VALUE_TEXT_H
#define WEIR_DATA_VALUE_TEXT_H

#include <stdbool.h>
#include <stddef.h>

#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"
#include "data/type.h"
#include "data/value.h"

enum {
    VALUE_TEXT_MAX_BYTES = 96, /* of any value that is not a string */
};

typedef enum ParseResult {
    PARSE_OK,
    PARSE_INVALID,
    PARSE_OUT_OF_RANGE, /* also a text that is too long for its VARCHAR(n) */
    PARSE_OUT_OF_MEMORY,
} ParseResult;

/*
 * Reads no byte outside `text`. A TEXT must be valid UTF-8 without NULs, and borrows `text`; a
 * BYTEA, JSONB or array is built in `arena`. For other types the arena may be NULL.
 */
ParseResult value_parse(Type type, const char *text, size_t length, Arena *arena, Datum *datum);

/* Copies an array or JSONB from the buffer that it was parsed into. */
ParseResult value_keep_parsed(const Buffer *buffer, Arena *arena, String *value);

/* Says why `value_parse` refused the text, with the SQLSTATE that PostgreSQL gives. */
bool value_parse_error(Error *error, ParseResult result, Type type, const char *text,
                       size_t length);

/* `datum` points to a value that is not NULL. A boolean is "true" or "false". */
void value_format(Buffer *buffer, Type type, const void *datum);

/* The same for a type that is not a string, into VALUE_TEXT_MAX_BYTES. Returns the length. */
size_t value_format_fixed(char *text, Type type, const void *datum);

bool text_is_valid_utf8(const char *text, size_t length);

#endif
