/* What a token stands for: folded, unquoted and unescaped. It is never longer than the token. */
#include "sql/lexer.h"

#include <stdint.h>
#include <string.h>
#include <utf8proc.h>

#include "data/value_text.h"

typedef struct Decoder {
    const char *at;
    const char *end;
    char *text;
    size_t length;
} Decoder;

static void put(Decoder *decoder, char byte)
{
    decoder->text[decoder->length++] = byte;
}

static uint32_t digit_value(char byte)
{
    if (ascii_is_digit(byte)) {
        return (uint32_t)(byte - '0');
    }
    char upper = ascii_upper(byte);
    return upper >= 'A' && upper <= 'F' ? (uint32_t)(upper - 'A' + 10) : UINT32_MAX;
}

/* Returns how many digits there were. The closing quote stops it before the token's end. */
static int read_digits(Decoder *decoder, uint32_t base, int most, uint32_t *value)
{
    int count = 0;
    *value = 0;
    while (count < most && digit_value(*decoder->at) < base) {
        *value = *value * base + digit_value(*decoder->at);
        decoder->at++;
        count++;
    }
    return count;
}

/* Reads uXXXX or UXXXXXXXX. */
static bool read_code_unit(Decoder *decoder, uint32_t *unit)
{
    if (ascii_upper(*decoder->at) != 'U') {
        return false;
    }
    int count = *decoder->at == 'u' ? 4 : 8;
    decoder->at++;
    return read_digits(decoder, 16, count, unit) == count;
}

static bool decode_unicode_escape(Decoder *decoder)
{
    uint32_t character;
    if (!read_code_unit(decoder, &character)) {
        return false;
    }
    if (character >= 0xD800 && character < 0xDC00 && *decoder->at == '\\') {
        uint32_t low;
        decoder->at++;
        if (!read_code_unit(decoder, &low) || low < 0xDC00 || low >= 0xE000) {
            return false;
        }
        character = 0x10000 + ((character - 0xD800) << 10) + (low - 0xDC00);
    }
    if (character > 0x10FFFF || !utf8proc_codepoint_valid((utf8proc_int32_t)character)) {
        return false;
    }
    utf8proc_uint8_t *target = (utf8proc_uint8_t *)decoder->text + decoder->length;
    decoder->length += (size_t)utf8proc_encode_char((utf8proc_int32_t)character, target);
    return true;
}

static char escaped_byte(char letter)
{
    switch (letter) {
    case 'b':
        return '\b';
    case 'f':
        return '\f';
    case 'n':
        return '\n';
    case 'r':
        return '\r';
    case 't':
        return '\t';
    default:
        return letter;
    }
}

/* Starts just past a backslash. */
static bool decode_escape(Decoder *decoder)
{
    if (ascii_upper(*decoder->at) == 'U') {
        return decode_unicode_escape(decoder);
    }
    uint32_t value;
    if (read_digits(decoder, 8, 3, &value) > 0) {
        put(decoder, (char)value);
        return true;
    }
    char letter = *decoder->at++;
    if (letter == 'x' && read_digits(decoder, 16, 2, &value) > 0) {
        put(decoder, (char)value);
    } else {
        put(decoder, escaped_byte(letter));
    }
    return true;
}

static bool decode_quoted(Decoder *decoder)
{
    bool has_escapes = ascii_upper(*decoder->at) == 'E';
    if (has_escapes) {
        decoder->at++;
    }
    char quote = *decoder->at++;
    while (decoder->at < decoder->end - 1) {
        char byte = *decoder->at++;
        if (has_escapes && byte == '\\') {
            if (!decode_escape(decoder)) {
                return false;
            }
        } else if (byte != quote) {
            put(decoder, byte);
        } else if (*decoder->at == quote) {
            put(decoder, *decoder->at++);
        } else {
            decoder->at = token_continuation(decoder->at, decoder->end) + 1;
        }
    }
    return true;
}

static void decode_dollar_quoted(Decoder *decoder)
{
    size_t tag_length = 2;
    while (decoder->at[tag_length - 1] != '$') {
        tag_length++;
    }
    decoder->length = (size_t)(decoder->end - decoder->at) - 2 * tag_length;
    memcpy(decoder->text, decoder->at + tag_length, decoder->length);
}

static bool decode(Decoder *decoder, Token token)
{
    if (token.kind == TOKEN_STRING && token.start[0] == '$') {
        decode_dollar_quoted(decoder);
        return true;
    }
    if (token.kind == TOKEN_STRING || token.kind == TOKEN_QUOTED_NAME) {
        return decode_quoted(decoder);
    }
    for (size_t i = 0; i < token.length; i++) {
        put(decoder,
            (char)(token.kind == TOKEN_WORD ? ascii_lower(token.start[i]) : token.start[i]));
    }
    return true;
}

const char *token_text(Token token, Arena *arena, Error *error)
{
    Decoder decoder = {.at = token.start, .end = token_end(token)};
    decoder.text = arena_allocate(arena, token.length + 1);
    if (decoder.text == NULL) {
        return NULL;
    }
    if (!decode(&decoder, token)) {
        error_set(error, SQLSTATE_SYNTAX_ERROR, "this string has an invalid Unicode escape");
        error_hint(error, "write a character's code as \\uXXXX or \\UXXXXXXXX");
        return NULL;
    }
    if (memchr(decoder.text, '\0', decoder.length) != NULL ||
        !text_is_valid_utf8(decoder.text, decoder.length)) {
        error_set(error, SQLSTATE_INVALID_ENCODING, "\"%s\" has a NUL or is not valid UTF-8",
                  excerpt_of(decoder.text, decoder.length).text);
        error_hint(error, "save the SQL as UTF-8; other bytes are written '\\xC0FFEE'::bytea");
        return NULL;
    }
    put(&decoder, '\0');
    return decoder.text;
}
