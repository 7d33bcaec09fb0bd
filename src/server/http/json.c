#include "server/http/json.h"

#include <string.h>
#include <utf8proc.h>

static const char *const TYPE_NAMES[] = {
    [WEIR_BOOLEAN] = "boolean",
    [WEIR_SMALLINT] = "smallint",
    [WEIR_INTEGER] = "integer",
    [WEIR_BIGINT] = "bigint",
    [WEIR_DECIMAL] = "numeric",
    [WEIR_REAL] = "real",
    [WEIR_DOUBLE] = "double precision",
    [WEIR_TEXT] = "text",
    [WEIR_BYTEA] = "bytea",
    [WEIR_DATE] = "date",
    [WEIR_TIMESTAMP] = "timestamp",
    [WEIR_TIMESTAMPTZ] = "timestamptz",
    [WEIR_INTERVAL] = "interval",
    [WEIR_JSONB] = "jsonb",
    [WEIR_ARRAY] = "array",
};

void json_append_bytes(Buffer *json, const char *text, size_t length)
{
    buffer_append_byte(json, '"');
    const char *end = text + length;
    while (text < end) {
        utf8proc_int32_t code;
        utf8proc_ssize_t width = utf8proc_iterate((const uint8_t *)text, end - text, &code);
        if (width < 0) {
            buffer_append_text(json, "\\ufffd");
            width = 1;
        } else if (code == '"' || code == '\\') {
            buffer_format(json, "\\%c", code);
        } else if (code < ' ') {
            buffer_format(json, "\\u%04x", code);
        } else {
            buffer_append(json, text, (size_t)width);
        }
        text += width;
    }
    buffer_append_byte(json, '"');
}

void json_append_string(Buffer *json, const char *text)
{
    json_append_bytes(json, text, strlen(text));
}

void json_append_member(Buffer *json, const char *name, const char *text)
{
    if (text != NULL && text[0] != '\0') {
        buffer_format(json, ",\"%s\":", name);
        json_append_string(json, text);
    }
}

void json_append_error(Buffer *json, const weir_error *error)
{
    buffer_append_text(json, "{\"error\":{\"sqlstate\":");
    json_append_string(json, error->sqlstate);
    json_append_member(json, "message", error->message);
    json_append_member(json, "detail", error->detail);
    json_append_member(json, "hint", error->hint);
    if (error->line > 0) {
        buffer_format(json, ",\"line\":%zu,\"column\":%zu", error->line, error->column);
    }
    buffer_append_text(json, "}}");
}

void json_append_columns(Buffer *json, const weir_result *result)
{
    buffer_append_byte(json, '[');
    for (size_t i = 0; i < weir_result_column_count(result); i++) {
        buffer_append_text(json, i == 0 ? "{\"name\":" : ",{\"name\":");
        json_append_string(json, weir_result_column_name(result, i));
        buffer_format(json, ",\"type\":\"%s%s\"}", TYPE_NAMES[weir_result_element_type(result, i)],
                      weir_result_column_type(result, i) == WEIR_ARRAY ? "[]" : "");
    }
    buffer_append_byte(json, ']');
}

bool json_find_repeated_names(const weir_result *result, bool *is_repeated)
{
    bool is_any = false;
    for (size_t i = 0; i < weir_result_column_count(result); i++) {
        const char *name = weir_result_column_name(result, i);
        size_t first = 0;
        while (strcmp(weir_result_column_name(result, first), name) != 0) {
            first++;
        }
        is_repeated[i] = first < i;
        is_any = is_any || is_repeated[i];
    }
    return is_any;
}

static const char *closing_quote(const char *opening_quote)
{
    const char *next = opening_quote + 1;
    while (*next != '"') {
        next += *next == '\\' ? 2 : 1;
    }
    return next;
}

void json_append_row(Buffer *json, weir_string object, const bool *is_repeated)
{
    const char *end = object.bytes + object.length;
    const char *copied = object.bytes;
    size_t column = 0;
    size_t depth = 0;
    for (const char *next = object.bytes; is_repeated != NULL && next < end; next++) {
        depth += *next == '{' || *next == '[';
        depth -= *next == '}' || *next == ']';
        if (*next != '"') {
            continue;
        }
        next = closing_quote(next);
        if (depth == 1 && next[1] == ':' && is_repeated[column++]) {
            buffer_append(json, copied, (size_t)(next - copied));
            buffer_format(json, ":%zu", column);
            copied = next;
        }
    }
    buffer_append(json, copied, (size_t)(end - copied));
}
