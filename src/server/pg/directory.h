/* Items in the order of their names. All zeros is an empty directory. */
#ifndef WEIR_SERVER_PG_DIRECTORY_H
#define WEIR_SERVER_PG_DIRECTORY_H

#include "base/memory.h"

typedef struct DirectoryEntry {
    const char *name; /* belongs to the item */
    void *item;
} DirectoryEntry;

typedef struct Directory {
    DirectoryEntry *entries;
    size_t count;
    size_t capacity;
} Directory;

/* NULL if there is none. */
void *directory_find(const Directory *directory, const char *name);

/* The name must be new. Returns false if memory ran out. */
bool directory_add(Directory *directory, Memory *memory, const char *name, void *item);

/* The name must be there. */
void directory_remove(Directory *directory, const char *name);

/* Leaves the items alone. */
void directory_release(Directory *directory);

#endif
