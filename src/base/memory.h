/*
 * Counted allocation.
 *
 * Every byte belongs to a Memory, and Memories form a tree: the engine at the root, a query or
 * an input below it. A block remembers its owner, so it is freed without naming one. Any thread
 * may allocate and free.
 *
 * Running out of memory is an ordinary failure: the function returns NULL or false and leaves
 * its Error, if it has one, untouched. The public API reads an empty Error as "out of memory".
 */
#ifndef WEIR_BASE_MEMORY_H
#define WEIR_BASE_MEMORY_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

/* Where bytes come from. `resize` acts as realloc, and frees when `size` is 0. */
typedef struct Allocator {
    void *(*resize)(void *context, void *block, size_t size);
    void *context;
} Allocator;

typedef struct Memory {
    Allocator allocator;
    struct Memory *parent;
    atomic_size_t used_bytes; /* its own and its descendants' */
    void *large_values;       /* of a root: see state/large_values.h */
} Memory;

Allocator allocator_of_system(void);

void memory_init_root(Memory *memory, Allocator allocator);
void memory_init_child(Memory *memory, Memory *parent);
size_t memory_used_bytes(const Memory *memory);

/* Blocks are aligned to 16 bytes. `memory_allocate` leaves the contents undefined. */
void *memory_allocate(Memory *memory, size_t size);
void *memory_allocate_zeroed(Memory *memory, size_t count, size_t size);

/* As realloc: `block` may be NULL, and is still valid after a failure. */
void *memory_resize(Memory *memory, void *block, size_t size);
void memory_free(void *block);

/* Counts the block against another Memory of the same tree. */
void memory_move(void *block, Memory *owner);

/* The same for a child, with all its blocks. */
void memory_move_child(Memory *child, Memory *parent);

char *memory_copy_text(Memory *memory, const char *text);

/*
 * Makes room for `needed` items in a growing array. `array` is the address of the array's
 * pointer, which may be NULL at first.
 */
bool memory_reserve(Memory *memory, void *array, size_t *capacity, size_t needed, size_t item_size);

#endif
