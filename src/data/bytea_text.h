/* Bytes as text. The decoders write no more bytes than they read. */
#ifndef WEIR_DATA_BYTEA_TEXT_H
#define WEIR_DATA_BYTEA_TEXT_H

#include "data/value_text.h"

enum {
    BASE64_LINE_BYTES = 57, /* which make a line of 76 characters */
};

/* `\x` and hex digits, or else the escape form. */
ParseResult bytea_parse(const char *text, size_t length, Arena *arena, String *value);

/* Writes two digits for each byte. */
void bytea_encode_hex(char *text, const char *bytes, size_t length);

/* White space may stand between pairs of digits. */
bool bytea_decode_hex(const char *text, size_t length, char *bytes, size_t *byte_count);

/* Writes four characters for each three bytes, and a line feed after each whole line. */
void bytea_encode_base64(char *text, const char *bytes, size_t length);

/* White space may stand anywhere. */
bool bytea_decode_base64(const char *text, size_t length, char *bytes, size_t *byte_count);

/* A backslash is followed by another, or by three octal digits. */
bool bytea_decode_escapes(const char *text, size_t length, char *bytes, size_t *byte_count);

#endif
