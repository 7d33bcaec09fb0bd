/*
 * The system's relations and functions, as the planner sees them. engine/system/ defines them.
 *
 * Each is SQL text that is parsed only when a statement names it. A view or a function is bound in
 * place, as a user's is. A table is an input that the engine makes and fills for that one
 * statement. So nothing reads the catalog once a statement has been bound.
 */
#ifndef WEIR_PLAN_SYSTEM_H
#define WEIR_PLAN_SYSTEM_H

#include "data/type_alias.h"
#include "plan/catalog.h"
#include "sql/schemas.h"

/* The text must last as long as the tree. NULL gives NULL. */
const AstStatement *system_text_parse(const char *text, Arena *arena, Error *error);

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

typedef struct SystemFunction {
    const char *name;
    const char *parameters; /* their types, between commas */
    const char *result;
    const char *query; /* from after SELECT */
} SystemFunction;

/* Those of one name differ in their number of parameters. NULL if there is none. */
const SystemFunction *system_function_find(const char *name, size_t parameter_count);
const AstStatement *system_function_parse(const SystemFunction *function, Arena *arena,
                                          Error *error);

typedef struct ObjectName {
    int32_t oid;
    Schema schema;
    const char *name;
    const char *shown; /* as it would be written; NULL if this is only another name for it */
} ObjectName;

typedef struct ObjectNames {
    ObjectName *items;
    size_t count;
} ObjectNames;

/* All that such an alias can stand for, copied to the arena. */
bool system_list_names(const Catalog *catalog, TypeAlias alias, Arena *arena, ObjectNames *names);

#endif
