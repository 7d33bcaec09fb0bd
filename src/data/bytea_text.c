#include "data/bytea_text.h"

#include "data/digits.h"
#include "data/scanner.h"

void bytea_encode_hex(char *text, const char *bytes, size_t length)
{
    static const char HEX_DIGITS[] = "0123456789abcdef";
    for (size_t i = 0; i < length; i++) {
        text[2 * i] = HEX_DIGITS[(uint8_t)bytes[i] >> 4];
        text[2 * i + 1] = HEX_DIGITS[(uint8_t)bytes[i] & 15];
    }
}

/* -1 if it is not a hex digit. */
static int hex_value(char digit)
{
    if (is_digit(digit)) {
        return digit - '0';
    }
    int letter = digit | 0x20;
    return letter >= 'a' && letter <= 'f' ? letter - 'a' + 10 : -1;
}

bool bytea_decode_hex(const char *text, size_t length, char *bytes, size_t *byte_count)
{
    *byte_count = 0;
    Scanner scanner = scanner_of(text, length);
    for (; scanner_remaining(&scanner) >= 2; scanner_skip_spaces(&scanner)) {
        int high = hex_value(*scanner.next++);
        int low = hex_value(*scanner.next++);
        if (high < 0 || low < 0) {
            return false;
        }
        bytes[(*byte_count)++] = (char)(high << 4 | low);
    }
    return scanner_is_done(&scanner);
}

static bool is_octal_byte(const char *digits)
{
    return digits[0] >= '0' && digits[0] <= '3' && digits[1] >= '0' && digits[1] <= '7' &&
           digits[2] >= '0' && digits[2] <= '7';
}

bool bytea_decode_escapes(const char *text, size_t length, char *bytes, size_t *byte_count)
{
    *byte_count = 0;
    for (size_t i = 0; i < length; i++) {
        char byte = text[i];
        if (byte == '\\' && length - i > 3 && is_octal_byte(text + i + 1)) {
            byte =
                (char)((text[i + 1] - '0') << 6 | (text[i + 2] - '0') << 3 | (text[i + 3] - '0'));
            i += 3;
        } else if (byte == '\\' && (++i == length || text[i] != '\\')) {
            return false;
        }
        bytes[(*byte_count)++] = byte;
    }
    return true;
}

ParseResult bytea_parse(const char *text, size_t length, Arena *arena, String *value)
{
    if (length > STRING_MAX_BYTES) {
        return PARSE_OUT_OF_RANGE;
    }
    char *bytes = arena_allocate(arena, length + 1);
    if (bytes == NULL) {
        return PARSE_OUT_OF_MEMORY;
    }
    size_t byte_count;
    bool is_hex = length >= 2 && text[0] == '\\' && text[1] == 'x';
    if (!(is_hex ? bytea_decode_hex(text + 2, length - 2, bytes, &byte_count)
                 : bytea_decode_escapes(text, length, bytes, &byte_count))) {
        return PARSE_INVALID;
    }
    *value = string_of(bytes, byte_count);
    return PARSE_OK;
}
