/*
 * The fields of PostgreSQL's messages. Numbers are big-endian, and a text ends in a NUL.
 *
 *   type (1 byte) | length (4 bytes, which counts itself) | fields
 *
 * The packets that open a connection have no type.
 */
#ifndef WEIR_SERVER_PG_MESSAGE_H
#define WEIR_SERVER_PG_MESSAGE_H

#include <stdint.h>

#include "base/buffer.h"
#include "weir.h"

enum {
    MESSAGE_LENGTH_BYTES = 4,
    MESSAGE_HEADER_BYTES = 5,
};

/*
 * The fields that are yet to be read. Reading past the end is a sticky failure that gives zeros and
 * empty texts, so a reader checks once, with `fields_are_done`.
 */
typedef struct Fields {
    const char *next;
    const char *end;
    bool failed;
} Fields;

Fields fields_of(const char *bytes, size_t length);
char fields_byte(Fields *fields);
uint16_t fields_uint16(Fields *fields);
uint32_t fields_uint32(Fields *fields);
const char *fields_text(Fields *fields);
weir_string fields_bytes(Fields *fields, size_t length);
weir_string fields_rest(Fields *fields);

/* Bytes after their length. A NULL has no `bytes`. */
weir_string fields_value(Fields *fields);

/* Whether each read has succeeded, and nothing is left. */
bool fields_are_done(const Fields *fields);

/* Gives the place that `message_end` needs to fill in the length. */
size_t message_begin(Buffer *output, char type);
void message_end(Buffer *output, size_t start);

/* A whole message whose only field is these bytes. */
void message_put(Buffer *output, char type, const void *bytes, size_t length);

void message_add_uint16(Buffer *output, uint16_t number);
void message_add_uint32(Buffer *output, uint32_t number);
void message_add_text(Buffer *output, const char *text);

/* Bytes after their length, or a NULL if there are no `bytes`. */
void message_add_value(Buffer *output, const char *bytes, size_t length);

#endif
