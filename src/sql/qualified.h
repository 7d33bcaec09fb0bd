/* Parsing names that have a schema. */
#ifndef WEIR_SQL_QUALIFIED_H
#define WEIR_SQL_QUALIFIED_H

#include "sql/cursor.h"
#include "sql/schemas.h"

/* Whether the schema's name and a dot are next. */
bool parser_at_schema(const Parser *parser, Schema schema);

/* Takes those. Gives SCHEMA_COUNT if no schema is next. */
Schema parser_accept_schema(Parser *parser);

bool refuse_unknown_schema(Parser *parser);

#endif
