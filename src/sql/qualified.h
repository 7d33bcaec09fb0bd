/* Parsing what belongs to PostgreSQL's catalogs: names with a schema, their types and keywords. */
#ifndef WEIR_SQL_QUALIFIED_H
#define WEIR_SQL_QUALIFIED_H

#include "sql/cursor.h"
#include "sql/schemas.h"

/* Whether the schema's name and a dot are next. */
bool parser_at_schema(const Parser *parser, Schema schema);

/* Takes those. Gives SCHEMA_COUNT if no schema is next. */
Schema parser_accept_schema(Parser *parser);

bool refuse_unknown_schema(Parser *parser);

/* Takes a COLLATE of the default collation, or of "C" with its schema. */
void skip_qualified_collation(Parser *parser);

/* CURRENT_USER and its kin, which are calls without parentheses. */
bool parser_at_session_value(const Parser *parser);
AstExpr *parse_session_value(Parser *parser);

/* type_name.c. As `parse_type`, and with the types that only a value in a query can have. */
bool parse_cast_type(Parser *parser, Type *type);

#endif
