/* JSONB to JSON text, a token at a time. */
#include "data/jsonb_number.h"
#include "data/jsonb_text.h"

enum {
    INDENT_BYTES = 4,
};

static void format_escape(Buffer *buffer, char byte)
{
    static const char bytes[] = "\"\\\b\f\n\r\t";
    static const char letters[] = "\"\\bfnrt";
    const char *known = strchr(bytes, byte);
    if (known == NULL) {
        buffer_format(buffer, "\\u%04x", (unsigned)byte);
    } else {
        buffer_append_byte(buffer, '\\');
        buffer_append_byte(buffer, letters[known - bytes]);
    }
}

static void format_characters(Buffer *buffer, const char *next)
{
    buffer_append_byte(buffer, '"');
    while (*next != '\0') {
        const char *start = next;
        while (*next != '"' && *next != '\\' && (uint8_t)*next >= ' ') {
            next++;
        }
        buffer_append(buffer, start, (size_t)(next - start));
        if (*next != '\0') {
            format_escape(buffer, *next++);
        }
    }
    buffer_append_byte(buffer, '"');
}

static void format_token(Buffer *buffer, const char *token)
{
    static const char *const spellings[] = {
        [JSONB_NULL] = "null",    [JSONB_FALSE] = "false", [JSONB_TRUE] = "true",
        [JSONB_ARRAY] = "[",      [JSONB_OBJECT] = "{",    [JSONB_ARRAY_END] = "]",
        [JSONB_OBJECT_END] = "}",
    };
    if (jsonb_is_number(token)) {
        jsonb_number_format(buffer, token);
    } else if (jsonb_tag(token) == JSONB_STRING || jsonb_tag(token) == JSONB_KEY) {
        format_characters(buffer, jsonb_characters(token));
    } else {
        buffer_append_text(buffer, spellings[jsonb_tag(token)]);
    }
}

/* What stands between two tokens, of which the second is inside `depth` containers. */
static void format_gap(Buffer *buffer, const char *before, const char *after, size_t depth,
                       JsonbStyle style)
{
    if (jsonb_tag(before) == JSONB_KEY) {
        buffer_append_text(buffer, style == JSONB_COMPACT ? ":" : ": ");
        return;
    }
    if (!jsonb_is_container(before) && !jsonb_is_end(after)) {
        buffer_append_text(buffer, style == JSONB_SPACED ? ", " : ",");
    }
    char *line = style == JSONB_INDENTED ? buffer_reserve(buffer, 1 + depth * INDENT_BYTES) : NULL;
    if (line != NULL) {
        line[0] = '\n';
        memset(line + 1, ' ', depth * INDENT_BYTES);
        buffer->length += 1 + depth * INDENT_BYTES;
    }
}

void jsonb_format(Buffer *buffer, const char *value, JsonbStyle style)
{
    format_token(buffer, value);
    const char *token = value;
    for (size_t depth = jsonb_is_container(value); depth > 0 && !buffer->failed;) {
        const char *next = jsonb_next_token(token);
        depth -= jsonb_is_end(next);
        format_gap(buffer, token, next, depth, style);
        format_token(buffer, next);
        depth += jsonb_is_container(next);
        token = next;

        /* A few bytes of exponent can stand for a hundred thousand zeros. */
        buffer->failed |= buffer->length > 2 * (size_t)STRING_MAX_BYTES;
    }
}

bool jsonb_as_text(const char *value, Buffer *scratch, Value *text)
{
    if (jsonb_tag(value) == JSONB_NULL) {
        *text = value_null();
        return true;
    }
    if (jsonb_tag(value) == JSONB_STRING) {
        *text = value_of_string(jsonb_characters(value), strlen(jsonb_characters(value)));
        return true;
    }
    buffer_clear(scratch);
    jsonb_format(scratch, value, JSONB_SPACED);
    if (scratch->failed || scratch->length > STRING_MAX_BYTES) {
        return false;
    }
    *text = value_of_string(scratch->bytes, scratch->length);
    return true;
}
