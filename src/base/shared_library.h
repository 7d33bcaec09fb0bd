/*
 * Libraries that are loaded when first needed, so that they cost nothing to those who do without.
 */
#ifndef WEIR_BASE_SHARED_LIBRARY_H
#define WEIR_BASE_SHARED_LIBRARY_H

#include <stdbool.h>
#include <stddef.h>

typedef struct LibrarySymbol {
    const char *name;
    void *slot; /* the address of a pointer to a function */
} LibrarySymbol;

typedef struct LoadResult {
    bool is_loaded;
    char failure[256];
} LoadResult;

/* Takes the first of `names`, which end in NULL, that has all the symbols. It is never unloaded. */
LoadResult shared_library_load(const char *const *names, const LibrarySymbol *symbols,
                               size_t symbol_count);

#endif
