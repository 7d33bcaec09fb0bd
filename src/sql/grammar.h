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
#define OBJECT_KINDS                                                                               \
    "STREAM, TABLE, VIEW, MATERIALIZED VIEW, INDEX, SINK, RULE, FUNCTION or AGGREGATE"
#define DEFAULT_HINT "DEFAULT stands alone, as a value in an INSERT's VALUES or after SET column ="

/* expression.c: operators */
AstExpr *parse_expression(Parser *parser);
AstExpr *parse_expression_before_in(Parser *parser);
bool parse_expression_list(Parser *parser, AstExprs *list);

/* operand.c: literals, columns and CASE */
AstExpr *parse_operand(Parser *parser);

/* parentheses.c */
AstExpr *parse_parenthesized_operand(Parser *parser);
AstExpr *parse_row_constructor(Parser *parser);
AstExpr *parse_exists(Parser *parser);
AstExpr *parse_array(Parser *parser);
AstExpr *parse_subscript(Parser *parser, Place place, AstExpr *array); /* from after "[" */
bool parse_query_or_list(Parser *parser, AstExpr *expr); /* into its query, or onto its operands */

/* call.c: functions, with and without keywords among their arguments */
bool parser_at_call(const Parser *parser);
AstExpr *parse_call(Parser *parser);

/* over.c */
AstOver *parse_over(Parser *parser); /* from after OVER */
bool parse_window_clause(Parser *parser, WrittenWindow **definitions);

/* Completes each OVER that was parsed since `parser->unresolved_windows` was `mark`. */
bool resolve_windows(Parser *parser, const WrittenWindow *mark, const WrittenWindow *definitions);

/* type_name.c */
bool parser_at_name_and_type(const Parser *parser); /* and not at a type alone */
bool refuse_dimensions(Parser *parser);
bool parse_type(Parser *parser, Type *type);
bool parser_at_typed_literal(const Parser *parser);
AstExpr *parse_typed_literal(Parser *parser);

/* duration.c */
bool parse_duration(Parser *parser, AstDuration *duration);
bool parse_positive_duration(Parser *parser, AstDuration *duration);
bool parse_epoch_unit(Parser *parser, int64_t *unit_ns);
bool token_is_time_unit(Token token);
bool parser_at_bare_interval(const Parser *parser);
AstExpr *parse_bare_interval(Parser *parser); /* 5 MINUTES, as a cast to INTERVAL */

/* window.c */
bool parser_at_window(const Parser *parser);
AstWindow *parse_window(Parser *parser);
bool parse_partition_by(Parser *parser, AstExprs *keys);

/* from.c */
AstFrom *parse_from_list(Parser *parser);
AstFrom *parse_more_from(Parser *parser, AstFrom *first, const char *separator);
AstFrom *parse_windowed_input(Parser *parser); /* the first argument of TUMBLE and its kin */
bool parser_at_join(const Parser *parser);
AstFrom *parse_next_join(Parser *parser, AstFrom *left);
AstQuery *parse_name_as_query(Parser *parser);
void skip_schema_of_call(Parser *parser); /* the "public." of public.f(x) */
bool parse_object_name(Parser *parser, const char *what, AstName *name);
bool parse_input_name(Parser *parser, AstName *name); /* or a 'file' */

/* from_suffix.c: aliases, windows, modes and samples */
bool parser_at_modes(const Parser *parser);
bool parser_at_from_suffix(const Parser *parser);
bool parse_from_suffixes(Parser *parser, AstFrom *from);
AstSample *parse_sample(Parser *parser);

/* from_function.c */
AstFrom *parse_from_function(Parser *parser);

/* group_by.c */
typedef struct KeyVisitor {
    bool (*visit)(Parser *parser, AstExpr *key, void *context); /* may take what follows the key */
    void *context;
} KeyVisitor;

bool parse_group_by(Parser *parser, AstSelect *select);
bool parse_group_keys(Parser *parser, AstSelect *select, KeyVisitor visitor); /* from BY */

/* select.c */
AstQuery *parse_select(Parser *parser);
bool parse_select_items(Parser *parser, AstSelectItem **items, size_t *count);
bool parse_quantifier(Parser *parser, AstSelect *select); /* ALL, DISTINCT, or nothing */
bool parse_label(Parser *parser, AstName *label);         /* [[AS] name] */
bool parse_condition(Parser *parser, const char *keyword, AstExpr **condition);

/* query_tail.c */
bool parser_at_alias(const Parser *parser); /* a name that starts no clause */
bool parse_direction(Parser *parser, AstOrder *order);
bool parse_order_by(Parser *parser, AstOrder **order, size_t *count);
bool parse_slice(Parser *parser, AstQuery *query);       /* LIMIT and its kin */
AstQuery *parse_timing(Parser *parser, AstQuery *query); /* any REFRESH EVERY, EMIT and FOR */
AstQuery *parse_query_tail(Parser *parser, AstQuery *body);

/* pipe.c */
AstQuery *parse_from_query(Parser *parser);
AstQuery *parse_steps(Parser *parser, AstQuery *first); /* just `first`, if no |> follows it */

/* loop.c */
AstQuery *parse_loop(Parser *parser, AstQuery *query); /* just `query`, if no loop follows it */

/* query.c: WITH, set operations, VALUES, ISTREAM and its kin */
typedef struct WithClause {
    AstWith *items;
    size_t count;
} WithClause;

bool parser_at_query(const Parser *parser); /* not counting one in parentheses */
AstQueryKind token_to_stream(Token token);  /* AST_SELECT unless it is ISTREAM or its kin */
AstQuery *parse_set_operator(Parser *parser, AstQuery *left);
bool parser_at_to_stream(const Parser *parser, AstQueryKind *kind);
AstQuery *parse_to_stream(Parser *parser, AstQueryKind kind);
AstExpr *parse_cell(Parser *parser);               /* an expression, or DEFAULT */
bool parse_cells(Parser *parser, AstExprs *cells); /* (a, b) */
bool parse_with(Parser *parser, WithClause *with);
AstQuery *attach_with(Parser *parser, AstQuery *query, WithClause with);
AstQuery *parse_query(Parser *parser);

/* Makes it the statement's, which is NULL after a failure, and notes where its text is. */
void parse_defining_query(Parser *parser, AstStatement *statement);

AstQuery *parse_query_under(Parser *parser, WithClause with); /* which may be parsed already */
AstQuery *parse_parenthesized_query(Parser *parser);
AstQuery *parse_rest_of_query(Parser *parser, AstQuery *first);

/* A statement's rule starts after its first keyword. */

/* parser.c: a statement inside another, which becomes its `inner` */
AstStatement *start_inner_statement(Parser *parser, AstStatement *outer);
bool finish_statement(Parser *parser, AstStatement *statement);  /* after its last token */
bool parse_inner_query(Parser *parser, AstStatement *outer);     /* or a SUBSCRIBE */
bool parse_inner_statement(Parser *parser, AstStatement *outer); /* those, or a write */

/* write.c */
bool parse_insert(Parser *parser, AstStatement *statement);
bool parse_update(Parser *parser, AstStatement *statement);
bool parse_delete(Parser *parser, AstStatement *statement);

/* create.c */
bool parse_create(Parser *parser, AstStatement *statement);
bool parse_if_not_exists(Parser *parser, AstStatement *statement);
bool parse_options(Parser *parser, AstOption **options, size_t *count); /* [WITH (a = 1)] */

/* create_rule.c: from after RULE or SINK */
bool parse_create_rule(Parser *parser, AstStatement *statement);
bool parse_create_sink(Parser *parser, AstStatement *statement);
bool parse_rule_name(Parser *parser, AstName *name); /* which may be C:2, as in dQUOB */

/* create_input.c: from after STREAM or TABLE */
bool parse_create_input(Parser *parser, AstStatement *statement);
bool parse_column_definition(Parser *parser, AstCreateInput *input); /* adds it to the columns */

/* create_function.c: from after FUNCTION or AGGREGATE */
bool parse_create_function(Parser *parser, AstStatement *statement);
bool parse_function_parameters(Parser *parser, AstFunction *function);

/* drop.c */
bool parse_drop(Parser *parser, AstStatement *statement);
bool parse_truncate(Parser *parser, AstStatement *statement);
bool accept_object_kind(Parser *parser, AstObjectKind *kind);
bool parse_name_of(Parser *parser, AstObjectKind kind, AstName *name);

/* alter.c */
bool parse_alter(Parser *parser, AstStatement *statement);

/* copy.c */
bool parse_copy(Parser *parser, AstStatement *statement);

/* declare.c: cursors and prepared statements */
bool parse_declare(Parser *parser, AstStatement *statement);
bool parse_fetch(Parser *parser, AstStatement *statement); /* and MOVE */
bool parse_close(Parser *parser, AstStatement *statement);
bool parse_prepare(Parser *parser, AstStatement *statement);
bool parse_execute(Parser *parser, AstStatement *statement);
bool parse_deallocate(Parser *parser, AstStatement *statement);
bool parse_discard(Parser *parser, AstStatement *statement);

/* set.c: the session's variables */
bool parse_set(Parser *parser, AstStatement *statement);
bool parse_show(Parser *parser, AstStatement *statement);              /* and RESET */
bool parse_transaction_modes(Parser *parser, AstStatement *statement); /* of BEGIN; maybe none */

/* survey.c: checks a finished tree's depth, and fills in what the statement mentions */
bool survey_statement(AstStatement *statement, Arena *arena, Error *error);

#endif
