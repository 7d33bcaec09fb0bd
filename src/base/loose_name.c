#include "base/loose_name.h"

#include <string.h>
#include <utf8proc.h>

#include "base/hash.h"

enum {
    NO_BREAK_SPACE = 0xA0,
};

/* Takes one character. A byte that starts none gives a negative number of its own. */
static int32_t take_folded(const char **next, const char *end)
{
    int32_t code = (unsigned char)**next;
    if (code < 0x80) {
        ++*next;
        if (code == ' ' || code == '\n' || code == '\t') {
            return '_';
        }
        return code >= 'A' && code <= 'Z' ? code - 'A' + 'a' : code;
    }
    utf8proc_ssize_t width = utf8proc_iterate((const utf8proc_uint8_t *)*next, end - *next, &code);
    if (width < 0) {
        return -(unsigned char)*(*next)++;
    }
    *next += width;
    return code == NO_BREAK_SPACE ? '_' : utf8proc_tolower(code);
}

bool loose_bytes_match(const char *left, size_t left_length, const char *right, size_t right_length)
{
    const char *left_end = left + left_length;
    const char *right_end = right + right_length;
    while (left < left_end && right < right_end) {
        if (take_folded(&left, left_end) != take_folded(&right, right_end)) {
            return false;
        }
    }
    return left == left_end && right == right_end;
}

bool loose_names_match(const char *left, const char *right)
{
    return loose_bytes_match(left, strlen(left), right, strlen(right));
}

uint64_t loose_name_hash(uint64_t seed, const char *bytes, size_t length)
{
    uint64_t hash = seed;
    for (const char *end = bytes + length; bytes < end;) {
        hash = hash_word(hash, (uint64_t)take_folded(&bytes, end));
    }
    return hash;
}
