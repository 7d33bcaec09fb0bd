/* What is kept on disk is written as little-endian words of 64 bits, and runs of bytes. */
#ifndef WEIR_BASE_WORDS_H
#define WEIR_BASE_WORDS_H

#include <stdint.h>

#include "base/buffer.h"

void words_put(Buffer *buffer, uint64_t word);

/* Its length, and then the bytes. */
void words_put_bytes(Buffer *buffer, const void *bytes, size_t length);

/* A failure is sticky: past the end everything reads as zero or empty. */
typedef struct WordReader {
    const char *bytes;
    size_t length; /* that is left */
    bool failed;
} WordReader;

uint64_t words_take(WordReader *reader);
const char *words_take_bytes(WordReader *reader, size_t *length);

/* A number of items that take `item_words` or more each. It fails if so many cannot follow. */
size_t words_take_count(WordReader *reader, size_t item_words);

/* Whether all was read, and no more. */
bool words_are_finished(const WordReader *reader);

#endif
