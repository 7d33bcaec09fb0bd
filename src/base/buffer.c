#include "base/buffer.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum {
    SMALLEST_CAPACITY = 64,
};

void buffer_init(Buffer *buffer, Memory *memory)
{
    *buffer = (Buffer){.memory = memory};
}

void buffer_release(Buffer *buffer)
{
    memory_free(buffer->bytes);
    buffer_init(buffer, buffer->memory);
}

void buffer_clear(Buffer *buffer)
{
    buffer->length = 0;
    buffer->failed = false;
}

char *buffer_grow(Buffer *buffer, size_t size)
{
    if (buffer->failed || size > PTRDIFF_MAX ||
        !memory_reserve(buffer->memory, &buffer->bytes, &buffer->capacity,
                        buffer->length + size + SMALLEST_CAPACITY, 1)) {
        buffer->failed = true;
        return NULL;
    }
    return buffer->bytes + buffer->length;
}

void buffer_append(Buffer *buffer, const void *bytes, size_t size)
{
    char *end = buffer_reserve(buffer, size);
    if (end != NULL && size > 0) {
        memcpy(end, bytes, size);
        buffer->length += size;
    }
}

void buffer_append_byte(Buffer *buffer, char byte)
{
    buffer_append(buffer, &byte, 1);
}

void buffer_append_text(Buffer *buffer, const char *text)
{
    buffer_append(buffer, text, strlen(text));
}

void buffer_format(Buffer *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);

    char *end = buffer_reserve(buffer, length < 0 ? SIZE_MAX : (size_t)length + 1);
    if (end != NULL) {
        va_start(arguments, format);
        vsnprintf(end, (size_t)length + 1, format, arguments);
        va_end(arguments);
        buffer->length += (size_t)length;
    }
}

const char *buffer_text(Buffer *buffer)
{
    char *end = buffer_reserve(buffer, 1);
    if (end == NULL) {
        return NULL;
    }
    *end = '\0';
    return buffer->bytes;
}
