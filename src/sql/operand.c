/* What operators apply to: literals, parameters, columns and CASE. */
#include "sql/grammar.h"

#include "sql/keywords.h"
#include "sql/mistakes.h"
#include "sql/node.h"
#include "sql/qualified.h"
#include "sql/unsupported.h"

enum {
    MOST_PARAMETERS = 65535, /* as in PostgreSQL's protocol */
};

static AstExpr *take_leaf(Parser *parser, AstExprKind kind)
{
    AstName token;
    return parser_take(parser, &token) ? node_leaf(parser, kind, token.place, token.text) : NULL;
}

/* Otherwise 0x10 would be the number 0 with the alias x10. */
static bool refuse_letters_after_digits(Parser *parser)
{
    Token digits = parser->token;
    Token letters = parser->next;
    if (letters.kind != TOKEN_WORD || letters.start != token_end(digits)) {
        return true;
    }
    Excerpt both = excerpt_of(digits.start, digits.length + letters.length);
    error_at(parser->error, parser_place(parser), SQLSTATE_SYNTAX_ERROR,
             "\"%s\" is neither a number nor a name", both.text);
    if (token_is_time_unit(letters)) {
        return error_hint(parser->error, "in an expression, a duration is written INTERVAL '%s'",
                          both.text);
    }
    return parser_hint(parser, "a name that starts with a digit needs double quotes");
}

static AstExpr *parse_parameter(Parser *parser)
{
    Token token = parser->token;
    size_t number = 0;
    for (size_t i = 1; i < token.length && number <= MOST_PARAMETERS; i++) {
        number = number * 10 + (size_t)(token.start[i] - '0');
    }
    if (number == 0 || number > MOST_PARAMETERS) {
        error_at(parser->error, parser_place(parser), SQLSTATE_UNDEFINED_PARAMETER,
                 "there is no parameter %s", token_excerpt(token).text);
        error_hint(parser->error, "parameters run from $1 to $%d", MOST_PARAMETERS);
        return NULL;
    }
    AstExpr *expr = take_leaf(parser, AST_PARAMETER);
    if (expr != NULL) {
        expr->parameter = number;
    }
    return expr;
}

static AstExpr *parse_column(Parser *parser)
{
    if (parser_at(parser, "name . name .")) {
        parser_accept_schema(parser);
    }
    AstExpr *column = take_leaf(parser, AST_COLUMN);
    if (column == NULL || !parser_accept(parser, ".")) {
        return column;
    }
    if (parser_at(parser, "*")) {
        report_unsupported(
            parser, "name.* inside an expression",
            "name a column; to count a table's rows in an outer join, count its key");
        return NULL;
    }
    if (parser->token.kind != TOKEN_WORD && parser->token.kind != TOKEN_QUOTED_NAME) {
        parser_expected(parser, "a column name");
        parser_hint(parser, "write name.column; name.* stands only by itself in a select list");
        return NULL;
    }
    if (token_is(parser->next, "(")) {
        refuse_unknown_schema(parser);
        return NULL;
    }
    AstName name;
    if (!parser_take(parser, &name)) {
        return NULL;
    }
    column->qualifier = column->text;
    column->text = name.text;
    return column;
}

static bool parse_case_parts(Parser *parser, AstExpr *expr)
{
    if (!parser_at(parser, "WHEN")) {
        expr->subject = parse_expression(parser);
        if (expr->subject == NULL) {
            return false;
        }
    }
    AstExprs *parts = &expr->operands;
    do {
        if (!parser_expect(parser, "WHEN") ||
            !node_append(parser, parts, parse_expression(parser)) ||
            !parser_expect(parser, "THEN") ||
            !node_append(parser, parts, parse_expression(parser))) {
            return false;
        }
    } while (parser_at(parser, "WHEN"));

    AstExpr *otherwise = parser_accept(parser, "ELSE")
                             ? parse_expression(parser)
                             : node_leaf(parser, AST_NULL, parser_place(parser), NULL);
    return node_append(parser, parts, otherwise) && parser_expect(parser, "END");
}

static AstExpr *parse_case(Parser *parser)
{
    AstExpr *expr = node_leaf(parser, AST_CASE, parser_place(parser), NULL);
    parser_advance(parser);
    if (expr == NULL || !parse_case_parts(parser, expr)) {
        parser_hint(parser, "the form is: CASE [value] WHEN a THEN b ... [ELSE c] END");
        return NULL;
    }
    return expr;
}

static void report_missing_operand(Parser *parser)
{
    parser_expected(parser, "an expression");
    if (parser_at(parser, "?")) {
        parser_hint(parser, "parameters are written $1, $2, ...");
    } else if (parser_at(parser, "SELECT")) {
        parser_hint(parser, "a subquery needs parentheses of its own: (SELECT ...)");
    } else if (parser_at(parser, "DEFAULT")) {
        parser_hint(parser, DEFAULT_HINT);
    } else if (parser_at(parser, "ANY (") || parser_at(parser, "ALL (")) {
        parser_hint(parser, "ANY and ALL follow an operator: a = ANY (...)");
    } else if (token_is(parser->previous, "SELECT") && parser_at(parser, "FROM")) {
        parser_hint(parser, "name the columns, or write SELECT * for all of them");
    }
    hint_at_misspelled_name(parser);
}

static AstExpr *parse_named_operand(Parser *parser)
{
    if (!refuse_unsupported(parser, AT_OPERAND)) {
        return NULL;
    }
    if (parser_at(parser, "NULL")) {
        return take_leaf(parser, AST_NULL);
    }
    if (parser_at(parser, "TRUE") || parser_at(parser, "FALSE")) {
        return take_leaf(parser, AST_BOOLEAN);
    }
    if (parser_at(parser, "CASE")) {
        return parse_case(parser);
    }
    if (parser_at(parser, "ARRAY")) {
        return parse_array(parser);
    }
    if (parser_at(parser, "EXISTS (")) {
        return parse_exists(parser);
    }
    if (parser_at(parser, "ROW (")) {
        return parse_row_constructor(parser);
    }
    if (parser_at_typed_literal(parser)) {
        return parse_typed_literal(parser);
    }
    bool is_built_in = parser_at_schema(parser, SCHEMA_CATALOG);
    skip_schema_of_call(parser);
    if (parser_at_call(parser)) {
        AstExpr *call = parse_call(parser);
        if (call != NULL && is_built_in) {
            call->qualifier = schema_name(SCHEMA_CATALOG);
        }
        return call;
    }
    if (token_is_name(parser->token)) {
        return parse_column(parser);
    }
    report_missing_operand(parser);
    return NULL;
}

AstExpr *parse_operand(Parser *parser)
{
    switch (parser->token.kind) {
    case TOKEN_NUMBER:
        if (parser->is_in_loop && parser_at_bare_interval(parser)) {
            return parse_bare_interval(parser);
        }
        return refuse_letters_after_digits(parser) ? take_leaf(parser, AST_NUMBER) : NULL;
    case TOKEN_PARAMETER:
        return refuse_letters_after_digits(parser) ? parse_parameter(parser) : NULL;
    case TOKEN_STRING:
        return take_leaf(parser, AST_STRING);
    default:
        return parser_at(parser, "(") ? parse_parenthesized_operand(parser)
                                      : parse_named_operand(parser);
    }
}
