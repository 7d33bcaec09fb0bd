/* What the readers share for working on raw bytes. */
#ifndef WEIR_FORMAT_BYTES_H
#define WEIR_FORMAT_BYTES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "base/word_bytes.h"
#include "data/digits.h"
#include "data/value.h"

enum {
    TEXT_PADDING_BYTES = 64,
    RECORD_MAX_MEBIBYTES = 128,
    RECORD_MAX_BYTES = RECORD_MAX_MEBIBYTES << 20, /* with its line ending */
    RECORD_MAX_FIELDS = 16384,
};

/* Whole lines, the last ending in a line feed. TEXT_PADDING_BYTES after them may be read. */
typedef struct Lines {
    const char *bytes;
    size_t length;
} Lines;

/* A mask for the first `count` bytes of a word, or for all of it. */
static inline uint64_t first_bytes(size_t count)
{
    return count >= 8 ? UINT64_MAX : (UINT64_C(1) << 8 * count) - 1;
}

/* As `string_of`, where STRING_INLINE_BYTES may be read: masks stand in for its branches. */
static inline String string_of_padded(const char *bytes, uint32_t length)
{
    static const uint32_t ones_then_zeros[] = {UINT32_MAX, UINT32_MAX, UINT32_MAX, 0, 0, 0};
    uint32_t kept = length < STRING_INLINE_BYTES ? length : STRING_INLINE_BYTES;
    const char *mask = (const char *)ones_then_zeros + STRING_INLINE_BYTES - kept;
    uint64_t prefix = load_word(bytes) & load_word(mask);
    uint64_t rest = load_word(bytes + 4) & load_word(mask + 4);
    return (String){.words = {length | prefix << 32, length == kept ? rest : (uintptr_t)bytes}};
}

/* Passes the words at the start of a text that hold no control character and neither byte. */
static inline size_t skip_plain_words(const char *text, size_t length, char first, char second)
{
    size_t offset = 0;
    for (; offset + 8 <= length; offset += 8) {
        uint64_t word = load_word(text + offset);
        if (mark_below(word, ' ') | mark_equal(word, (unsigned char)first) |
            mark_equal(word, (unsigned char)second)) {
            break;
        }
    }
    return offset;
}

/* White space that does not end a line. */
static inline bool byte_is_blank(char byte)
{
    return byte == ' ' || byte == '\t' || byte == '\r';
}

/* Reads up to 7 bytes past the first that is not a digit. */
static inline const char *skip_digits(const char *next)
{
    for (;; next += 8) {
        uint64_t values = digits_load_eight(next);
        uint64_t others = (values | (values + repeat_byte(0x76))) & repeat_byte(0x80);
        if (others != 0) {
            return next + __builtin_ctzll(others) / 8;
        }
    }
}

/* Just past the line feed of the line that holds `position`. */
static inline size_t lines_next(Lines lines, size_t position)
{
    const char *line_feed = memchr(lines.bytes + position, '\n', lines.length - position);
    return (size_t)(line_feed - lines.bytes) + 1;
}

static inline Lines lines_from(Lines lines, size_t start)
{
    return (Lines){lines.bytes + start, lines.length - start};
}

/* The count of a run fits a byte, so the compiler can add sixteen comparisons at once. */
static inline size_t count_byte(const char *bytes, size_t length, char byte)
{
    const size_t run_bytes = 240;
    size_t count = 0;
    for (; length >= run_bytes; bytes += run_bytes, length -= run_bytes) {
        uint8_t in_run = 0;
        for (size_t i = 0; i < run_bytes; i++) {
            in_run += bytes[i] == byte;
        }
        count += in_run;
    }
    for (size_t i = 0; i < length; i++) {
        count += bytes[i] == byte;
    }
    return count;
}

#endif
