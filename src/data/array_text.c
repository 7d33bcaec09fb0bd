#include "data/array_text.h"

#include <strings.h>

#include "data/jsonb_text.h"
#include "data/scanner.h"

/* An element as it is written, less its quotes. */
typedef struct Item {
    const char *bytes;
    size_t length;
    bool has_escapes;
    bool is_null;
} Item;

typedef enum Step {
    STEP_ITEM,
    STEP_END,
    STEP_MALFORMED,
    STEP_NESTED,
} Step;

static bool is_array_space(char byte)
{
    return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

static bool is_null_word(const char *text, size_t length)
{
    return length == 4 && strncasecmp(text, "null", 4) == 0;
}

static bool is_punctuation(char byte)
{
    return byte == '{' || byte == '}' || byte == ',' || byte == '"';
}

static bool read_item(Scanner *scanner, Item *item)
{
    bool is_quoted = scanner_accept(scanner, '"');
    *item = (Item){.bytes = scanner->next};
    while (!scanner_is_done(scanner) &&
           !(is_quoted ? *scanner->next == '"' : is_punctuation(*scanner->next))) {
        char byte = *scanner->next++;
        if (byte == '\\') {
            if (scanner_is_done(scanner)) {
                return false;
            }
            item->has_escapes = true;
            scanner->next++;
        }
        if (is_quoted || !is_array_space(byte)) {
            item->length = (size_t)(scanner->next - item->bytes);
        }
    }
    item->is_null = !is_quoted && is_null_word(item->bytes, item->length);
    return is_quoted ? scanner_accept(scanner, '"') : item->length > 0;
}

static Step next_item(Scanner *scanner, bool is_first, Item *item)
{
    scanner_skip_spaces(scanner);
    if (is_first && !scanner_accept(scanner, '{')) {
        return STEP_MALFORMED;
    }
    scanner_skip_spaces(scanner);
    if (scanner_accept(scanner, '}')) {
        return scanner_is_done(scanner) ? STEP_END : STEP_MALFORMED;
    }
    if (is_first && scanner_peek(scanner) == '{') {
        return STEP_NESTED;
    }
    if (!is_first && !scanner_accept(scanner, ',')) {
        return STEP_MALFORMED;
    }
    scanner_skip_spaces(scanner);
    return read_item(scanner, item) ? STEP_ITEM : STEP_MALFORMED;
}

static bool unescape(Item *item, Arena *arena)
{
    char *plain = arena_allocate(arena, item->length);
    if (plain == NULL) {
        return false;
    }
    size_t length = 0;
    for (size_t i = 0; i < item->length; i++) {
        i += item->bytes[i] == '\\';
        plain[length++] = item->bytes[i];
    }
    *item = (Item){.bytes = plain, .length = length};
    return true;
}

static ParseResult append_item(Buffer *buffer, Type element, Item item, Arena *scratch)
{
    ArenaMark mark = arena_mark(scratch);
    Value value = {.is_null = item.is_null};
    ParseResult result = PARSE_OK;
    if (item.has_escapes && !unescape(&item, scratch)) {
        result = PARSE_OUT_OF_MEMORY;
    } else if (!item.is_null) {
        result = value_parse(element, item.bytes, item.length, scratch, &value.as);
    }
    if (result == PARSE_OK) {
        array_append(buffer, element, &value);
    }
    arena_rewind(scratch, mark);
    return result;
}

ParseResult array_parse(Buffer *buffer, Type type, const char *text, size_t length, Arena *scratch)
{
    Scanner scanner = scanner_of(text, length);
    Item item;
    Step step = next_item(&scanner, true, &item);
    for (; step == STEP_ITEM; step = next_item(&scanner, false, &item)) {
        ParseResult result = append_item(buffer, type_element(type), item, scratch);
        if (result != PARSE_OK) {
            return result;
        }
    }
    return step == STEP_END ? PARSE_OK : PARSE_INVALID;
}

static ParseResult append_json_elements(Buffer *buffer, Type element, const char *array,
                                        Arena *scratch)
{
    Buffer written;
    buffer_init(&written, buffer->memory);
    ParseResult result = PARSE_OK;
    const char *next = jsonb_next_token(array);
    for (; result == PARSE_OK && !jsonb_is_end(next); next = jsonb_skip(next)) {
        Value value;
        if (element.kind == TYPE_JSONB && jsonb_tag(next) != JSONB_NULL) {
            value = value_of_string(next, (size_t)(jsonb_skip(next) - next));
            array_append(buffer, element, &value);
        } else if (jsonb_as_text(next, &written, &value)) {
            Item item = {string_bytes(&value.as.string), value.as.string.length,
                         .is_null = value.is_null};
            result = append_item(buffer, element, item, scratch);
        } else {
            result = PARSE_OUT_OF_MEMORY;
        }
    }
    buffer_release(&written);
    return result;
}

ParseResult array_parse_json(Buffer *buffer, Type type, const char *text, size_t length,
                             Arena *scratch)
{
    Buffer json;
    buffer_init(&json, buffer->memory);
    ParseResult result = jsonb_parse(&json, text, length);
    if (json.failed) {
        result = PARSE_OUT_OF_MEMORY;
    } else if (result == PARSE_OK) {
        result = jsonb_tag(json.bytes) == JSONB_ARRAY
                     ? append_json_elements(buffer, type_element(type), json.bytes, scratch)
                     : PARSE_INVALID;
    }
    buffer_release(&json);
    return result;
}

static bool report_shape(Error *error, Step step, const char *text, size_t length)
{
    Excerpt shown = excerpt_of(text, length);
    if (step == STEP_NESTED) {
        error_set(error, SQLSTATE_NOT_SUPPORTED,
                  "arrays of more than one dimension are not supported: \"%s\"", shown.text);
        return error_hint(error, "jsonb can hold arrays inside arrays");
    }
    if (length > 0 && text[0] == '[' && memmem(text, length, "]={", 3) != NULL) {
        error_set(error, SQLSTATE_NOT_SUPPORTED, "array bounds are not supported: \"%s\"",
                  shown.text);
        return error_hint(error, "leave them out: the first element is always number 1");
    }
    error_set(error, SQLSTATE_INVALID_TEXT, "malformed array literal: \"%s\"", shown.text);
    return error_hint(error, "write an array as '{1,2,3}' or '{one,\"and, two\"}'");
}

/* With no memory at hand, it can name only an element that needs none to be read. */
bool array_parse_error(Error *error, ParseResult result, Type type, const char *text, size_t length)
{
    Type element = type_element(type);
    bool needs_memory = element.kind == TYPE_BYTEA || element.kind == TYPE_JSONB;
    Scanner scanner = scanner_of(text, length);
    Item item;
    Item culprit = {0};
    ParseResult cause = PARSE_OK;
    Step step = next_item(&scanner, true, &item);
    for (; step == STEP_ITEM; step = next_item(&scanner, false, &item)) {
        if (cause == PARSE_OK && !needs_memory && !item.has_escapes && !item.is_null) {
            Datum ignored;
            cause = value_parse(element, item.bytes, item.length, NULL, &ignored);
            culprit = item;
        }
    }
    if (step != STEP_END) {
        return report_shape(error, step, text, length);
    }
    if (cause != PARSE_OK) {
        return value_parse_error(error, cause, element, culprit.bytes, culprit.length);
    }
    return error_set(error, result == PARSE_INVALID ? SQLSTATE_INVALID_TEXT : SQLSTATE_OUT_OF_RANGE,
                     "an element of \"%s\" does not fit type %s", excerpt_of(text, length).text,
                     type_name(element).text);
}

void array_format_element(Buffer *buffer, Type element, const Value *value)
{
    if (element.kind == TYPE_BOOLEAN) {
        buffer_append_byte(buffer, value->as.integer != 0 ? 't' : 'f');
    } else {
        value_format(buffer, element, &value->as);
    }
}

/* Puts quotes around the element that starts at `start` and ends the buffer, if it needs them. */
static void quote_element(Buffer *buffer, size_t start)
{
    size_t length = buffer->length - start;
    bool needs_quotes = length == 0 || is_null_word(buffer->bytes + start, length);
    size_t added = 2;
    for (size_t i = start; i < buffer->length; i++) {
        char byte = buffer->bytes[i];
        needs_quotes |= is_punctuation(byte) || is_array_space(byte) || byte == '\\';
        added += byte == '"' || byte == '\\';
    }
    char *source = needs_quotes ? buffer_reserve(buffer, added) : NULL;
    if (source == NULL) {
        return;
    }
    char *target = source + added;
    *--target = '"';
    for (size_t i = 0; i < length; i++) {
        *--target = *--source;
        if (*target == '"' || *target == '\\') {
            *--target = '\\';
        }
    }
    *--target = '"';
    buffer->length += added;
}

void array_format(Buffer *buffer, Type type, const String *array)
{
    Arena arena;
    arena_init(&arena, buffer->memory);
    ArrayCursor cursor = array_cursor(type, array);
    buffer_append_byte(buffer, '{');
    while (!array_is_done(&cursor) && !buffer->failed) {
        Value value;
        size_t start = buffer->length;
        if (!array_read(&cursor, &arena, &value)) {
            buffer->failed = true;
        } else if (value.is_null) {
            buffer_append_text(buffer, "NULL");
        } else {
            array_format_element(buffer, cursor.element, &value);
            quote_element(buffer, start);
        }
        buffer_append_text(buffer, array_is_done(&cursor) ? "" : ",");
        arena_clear(&arena);
    }
    buffer_append_byte(buffer, '}');
    arena_release(&arena);
}
