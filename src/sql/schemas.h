/*
 * The three schemas. All that a user makes is in `public`; the other two are built in.
 *
 * A relation in one of those keeps its schema in its name, as "pg_catalog.pg_class". A call keeps
 * it as its qualifier.
 */
#ifndef WEIR_SQL_SCHEMAS_H
#define WEIR_SQL_SCHEMAS_H

#include "sql/ast.h"

/* The one built-in stream. It is in pg_catalog, but always goes by this name. */
#define INCIDENTS_NAME "weir_incidents"

typedef enum Schema {
    SCHEMA_CATALOG,
    SCHEMA_INFORMATION,
    SCHEMA_PUBLIC,
    SCHEMA_COUNT,
} Schema;

const char *schema_name(Schema schema);

/* Takes a built-in schema and its dot off the name. Gives SCHEMA_PUBLIC if it has none. */
Schema schema_take_prefix(const char **name);

/* Wraps the SQL of something that is built in. It must last as long as its tree. */
Script system_script(const char *text);
bool script_is_system(const Script *script);

/* The offset of the token after the first AS from `offset` on, in a text that has been parsed. */
size_t sql_offset_after_as(const Script *script, size_t offset);

/* Whether a call means a built-in function even if a user has defined one of that name. */
bool call_is_built_in(const AstExpr *call);

#endif
