/* Characters in text that is known to be valid UTF-8. */
#ifndef WEIR_DATA_UTF8_H
#define WEIR_DATA_UTF8_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/word_bytes.h"

static inline bool utf8_is_continuation(char byte)
{
    return ((uint8_t)byte & 0xC0) == 0x80;
}

/* The bytes of the character that starts with `lead`. */
static inline size_t utf8_width(char lead)
{
    uint8_t byte = (uint8_t)lead;
    return (size_t)1 + (byte >= 0xC0) + (byte >= 0xE0) + (byte >= 0xF0);
}

/* The code point of the character that starts at `text`. */
static inline int32_t utf8_decode(const char *text)
{
    size_t width = utf8_width(text[0]);
    int32_t code = width == 1 ? text[0] : text[0] & 0x7F >> width;
    for (size_t i = 1; i < width; i++) {
        code = code << 6 | (text[i] & 0x3F);
    }
    return code;
}

static inline size_t utf8_count(const char *text, size_t length)
{
    size_t count = length;
    size_t i = 0;
    for (; i + 8 <= length; i += 8) {
        uint64_t word = load_word(text + i);
        count -= count_marks(word & ~word << 1 & repeat_byte(0x80));
    }
    for (; i < length; i++) {
        count -= utf8_is_continuation(text[i]);
    }
    return count;
}

/* The bytes of the first `count` characters, or of all if there are fewer. */
static inline size_t utf8_prefix_length(const char *text, size_t length, int64_t count)
{
    size_t offset = 0;
    for (; count > 0 && offset < length; count--) {
        offset += utf8_width(text[offset]);
    }
    return offset;
}

#endif
