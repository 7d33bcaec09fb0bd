#include "expr/functions/letter_case.h"

#include <utf8proc.h>

#include "data/utf8.h"

enum {
    SHARP_S = 0xDF, /* its capital is "SS", which is not one character */
};

static bool is_ascii(Text text)
{
    uint8_t bits = 0;
    for (size_t i = 0; i < text.length; i++) {
        bits |= (uint8_t)text.bytes[i];
    }
    return bits < 0x80;
}

/* Flips the case of the 26 letters that start at `first`. */
static char *write_ascii(char *restrict bytes, Text text, char first)
{
    for (size_t i = 0; i < text.length; i++) {
        char byte = text.bytes[i];
        bytes[i] = (char)((uint8_t)(byte - first) < 26 ? byte ^ 0x20 : byte);
    }
    return bytes + text.length;
}

static bool is_letter_or_digit(utf8proc_int32_t character)
{
    utf8proc_category_t category = utf8proc_category(character);
    return (category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_LO) ||
           category == UTF8PROC_CATEGORY_ND || category == UTF8PROC_CATEGORY_NL;
}

char *letter_case_write(char *bytes, Text text, LetterCase letter_case)
{
    if (letter_case != TITLE_CASE && is_ascii(text)) {
        return write_ascii(bytes, text, letter_case == LOWER_CASE ? 'A' : 'a');
    }
    bool is_inside_word = false;
    while (text.length > 0) {
        utf8proc_int32_t character = utf8_decode(text.bytes);
        text = text_from(text, utf8_width(text.bytes[0]));
        if (letter_case == LOWER_CASE || is_inside_word) {
            character = utf8proc_tolower(character);
        } else if (character != SHARP_S) {
            character = utf8proc_toupper(character);
        }
        bytes += utf8proc_encode_char(character, (utf8proc_uint8_t *)bytes);
        is_inside_word = letter_case == TITLE_CASE && is_letter_or_digit(character);
    }
    return bytes;
}
