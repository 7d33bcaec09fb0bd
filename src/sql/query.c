/* Whole queries: WITH and set operations, over SELECT, VALUES, TABLE and ISTREAM. */
#include "sql/grammar.h"

#include "sql/node.h"
#include "sql/parser.h"
#include "sql/unsupported.h"

AstQueryKind token_to_stream(Token token)
{
    static const char *const keywords[] = {
        [AST_ISTREAM] = "ISTREAM",
        [AST_DSTREAM] = "DSTREAM",
        [AST_RSTREAM] = "RSTREAM",
        [AST_EVER] = "EVER",
    };
    for (AstQueryKind kind = AST_ISTREAM; kind <= AST_EVER; kind++) {
        if (token_is(token, keywords[kind])) {
            return kind;
        }
    }
    return AST_SELECT;
}

bool parser_at_to_stream(const Parser *parser, AstQueryKind *kind)
{
    *kind = token_to_stream(parser->token);
    return *kind != AST_SELECT && token_is(parser->next, "(");
}

bool parser_at_query(const Parser *parser)
{
    static const char *const beginnings[] = {"SELECT", "FROM", "WITH", "TABLE", "VALUES (", NULL};
    AstQueryKind kind;
    return parser_at_any(parser, beginnings) || parser_at_to_stream(parser, &kind);
}

AstQuery *parse_parenthesized_query(Parser *parser)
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
    if (!parser_at(parser, "( name )")) {
        return node_query_over(parser, kind, place, parse_parenthesized_query(parser));
    }
    parser_advance(parser);
    AstQuery *all = parse_name_as_query(parser);
    parser_advance(parser);
    return node_query_over(parser, kind, place, all);
}

AstExpr *parse_cell(Parser *parser)
{
    Place place = parser_place(parser);
    return parser_accept(parser, "DEFAULT") ? node_leaf(parser, AST_DEFAULT, place, NULL)
                                            : parse_expression(parser);
}

bool parse_cells(Parser *parser, AstExprs *cells)
{
    if (!parser_expect(parser, "(")) {
        return false;
    }
    do {
        if (!node_append(parser, cells, parse_cell(parser))) {
            return false;
        }
    } while (parser_accept(parser, ","));
    return parser_end_list(parser);
}

static bool parse_row(Parser *parser, AstQuery *values)
{
    Place place = parser_place(parser);
    AstExprs row = {0};
    if (!parse_cells(parser, &row)) {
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
    if (parser_at(parser, "FROM")) {
        return parse_from_query(parser);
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
        return parse_parenthesized_query(parser);
    }
    if (refuse_unsupported(parser, AT_QUERY)) {
        parser_expected(parser, "a query");
        parser_hint(parser, "a query starts with SELECT, FROM, VALUES or WITH: SELECT * FROM name");
    }
    return NULL;
}

bool report_long_chain(Error *error, Place place)
{
    error_at(error, place, SQLSTATE_TOO_COMPLEX, "more than %d set operations are chained",
             SQL_MAX_SET_OPERATIONS);
    return error_hint(error,
                      "write constant rows as VALUES, or put groups of the queries in parentheses");
}

AstQuery *parse_set_operator(Parser *parser, AstQuery *left)
{
    AstQueryKind kind = parser_at(parser, "UNION") ? AST_UNION : AST_EXCEPT;
    kind = parser_at(parser, "INTERSECT") ? AST_INTERSECT : kind;
    AstQuery *query = node_query_over(parser, kind, parser_place(parser), left);
    if (query != NULL) {
        parser_advance(parser);
        query->is_all = !parser_accept(parser, "DISTINCT") && parser_accept(parser, "ALL");
    }
    return query;
}

/* Takes the operator. `length` counts those of a chain, each of which adds a level to the tree. */
static AstQuery *extend_chain(Parser *parser, AstQuery *left, size_t length)
{
    if (length > SQL_MAX_SET_OPERATIONS) {
        report_long_chain(parser->error, parser_place(parser));
        return NULL;
    }
    return parse_set_operator(parser, left);
}

static AstQuery *parse_intersections(Parser *parser, AstQuery *first)
{
    AstQuery *query = first;
    for (size_t length = 1; query != NULL && parser_at(parser, "INTERSECT"); length++) {
        query = extend_chain(parser, query, length);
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
        query = extend_chain(parser, query, length);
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
                                                     : parse_parenthesized_query(parser);
    return with->query != NULL;
}

bool parse_with(Parser *parser, WithClause *with)
{
    bool is_recursive = parser_at(parser, "WITH RECURSIVE name");
    if (!parser_accept(parser, is_recursive ? "WITH RECURSIVE" : "WITH")) {
        return true;
    }
    do {
        AstWith item = {0};
        if (!parse_with_item(parser, &item) ||
            !arena_append(parser->arena, &with->items, &with->count, &item, sizeof item)) {
            return parser_hint(parser,
                               "the form is: WITH a AS (SELECT ...), b AS (...) SELECT ...");
        }
    } while (parser_accept(parser, ","));
    for (size_t i = 0; is_recursive && i < with->count; i++) {
        with->items[i].recursive_count = with->count;
    }
    return true;
}

AstQuery *attach_with(Parser *parser, AstQuery *query, WithClause with)
{
    if (query == NULL || with.count == 0) {
        return query;
    }
    AstQuery *owner = query;
    if (query->with_count > 0) {
        owner = node_query_over(parser, AST_NESTED, query->place, query);
    }
    if (owner != NULL) {
        owner->with = with.items;
        owner->with_count = with.count;
    }
    return owner;
}

/* Clauses that follow a query in parentheses may be merged into it. */
static AstQuery *parse_body(Parser *parser, AstQuery *first)
{
    AstQuery *body = parse_set_operations(parser, first);
    if (body != NULL) {
        body->start = 0;
        body->end = 0;
    }
    return body;
}

AstQuery *parse_rest_of_query(Parser *parser, AstQuery *first)
{
    AstQuery *body = parse_body(parser, first);
    return body == NULL ? NULL : parse_steps(parser, parse_query_tail(parser, body));
}

static AstQuery *parse_after_with(Parser *parser, WithClause with)
{
    bool starts_with_select = parser_at(parser, "SELECT");
    AstQuery *first = parse_term(parser);
    AstQuery *body = parse_body(parser, first);
    if (body == NULL) {
        return NULL;
    }
    /* In SELECT ISTREAM(...), the clauses that follow belong inside the operator. */
    if (starts_with_select && body == first && body->kind != AST_SELECT) {
        body->left = parse_query_tail(parser, body->left);
        return body->left == NULL ? NULL : attach_with(parser, parse_steps(parser, body), with);
    }
    /* An ORDER BY is not buried under the node that a second WITH needs. */
    if (with.count > 0 && body->with_count > 0 && parser_at(parser, "ORDER")) {
        body = node_query_over(parser, AST_NESTED, body->place, body);
    }
    AstQuery *query = body == NULL ? NULL : parse_query_tail(parser, body);
    return attach_with(parser, parse_steps(parser, query), with);
}

AstQuery *parse_query_under(Parser *parser, WithClause with)
{
    if (!parser_descend(parser)) {
        return NULL;
    }
    size_t start = parser_place(parser).offset;
    bool has_with = with.count > 0 || parse_with(parser, &with);
    AstQuery *query = has_with ? parse_after_with(parser, with) : NULL;
    if (query != NULL && with.count == 0 && parser->script != NULL) {
        query->start = start;
        query->end = (size_t)(token_end(parser->previous) - parser->script->bytes);
    }
    parser->depth--;
    return query;
}

AstQuery *parse_query(Parser *parser)
{
    return parse_query_under(parser, (WithClause){0});
}

void parse_defining_query(Parser *parser, AstStatement *statement)
{
    statement->query_start = parser_place(parser).offset;
    statement->query = parse_query(parser);
    if (statement->query != NULL && parser->script != NULL) {
        statement->query_end = (size_t)(token_end(parser->previous) - parser->script->bytes);
    }
}
