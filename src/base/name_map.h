/* Things found by their names, which the things themselves hold. Several may have one name. */
#ifndef WEIR_BASE_NAME_MAP_H
#define WEIR_BASE_NAME_MAP_H

#include <stdint.h>

#include "base/memory.h"

typedef struct NameSlot {
    uint64_t hash;
    void *item; /* NULL in an empty slot */
} NameSlot;

/* It starts zeroed. Open addressing, at most half full. */
typedef struct NameMap {
    NameSlot *slots;
    size_t slot_count;
    size_t count;
} NameMap;

void name_map_release(NameMap *map);

/* It cannot fail right after a removal. */
bool name_map_add(NameMap *map, const char *name, void *item, Memory *memory);

/* False if the item is not there. */
bool name_map_remove(NameMap *map, const char *name, const void *item);

typedef struct NameSearch {
    uint64_t hash;
    size_t step_count;
} NameSearch;

NameSearch name_search(const char *name);

/* The next item that may have the name, or NULL. */
void *name_map_next(const NameMap *map, NameSearch *search);

#endif
