#include "format/writer.h"

#include <math.h>

#include "data/array.h"
#include "data/bytea_text.h"
#include "data/datetime_text.h"
#include "data/float_text.h"
#include "data/integer_text.h"
#include "data/jsonb_text.h"
#include "data/value_text.h"
#include "format/bytes.h"

enum {
    PUNCTUATION_BYTES = 8, /* the most that goes around one value */
    LONGEST_ESCAPE_BYTES = sizeof "\\u0000" - 1,
};

/*
 * Room for a value and its punctuation is reserved first. The functions below then write without
 * checks, and return the end of what they wrote.
 */

static inline bool is_special_in_csv(char byte, char separator)
{
    return byte == separator || byte == '"' || byte == '\n' || byte == '\r';
}

static inline bool is_special_in_json(char byte)
{
    return (unsigned char)byte < ' ' || byte == '"' || byte == '\\';
}

/* How many bytes at the start need neither quotes nor an escape. JSON has no `separator`. */
static inline size_t plain_length(const char *text, size_t length, char separator)
{
    bool is_json = separator == '\0';
    size_t offset = skip_plain_words(text, length, '"', (char)(is_json ? '\\' : separator));
    while (offset < length && !(is_json ? is_special_in_json(text[offset])
                                        : is_special_in_csv(text[offset], separator))) {
        offset++;
    }
    return offset;
}

static char *put_bytes(char *end, const char *bytes, size_t length)
{
    memcpy(end, bytes, length);
    return end + length;
}

static char *put_hex(char *end, const char *prefix, const String *bytes)
{
    end = word_write(end, prefix);
    bytea_encode_hex(end, string_bytes(bytes), bytes->length);
    return end + 2 * (size_t)bytes->length;
}

static inline char *put_fixed(char *end, Type type, const void *datum, DayMemo *memo)
{
    if (type_is_integer(type)) {
        return end + integer_format(end, *(const int64_t *)datum);
    }
    if (type.kind == TYPE_DOUBLE) {
        return end + double_format(end, *(const double *)datum);
    }
    if (type.kind == TYPE_TIMESTAMP || type.kind == TYPE_TIMESTAMPTZ) {
        return end + timestamp_format_in_run(end, *(const int64_t *)datum,
                                             type.kind == TYPE_TIMESTAMPTZ, memo);
    }
    return end + value_format_fixed(end, type, datum);
}

/* `expansion` is the most bytes that one byte of a string becomes. */
static inline size_t room_for(const Vector *column, size_t row, size_t expansion)
{
    if (type_storage(column->type) != STORAGE_STRING) {
        return VALUE_TEXT_MAX_BYTES + PUNCTUATION_BYTES;
    }
    return ((const String *)column->values)[row].length * expansion + PUNCTUATION_BYTES;
}

static inline void commit(Buffer *buffer, const char *end)
{
    buffer->length = (size_t)(end - buffer->bytes);
}

/* ---- CSV ------------------------------------------------------------------------------------ */

static char *put_csv_text(char *end, const char *text, size_t length, char separator)
{
    if (length > 0 && plain_length(text, length, separator) == length) {
        return put_bytes(end, text, length);
    }
    *end++ = '"';
    for (size_t i = 0; i < length; i++) {
        if (text[i] == '"') {
            *end++ = '"';
        }
        *end++ = text[i];
    }
    *end++ = '"';
    return end;
}

/* For the text of a number, a time or a bytea, which has no quotes but may have a '.' or a ' '. */
static inline char *quote_if_split(char *start, char *end, char separator)
{
    size_t length = (size_t)(end - start);
    if (separator == ',' || separator == '\t' || memchr(start, separator, length) == NULL) {
        return end;
    }
    memmove(start + 1, start, length);
    start[0] = '"';
    end[1] = '"';
    return end + 2;
}

static inline char *put_csv_value(char *end, const Vector *column, size_t row, char separator,
                                  DayMemo *memo)
{
    if (vector_is_null(column, row)) {
        return end;
    }
    if (type_storage(column->type) != STORAGE_STRING) {
        return quote_if_split(end, put_fixed(end, column->type, vector_at(column, row), memo),
                              separator);
    }
    const String *string = vector_at(column, row);
    return column->type.kind == TYPE_BYTEA
               ? quote_if_split(end, put_hex(end, "\\x", string), separator)
               : put_csv_text(end, string_bytes(string), string->length, separator);
}

/* Its text is made at the end of the buffer, and then moved out of the way of its quoted form. */
static char *put_csv_nested(Buffer *buffer, Type type, const String *value, char separator)
{
    size_t start = buffer->length;
    value_format(buffer, type, value);
    size_t length = buffer->length - start;
    size_t room = 2 * length + PUNCTUATION_BYTES;
    if (buffer_reserve(buffer, room) == NULL) {
        return NULL;
    }
    char *end = buffer->bytes + start;
    return put_csv_text(end, memcpy(end + room, end, length), length, separator);
}

/* Leaves room for a separator. NULL if memory ran out. */
static inline char *put_csv_field(Buffer *buffer, const Vector *column, size_t row, char separator,
                                  DayMemo *memo)
{
    if (type_is_nested(column->type) && !vector_is_null(column, row)) {
        return put_csv_nested(buffer, column->type, vector_at(column, row), separator);
    }
    char *end = buffer_reserve(buffer, room_for(column, row, 2));
    return end == NULL ? NULL : put_csv_value(end, column, row, separator, memo);
}

void write_separated_header(Buffer *buffer, const char *const *names, size_t column_count,
                            char separator)
{
    for (size_t column = 0; column < column_count; column++) {
        size_t length = strlen(names[column]);
        char *end = buffer_reserve(buffer, 2 * length + PUNCTUATION_BYTES);
        if (end == NULL) {
            return;
        }
        *end = separator;
        commit(buffer, put_csv_text(end + (column > 0), names[column], length, separator));
    }
    buffer_append_byte(buffer, '\n');
}

void write_separated_rows(Buffer *buffer, const Vector *columns, size_t column_count,
                          size_t row_count, char separator)
{
    DayMemo memo = {0};
    for (size_t row = 0; row < row_count; row++) {
        for (size_t column = 0; column < column_count; column++) {
            char *end = put_csv_field(buffer, &columns[column], row, separator, &memo);
            if (end == NULL) {
                return;
            }
            *end++ = (char)(column + 1 < column_count ? separator : '\n');
            commit(buffer, end);
        }
        if (column_count == 0) {
            buffer_append_byte(buffer, '\n');
        }
    }
}

/* ---- JSON Lines ----------------------------------------------------------------------------- */

static char *put_json_escape(char *end, char byte)
{
    static const char bytes[] = "\"\\\b\f\n\r\t";
    static const char letters[] = "\"\\bfnrt";
    const char *known = memchr(bytes, byte, sizeof bytes - 1);
    *end++ = '\\';
    if (known != NULL) {
        *end++ = letters[known - bytes];
        return end;
    }
    end = word_write(end, "u00");
    bytea_encode_hex(end, &byte, 1);
    return end + 2;
}

static char *put_json_text(char *end, const char *text, size_t length)
{
    *end++ = '"';
    for (size_t offset = 0; offset < length;) {
        size_t plain = plain_length(text + offset, length - offset, '\0');
        end = put_bytes(end, text + offset, plain);
        offset += plain;
        if (offset < length) {
            end = put_json_escape(end, text[offset++]);
        }
    }
    *end++ = '"';
    return end;
}

static bool is_bare_in_json(Type type, const void *datum)
{
    if (type_storage(type) == STORAGE_FLOAT) {
        return isfinite(*(const double *)datum);
    }
    return type_is_numeric(type) || type.kind == TYPE_BOOLEAN;
}

static char *put_json_value(char *end, const Vector *column, size_t row, DayMemo *memo)
{
    if (vector_is_null(column, row)) {
        return word_write(end, "null");
    }
    Type type = column->type;
    const void *datum = vector_at(column, row);
    if (is_bare_in_json(type, datum)) {
        return put_fixed(end, type, datum, memo);
    }
    if (type_storage(type) == STORAGE_STRING && type.kind != TYPE_BYTEA) {
        const String *string = datum;
        return put_json_text(end, string_bytes(string), string->length);
    }
    *end++ = '"';
    end =
        type.kind == TYPE_BYTEA ? put_hex(end, "\\\\x", datum) : put_fixed(end, type, datum, memo);
    *end++ = '"';
    return end;
}

static void write_json_nested(Buffer *buffer, Type type, const String *value, DayMemo *memo);

static inline void write_json_value(Buffer *buffer, const Vector *column, size_t row, DayMemo *memo)
{
    if (type_is_nested(column->type) && !vector_is_null(column, row)) {
        write_json_nested(buffer, column->type, vector_at(column, row), memo);
        return;
    }
    char *end = buffer_reserve(buffer, room_for(column, row, LONGEST_ESCAPE_BYTES));
    if (end != NULL) {
        commit(buffer, put_json_value(end, column, row, memo));
    }
}

static void write_json_nested(Buffer *buffer, Type type, const String *value, DayMemo *memo)
{
    if (type.kind == TYPE_JSONB) {
        jsonb_format(buffer, string_bytes(value), JSONB_COMPACT);
        return;
    }
    Arena arena;
    arena_init(&arena, buffer->memory);
    buffer_append_byte(buffer, '[');
    for (ArrayCursor cursor = array_cursor(type, value); !array_is_done(&cursor);) {
        Value element;
        if (!array_read(&cursor, &arena, &element)) {
            buffer->failed = true;
            break;
        }
        Vector column = {.type = cursor.element, .values = &element.as, .nulls = &element.is_null};
        write_json_value(buffer, &column, 0, memo);
        buffer_append_text(buffer, array_is_done(&cursor) ? "" : ",");
        arena_clear(&arena);
    }
    buffer_append_byte(buffer, ']');
    arena_release(&arena);
}

/* The keys, escaped once for all rows: `"a":` and then `,"b":`, each after its length. */
static void prepare_keys(Buffer *keys, const char *const *names, size_t column_count)
{
    for (size_t column = 0; column < column_count; column++) {
        size_t length = strlen(names[column]);
        char *start =
            buffer_reserve(keys, sizeof length + length * LONGEST_ESCAPE_BYTES + PUNCTUATION_BYTES);
        if (start == NULL) {
            return;
        }
        char *key = start + sizeof length;
        *key = ',';
        char *end = put_json_text(key + (column > 0), names[column], length);
        *end++ = ':';
        length = (size_t)(end - key);
        memcpy(start, &length, sizeof length);
        commit(keys, end);
    }
}

static void write_json_row(Buffer *buffer, const char *keys, const Vector *columns,
                           size_t column_count, size_t row, DayMemo *memo)
{
    buffer_append_byte(buffer, '{');
    for (const Vector *column = columns; column < columns + column_count; column++) {
        size_t key_length;
        memcpy(&key_length, keys, sizeof key_length);
        keys += sizeof key_length;
        char *end = buffer_reserve(buffer, key_length);
        if (end == NULL) {
            return;
        }
        commit(buffer, put_bytes(end, keys, key_length));
        write_json_value(buffer, column, row, memo);
        keys += key_length;
    }
    buffer_append(buffer, "}\n", 2);
}

void write_json_rows(Buffer *buffer, const char *const *names, const Vector *columns,
                     size_t column_count, size_t row_count)
{
    Buffer keys;
    buffer_init(&keys, buffer->memory);
    prepare_keys(&keys, names, column_count);
    buffer->failed |= keys.failed;
    DayMemo memo = {0};
    for (size_t row = 0; row < row_count && !buffer->failed; row++) {
        write_json_row(buffer, keys.bytes, columns, column_count, row, &memo);
    }
    buffer_release(&keys);
}
