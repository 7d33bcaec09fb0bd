#include "format/name_table.h"

#include <string.h>

#include "base/hash.h"
#include "base/loose_name.h"

enum {
    FIRST_CAPACITY = 16,
};

static size_t first_slot(const NameTable *table, const char *bytes, size_t length)
{
    return loose_name_hash(table->seed, bytes, length) & (table->capacity - 1);
}

static void insert(NameTable *table, Name name)
{
    size_t slot = first_slot(table, name.bytes, name.length);
    while (table->slots[slot].bytes != NULL) {
        slot = (slot + 1) & (table->capacity - 1);
    }
    table->slots[slot] = name;
    table->count++;
}

static bool grow(NameTable *table, Arena *arena)
{
    NameTable grown = {
        .capacity = table->capacity == 0 ? FIRST_CAPACITY : table->capacity * 2,
        .seed = hash_random_seed(),
    };
    grown.slots = arena_allocate_zeroed(arena, grown.capacity, sizeof *grown.slots);
    if (grown.slots == NULL) {
        return false;
    }
    for (size_t slot = 0; slot < table->capacity; slot++) {
        if (table->slots[slot].bytes != NULL) {
            insert(&grown, table->slots[slot]);
        }
    }
    *table = grown;
    return true;
}

bool name_table_add(NameTable *table, Name name, Arena *arena)
{
    if (table->count * 2 >= table->capacity && !grow(table, arena)) {
        return false;
    }
    insert(table, name);
    return true;
}

static bool is_better(NameMatch match, NameMatch best)
{
    if (!best.is_found) {
        return true;
    }
    return match.is_exact == best.is_exact ? match.index < best.index : match.is_exact;
}

NameMatch name_table_find(const NameTable *table, const char *bytes, size_t length)
{
    NameMatch best = {0};
    if (table->count == 0) {
        return best;
    }
    size_t slot = first_slot(table, bytes, length);
    for (; table->slots[slot].bytes != NULL; slot = (slot + 1) & (table->capacity - 1)) {
        const Name *name = &table->slots[slot];
        bool is_exact = name->length == length && memcmp(name->bytes, bytes, length) == 0;
        if (is_exact || loose_bytes_match(name->bytes, name->length, bytes, length)) {
            NameMatch match = {name->index, true, is_exact};
            best = is_better(match, best) ? match : best;
        }
    }
    return best;
}
