/* JSON text to JSONB, by recursive descent. */
#include <utf8proc.h>

#include "data/digits.h"
#include "data/jsonb_number.h"
#include "data/jsonb_text.h"
#include "data/scanner.h"

#define SQLSTATE_UNTRANSLATABLE_CHARACTER "22P05"

typedef enum Flaw {
    FLAW_SYNTAX,
    FLAW_ENCODING,
    FLAW_NUL,
    FLAW_NUMBER_RANGE,
    FLAW_DEPTH,
} Flaw;

typedef struct JsonbParser {
    Scanner scanner; /* stops where the flaw is */
    Buffer *buffer;
    Flaw flaw;
    const char *expectation; /* for FLAW_SYNTAX */
} JsonbParser;

static bool refuse(JsonbParser *parser, Flaw flaw)
{
    parser->flaw = flaw;
    return false;
}

static bool expected(JsonbParser *parser, const char *expectation)
{
    parser->expectation = expectation;
    return refuse(parser, FLAW_SYNTAX);
}

/* The next byte that is not white space. */
static char peek_token(JsonbParser *parser)
{
    for (;; parser->scanner.next++) {
        char byte = scanner_peek(&parser->scanner);
        if (byte != ' ' && byte != '\t' && byte != '\n' && byte != '\r') {
            return byte;
        }
    }
}

static bool accept_token(JsonbParser *parser, char byte)
{
    peek_token(parser);
    return scanner_accept(&parser->scanner, byte);
}

/* A "u" and four hexadecimal digits. Negative if they are not there. */
static int32_t read_code_unit(Scanner *scanner)
{
    if (!scanner_accept(scanner, 'u')) {
        return -1;
    }
    int32_t unit = 0;
    for (int i = 0; i < 4; i++, scanner->next++) {
        char digit = scanner_peek(scanner);
        int letter = (digit | 0x20) - 'a';
        if (!is_digit(digit) && (letter < 0 || letter > 5)) {
            return -1;
        }
        unit = unit * 16 + (is_digit(digit) ? digit - '0' : letter + 10);
    }
    return unit;
}

static bool parse_unicode_escape(JsonbParser *parser)
{
    int32_t code = read_code_unit(&parser->scanner);
    if (code <= 0) {
        return code == 0 ? refuse(parser, FLAW_NUL) : expected(parser, "a valid escape");
    }
    if (code >= 0xD800 && code <= 0xDFFF) {
        bool has_more = code < 0xDC00 && scanner_accept(&parser->scanner, '\\');
        int32_t low = has_more ? read_code_unit(&parser->scanner) : -1;
        if (low < 0xDC00 || low > 0xDFFF) {
            return expected(parser, "a high surrogate and then a low one");
        }
        code = 0x10000 + ((code - 0xD800) << 10) + (low - 0xDC00);
    }
    utf8proc_uint8_t bytes[4];
    buffer_append(parser->buffer, bytes, (size_t)utf8proc_encode_char(code, bytes));
    return true;
}

/* After the backslash. */
static bool parse_escape(JsonbParser *parser)
{
    static const char letters[] = "\"\\/bfnrt";
    static const char bytes[] = "\"\\/\b\f\n\r\t";
    const char *known = memchr(letters, scanner_peek(&parser->scanner), sizeof letters - 1);
    if (known == NULL) {
        return parse_unicode_escape(parser);
    }
    parser->scanner.next++;
    buffer_append_byte(parser->buffer, bytes[known - letters]);
    return true;
}

/* After the opening quote. */
static bool parse_characters(JsonbParser *parser, JsonbTag tag)
{
    Scanner *scanner = &parser->scanner;
    buffer_append_byte(parser->buffer, (char)tag);
    for (;;) {
        const char *end = scanner->next;
        while (end < scanner->end && *end != '"' && *end != '\\' && (uint8_t)*end >= ' ') {
            end++;
        }
        buffer_append(parser->buffer, scanner->next, (size_t)(end - scanner->next));
        scanner->next = end;
        if (scanner_accept(scanner, '"')) {
            buffer_append_byte(parser->buffer, '\0');
            return true;
        }
        if (!scanner_accept(scanner, '\\')) {
            return expected(parser, "a closing quote, or an escape for a control character");
        }
        if (!parse_escape(parser)) {
            return false;
        }
    }
}

static bool parse_word(JsonbParser *parser, const char *word, JsonbTag tag)
{
    size_t length = strlen(word);
    if (scanner_remaining(&parser->scanner) < length ||
        memcmp(parser->scanner.next, word, length) != 0) {
        return expected(parser, "a value");
    }
    parser->scanner.next += length;
    buffer_append_byte(parser->buffer, (char)tag);
    return true;
}

static bool parse_number(JsonbParser *parser)
{
    const char *next = parser->scanner.next;
    ParseResult result = jsonb_number_parse(parser->buffer, &next, parser->scanner.end);
    if (result != PARSE_OK) {
        return result == PARSE_INVALID ? expected(parser, "a value")
                                       : refuse(parser, FLAW_NUMBER_RANGE);
    }
    parser->scanner.next = next;
    return true;
}

static bool parse_key(JsonbParser *parser)
{
    if (!accept_token(parser, '"')) {
        return expected(parser, "a key in double quotes");
    }
    return parse_characters(parser, JSONB_KEY) &&
           (accept_token(parser, ':') || expected(parser, "a colon"));
}

static bool parse_value(JsonbParser *parser, int depth);

/* After the opening bracket or brace. */
static bool parse_container(JsonbParser *parser, JsonbTag tag, int depth)
{
    if (depth > JSONB_MAX_DEPTH) {
        return refuse(parser, FLAW_DEPTH);
    }
    bool is_object = tag == JSONB_OBJECT;
    char closing = is_object ? '}' : ']';
    size_t start = jsonb_open(parser->buffer, tag);
    for (bool is_first = true; !accept_token(parser, closing); is_first = false) {
        if (!is_first && !accept_token(parser, ',')) {
            return expected(parser, is_object ? "a comma or }" : "a comma or ]");
        }
        if ((is_object && !parse_key(parser)) || !parse_value(parser, depth)) {
            return false;
        }
    }
    return jsonb_close(parser->buffer, start);
}

/* `depth` counts the containers around the value. */
static bool parse_value(JsonbParser *parser, int depth)
{
    switch (peek_token(parser)) {
    case '{':
        parser->scanner.next++;
        return parse_container(parser, JSONB_OBJECT, depth + 1);
    case '[':
        parser->scanner.next++;
        return parse_container(parser, JSONB_ARRAY, depth + 1);
    case '"':
        parser->scanner.next++;
        return parse_characters(parser, JSONB_STRING);
    case 't':
        return parse_word(parser, "true", JSONB_TRUE);
    case 'f':
        return parse_word(parser, "false", JSONB_FALSE);
    case 'n':
        return parse_word(parser, "null", JSONB_NULL);
    default:
        return parse_number(parser);
    }
}

static bool parse_text(JsonbParser *parser, Buffer *buffer, const char *text, size_t length)
{
    *parser = (JsonbParser){.scanner = {text, text + length}, .buffer = buffer};
    if (!text_is_valid_utf8(text, length)) {
        return refuse(parser, FLAW_ENCODING);
    }
    if (!parse_value(parser, 0)) {
        return false;
    }
    peek_token(parser);
    return scanner_is_done(&parser->scanner) || expected(parser, "the end");
}

ParseResult jsonb_parse(Buffer *buffer, const char *text, size_t length)
{
    JsonbParser parser;
    if (parse_text(&parser, buffer, text, length)) {
        return PARSE_OK;
    }
    bool is_beyond_limit = parser.flaw == FLAW_NUMBER_RANGE || parser.flaw == FLAW_DEPTH;
    return is_beyond_limit ? PARSE_OUT_OF_RANGE : PARSE_INVALID;
}

/* A buffer that has failed takes no bytes, so these two only check the text. */

bool jsonb_is_valid(const char *text, size_t length)
{
    Buffer nowhere = {.failed = true};
    return jsonb_parse(&nowhere, text, length) == PARSE_OK;
}

bool jsonb_parse_error(Error *error, const char *text, size_t length)
{
    Buffer nowhere = {.failed = true};
    JsonbParser parser;
    if (parse_text(&parser, &nowhere, text, length)) {
        return error_set(error, SQLSTATE_LIMIT_EXCEEDED, "the jsonb would be longer than 1 GB");
    }
    Excerpt shown = excerpt_of(text, length);
    Excerpt rest = excerpt_of(parser.scanner.next, scanner_remaining(&parser.scanner));
    switch (parser.flaw) {
    case FLAW_ENCODING:
        return value_parse_error(error, PARSE_INVALID, type_of(TYPE_TEXT), text, length);
    case FLAW_NUL:
        return error_set(error, SQLSTATE_UNTRANSLATABLE_CHARACTER,
                         "jsonb cannot hold the character \\u0000: \"%s\"", shown.text);
    case FLAW_NUMBER_RANGE:
        return error_set(error, SQLSTATE_OUT_OF_RANGE, "a number is out of range for jsonb: \"%s\"",
                         rest.text);
    case FLAW_DEPTH:
        return jsonb_depth_error(error);
    case FLAW_SYNTAX:
        break;
    }
    error_set(error, SQLSTATE_INVALID_TEXT, "invalid input syntax for type jsonb: \"%s\"",
              shown.text);
    return scanner_is_done(&parser.scanner)
               ? error_detail(error, "the text ends without %s", parser.expectation)
               : error_detail(error, "expected %s at: %s", parser.expectation, rest.text);
}

bool jsonb_depth_error(Error *error)
{
    error_set(error, SQLSTATE_TOO_COMPLEX, "the JSON is nested deeper than the limit of %d",
              JSONB_MAX_DEPTH);
    return error_hint(error, "flatten the value, or keep it as text");
}
