/* Finds names that match loosely, but prefers one that is spelled exactly. */
#ifndef WEIR_FORMAT_NAME_TABLE_H
#define WEIR_FORMAT_NAME_TABLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/arena.h"

typedef struct Name {
    const char *bytes; /* borrowed; NULL in an empty slot */
    size_t length;
    size_t index;
} Name;

/* All zeros is an empty table. */
typedef struct NameTable {
    Name *slots;
    size_t capacity;
    size_t count;
    uint64_t seed;
} NameTable;

typedef struct NameMatch {
    size_t index;
    bool is_found;
    bool is_exact;
} NameMatch;

bool name_table_add(NameTable *table, Name name, Arena *arena);

/* Among names that match equally well, the one with the lowest index. */
NameMatch name_table_find(const NameTable *table, const char *bytes, size_t length);

#endif
