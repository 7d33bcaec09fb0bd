/* SQL text to syntax trees, one statement at a time. */
#ifndef WEIR_SQL_PARSER_H
#define WEIR_SQL_PARSER_H

#include "base/arena.h"
#include "base/error.h"
#include "sql/ast.h"

enum {
    SQL_MAX_DEPTH = 200,           /* of any path down the tree, so that its readers may recurse */
    SQL_MAX_SET_OPERATIONS = 1000, /* that a path passes on their left, which add no depth */
};

/*
 * Parses the statement at `*offset` and moves past it and its semicolon. At the end of the script
 * `*statement` is NULL. The tree refers to `script`, which must outlive it.
 */
bool sql_parse_statement(const Script *script, size_t *offset, Arena *arena,
                         AstStatement **statement, Error *error);

/* Parses a whole text as a duration: "30 seconds", "30s", "1 hour", "5", "unbounded". */
bool sql_parse_duration(const char *text, Arena *arena, AstDuration *duration, Error *error);

/* The error for a chain longer than SQL_MAX_SET_OPERATIONS. */
bool report_long_chain(Error *error, Place place);

#endif
