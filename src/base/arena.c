#include "base/arena.h"

#include <stdalign.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum {
    FIRST_BLOCK_BYTES = 2048,
    LARGEST_DOUBLED_BLOCK_BYTES = 8 << 20,
};

struct ArenaBlock {
    ArenaBlock *next;
    size_t size;
    alignas(16) char bytes[];
};

void arena_init(Arena *arena, Memory *memory)
{
    *arena = (Arena){.memory = memory};
}

void arena_release(Arena *arena)
{
    while (arena->first != NULL) {
        ArenaBlock *next = arena->first->next;
        memory_free(arena->first);
        arena->first = next;
    }
    arena_clear(arena);
}

static size_t size_after(const ArenaBlock *block)
{
    if (block == NULL) {
        return FIRST_BLOCK_BYTES;
    }
    return block->size < LARGEST_DOUBLED_BLOCK_BYTES / 2 ? block->size * 2
                                                         : LARGEST_DOUBLED_BLOCK_BYTES;
}

void *arena_allocate_from_next_block(Arena *arena, size_t size)
{
    if (size > PTRDIFF_MAX) {
        return NULL;
    }
    size = (size + 15) & ~(size_t)15;
    ArenaBlock **link = arena->top.block == NULL ? &arena->first : &arena->top.block->next;
    ArenaBlock *block = *link;

    /* A kept block that is too small is replaced, so the chain cannot grow with each reuse. */
    if (block == NULL || block->size < size) {
        size_t usual_size = size_after(arena->top.block);
        size_t block_size = size > usual_size ? size : usual_size;
        ArenaBlock *fresh = memory_allocate(arena->memory, sizeof *fresh + block_size);
        if (fresh == NULL) {
            return NULL;
        }
        fresh->size = block_size;
        fresh->next = block == NULL ? NULL : block->next;
        memory_free(block);
        block = fresh;
        *link = block;
    }
    arena->top = (ArenaMark){block, block->bytes + size, block->bytes + block->size};
    return block->bytes;
}

void *arena_allocate_zeroed(Arena *arena, size_t count, size_t size)
{
    size_t total;
    if (__builtin_mul_overflow(count, size, &total)) {
        return NULL;
    }
    void *bytes = arena_allocate(arena, total);
    if (bytes != NULL) {
        memset(bytes, 0, total);
    }
    return bytes;
}

void *arena_copy(Arena *arena, const void *bytes, size_t size)
{
    void *copy = arena_allocate(arena, size);
    if (copy != NULL && size > 0) {
        memcpy(copy, bytes, size);
    }
    return copy;
}

char *arena_copy_text(Arena *arena, const char *text, size_t length)
{
    char *copy = arena_allocate(arena, length + 1);
    if (copy == NULL) {
        return NULL;
    }
    if (length > 0) {
        memcpy(copy, text, length);
    }
    copy[length] = '\0';
    return copy;
}

char *arena_format(Arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);

    char *text = length < 0 ? NULL : arena_allocate(arena, (size_t)length + 1);
    if (text != NULL) {
        va_start(arguments, format);
        vsnprintf(text, (size_t)length + 1, format, arguments);
        va_end(arguments);
    }
    return text;
}

bool arena_append(Arena *arena, void *array, size_t *count, const void *item, size_t item_size)
{
    char *items;
    memcpy(&items, array, sizeof items);

    /* The capacity is not stored: it is the count rounded up to a power of two. */
    bool is_full = (*count & (*count - 1)) == 0;
    if (is_full) {
        char *grown = arena_allocate(arena, (*count == 0 ? 1 : *count * 2) * item_size);
        if (grown == NULL) {
            return false;
        }
        if (*count > 0) {
            memcpy(grown, items, *count * item_size);
        }
        items = grown;
        memcpy(array, &items, sizeof items);
    }
    memcpy(items + *count * item_size, item, item_size);
    *count += 1;
    return true;
}
