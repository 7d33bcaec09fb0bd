#include "scratch.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "random.h"

enum {
    CHUNK_BYTES = 1 << 18,
    ALIGNMENT = _Alignof(max_align_t)
};

typedef struct Chunk {
    struct Chunk *older;
    size_t used;
    size_t capacity;
    _Alignas(max_align_t) char bytes[];
} Chunk;

static Chunk *newest;

static void add_chunk(size_t capacity)
{
    Chunk *chunk = calloc(1, sizeof(Chunk) + capacity);
    if (chunk == NULL) {
        give_up("out of memory");
    }
    chunk->older = newest;
    chunk->capacity = capacity;
    newest = chunk;
}

void *allocate_scratch(size_t size)
{
    size = (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    if (newest == NULL || size > newest->capacity - newest->used) {
        add_chunk(size > CHUNK_BYTES ? size : CHUNK_BYTES);
    }
    void *block = newest->bytes + newest->used;
    newest->used += size;
    return block;
}

void clear_scratch(void)
{
    while (newest != NULL) {
        Chunk *older = newest->older;
        free(newest);
        newest = older;
    }
}

const char *text_of(const char *pattern, ...)
{
    va_list arguments;
    va_start(arguments, pattern);
    size_t size = (size_t)vsnprintf(NULL, 0, pattern, arguments) + 1;
    va_end(arguments);

    char *text = allocate_scratch(size);
    va_start(arguments, pattern);
    vsnprintf(text, size, pattern, arguments);
    va_end(arguments);
    return text;
}

const char *joined(const char *list, const char *separator, const char *item)
{
    if (list[0] == '\0' || item[0] == '\0') {
        separator = "";
    }
    return text_of("%s%s%s", list, separator, item);
}

void give_up(const char *reason)
{
    fprintf(stderr, "reference: seed %" PRIu64 ": %s\n", current_seed(), reason);
    exit(2);
}
