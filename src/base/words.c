#include "base/words.h"

#include <endian.h>
#include <string.h>

void words_put(Buffer *buffer, uint64_t word)
{
    uint64_t stored = htole64(word);
    buffer_append(buffer, &stored, sizeof stored);
}

void words_put_bytes(Buffer *buffer, const void *bytes, size_t length)
{
    words_put(buffer, length);
    buffer_append(buffer, bytes, length);
}

static const char *advance(WordReader *reader, uint64_t length)
{
    if (reader->failed || length > reader->length) {
        reader->failed = true;
        return NULL;
    }
    const char *start = reader->bytes;
    reader->bytes += length;
    reader->length -= length;
    return start;
}

uint64_t words_take(WordReader *reader)
{
    uint64_t stored = 0;
    const char *bytes = advance(reader, sizeof stored);
    if (bytes != NULL) {
        memcpy(&stored, bytes, sizeof stored);
    }
    return le64toh(stored);
}

const char *words_take_bytes(WordReader *reader, size_t *length)
{
    uint64_t stated = words_take(reader);
    const char *bytes = advance(reader, stated);
    *length = bytes != NULL ? stated : 0;
    return bytes != NULL ? bytes : "";
}

size_t words_take_count(WordReader *reader, size_t item_words)
{
    uint64_t count = words_take(reader);
    if (count > reader->length / sizeof(uint64_t) / item_words) {
        reader->failed = true;
        return 0;
    }
    return count;
}

bool words_are_finished(const WordReader *reader)
{
    return !reader->failed && reader->length == 0;
}
