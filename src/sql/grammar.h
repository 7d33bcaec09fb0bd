/*
 * The rules of the grammar, by file. A `parse_` function starts at the first token of its rule and
 * stops at the first one after it. It returns NULL or false on failure.
 */
#ifndef WEIR_SQL_GRAMMAR_H
#define WEIR_SQL_GRAMMAR_H

#include <stdbool.h>
#include <stdint.h>

#include "data/time.h"
#include "sql/ast.h"
#include "sql/cursor.h"

/* The most nanoseconds, ticks or rows in a length. */
#define LONGEST_LENGTH (TIME_LIMIT / 2)

#define SELECT_FORM "the form is: SELECT a, b FROM s WHERE ... GROUP BY ... HAVING ... ORDER BY ..."

/* expression.c: operators */
AstExpr *parse_expression(Parser *parser);
AstExpr *parse_expression_before_in(Parser *parser);
bool parse_expression_list(Parser *parser, AstExprs *list);

/* operand.c: literals, columns, CASE and parentheses */
AstExpr *parse_operand(Parser *parser);
bool refuse_subquery(Parser *parser);

/* call.c: functions, with and without keywords among their arguments */
bool parser_at_call(const Parser *parser);
AstExpr *parse_call(Parser *parser);

/* type_name.c */
bool parse_type(Parser *parser, Type *type);
bool parser_at_typed_literal(const Parser *parser);
AstExpr *parse_typed_literal(Parser *parser);

/* duration.c */
bool parse_duration(Parser *parser, AstDuration *duration);
bool parse_positive_duration(Parser *parser, AstDuration *duration);
bool parse_epoch_unit(Parser *parser, int64_t *unit_ns);
bool token_is_time_unit(Token token);

/* window.c */
bool parser_at_window(const Parser *parser);
AstWindow *parse_window(Parser *parser);

/* from.c */
AstFrom *parse_from_list(Parser *parser);
AstQuery *parse_name_as_query(Parser *parser);
bool parse_object_name(Parser *parser, const char *what, AstName *name);

/* select.c */
AstQuery *parse_select(Parser *parser);

/* query.c: WITH, set operations, ORDER BY, VALUES, ISTREAM and its kin */
bool parser_at_query(const Parser *parser); /* not counting one in parentheses */
bool parser_at_to_stream(const Parser *parser, AstQueryKind *kind);
AstQuery *parse_to_stream(Parser *parser, AstQueryKind kind);
AstQuery *parse_query(Parser *parser);
AstQuery *parse_rest_of_query(Parser *parser, AstQuery *first);

/* create.c: from after CREATE */
bool parse_create(Parser *parser, AstStatement *statement);

/* survey.c: checks a finished tree's depth, and fills in what the statement mentions */
bool survey_statement(AstStatement *statement, Arena *arena, Error *error);

#endif
