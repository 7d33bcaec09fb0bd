/* Functions of a text's characters: their count, case, order and codes. */
#include <inttypes.h>
#include <utf8proc.h>

#include "data/utf8.h"
#include "expr/functions/kernel.h"
#include "expr/functions/letter_case.h"
#include "expr/functions/signature.h"

enum {
    LAST_CODE_POINT = 0x10FFFF,
};

static bool count_characters_row(Call *call, size_t row)
{
    Text text = text_at(call, 0, row);
    return put_integer(call, row, (int64_t)utf8_count(text.bytes, text.length));
}

static bool count_characters(Call *call)
{
    return each_row(call, count_characters_row);
}

static bool count_bytes_row(Call *call, size_t row)
{
    return put_integer(call, row, (int64_t)text_at(call, 0, row).length);
}

static bool count_bytes(Call *call)
{
    return each_row(call, count_bytes_row);
}

static inline bool is_short_ascii(const String *string)
{
    return string_is_inline(string) &&
           ((string->words[0] | string->words[1]) & repeat_byte(0x80)) == 0;
}

/* In eight bytes of ASCII, flips the case of the 26 letters that start at `first`. */
static inline uint64_t flip_letters(uint64_t word, char first)
{
    uint64_t from_first = word + repeat_byte((uint8_t)(0x80 - first));
    uint64_t past_last = word + repeat_byte((uint8_t)(0x80 - first - 26));
    return word ^ (from_first & ~past_last & repeat_byte(0x80)) >> 2;
}

static inline bool put_in_case(Call *call, size_t row, LetterCase letter_case)
{
    const String *string = (const String *)call->arguments[0].values + row;
    if (letter_case != TITLE_CASE && is_short_ascii(string)) {
        char first = letter_case == LOWER_CASE ? 'A' : 'a';
        uint64_t prefix = flip_letters(string->words[0] >> 32, first);
        ((String *)call->result->values)[row] = (String){
            .words = {string->length | prefix << 32, flip_letters(string->words[1], first)}};
        return true;
    }
    Text text = text_of(string);
    char *bytes = arena_allocate(call->arena, letter_case_room(text.length));
    return bytes != NULL &&
           put_written(call, row, bytes, letter_case_write(bytes, text, letter_case));
}

static bool lower_row(Call *call, size_t row)
{
    return put_in_case(call, row, LOWER_CASE);
}

static bool lower(Call *call)
{
    return each_row(call, lower_row);
}

static bool upper_row(Call *call, size_t row)
{
    return put_in_case(call, row, UPPER_CASE);
}

static bool upper(Call *call)
{
    return each_row(call, upper_row);
}

static bool initcap_row(Call *call, size_t row)
{
    return put_in_case(call, row, TITLE_CASE);
}

static bool initcap(Call *call)
{
    return each_row(call, initcap_row);
}

static bool reverse_row(Call *call, size_t row)
{
    Text text = text_at(call, 0, row);
    char *bytes = arena_allocate(call->arena, text.length);
    if (bytes == NULL) {
        return false;
    }
    for (Text rest = text; rest.length > 0;) {
        size_t width = utf8_width(rest.bytes[0]);
        memcpy(bytes + rest.length - width, rest.bytes, width);
        rest = text_from(rest, width);
    }
    return put_text(call, row, (Text){bytes, text.length});
}

static bool reverse(Call *call)
{
    return each_row(call, reverse_row);
}

static bool first_code_row(Call *call, size_t row)
{
    Text text = text_at(call, 0, row);
    return put_integer(call, row, text.length == 0 ? 0 : utf8_decode(text.bytes));
}

static bool first_code(Call *call)
{
    return each_row(call, first_code_row);
}

static bool character_of_code_row(Call *call, size_t row)
{
    int64_t code = integer_at(call, 0, row);
    if (code <= 0 || code > LAST_CODE_POINT || !utf8proc_codepoint_valid((utf8proc_int32_t)code)) {
        return call_fail(call, row, code < 0 ? SQLSTATE_INVALID_PARAMETER : SQLSTATE_LIMIT_EXCEEDED,
                         "a text cannot hold character number %" PRId64, code);
    }
    utf8proc_uint8_t bytes[4];
    size_t width = (size_t)utf8proc_encode_char((utf8proc_int32_t)code, bytes);
    return put_text_copy(call, row, (Text){(const char *)bytes, width});
}

static bool character_of_code(Call *call)
{
    return each_row(call, character_of_code_row);
}

const Signature CHARACTER_SIGNATURES[] = {
    {"length", {TEXT}, TYPE_INTEGER, count_characters, NEVER_FAILS, NULL},
    {"length", {BYTEA}, TYPE_INTEGER, count_bytes, NEVER_FAILS, NULL},
    {"char_length", {TEXT}, TYPE_INTEGER, count_characters, NEVER_FAILS, NULL},
    {"character_length", {TEXT}, TYPE_INTEGER, count_characters, NEVER_FAILS, NULL},
    {"octet_length", {TEXT | BYTEA}, TYPE_INTEGER, count_bytes, NEVER_FAILS, NULL},
    {"lower", {TEXT}, TYPE_TEXT, lower, CAN_FAIL, NULL},
    {"upper", {TEXT}, TYPE_TEXT, upper, CAN_FAIL, NULL},
    {"initcap", {TEXT}, TYPE_TEXT, initcap, CAN_FAIL, NULL},
    {"reverse", {TEXT}, TYPE_TEXT, reverse, NEVER_FAILS, NULL},
    {"ascii", {TEXT}, TYPE_INTEGER, first_code, NEVER_FAILS, NULL},
    {"chr", {INTEGERS}, TYPE_TEXT, character_of_code, CAN_FAIL, NULL},
    {0},
};
