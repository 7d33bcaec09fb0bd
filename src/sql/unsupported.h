/*
 * Syntax that is known but not yet implemented: refused by name, and never read as something else.
 */
#ifndef WEIR_SQL_UNSUPPORTED_H
#define WEIR_SQL_UNSUPPORTED_H

#include <stdbool.h>

#include "sql/cursor.h"

/* Where the parser stands. */
typedef enum Position {
    AT_STATEMENT,
    AT_CREATED_KIND, /* after CREATE [OR REPLACE] */
    AT_EXPLAINED,
    AT_COLUMN_DEFINITION,
    AT_COLUMN_CONSTRAINT,
    AT_INPUT_CLAUSE,
    AT_QUERY,
    AT_CLAUSE, /* where an alias, a join or the next clause could stand */
    AT_STEP,   /* after |> */
    AT_FROM_ITEM,
    AT_GROUP_BY,
    AT_OPERAND,
    AT_OPERATOR,
    AT_CALL_END,
    AT_TYPE,
    AT_DROPPED_KIND,
    AT_VIEW_END,
    AT_INDEX_END,
    AT_PARAMETER,
    AT_FUNCTION_CLAUSE,
    AT_CONFLICT_ACTION,
    AT_TRANSACTION_END,
} Position;

/* Fails if something that is not supported starts at the token. */
bool refuse_unsupported(Parser *parser, Position position);

/* Reports that `feature`, at the token, is not supported. Returns false. `hint` may be NULL. */
bool report_unsupported(Parser *parser, const char *feature, const char *hint);

/* Takes a COLLATE that changes nothing, and refuses any other. */
bool skip_collation(Parser *parser);

/* Refuses ".*" after a value. */
bool refuse_all_fields(Parser *parser);

#endif
