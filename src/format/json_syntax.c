#include "format/json_syntax.h"

#include <utf8proc.h>

#include "format/records.h"

enum {
    UNICODE_ESCAPE_BYTES = sizeof "\\u0000" - 1,
};

static const char ESCAPE_LETTERS[] = "\"\\/bfnrt";
static const char ESCAPED_BYTES[] = "\"\\/\b\f\n\r\t";

const char *json_expected(JsonText *text, const char *place, const char *expectation)
{
    text->fault = (Fault){
        .kind = FAULT_JSON_SYNTAX,
        .text = rest_of_line(text->lines, (size_t)(place - text->lines.bytes)),
        .expectation = expectation,
    };
    return NULL;
}

/* ---- Strings -------------------------------------------------------------------------------- */

static int hex_value(char digit)
{
    if (is_digit(digit)) {
        return digit - '0';
    }
    int letter = digit | 0x20;
    return letter >= 'a' && letter <= 'f' ? letter - 'a' + 10 : -1;
}

/* Negative unless `escape` is a backslash, a `u` and four hex digits. */
static int32_t read_code_unit(const char *escape)
{
    if (escape[0] != '\\' || escape[1] != 'u') {
        return -1;
    }
    int32_t unit = 0;
    for (int i = 2; i < UNICODE_ESCAPE_BYTES; i++) {
        int digit = hex_value(escape[i]);
        if (digit < 0) {
            return -1;
        }
        unit = unit * 16 + digit;
    }
    return unit;
}

static const char *find_escape_letter(char letter)
{
    return memchr(ESCAPE_LETTERS, letter, sizeof ESCAPE_LETTERS - 1);
}

static const char *read_string(JsonText *text, const char *start, JsonValue *value)
{
    value->has_escapes = false;
    const char *next = json_find_stop(text, start + 1);
    while (*next == '\\') {
        if (find_escape_letter(next[1]) == NULL && read_code_unit(next) < 0) {
            return json_expected(text, next, "a valid escape");
        }
        value->has_escapes = true;
        next = json_find_stop(text, next + 2);
    }
    if (*next != '"') {
        bool ends_line = *next == '\n' || (*next == '\r' && next[1] == '\n');
        return json_expected(text, next,
                             ends_line ? "a closing quote" : "an escape for the control character");
    }
    value->cell = (Cell){start + 1, (uint32_t)(next - start - 1), CELL_STRING};
    return next + 1;
}

static int32_t read_code_point(const char **next)
{
    int32_t unit = read_code_unit(*next);
    *next += UNICODE_ESCAPE_BYTES;
    if (unit < 0xD800 || unit > 0xDBFF) {
        return unit;
    }
    int32_t low = read_code_unit(*next);
    if (low < 0xDC00 || low > 0xDFFF) {
        return unit;
    }
    *next += UNICODE_ESCAPE_BYTES;
    return 0x10000 + ((unit - 0xD800) << 10) + (low - 0xDC00);
}

bool json_unescape(Cell *cell, Arena *arena)
{
    char *copy = arena_allocate(arena, cell->length + CELL_PADDING_BYTES);
    if (copy == NULL) {
        return false;
    }
    char *written = copy;
    for (const char *next = cell->bytes; next < cell->bytes + cell->length;) {
        if (*next != '\\') {
            *written++ = *next++;
        } else if (next[1] == 'u') {
            written += utf8proc_encode_char(read_code_point(&next), (utf8proc_uint8_t *)written);
        } else {
            *written++ = ESCAPED_BYTES[find_escape_letter(next[1]) - ESCAPE_LETTERS];
            next += 2;
        }
    }
    memset(written, 0, CELL_PADDING_BYTES);
    cell->bytes = copy;
    cell->length = (uint32_t)(written - copy);
    return true;
}

/* ---- Other values --------------------------------------------------------------------------- */

static const char *pass_digits(JsonText *text, const char *start)
{
    const char *end = skip_digits(start);
    return end > start ? end : json_expected(text, start, "a digit");
}

static const char *pass_word(JsonText *text, const char *start, const char *word)
{
    size_t length = strlen(word);
    return memcmp(start, word, length) == 0 ? start + length
                                            : json_expected(text, start, "a value");
}

static const char *pass_number(JsonText *text, const char *start)
{
    const char *next = start + (*start == '-');
    if (*next == 'I') {
        return pass_word(text, next, "Infinity");
    }
    if (!is_digit(*next)) {
        return json_expected(text, start, "a value");
    }
    next = *next == '0' ? next + 1 : skip_digits(next);
    if (*next == '.') {
        next = pass_digits(text, next + 1);
    }
    if (next != NULL && (*next == 'e' || *next == 'E')) {
        next = pass_digits(text, next + 1 + (next[1] == '+' || next[1] == '-'));
    }
    return next;
}

const char *json_read_key(JsonText *text, const char *start, JsonValue *key)
{
    const char *next = json_skip_blanks(start);
    if (*next != '"') {
        return json_expected(text, next, "a key in double quotes");
    }
    next = read_string(text, next, key);
    if (next == NULL) {
        return NULL;
    }
    next = json_skip_blanks(next);
    return *next == ':' ? json_skip_blanks(next + 1) : json_expected(text, next, "a colon");
}

static const char *pass_container(JsonText *text, const char *start, int depth)
{
    if (depth > JSON_MAX_DEPTH) {
        text->fault = (Fault){.kind = FAULT_JSON_DEPTH};
        return NULL;
    }
    bool is_object = *start == '{';
    char closing = is_object ? '}' : ']';
    const char *next = json_skip_blanks(start + 1);
    if (*next == closing) {
        return next + 1;
    }
    for (;; next++) {
        JsonValue ignored;
        next = is_object ? json_read_key(text, next, &ignored) : next;
        next = next == NULL ? NULL : json_read_any_value(text, next, depth, &ignored);
        if (next == NULL) {
            return NULL;
        }
        next = json_skip_blanks(next);
        if (*next == closing) {
            return next + 1;
        }
        if (*next != ',') {
            return json_expected(text, next, is_object ? "a comma or }" : "a comma or ]");
        }
    }
}

/* JSON has no NaN or infinity, but Python writes them bare and they can mean nothing else. */
static const char *pass_bare_value(JsonText *text, const char *start, int depth)
{
    switch (*start) {
    case '{':
    case '[':
        return pass_container(text, start, depth + 1);
    case 't':
        return pass_word(text, start, "true");
    case 'f':
        return pass_word(text, start, "false");
    case 'n':
        return pass_word(text, start, "null");
    case 'N':
        return pass_word(text, start, "NaN");
    default:
        return pass_number(text, start);
    }
}

const char *json_read_any_value(JsonText *text, const char *start, int depth, JsonValue *value)
{
    start = json_skip_blanks(start);
    if (*start == '"') {
        return read_string(text, start, value);
    }
    const char *end = pass_bare_value(text, start, depth);
    *value = (JsonValue){.cell = {.bytes = start, .kind = CELL_NULL}};
    if (end != NULL && *start != 'n') {
        CellKind kind = *start == '{' || *start == '[' ? CELL_NESTED : CELL_UNTYPED;
        value->cell = (Cell){start, (uint32_t)(end - start), kind};
    }
    return end;
}

JsonValue json_find_member(JsonText *text, Cell object, const char *key)
{
    if (!cell_is_object(object) || *json_skip_blanks(object.bytes + 1) == '}') {
        return (JsonValue){0};
    }
    for (const char *next = object.bytes; *next != '}'; next = json_skip_blanks(next)) {
        JsonValue found = {0};
        JsonValue value = {0};
        next = json_read_any_value(text, json_read_key(text, next + 1, &found), 0, &value);
        if (cell_is(found.cell, key)) {
            return value;
        }
    }
    return (JsonValue){0};
}
