/* All that PostgreSQL would call a relation: inputs, views and indexes, the system's too. */
#ifndef WEIR_ENGINE_SYSTEM_RELATIONS_H
#define WEIR_ENGINE_SYSTEM_RELATIONS_H

#include "engine/system/tables.h"

typedef struct Relation {
    int32_t oid;
    Schema schema;
    const char *name;
    AstObjectKind kind;
    const InputSchema *input;     /* that has its rows; of an index, those that are indexed */
    const Definition *definition; /* of a user's view, and of an index but for a primary key's */
    const SystemRelation *system;
    int32_t indexed_oid;
} Relation;

typedef struct Relations {
    Relation *items;
    size_t count;
} Relations;

/* The system's come first. The list borrows from the catalog. */
bool list_relations(const Catalog *catalog, Arena *arena, Relations *relations);

#endif
