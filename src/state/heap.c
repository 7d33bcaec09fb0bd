#include "state/heap.h"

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

void *heap_allocate_large(Heap *heap, size_t size)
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

void heap_free_large(void *block)
{
    LargeBlock *large = (LargeBlock *)block - 1;
    *large->link = large->next;
    if (large->next != NULL) {
        large->next->link = large->link;
    }
    memory_free(large);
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
