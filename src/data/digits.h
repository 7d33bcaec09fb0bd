/* Decimal digits, read and written up to eight at a time. Words are little-endian. */
#ifndef WEIR_DATA_DIGITS_H
#define WEIR_DATA_DIGITS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum {
    DIGITS_MAX_IN_WORD = 20,
};

extern const char DIGIT_PAIRS[201];
extern const uint64_t DIGIT_POWERS[DIGITS_MAX_IN_WORD];

static inline bool is_digit(char byte)
{
    return byte >= '0' && byte <= '9';
}

/* Eight bytes, in which each digit has become its value. */
static inline uint64_t digits_load_eight(const char *text)
{
    uint64_t word;
    memcpy(&word, text, sizeof word);
    return word ^ UINT64_C(0x3030303030303030);
}

/* The same for 1 to 8 bytes, with leading zeros. The loads overlap to stay inside the text. */
static inline uint64_t digits_load(const char *text, size_t length)
{
    size_t padding = 8 * (8 - length);
    if (length >= 4) {
        uint32_t head;
        uint32_t tail;
        memcpy(&head, text, sizeof head);
        memcpy(&tail, text + length - 4, sizeof tail);
        return (uint64_t)(head ^ 0x30303030U) << padding | (uint64_t)(tail ^ 0x30303030U) << 32;
    }
    uint64_t first = (uint8_t)(text[0] ^ '0');
    uint64_t middle = (uint8_t)(text[length / 2] ^ '0');
    uint64_t last = (uint8_t)(text[length - 1] ^ '0');
    return (first | middle << 8 * (length / 2)) << padding | last << 56;
}

static inline bool digits_are_valid(uint64_t word)
{
    return ((word | (word + UINT64_C(0x7676767676767676))) & UINT64_C(0x8080808080808080)) == 0;
}

/* Each byte of the result is the two-digit number that starts at that byte. */
static inline uint64_t digits_pair_up(uint64_t word)
{
    return word * 10 + (word >> 8);
}

static inline uint64_t digits_value(uint64_t word)
{
    uint64_t pairs = digits_pair_up(word) & UINT64_C(0x00FF00FF00FF00FF);
    uint64_t quads = (pairs * 100 + (pairs >> 16)) & UINT64_C(0x0000FFFF0000FFFF);
    return (uint32_t)(quads * 10000 + (quads >> 32));
}

/* False unless the text is 1 to 16 digits and nothing else. */
static inline bool digits_parse(const char *text, size_t length, uint64_t *number)
{
    if (length - 1 < 8) {
        uint64_t word = digits_load(text, length);
        *number = digits_value(word);
        return digits_are_valid(word);
    }
    if (length - 1 < 16) {
        uint64_t high = digits_load_eight(text) << 8 * (16 - length);
        uint64_t low = digits_load_eight(text + length - 8);
        *number = digits_value(high) * 100000000 + digits_value(low);
        return digits_are_valid(high) && digits_are_valid(low);
    }
    return false;
}

/* Zero has one digit. */
static inline int digits_count(uint64_t number)
{
    /* 1233 / 4096 is just under the logarithm of 2. */
    int estimate = (64 - __builtin_clzll(number | 1)) * 1233 >> 12;
    return estimate + ((number | 1) >= DIGIT_POWERS[estimate]);
}

/* The writers return the end of what they wrote. */
static inline char *digits_write_pair(char *text, uint64_t number)
{
    memcpy(text, DIGIT_PAIRS + 2 * number, 2);
    return text + 2;
}

/* The eight digits of a number below 10^8, all split at once. */
static inline uint64_t digits_spell_eight(uint64_t number)
{
    uint64_t quads = number / 10000 | number % 10000 << 32;
    uint64_t hundreds = quads * 10486 >> 20 & UINT64_C(0x0000007F0000007F);
    uint64_t pairs = hundreds | (quads - hundreds * 100) << 16;
    uint64_t tens = pairs * 103 >> 10 & UINT64_C(0x000F000F000F000F);
    return (tens | (pairs - tens * 10) << 8) | UINT64_C(0x3030303030303030);
}

/* Exactly `width` digits, which must be enough. */
static inline char *digits_write_padded(char *text, uint64_t number, int width)
{
    int left = width;
    for (; left >= 8; left -= 8) {
        uint64_t word = digits_spell_eight(number % 100000000);
        memcpy(text + left - 8, &word, sizeof word);
        number /= 100000000;
    }
    for (; left >= 2; left -= 2) {
        digits_write_pair(text + left - 2, number % 100);
        number /= 100;
    }
    if (left == 1) {
        text[0] = (char)('0' + number);
    }
    return text + width;
}

static inline char *digits_write(char *text, uint64_t number)
{
    return digits_write_padded(text, number, digits_count(number));
}

/* A point and up to six digits, without trailing zeros; nothing for zero. */
static inline char *digits_write_millionths(char *text, uint64_t millionths)
{
    if (millionths == 0) {
        return text;
    }
    *text = '.';
    char *end = digits_write_padded(text + 1, millionths, 6);
    while (end[-1] == '0') {
        end--;
    }
    return end;
}

static inline char *word_write(char *text, const char *word)
{
    while (*word != '\0') {
        *text++ = *word++;
    }
    return text;
}

#endif
