/*
 * Small blocks that come and go one at a time.
 *
 * They are cut from slabs, and a freed one waits on a list for the next block of its size. The
 * caller remembers each block's size, so there is no header. Large blocks go to the allocator.
 */
#ifndef WEIR_STATE_HEAP_H
#define WEIR_STATE_HEAP_H

#include "base/arena.h"
#include "state/large_values.h"

enum {
    HEAP_GRAIN_BYTES = 16,
    HEAP_SMALL_BYTES = 1024,
};

typedef struct FreeBlock {
    struct FreeBlock *next;
} FreeBlock;

typedef struct LargeBlock LargeBlock;
typedef struct RetiredString RetiredString;

typedef struct Heap {
    Arena slabs;
    FreeBlock *free_blocks[HEAP_SMALL_BYTES / HEAP_GRAIN_BYTES + 1];
    LargeBlock *large_blocks;
    RetiredString *retired;
    Holder *large_values;
} Heap;

void heap_init(Heap *heap, Memory *memory);
void heap_release(Heap *heap);

/* Frees every block, and keeps the slabs. */
void heap_clear(Heap *heap);

void *heap_allocate_large(Heap *heap, size_t size);
void heap_free_large(void *block);

static inline FreeBlock **heap_free_list(Heap *heap, size_t size)
{
    return &heap->free_blocks[(size + HEAP_GRAIN_BYTES - 1) / HEAP_GRAIN_BYTES];
}

/* `size` is not 0. */
static inline void *heap_allocate(Heap *heap, size_t size)
{
    if (size > HEAP_SMALL_BYTES) {
        return heap_allocate_large(heap, size);
    }
    FreeBlock **list = heap_free_list(heap, size);
    FreeBlock *block = *list;
    if (block == NULL) {
        return arena_allocate(&heap->slabs, size);
    }
    *list = block->next;
    __builtin_prefetch(block->next);
    return block;
}

static inline void heap_free(Heap *heap, void *block, size_t size)
{
    if (size > HEAP_SMALL_BYTES) {
        heap_free_large(block);
        return;
    }
    FreeBlock **list = heap_free_list(heap, size);
    FreeBlock *freed = block;
    freed->next = *list;
    *list = freed;
}

/* Gives a long string its own copy of its bytes, or a large one a hold on them; and frees that. */
bool heap_keep_string(Heap *heap, String *string);
void heap_free_string(Heap *heap, const String *string);

/*
 * For a string that may still be read: it is freed by the second of these, or else with the heap.
 */
void heap_retire_string(Heap *heap, const String *string);
void heap_free_retired(Heap *heap);

#endif
