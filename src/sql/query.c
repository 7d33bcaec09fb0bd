/* Whole queries: WITH, set operations and ORDER BY, over SELECT, VALUES, TABLE and ISTREAM. */
#include "sql/grammar.h"

#include "sql/node.h"
#include "sql/parser.h"
#include "sql/unsupported.h"

bool parser_at_to_stream(const Parser *parser, AstQueryKind *kind)
{
    if (parser_at(parser, "ISTREAM (")) {
        *kind = AST_ISTREAM;
    } else if (parser_at(parser, "DSTREAM (")) {
        *kind = AST_DSTREAM;
    } else if (parser_at(parser, "RSTREAM (")) {
        *kind = AST_RSTREAM;
    } else {
        return false;
    }
    return true;
}

bool parser_at_query(const Parser *parser)
{
    static const char *const beginnings[] = {"SELECT", "WITH", "TABLE", "VALUES (", NULL};
    AstQueryKind kind;
    return parser_at_any(parser, beginnings) || parser_at_to_stream(parser, &kind);
}

static AstQuery *parse_parenthesized(Parser *parser)
{
    AstQuery *query = parser_expect(parser, "(") ? parse_query(parser) : NULL;
    if (query != NULL && !parser_expect(parser, ")")) {
        parser_hint(parser, "each \"(\" needs a \")\"");
        return NULL;
    }
    return query;
}

AstQuery *parse_to_stream(Parser *parser, AstQueryKind kind)
{
    Place place = parser_place(parser);
    parser_advance(parser);
    return node_query_over(parser, kind, place, parse_parenthesized(parser));
}

static bool parse_row(Parser *parser, AstQuery *values)
{
    Place place = parser_place(parser);
    AstExprs row = {0};
    if (!parser_expect(parser, "(") || !parse_expression_list(parser, &row) ||
        !parser_end_list(parser)) {
        return false;
    }
    if (values->row_count > 0 && row.count != values->rows[0].count) {
        error_at(parser->error, place, SQLSTATE_SYNTAX_ERROR,
                 "this row has %zu value%s, but the first has %zu", row.count,
                 row.count == 1 ? "" : "s", values->rows[0].count);
        return parser_hint(parser, "all rows have one length; write NULL for a missing value");
    }
    return arena_append(parser->arena, &values->rows, &values->row_count, &row, sizeof row);
}

static AstQuery *parse_values(Parser *parser)
{
    AstQuery *values = node_query(parser, AST_VALUES, parser_place(parser));
    parser_advance(parser);
    do {
        if (values == NULL || !parse_row(parser, values)) {
            parser_hint(parser, "the form is: VALUES (1, 'a'), (2, 'b')");
            return NULL;
        }
    } while (parser_accept(parser, ","));
    return values;
}

static AstQuery *parse_term(Parser *parser)
{
    AstQueryKind kind;
    if (parser_at(parser, "SELECT")) {
        return parse_select(parser);
    }
    if (parser_at(parser, "VALUES")) {
        return parse_values(parser);
    }
    if (parser_accept(parser, "TABLE")) {
        return parse_name_as_query(parser);
    }
    if (parser_at_to_stream(parser, &kind)) {
        return parse_to_stream(parser, kind);
    }
    if (parser_at(parser, "(")) {
        return parse_parenthesized(parser);
    }
    if (refuse_unsupported(parser, AT_QUERY)) {
        parser_expected(parser, "a query");
        parser_hint(parser, "a query starts with SELECT, VALUES or WITH: SELECT * FROM name");
    }
    return NULL;
}

/* Takes the operator. `length` counts those of a chain, each of which adds a level to the tree. */
static AstQuery *extend_chain(Parser *parser, AstQueryKind kind, AstQuery *left, size_t length)
{
    if (length == SQL_MAX_DEPTH) {
        parser_too_deep(parser->error, parser_place(parser));
        return NULL;
    }
    AstQuery *query = node_query_over(parser, kind, parser_place(parser), left);
    if (query != NULL) {
        parser_advance(parser);
        query->is_all = !parser_accept(parser, "DISTINCT") && parser_accept(parser, "ALL");
    }
    return query;
}

static AstQuery *parse_intersections(Parser *parser, AstQuery *first)
{
    AstQuery *query = first;
    for (size_t length = 1; query != NULL && parser_at(parser, "INTERSECT"); length++) {
        query = extend_chain(parser, AST_INTERSECT, query, length);
        if (query == NULL) {
            return NULL;
        }
        query->right = parse_term(parser);
        if (query->right == NULL) {
            return NULL;
        }
    }
    return query;
}

static AstQuery *parse_set_operations(Parser *parser, AstQuery *first)
{
    static const char *const operators[] = {"UNION", "EXCEPT", NULL};
    AstQuery *query = parse_intersections(parser, first);
    for (size_t length = 1; query != NULL && parser_at_any(parser, operators); length++) {
        AstQueryKind kind = parser_at(parser, "UNION") ? AST_UNION : AST_EXCEPT;
        query = extend_chain(parser, kind, query, length);
        if (query == NULL) {
            return NULL;
        }
        query->right = parse_intersections(parser, parse_term(parser));
        if (query->right == NULL) {
            return NULL;
        }
    }
    return query;
}

static bool parse_order_item(Parser *parser, AstOrder *order)
{
    order->expr = parse_expression(parser);
    if (order->expr == NULL) {
        return false;
    }
    if (parser_at(parser, "USING")) {
        return report_unsupported(parser, "ORDER BY with USING", "write ASC or DESC");
    }
    order->is_descending = !parser_accept(parser, "ASC") && parser_accept(parser, "DESC");
    order->nulls_first = order->is_descending;
    if (!parser_accept(parser, "NULLS")) {
        return true;
    }
    order->nulls_first = parser_accept(parser, "FIRST");
    return order->nulls_first || parser_accept(parser, "LAST") ||
           parser_expected(parser, "FIRST or LAST");
}

static bool parse_order_by(Parser *parser, AstQuery *outer)
{
    if (!parser_accept(parser, "ORDER")) {
        return true;
    }
    if (!parser_expect(parser, "BY")) {
        return false;
    }
    do {
        AstOrder order = {0};
        if (!parse_order_item(parser, &order) ||
            !arena_append(parser->arena, &outer->order, &outer->order_count, &order,
                          sizeof order)) {
            return false;
        }
    } while (parser_accept(parser, ","));
    return true;
}

static bool parse_with_item(Parser *parser, AstWith *with)
{
    if (!parser_take_name(parser, "a name for the query", &with->name) ||
        (parser_at(parser, "(") && !parser_take_column_names(parser, &with->column_aliases)) ||
        !parser_expect(parser, "AS")) {
        return false;
    }
    /* Advice to PostgreSQL's planner, which changes no answer. */
    if (!parser_accept(parser, "MATERIALIZED")) {
        parser_accept(parser, "NOT MATERIALIZED");
    }
    AstQueryKind kind;
    with->query = parser_at_to_stream(parser, &kind) ? parse_to_stream(parser, kind)
                                                     : parse_parenthesized(parser);
    return with->query != NULL;
}

static bool parse_with(Parser *parser, AstQuery *outer)
{
    if (parser_at(parser, "WITH RECURSIVE name")) {
        return report_unsupported(parser, "WITH RECURSIVE", NULL);
    }
    if (!parser_accept(parser, "WITH")) {
        return true;
    }
    do {
        AstWith with = {0};
        if (!parse_with_item(parser, &with) ||
            !arena_append(parser->arena, &outer->with, &outer->with_count, &with, sizeof with)) {
            return parser_hint(parser,
                               "the form is: WITH a AS (SELECT ...), b AS (...) SELECT ...");
        }
    } while (parser_accept(parser, ","));
    return true;
}

static bool has_outer_clauses(const AstQuery *query)
{
    return query->with_count > 0 || query->order_count > 0;
}

/* In SELECT ISTREAM(...), the operand's text starts before the operator's. */
static bool wraps_select_list(const AstQuery *query)
{
    bool is_to_stream = query->kind >= AST_ISTREAM && query->kind <= AST_RSTREAM;
    return is_to_stream && query->left->place.offset < query->place.offset;
}

/* Gives `body` the WITH and the ORDER BY that were gathered in `outer`. */
static AstQuery *attach_outer_clauses(Parser *parser, AstQuery *body, const AstQuery *outer)
{
    if (!has_outer_clauses(outer)) {
        return body;
    }
    AstQuery *query = body;
    AstQuery *ordered = wraps_select_list(body) ? body->left : body;
    if (has_outer_clauses(query) || has_outer_clauses(ordered)) {
        query = node_query_over(parser, AST_NESTED, body->place, body);
        ordered = query;
    }
    if (query != NULL) {
        query->with = outer->with;
        query->with_count = outer->with_count;
        ordered->order = outer->order;
        ordered->order_count = outer->order_count;
    }
    return query;
}

static AstQuery *parse_after_first_term(Parser *parser, AstQuery *first, AstQuery *outer)
{
    AstQuery *body = parse_set_operations(parser, first);
    if (body == NULL) {
        return NULL;
    }
    if (!parse_order_by(parser, outer)) {
        parser_hint(parser, "the form is: ORDER BY a, b DESC NULLS LAST");
        return NULL;
    }
    return refuse_unsupported(parser, AT_CLAUSE) ? attach_outer_clauses(parser, body, outer) : NULL;
}

AstQuery *parse_rest_of_query(Parser *parser, AstQuery *first)
{
    AstQuery outer = {0};
    return parse_after_first_term(parser, first, &outer);
}

AstQuery *parse_query(Parser *parser)
{
    if (!parser_descend(parser)) {
        return NULL;
    }
    AstQuery outer = {0};
    AstQuery *first = parse_with(parser, &outer) ? parse_term(parser) : NULL;
    AstQuery *query = parse_after_first_term(parser, first, &outer);
    parser->depth--;
    return query;
}
