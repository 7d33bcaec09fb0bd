/*
 * Values as bytes that mean the same on any machine: what saved state is made of.
 *
 *   integer   zigzag, then 7 bits to a byte, lowest first
 *   value     1 for NULL; else 0, then integers, or for a string its length and its bytes
 */
#ifndef WEIR_DATA_ENCODING_H
#define WEIR_DATA_ENCODING_H

#include "base/buffer.h"
#include "data/value.h"

enum {
    INTEGER_MAX_BYTES = 10,
};

/* Returns the end of what it has written. */
static inline char *put_encoded_integer(char *bytes, int64_t integer)
{
    uint64_t rest = ((uint64_t)integer << 1) ^ (integer < 0 ? UINT64_MAX : 0);
    while (rest >= 0x80) {
        *bytes++ = (char)(rest | 0x80);
        rest >>= 7;
    }
    *bytes++ = (char)rest;
    return bytes;
}

void encode_integer(Buffer *buffer, int64_t integer);
void encode_wide_integer(Buffer *buffer, Int128 integer);
void encode_value(Buffer *buffer, Type type, const Value *value);
void encode_type(Buffer *buffer, Type type);

/* A failure is sticky: past it, everything decodes as zero. */
typedef struct Decoder {
    const char *next;
    const char *end;
    bool failed;
} Decoder;

static inline Decoder decoder_of(const char *bytes, size_t length)
{
    return (Decoder){.next = bytes, .end = bytes + length};
}

static inline bool decoder_has_more(const Decoder *decoder)
{
    return !decoder->failed && decoder->next < decoder->end;
}

int64_t decode_integer(Decoder *decoder);
Int128 decode_wide_integer(Decoder *decoder);

/* The next bytes, as they are; NULL if there are not so many. */
const char *decode_bytes(Decoder *decoder, size_t length);

/* A long string borrows the decoder's bytes. The first is for a value that is known not to be NULL.
 */
Datum decode_datum(Decoder *decoder, Type type);
Value decode_value(Decoder *decoder, Type type);
Type decode_type(Decoder *decoder);

#endif
