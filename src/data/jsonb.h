/*
 * JSONB values: strings of tokens that compare as PostgreSQL compares the values.
 *
 *   null, false, true, 0   | tag |
 *   a string               | tag | UTF-8 | 0 |
 *   another number         | tag | exponent: 3 bytes | digits | 0 |     inverted if negative
 *   an array               | tag | count | values                   | end tag |
 *   an object              | tag | count | key, value, key, value   | end tag |
 *
 * A key is a string with a tag of its own. Keys are distinct, and sorted by length and then by
 * bytes. A count is one byte, or 255 and four more. Digits neither start nor end with a zero. So
 * equal values have the same bytes, and any part of a value is a value as it stands.
 *
 * A value is named by a pointer to its first token, and shows by itself where it ends.
 */
#ifndef WEIR_DATA_JSONB_H
#define WEIR_DATA_JSONB_H

#include "base/buffer.h"
#include "data/value.h"

enum {
    JSONB_MAX_DEPTH = 512, /* of arrays and objects inside each other */
};

typedef enum JsonbTag {
    JSONB_NULL = 2,
    JSONB_STRING,
    JSONB_NEGATIVE,
    JSONB_ZERO,
    JSONB_POSITIVE,
    JSONB_FALSE,
    JSONB_TRUE,
    JSONB_ARRAY,
    JSONB_OBJECT,

    JSONB_KEY,
    JSONB_ARRAY_END,
    JSONB_OBJECT_END,
} JsonbTag;

static inline JsonbTag jsonb_tag(const char *token)
{
    return (JsonbTag)*token;
}

static inline bool jsonb_is_number(const char *value)
{
    return jsonb_tag(value) >= JSONB_NEGATIVE && jsonb_tag(value) <= JSONB_POSITIVE;
}

static inline bool jsonb_is_container(const char *value)
{
    return jsonb_tag(value) == JSONB_ARRAY || jsonb_tag(value) == JSONB_OBJECT;
}

/* Whether a container's items have run out. */
static inline bool jsonb_is_end(const char *token)
{
    return jsonb_tag(token) >= JSONB_ARRAY_END;
}

/* The characters of a string or a key, which end in a NUL. */
static inline const char *jsonb_characters(const char *token)
{
    return token + 1;
}

/* After a container's own token comes its first item, and after a key its value. */
const char *jsonb_next_token(const char *token);

/* The end of a value. */
const char *jsonb_skip(const char *value);

/* The elements of an array, or the members of an object. */
size_t jsonb_count(const char *container);

/* NULL if `value` is no object, or lacks the key. */
const char *jsonb_member(const char *value, const char *key, size_t length);

/* From 0, or from the end if negative. NULL if `value` is no array, or is too short. */
const char *jsonb_element(const char *value, int64_t index);

/* "object", "array", "string", "number", "boolean" or "null". */
const char *jsonb_type_name(const char *value);

/*
 * To build a container, open it, append its values, each after its key if it is an object, and
 * close it with what `jsonb_open` returned. Of equal keys the last wins. Those that return bool
 * are false if the value nests too deeply; running out of memory shows in the buffer.
 */
size_t jsonb_open(Buffer *buffer, JsonbTag container);
bool jsonb_close(Buffer *buffer, size_t start);

/* The text is valid UTF-8 without NULs. */
void jsonb_append_key(Buffer *buffer, const char *text, size_t length);
void jsonb_append_string(Buffer *buffer, const char *text, size_t length);

/* A value that is JSONB already, and does not lie in the buffer. */
void jsonb_append(Buffer *buffer, const char *value);

/* As PostgreSQL's `to_jsonb`, but a NULL becomes null. */
bool jsonb_append_value(Buffer *buffer, Type type, const Value *value);

/* A value that is neither NULL, an array nor JSONB, as a key. */
void jsonb_append_value_as_key(Buffer *buffer, Type type, const Value *value);

#endif
