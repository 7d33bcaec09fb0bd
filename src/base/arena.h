/*
 * Memory that is freed by lifetime: all at once, or back to a mark.
 *
 * An arena keeps the blocks that it is rewound over, so one that is reused for each batch stops
 * calling the allocator after the first few. One thread uses it at a time.
 */
#ifndef WEIR_BASE_ARENA_H
#define WEIR_BASE_ARENA_H

#include <stddef.h>

#include "base/memory.h"

typedef struct ArenaBlock ArenaBlock;

typedef struct ArenaMark {
    ArenaBlock *block;
    char *next;
    char *end;
} ArenaMark;

typedef struct Arena {
    Memory *memory;
    ArenaBlock *first;
    ArenaMark top;
} Arena;

void arena_init(Arena *arena, Memory *memory);
void arena_release(Arena *arena);

void *arena_allocate_from_next_block(Arena *arena, size_t size);

/* Aligned to 16 bytes, with undefined contents. NULL only when memory has run out. */
static inline void *arena_allocate(Arena *arena, size_t size)
{
    if (size >= (size_t)(arena->top.end - arena->top.next)) {
        return arena_allocate_from_next_block(arena, size);
    }
    void *bytes = arena->top.next;
    arena->top.next += (size + 15) & ~(size_t)15;
    return bytes;
}

void *arena_allocate_zeroed(Arena *arena, size_t count, size_t size);
void *arena_copy(Arena *arena, const void *bytes, size_t size);

/* Both results end in a NUL. */
char *arena_copy_text(Arena *arena, const char *text, size_t length);
char *arena_format(Arena *arena, const char *format, ...) __attribute__((format(printf, 2, 3)));

/*
 * Appends `item` to an array that only this function has grown, and which starts as NULL with a
 * count of 0. `array` is the address of the array's pointer.
 */
bool arena_append(Arena *arena, void *array, size_t *count, const void *item, size_t item_size);

static inline ArenaMark arena_mark(const Arena *arena)
{
    return arena->top;
}

/* Takes back all that was allocated since the mark. */
static inline void arena_rewind(Arena *arena, ArenaMark mark)
{
    arena->top = mark;
}

static inline void arena_clear(Arena *arena)
{
    arena->top = (ArenaMark){0};
}

#endif
