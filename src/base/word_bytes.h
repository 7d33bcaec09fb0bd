/* Eight bytes at a time, in a word. A byte is marked by its top bit. */
#ifndef WEIR_BASE_WORD_BYTES_H
#define WEIR_BASE_WORD_BYTES_H

#include <stdint.h>
#include <string.h>

/* Words are little-endian: the first byte is the lowest. */
static inline uint64_t load_word(const void *bytes)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

static inline uint64_t repeat_byte(unsigned char byte)
{
    return byte * UINT64_C(0x0101010101010101);
}

/* These two set a top bit exactly when the word has such a byte. The lowest mark is right. */
static inline uint64_t mark_below(uint64_t word, unsigned char limit)
{
    return (word - repeat_byte(limit)) & ~word & repeat_byte(0x80);
}

static inline uint64_t mark_equal(uint64_t word, unsigned char byte)
{
    return mark_below(word ^ repeat_byte(byte), 1);
}

/* This marks just the bytes that are equal. */
static inline uint64_t mark_each_equal(uint64_t word, char byte)
{
    uint64_t difference = word ^ repeat_byte((unsigned char)byte);
    return ~(((difference & repeat_byte(0x7F)) + repeat_byte(0x7F)) | difference) &
           repeat_byte(0x80);
}

static inline size_t count_marks(uint64_t marks)
{
    return (marks >> 7) * repeat_byte(1) >> 56;
}

#endif
