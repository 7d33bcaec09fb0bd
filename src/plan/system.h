/*
 * The relations that are built in, as the planner sees them. engine/system/ has their definitions.
 *
 * Each is SQL text that is parsed only when a statement names it. A view is bound in place, as a
 * user's is. A table is an input that the engine makes and fills for that one statement.
 */
#ifndef WEIR_PLAN_SYSTEM_H
#define WEIR_PLAN_SYSTEM_H

#include "plan/catalog.h"

typedef struct SystemRows SystemRows;

typedef struct SystemRelation {
    const char *name;               /* with its schema */
    const char *query;              /* of a view */
    const char *columns;            /* of a table, as in CREATE TABLE */
    bool (*fill)(SystemRows *rows); /* NULL for a table that is always empty */
} SystemRelation;

/* A name without a schema is looked for in pg_catalog. NULL if there is none. */
const SystemRelation *system_relation_find(const char *name);

/* As a CREATE statement. */
const AstStatement *system_relation_parse(const SystemRelation *relation, Arena *arena,
                                          Error *error);

/* The error for a statement that would change one. */
bool refuse_change_to_system(AstName name, Error *error);

#endif
