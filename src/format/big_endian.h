/* Integers with their most significant byte first, as PostgreSQL sends them. */
#ifndef WEIR_FORMAT_BIG_ENDIAN_H
#define WEIR_FORMAT_BIG_ENDIAN_H

#include <stdint.h>

#include "base/buffer.h"

/* `size` is from 1 to 8. */
static inline uint64_t big_endian_read_unsigned(const char *bytes, size_t size)
{
    uint64_t number = 0;
    for (size_t i = 0; i < size; i++) {
        number = number << 8 | (uint8_t)bytes[i];
    }
    return number;
}

static inline int64_t big_endian_read(const char *bytes, size_t size)
{
    uint64_t number = big_endian_read_unsigned(bytes, size);
    bool lacks_sign_bits = size < 8 && (int8_t)bytes[0] < 0;
    return (int64_t)(lacks_sign_bits ? number | UINT64_MAX << 8 * size : number);
}

static inline void big_endian_write(char *bytes, int64_t number, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        bytes[i] = (char)((uint64_t)number >> 8 * (size - 1 - i));
    }
}

static inline void big_endian_append(Buffer *buffer, int64_t number, size_t size)
{
    char *bytes = buffer_reserve(buffer, size);
    if (bytes != NULL) {
        big_endian_write(bytes, number, size);
        buffer->length += size;
    }
}

#endif
