#include "data/value_text.h"

#include <utf8proc.h>

#include "data/array_text.h"
#include "data/bytea_text.h"
#include "data/datetime.h"
#include "data/datetime_text.h"
#include "data/decimal.h"
#include "data/decimal_text.h"
#include "data/float_text.h"
#include "data/integer_text.h"
#include "data/interval_text.h"
#include "data/jsonb_text.h"
#include "data/scanner.h"
#include "data/utf8.h"

#define SQLSTATE_INTERVAL_FIELD_OVERFLOW "22015"

/* Eight bytes, all of them from 1 to 127. */
static bool is_plain_word(const char *text)
{
    uint64_t word = load_word(text);
    return ((word | (word - repeat_byte(1))) & repeat_byte(0x80)) == 0;
}

bool text_is_valid_utf8(const char *text, size_t length)
{
    size_t offset = 0;
    while (offset < length) {
        if (length - offset >= 8 && is_plain_word(text + offset)) {
            offset += 8;
        } else if ((int8_t)text[offset] > 0) {
            offset++;
        } else {
            utf8proc_int32_t character;
            utf8proc_ssize_t width =
                utf8proc_iterate((const utf8proc_uint8_t *)text + offset,
                                 (utf8proc_ssize_t)(length - offset), &character);
            if (width <= 1) {
                return false;
            }
            offset += (size_t)width;
        }
    }
    return true;
}

/* As the SQL standard asks, spaces beyond the limit of a VARCHAR(n) are dropped. */
static ParseResult text_parse(const char *text, size_t length, uint32_t limit, String *value)
{
    if (length > STRING_MAX_BYTES) {
        return PARSE_OUT_OF_RANGE;
    }
    if (!text_is_valid_utf8(text, length)) {
        return PARSE_INVALID;
    }
    size_t kept = limit == 0 || length <= limit ? length : utf8_prefix_length(text, length, limit);
    for (size_t i = kept; i < length; i++) {
        if (text[i] != ' ') {
            return PARSE_OUT_OF_RANGE;
        }
    }
    *value = string_of(text, kept);
    return PARSE_OK;
}

static ParseResult rounded_timestamp_parse(Type type, const char *text, size_t length,
                                           int64_t *microseconds)
{
    ParseResult result = type.kind == TYPE_TIMESTAMP
                             ? timestamp_parse(text, length, microseconds)
                             : timestamptz_parse(text, length, microseconds);
    if (result == PARSE_OK && type.length > 0 && !timestamp_round(type, microseconds)) {
        return PARSE_OUT_OF_RANGE;
    }
    return result;
}

static ParseResult nested_parse(Type type, const char *text, size_t length, Arena *arena,
                                String *value)
{
    Buffer buffer;
    buffer_init(&buffer, arena->memory);
    ParseResult result = type.kind == TYPE_JSONB ? jsonb_parse(&buffer, text, length)
                                                 : array_parse(&buffer, type, text, length, arena);
    result = result == PARSE_OK ? value_keep_parsed(&buffer, arena, value) : result;
    buffer_release(&buffer);
    return result;
}

ParseResult value_keep_parsed(const Buffer *buffer, Arena *arena, String *value)
{
    if (buffer->length > STRING_MAX_BYTES) {
        return PARSE_OUT_OF_RANGE;
    }
    *value = string_of(buffer->bytes, buffer->length);
    return !buffer->failed && string_keep(value, arena) ? PARSE_OK : PARSE_OUT_OF_MEMORY;
}

ParseResult value_parse(Type type, const char *text, size_t length, Arena *arena, Datum *datum)
{
    *datum = (Datum){0};
    switch (type.kind) {
    case TYPE_BOOLEAN:
        return boolean_parse(text, length, &datum->integer);
    case TYPE_SMALLINT:
    case TYPE_INTEGER:
    case TYPE_BIGINT: {
        ParseResult result = integer_parse(text, length, &datum->integer);
        return integer_fits(datum->integer, type.kind) ? result : PARSE_OUT_OF_RANGE;
    }
    case TYPE_DECIMAL:
        return decimal_parse(text, length, type, &datum->decimal);
    case TYPE_REAL:
        return real_parse(text, length, &datum->floating);
    case TYPE_DOUBLE:
        return double_parse(text, length, &datum->floating);
    case TYPE_JSONB:
    case TYPE_ARRAY:
        return nested_parse(type, text, length, arena, &datum->string);
    case TYPE_UNKNOWN:
    case TYPE_TEXT:
        return text_parse(text, length, type.length, &datum->string);
    case TYPE_BYTEA:
        return bytea_parse(text, length, arena, &datum->string);
    case TYPE_DATE:
        return date_parse(text, length, &datum->integer);
    case TYPE_TIMESTAMP:
    case TYPE_TIMESTAMPTZ:
        return rounded_timestamp_parse(type, text, length, &datum->integer);
    case TYPE_INTERVAL:
        return interval_parse(text, length, &datum->interval);
    }
    return PARSE_INVALID;
}

static bool report_out_of_range(Error *error, Type type, const char *shown)
{
    TypeName name = type_name(type);
    if (type_storage(type) == STORAGE_STRING) {
        return error_set(error, SQLSTATE_STRING_TOO_LONG, "value \"%s\" is too long for type %s",
                         shown, name.text);
    }
    if (type_is_datetime(type)) {
        return error_set(error, SQLSTATE_DATETIME_OVERFLOW,
                         "date/time field value out of range: \"%s\"", shown);
    }
    if (type.kind == TYPE_INTERVAL) {
        return error_set(error, SQLSTATE_INTERVAL_FIELD_OVERFLOW,
                         "interval field value out of range: \"%s\"", shown);
    }
    error_set(error, SQLSTATE_OUT_OF_RANGE, "value \"%s\" is out of range for type %s", shown,
              name.text);
    if (type.kind == TYPE_DECIMAL) {
        error_detail(error, "the type holds %d digits before the point",
                     decimal_precision(type) - type.scale);
    }
    return false;
}

/* Whether the text is a word that PostgreSQL takes as a value of the type, and Weir does not. */
static bool is_unsupported_word(Type type, const char *text, size_t length)
{
    Scanner scanner = scanner_of(text, length);
    scanner_read_sign(&scanner);
    ScannedWord word = scanner_read_word(&scanner);
    if (!scanner_is_done(&scanner)) {
        return false;
    }
    if (type.kind == TYPE_DECIMAL) {
        return scanned_word_is(&word, "nan inf infinity");
    }
    return type_is_datetime(type) &&
           scanned_word_is(&word, "infinity now today tomorrow yesterday");
}

bool value_parse_error(Error *error, ParseResult result, Type type, const char *text, size_t length)
{
    if (result == PARSE_OUT_OF_MEMORY) {
        return false;
    }
    if (type_is_nested(type)) {
        return type.kind == TYPE_JSONB ? jsonb_parse_error(error, text, length)
                                       : array_parse_error(error, result, type, text, length);
    }
    Excerpt shown = excerpt_of(text, length);
    if (result == PARSE_OUT_OF_RANGE) {
        return report_out_of_range(error, type, shown.text);
    }
    if (type.kind == TYPE_TEXT || type.kind == TYPE_UNKNOWN) {
        return error_set(error, SQLSTATE_INVALID_ENCODING,
                         "invalid byte sequence for encoding \"UTF8\": \"%s\"", shown.text);
    }
    if (is_unsupported_word(type, text, length)) {
        error_set(error, SQLSTATE_NOT_SUPPORTED, "\"%s\" is not supported for type %s", shown.text,
                  type_name(type).text);
        return error_hint(error, type.kind == TYPE_DECIMAL
                                     ? "double precision has NaN and the infinities"
                                     : "write a date, such as '9999-12-31'");
    }

    const char *code = SQLSTATE_INVALID_TEXT;
    if (type_is_datetime(type) || type.kind == TYPE_INTERVAL) {
        code = SQLSTATE_INVALID_DATETIME;
    } else if (type.kind == TYPE_BYTEA && length >= 2 && memcmp(text, "\\x", 2) == 0) {
        code = SQLSTATE_INVALID_PARAMETER;
    }
    return error_set(error, code, "invalid input syntax for type %s: \"%s\"", type_name(type).text,
                     shown.text);
}

size_t value_format_fixed(char *text, Type type, const void *datum)
{
    switch (type.kind) {
    case TYPE_BOOLEAN:
        return (size_t)(word_write(text, *(const int64_t *)datum != 0 ? "true" : "false") - text);
    case TYPE_SMALLINT:
    case TYPE_INTEGER:
    case TYPE_BIGINT:
        return integer_format(text, *(const int64_t *)datum);
    case TYPE_DECIMAL:
        return decimal_format(text, *(const Int128 *)datum, type);
    case TYPE_REAL:
        return real_format(text, *(const double *)datum);
    case TYPE_DOUBLE:
        return double_format(text, *(const double *)datum);
    case TYPE_DATE:
        return date_format(text, *(const int64_t *)datum);
    case TYPE_TIMESTAMP:
        return timestamp_format(text, *(const int64_t *)datum);
    case TYPE_TIMESTAMPTZ:
        return timestamptz_format(text, *(const int64_t *)datum);
    case TYPE_INTERVAL:
        return interval_format(text, *(const Interval *)datum);
    case TYPE_UNKNOWN:
    case TYPE_JSONB:
    case TYPE_ARRAY:
    case TYPE_TEXT:
    case TYPE_BYTEA:
        break;
    }
    return 0;
}

static void bytea_format(Buffer *buffer, const String *value)
{
    size_t length = 2 + 2 * (size_t)value->length;
    char *text = buffer_reserve(buffer, length);
    if (text != NULL) {
        bytea_encode_hex(word_write(text, "\\x"), string_bytes(value), value->length);
        buffer->length += length;
    }
}

void value_format(Buffer *buffer, Type type, const void *datum)
{
    if (type.kind == TYPE_BYTEA) {
        bytea_format(buffer, datum);
    } else if (type.kind == TYPE_JSONB) {
        jsonb_format(buffer, string_bytes(datum), JSONB_SPACED);
    } else if (type.kind == TYPE_ARRAY) {
        array_format(buffer, type, datum);
    } else if (type_storage(type) == STORAGE_STRING) {
        const String *string = datum;
        buffer_append(buffer, string_bytes(string), string->length);
    } else {
        char *text = buffer_reserve(buffer, VALUE_TEXT_MAX_BYTES);
        if (text != NULL) {
            buffer->length += value_format_fixed(text, type, datum);
        }
    }
}
