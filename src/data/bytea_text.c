#include "data/bytea_text.h"

#include "data/digits.h"
#include "data/scanner.h"

static const char BASE64_DIGITS[] =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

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

void bytea_encode_base64(char *text, const char *bytes, size_t length)
{
    for (size_t start = 0; start < length; start += 3) {
        size_t count = length - start < 3 ? length - start : 3;
        uint32_t group = 0;
        for (size_t i = 0; i < count; i++) {
            group |= (uint32_t)(uint8_t)bytes[start + i] << (16 - 8 * i);
        }
        for (size_t i = 0; i < 4; i++) {
            *text++ = (char)(i <= count ? BASE64_DIGITS[group >> (18 - 6 * i) & 63] : '=');
        }
        if (count == 3 && (start + 3) % BASE64_LINE_BYTES == 0) {
            *text++ = '\n';
        }
    }
}

bool bytea_decode_base64(const char *text, size_t length, char *bytes, size_t *byte_count)
{
    uint32_t group = 0;
    size_t digit_count = 0;
    size_t padding = 0;
    *byte_count = 0;
    for (size_t i = 0; i < length; i++) {
        if (strchr(" \t\r\n", text[i]) != NULL) {
            continue;
        }
        const char *digit = strchr(BASE64_DIGITS, text[i]);
        if (text[i] == '=' && digit_count >= 2) {
            padding++;
        } else if (digit == NULL || padding > 0) {
            return false;
        }
        group = group << 6 | (digit == NULL ? 0 : (uint32_t)(digit - BASE64_DIGITS));
        if (++digit_count == 4) {
            for (size_t byte = 0; byte < 3 - padding; byte++) {
                bytes[(*byte_count)++] = (char)(group >> (16 - 8 * byte));
            }
            digit_count = 0;
        }
    }
    return digit_count == 0;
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
