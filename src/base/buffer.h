/*
 * A growing run of bytes.
 *
 * A failure to grow is sticky: later appends do nothing, so a writer checks `failed` once, at
 * its end.
 */
#ifndef WEIR_BASE_BUFFER_H
#define WEIR_BASE_BUFFER_H

#include <stdbool.h>
#include <stddef.h>

#include "base/memory.h"

typedef struct Buffer {
    Memory *memory;
    char *bytes;
    size_t length;
    size_t capacity;
    bool failed;
} Buffer;

void buffer_init(Buffer *buffer, Memory *memory);
void buffer_release(Buffer *buffer);

/* Empties the buffer and forgets a failure, but keeps its capacity. */
void buffer_clear(Buffer *buffer);

char *buffer_grow(Buffer *buffer, size_t size);

/* Room for `size` bytes at the end, or NULL. The caller adds what it wrote to `length`. */
static inline char *buffer_reserve(Buffer *buffer, size_t size)
{
    if (buffer->failed || size >= buffer->capacity - buffer->length) {
        return buffer_grow(buffer, size);
    }
    return buffer->bytes + buffer->length;
}

void buffer_append(Buffer *buffer, const void *bytes, size_t size);
void buffer_append_byte(Buffer *buffer, char byte);
void buffer_append_text(Buffer *buffer, const char *text);
void buffer_format(Buffer *buffer, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* The contents followed by a NUL, valid until the next change; NULL after a failure. */
const char *buffer_text(Buffer *buffer);

#endif
