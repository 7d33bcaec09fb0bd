#include "base/name_map.h"

#include <string.h>

#include "base/hash.h"

enum {
    FIRST_SLOT_COUNT = 16,
};

void name_map_release(NameMap *map)
{
    memory_free(map->slots);
    *map = (NameMap){0};
}

NameSearch name_search(const char *name)
{
    return (NameSearch){.hash = hash_bytes(0, name, strlen(name))};
}

static NameSlot *slot_at(const NameMap *map, uint64_t place)
{
    return &map->slots[place & (map->slot_count - 1)];
}

static void place(NameMap *map, NameSlot slot)
{
    uint64_t at = slot.hash;
    while (slot_at(map, at)->item != NULL) {
        at++;
    }
    *slot_at(map, at) = slot;
}

static bool grow(NameMap *map, Memory *memory)
{
    size_t slot_count = map->slot_count == 0 ? FIRST_SLOT_COUNT : 2 * map->slot_count;
    NameMap grown = {memory_allocate_zeroed(memory, slot_count, sizeof(NameSlot)), slot_count,
                     map->count};
    if (grown.slots == NULL) {
        return false;
    }
    for (size_t i = 0; i < map->slot_count; i++) {
        if (map->slots[i].item != NULL) {
            place(&grown, map->slots[i]);
        }
    }
    memory_free(map->slots);
    *map = grown;
    return true;
}

bool name_map_add(NameMap *map, const char *name, void *item, Memory *memory)
{
    if (2 * (map->count + 1) > map->slot_count && !grow(map, memory)) {
        return false;
    }
    place(map, (NameSlot){name_search(name).hash, item});
    map->count++;
    return true;
}

void *name_map_next(const NameMap *map, NameSearch *search)
{
    while (map->count > 0) {
        const NameSlot *slot = slot_at(map, search->hash + search->step_count++);
        if (slot->item == NULL || slot->hash == search->hash) {
            return slot->item;
        }
    }
    return NULL;
}

/* The items that follow in its run are placed again, so that no search stops at the gap. */
bool name_map_remove(NameMap *map, const char *name, const void *item)
{
    NameSearch search = name_search(name);
    const void *found;
    do {
        found = name_map_next(map, &search);
    } while (found != NULL && found != item);
    if (found == NULL) {
        return false;
    }
    uint64_t at = search.hash + search.step_count - 1;
    slot_at(map, at)->item = NULL;
    map->count--;
    while (slot_at(map, ++at)->item != NULL) {
        NameSlot moved = *slot_at(map, at);
        slot_at(map, at)->item = NULL;
        place(map, moved);
    }
    return true;
}
