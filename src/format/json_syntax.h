/*
 * The grammar of JSON values, within one line.
 *
 * Each function takes the place where something starts and returns the place after it, or NULL
 * with the fault set. The line feed that ends every line stops them all, so none checks a length.
 */
#ifndef WEIR_FORMAT_JSON_SYNTAX_H
#define WEIR_FORMAT_JSON_SYNTAX_H

#include "base/arena.h"
#include "format/bytes.h"
#include "format/fault.h"

enum {
    JSON_MAX_DEPTH = 512, /* of objects and arrays, the record included */
};

typedef struct JsonText {
    Lines lines;
    const unsigned char *stops; /* from `scan_json` */
    Fault fault;
} JsonText;

typedef struct JsonValue {
    Cell cell; /* a string's is what lies between its quotes */
    bool has_escapes;
} JsonValue;

const char *json_expected(JsonText *text, const char *place, const char *expectation);

/* Any value. `depth` counts the objects and arrays around it. */
const char *json_read_any_value(JsonText *text, const char *start, int depth, JsonValue *value);

/* A key, a colon, and the white space around them. */
const char *json_read_key(JsonText *text, const char *start, JsonValue *key);

/* In a value that is known to be valid. NULL if it is not an object, or has no such key. */
JsonValue json_find_member(JsonText *text, Cell object, const char *key);

/* Replaces a string's cell by a copy without escapes. A lone surrogate becomes invalid UTF-8. */
bool json_unescape(Cell *cell, Arena *arena);

static inline const char *json_skip_blanks(const char *next)
{
    while (byte_is_blank(*next)) {
        next++;
    }
    return next;
}

/* The next quote, backslash or control character. */
static inline const char *json_find_stop(const JsonText *text, const char *next)
{
    for (size_t offset = (size_t)(next - text->lines.bytes);; offset += 56) {
        uint64_t stops = load_word(text->stops + offset / 8) >> offset % 8;
        if (stops != 0) {
            return text->lines.bytes + offset + __builtin_ctzll(stops);
        }
    }
}

/* A member of a record. Plain strings and whole numbers, which most are, take no call. */
static inline const char *json_read_value(JsonText *text, const char *start, JsonValue *value)
{
    if (*start == '"') {
        const char *end = json_find_stop(text, start + 1);
        if (*end == '"') {
            *value = (JsonValue){.cell = {start + 1, (uint32_t)(end - start - 1), CELL_STRING}};
            return end + 1;
        }
    } else if (*start >= '1' && *start <= '9') {
        const char *end = skip_digits(start + 1);
        if (*end == ',' || *end == '}') {
            *value = (JsonValue){.cell = {start, (uint32_t)(end - start), CELL_UNTYPED}};
            return end;
        }
    }
    return json_read_any_value(text, start, 1, value);
}

#endif
