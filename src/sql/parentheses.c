/* Operands in brackets of either kind: subqueries, rows and arrays. */
#include "sql/grammar.h"

#include "sql/node.h"
#include "sql/unsupported.h"

/*
 * "((" may start an expression or a query. It is read as an expression, and if that turns out to be
 * a lone subquery, the query goes on from there.
 */
static bool parse_contents(Parser *parser, AstExpr *expr)
{
    if (parser_at_query(parser)) {
        expr->query = parse_query(parser);
        return expr->query != NULL;
    }
    AstExpr *first = parse_expression(parser);
    if (first != NULL && first->kind == AST_SUBQUERY && !parser_at(parser, ",")) {
        expr->query = parse_rest_of_query(parser, first->query);
        return expr->query != NULL;
    }
    return node_append(parser, &expr->operands, first) &&
           (!parser_accept(parser, ",") || parse_expression_list(parser, &expr->operands));
}

static void note_query_text(const Parser *parser, AstExpr *expr, const char *start)
{
    expr->query_text = start;
    expr->query_length = (size_t)(parser->previous.start + parser->previous.length - start);
}

static void parse_subquery(Parser *parser, AstExpr *expr)
{
    const char *start = parser->token.start;
    expr->query = parse_parenthesized_query(parser);
    note_query_text(parser, expr, start);
}

bool parse_query_or_list(Parser *parser, AstExpr *expr)
{
    const char *start = parser->token.start;
    if (expr == NULL || !parser_expect(parser, "(") || !parse_contents(parser, expr)) {
        return false;
    }
    note_query_text(parser, expr, start);
    return expr->query == NULL && expr->operands.count > 1 ? parser_end_list(parser)
                                                           : parser_expect(parser, ")");
}

static AstExpr *labelled_node(Parser *parser, AstExprKind kind, const char *label)
{
    AstExpr *expr = node_leaf(parser, kind, parser_place(parser), NULL);
    if (expr != NULL) {
        expr->label = label;
    }
    return expr;
}

AstExpr *parse_parenthesized_operand(Parser *parser)
{
    AstExpr *expr = labelled_node(parser, AST_ROW, "row");
    if (!parse_query_or_list(parser, expr)) {
        parser_hint(parser, "each \"(\" needs a \")\"");
        return NULL;
    }
    if (expr->query != NULL) {
        expr->kind = AST_SUBQUERY;
        expr->label = NULL;
    }
    return expr->operands.count == 1 ? expr->operands.items[0] : expr;
}

AstExpr *parse_row_constructor(Parser *parser)
{
    AstExpr *row = labelled_node(parser, AST_ROW, "row");
    if (row == NULL || !parser_expect(parser, "ROW (") ||
        (!parser_at(parser, ")") && !parse_expression_list(parser, &row->operands)) ||
        !parser_end_list(parser)) {
        parser_hint(parser, "the form is: ROW(a, b)");
        return NULL;
    }
    return row;
}

AstExpr *parse_exists(Parser *parser)
{
    AstExpr *exists = labelled_node(parser, AST_EXISTS, "exists");
    if (exists == NULL) {
        return NULL;
    }
    parser_advance(parser);
    parser->exists_start = parser->next.start;
    parse_subquery(parser, exists);
    return exists->query != NULL ? exists : NULL;
}

static bool parse_elements(Parser *parser, AstExpr *array)
{
    if (!parser_expect(parser, "[")) {
        return false;
    }
    if (parser_at(parser, "[")) {
        return refuse_dimensions(parser);
    }
    return (parser_at(parser, "]") || parse_expression_list(parser, &array->operands)) &&
           (parser_accept(parser, "]") || parser_expected(parser, "\",\" or \"]\""));
}

AstExpr *parse_array(Parser *parser)
{
    AstExpr *array = labelled_node(parser, AST_ARRAY, "array");
    if (array == NULL) {
        return NULL;
    }
    parser_advance(parser);
    if (parser_at(parser, "(")) {
        parse_subquery(parser, array);
        return array->query != NULL ? array : NULL;
    }
    if (!parse_elements(parser, array)) {
        parser_hint(parser, "the forms are: ARRAY[1, 2, 3] and ARRAY(SELECT a FROM t)");
        return NULL;
    }
    return array;
}

/* As in PostgreSQL, an element is called what its array is called. */
static const char *label_of(const AstExpr *array)
{
    while (array->label == NULL && array->kind == AST_CAST) {
        array = array->operands.items[0];
    }
    if (array->label != NULL) {
        return array->label;
    }
    return array->kind == AST_COLUMN || array->kind == AST_CALL ? array->text : "?column?";
}

static bool parse_bound(Parser *parser, AstExpr *call, const char *ending, const char *otherwise)
{
    AstExpr *bound = parser_at(parser, ending)
                         ? node_leaf(parser, AST_NUMBER, parser_place(parser), otherwise)
                         : parse_expression(parser);
    return node_append(parser, &call->operands, bound);
}

AstExpr *parse_subscript(Parser *parser, Place place, AstExpr *array)
{
    AstExpr *call = node_add(parser, node_leaf(parser, AST_CALL, place, "subscript"), array);
    if (call == NULL) {
        return NULL;
    }
    call->label = label_of(array);
    bool is_sound = parse_bound(parser, call, ":", "-2147483648");
    if (is_sound && parser_accept(parser, ":")) {
        call->text = "array_slice";
        is_sound = parse_bound(parser, call, "]", "2147483647");
    }
    if (!is_sound || !parser_expect(parser, "]")) {
        parser_hint(parser, "the forms are: array[1] and array[2:3]");
        return NULL;
    }
    return call;
}
