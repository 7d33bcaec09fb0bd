#include "state/heap.h"

struct FreeBlock {
    FreeBlock *next;
};

struct LargeBlock {
    LargeBlock *next;
    LargeBlock **link; /* what points to this block */
};

struct RetiredString {
    RetiredString *next;
    String string;
};

void heap_init(Heap *heap, Memory *memory)
{
    *heap = (Heap){0};
    arena_init(&heap->slabs, memory);
}

void heap_clear(Heap *heap)
{
    while (heap->large_blocks != NULL) {
        LargeBlock *next = heap->large_blocks->next;
        memory_free(heap->large_blocks);
        heap->large_blocks = next;
    }
    memset(heap->free_blocks, 0, sizeof heap->free_blocks);
    heap->retired = NULL;
    holder_release(&heap->large_values);
    arena_clear(&heap->slabs);
}

void heap_release(Heap *heap)
{
    heap_clear(heap);
    arena_release(&heap->slabs);
}

static size_t size_class(size_t size)
{
    return (size + HEAP_GRAIN_BYTES - 1) / HEAP_GRAIN_BYTES;
}

static void *allocate_large(Heap *heap, size_t size)
{
    LargeBlock *block = memory_allocate(heap->slabs.memory, sizeof *block + size);
    if (block == NULL) {
        return NULL;
    }
    block->next = heap->large_blocks;
    block->link = &heap->large_blocks;
    if (block->next != NULL) {
        block->next->link = &block->next;
    }
    heap->large_blocks = block;
    return block + 1;
}

void *heap_allocate(Heap *heap, size_t size)
{
    if (size > HEAP_SMALL_BYTES) {
        return allocate_large(heap, size);
    }
    FreeBlock **list = &heap->free_blocks[size_class(size)];
    FreeBlock *block = *list;
    if (block == NULL) {
        return arena_allocate(&heap->slabs, size);
    }
    *list = block->next;
    return block;
}

void heap_free(Heap *heap, void *block, size_t size)
{
    if (size > HEAP_SMALL_BYTES) {
        LargeBlock *large = (LargeBlock *)block - 1;
        *large->link = large->next;
        if (large->next != NULL) {
            large->next->link = large->link;
        }
        memory_free(large);
        return;
    }
    FreeBlock **list = &heap->free_blocks[size_class(size)];
    FreeBlock *freed = block;
    freed->next = *list;
    *list = freed;
}

bool heap_keep_string(Heap *heap, String *string)
{
    if (string_is_inline(string)) {
        return true;
    }
    if (string_is_large(string)) {
        return holder_keep(&heap->large_values, heap->slabs.memory, string);
    }
    char *copy = heap_allocate(heap, string->length);
    if (copy == NULL) {
        return false;
    }
    string->pointer = memcpy(copy, string->pointer, string->length);
    return true;
}

void heap_free_string(Heap *heap, const String *string)
{
    if (string_is_large(string)) {
        holder_let_go(heap->large_values, string);
    } else if (!string_is_inline(string)) {
        heap_free(heap, (char *)string->pointer, string->length);
    }
}

void heap_retire_string(Heap *heap, const String *string)
{
    RetiredString *retired = string_is_inline(string) ? NULL : heap_allocate(heap, sizeof *retired);
    if (retired != NULL) {
        *retired = (RetiredString){heap->retired, *string};
        heap->retired = retired;
    }
}

void heap_free_retired(Heap *heap)
{
    while (heap->retired != NULL) {
        RetiredString *retired = heap->retired;
        heap->retired = retired->next;
        heap_free_string(heap, &retired->string);
        heap_free(heap, retired, sizeof *retired);
    }
}
