#include "base/memory.h"

#include <malloc.h>
#include <stdalign.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    HUGE_PAGE_BYTES = 2 << 20,
};

typedef struct BlockHeader {
    alignas(16) Memory *owner;
    size_t size;
} BlockHeader;

/*
 * Large state is touched at random. Huge pages spare it most page faults and TLB misses. The advice
 * covers the block's whole mapping, since one that is split can no longer grow in place.
 */
static void ask_for_huge_pages(char *block)
{
    size_t before = (uintptr_t)block % (size_t)getpagesize();
    madvise(block - before, before + malloc_usable_size(block), MADV_HUGEPAGE);
}

static void *resize_with_system(void *context, void *block, size_t size)
{
    (void)context;
    if (size == 0) {
        free(block);
        return NULL;
    }
    /* A block that grows leaves more unused, and a huge page would make that resident. */
    size_t least_size = (block == NULL ? 2 : 16) * (size_t)HUGE_PAGE_BYTES;
    block = realloc(block, size);
    if (block != NULL && size >= least_size) {
        ask_for_huge_pages(block);
    }
    return block;
}

Allocator allocator_of_system(void)
{
    return (Allocator){.resize = resize_with_system};
}

void memory_init_root(Memory *memory, Allocator allocator)
{
    memory->allocator = allocator;
    memory->parent = NULL;
    memory->large_values = NULL;
    atomic_init(&memory->used_bytes, 0);
}

void memory_init_child(Memory *memory, Memory *parent)
{
    memory_init_root(memory, parent->allocator);
    memory->parent = parent;
}

size_t memory_used_bytes(const Memory *memory)
{
    return atomic_load_explicit(&memory->used_bytes, memory_order_relaxed);
}

/* The difference wraps around when a block shrinks, which is just what unsigned addition needs. */
static void count_change(Memory *memory, size_t old_size, size_t new_size)
{
    for (; memory != NULL; memory = memory->parent) {
        atomic_fetch_add_explicit(&memory->used_bytes, new_size - old_size, memory_order_relaxed);
    }
}

void *memory_resize(Memory *memory, void *block, size_t size)
{
    if (size > PTRDIFF_MAX - sizeof(BlockHeader)) {
        return NULL;
    }
    BlockHeader *header = block == NULL ? NULL : (BlockHeader *)block - 1;
    Memory *owner = header == NULL ? memory : header->owner;
    size_t old_size = header == NULL ? 0 : header->size;

    header = owner->allocator.resize(owner->allocator.context, header, sizeof *header + size);
    if (header == NULL) {
        return NULL;
    }
    header->owner = owner;
    header->size = size;
    count_change(owner, old_size, size);
    return header + 1;
}

void *memory_allocate(Memory *memory, size_t size)
{
    return memory_resize(memory, NULL, size);
}

void *memory_allocate_zeroed(Memory *memory, size_t count, size_t size)
{
    size_t total;
    if (__builtin_mul_overflow(count, size, &total)) {
        return NULL;
    }
    void *block = memory_allocate(memory, total);
    if (block != NULL) {
        memset(block, 0, total);
    }
    return block;
}

void memory_free(void *block)
{
    if (block == NULL) {
        return;
    }
    BlockHeader *header = (BlockHeader *)block - 1;
    Allocator allocator = header->owner->allocator;
    count_change(header->owner, header->size, 0);
    allocator.resize(allocator.context, header, 0);
}

void memory_move(void *block, Memory *owner)
{
    BlockHeader *header = (BlockHeader *)block - 1;
    count_change(header->owner, header->size, 0);
    count_change(owner, 0, header->size);
    header->owner = owner;
}

void memory_move_child(Memory *child, Memory *parent)
{
    size_t bytes = memory_used_bytes(child);
    count_change(child->parent, bytes, 0);
    count_change(parent, 0, bytes);
    child->parent = parent;
}

char *memory_copy_text(Memory *memory, const char *text)
{
    size_t size = strlen(text) + 1;
    char *copy = memory_allocate(memory, size);
    if (copy != NULL) {
        memcpy(copy, text, size);
    }
    return copy;
}

bool memory_reserve(Memory *memory, void *array, size_t *capacity, size_t needed, size_t item_size)
{
    if (needed <= *capacity) {
        return true;
    }
    size_t grown = needed > *capacity * 2 ? needed : *capacity * 2;
    size_t size;
    if (__builtin_mul_overflow(grown, item_size, &size)) {
        return false;
    }
    void *items;
    memcpy(&items, array, sizeof items);
    items = memory_resize(memory, items, size);
    if (items == NULL) {
        return false;
    }
    memcpy(array, &items, sizeof items);
    *capacity = grown;
    return true;
}
