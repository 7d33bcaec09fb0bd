/* The FROM clause: inputs, CONTINUE and joins. */
#include "sql/grammar.h"

#include <string.h>

#include "sql/mistakes.h"
#include "sql/node.h"
#include "sql/parser.h"
#include "sql/qualified.h"
#include "sql/unsupported.h"

static AstFrom *parse_joins(Parser *parser, AstFrom *first);
static AstFrom *parse_item(Parser *parser);

void skip_schema_of_call(Parser *parser)
{
    Parser ahead = *parser;
    if (parser_accept_schema(&ahead) != SCHEMA_COUNT && token_is(ahead.next, "(")) {
        parser_advance(&ahead);
        if (!parser_at_modes(&ahead)) {
            parser_accept_schema(parser);
        }
    }
}

bool parse_object_name(Parser *parser, const char *what, AstName *name)
{
    Place place = parser_place(parser);
    Schema schema = parser_accept_schema(parser);
    if (schema < SCHEMA_PUBLIC) {
        error_at(parser->error, place, SQLSTATE_WRONG_OBJECT_TYPE,
                 "the schema %s is built in, and can only be read", schema_name(schema));
        return parser_hint(parser, "your own objects are in public; leave the schema out");
    }
    return parser_at(parser, "name .") ? refuse_unknown_schema(parser)
                                       : parser_take_name(parser, what, name);
}

static bool parse_name_in_any_schema(Parser *parser, AstFrom *from)
{
    const char *what = "a stream, a table, a 'file' or a subquery";
    from->has_schema = token_is(parser->next, ".");
    if (!parser_at_schema(parser, SCHEMA_CATALOG) &&
        !parser_at_schema(parser, SCHEMA_INFORMATION)) {
        return refuse_path_without_quotes(parser) && parse_object_name(parser, what, &from->name);
    }
    Schema schema = parser_accept_schema(parser);
    AstName name;
    if (!parser_take_name(parser, what, &name)) {
        return false;
    }
    if (schema == SCHEMA_CATALOG && strcmp(name.text, INCIDENTS_NAME) == 0) {
        from->name = name;
        return true;
    }
    from->name = (AstName){arena_format(parser->arena, "%s.%s", schema_name(schema), name.text),
                           from->place};
    return from->name.text != NULL;
}

bool parse_input_name(Parser *parser, AstName *name)
{
    return parser_at(parser, "string") ? parser_take(parser, name)
                                       : parse_object_name(parser, "a stream", name);
}

static bool refuse_file_options(Parser *parser)
{
    if (!parser_at(parser, "WITH (")) {
        return true;
    }
    error_at(parser->error, parser_place(parser), SQLSTATE_SYNTAX_ERROR,
             "a file in a query takes no options");
    parser_hint(
        parser,
        "give them with --with NAME=VALUE, or write CREATE STREAM s FROM 'file' WITH (...)");
    return false;
}

static AstFrom *parse_name(Parser *parser)
{
    bool is_file = parser->token.kind == TOKEN_STRING;
    AstFrom *from =
        node_from(parser, is_file ? AST_FROM_FILE : AST_FROM_NAME, parser_place(parser));
    if (from == NULL) {
        return NULL;
    }
    if (is_file) {
        return parser_take(parser, &from->name) && refuse_file_options(parser) ? from : NULL;
    }
    return parse_name_in_any_schema(parser, from) ? from : NULL;
}

AstQuery *parse_name_as_query(Parser *parser)
{
    return node_select_all(parser, parse_name(parser));
}

static AstFrom *from_query(Parser *parser, Place place, AstQuery *query)
{
    AstFrom *from = query == NULL ? NULL : node_from(parser, AST_FROM_QUERY, place);
    if (from != NULL) {
        from->query = query;
    }
    return from;
}

static bool is_bare_query(const AstFrom *from)
{
    return from->kind == AST_FROM_QUERY && from->alias.text == NULL && from->window == NULL &&
           from->modes == NULL && from->sample == NULL && !from->is_lateral;
}

/*
 * "((" may start a join or a query. It is read as a join, and if that turns out to be a lone
 * subquery, the query goes on from there. Nothing is read twice.
 */
static AstFrom *parse_inside_parentheses(Parser *parser, Place opening)
{
    AstQueryKind kind;
    if (parser_at_query(parser) && !parser_at_to_stream(parser, &kind)) {
        return from_query(parser, opening, parse_query(parser));
    }
    AstFrom *from = parse_joins(parser, parse_item(parser));
    if (from != NULL && is_bare_query(from)) {
        return from_query(parser, opening, parse_rest_of_query(parser, from->query));
    }
    return from;
}

static AstFrom *parse_parenthesized(Parser *parser)
{
    Place opening = parser_place(parser);
    parser_advance(parser);
    AstFrom *from = parse_inside_parentheses(parser, opening);
    if (from != NULL && !parser_expect(parser, ")")) {
        parser_hint(parser, "each \"(\" needs a \")\"");
        return NULL;
    }
    return from;
}

static AstFrom *parse_stream_of(Parser *parser)
{
    AstFrom *from = node_from(parser, AST_FROM_STREAM, parser_place(parser));
    if (from == NULL) {
        return NULL;
    }
    parser_accept(parser, "STREAM (");
    bool is_name = !parser_at_query(parser) && !parser_at(parser, "(");
    from->query = is_name ? parse_name_as_query(parser) : parse_query(parser);
    if (from->query == NULL || !parser_expect(parser, ")")) {
        parser_hint(parser, "the forms are: STREAM(table) and STREAM(SELECT ...)");
        return NULL;
    }
    if (is_name) {
        from->name = from->query->select.from->name;
    }
    return from;
}

static AstFrom *parse_source(Parser *parser)
{
    Place place = parser_place(parser);
    AstQueryKind kind;
    if (parser_at_to_stream(parser, &kind)) {
        return from_query(parser, place, parse_to_stream(parser, kind));
    }
    if (parser_at(parser, "(")) {
        return parse_parenthesized(parser);
    }
    if (parser_at(parser, "STREAM (")) {
        return parse_stream_of(parser);
    }
    if (parser_at_query(parser)) {
        parser_fail(parser, "a subquery needs parentheses", "write FROM (SELECT ...)");
        return NULL;
    }
    if (!refuse_unsupported(parser, AT_FROM_ITEM)) {
        return NULL;
    }
    skip_schema_of_call(parser);
    /* PostgreSQL has a function for what is a system table here. */
    if (parser_at(parser, "PG_GET_KEYWORDS ( )")) {
        AstFrom *keywords = parse_name(parser);
        parser_accept(parser, "( )");
        return keywords;
    }
    if (!parser_at(parser, "name (") && !parser_at_session_value(parser)) {
        return parse_name(parser);
    }
    Parser ahead = *parser;
    parser_advance(&ahead);
    if (parser_at_modes(&ahead)) {
        return parse_name(parser);
    }
    return refuse_window_without_brackets(&ahead) ? parse_from_function(parser) : NULL;
}

static AstFrom *parse_lateral_source(Parser *parser)
{
    Place place = parser_place(parser);
    bool is_lateral = parser_accept(parser, "LATERAL");
    AstFrom *from = parse_source(parser);
    if (from == NULL || !is_lateral) {
        return from;
    }
    if (from->kind == AST_FROM_NAME || from->kind == AST_FROM_FILE || from->kind == AST_FROM_JOIN) {
        error_at(parser->error, place, SQLSTATE_SYNTAX_ERROR,
                 "LATERAL applies to a subquery or a function");
        parser_hint(parser, "write LATERAL (SELECT ...), or leave LATERAL out");
        return NULL;
    }
    from->is_lateral = true;
    return from;
}

AstFrom *parse_windowed_input(Parser *parser)
{
    Place place = parser_place(parser);
    AstQueryKind kind;
    if (parser_at_to_stream(parser, &kind)) {
        return from_query(parser, place, parse_to_stream(parser, kind));
    }
    if (parser_at(parser, "(")) {
        return from_query(parser, place, parse_parenthesized_query(parser));
    }
    if (parser_at(parser, "STREAM (")) {
        return parse_stream_of(parser);
    }
    parser_accept(parser, "TABLE");
    return parse_name(parser);
}

static AstFrom *parse_decorated_source(Parser *parser)
{
    AstFrom *from = parse_lateral_source(parser);
    if (from == NULL) {
        return NULL;
    }
    /* (a JOIN b) AS j, and (s AS a) AS b, hide the names inside just as a subquery does. */
    bool has_names_inside = from->kind == AST_FROM_JOIN || from->alias.text != NULL;
    if (has_names_inside && parser_at_from_suffix(parser)) {
        from = from_query(parser, from->place, node_select_all(parser, from));
    }
    return from != NULL && parse_from_suffixes(parser, from) ? from : NULL;
}

/* `length` counts the links of a chain, each of which adds a level to the tree. */
static AstFrom *extend_chain(Parser *parser, AstFromKind kind, AstFrom *left, size_t length)
{
    if (length == SQL_MAX_DEPTH) {
        parser_too_deep(parser->error, parser_place(parser));
        return NULL;
    }
    AstFrom *link = node_from(parser, kind, parser_place(parser));
    if (link != NULL) {
        link->left = left;
    }
    return link;
}

static AstFrom *parse_continuations(Parser *parser)
{
    AstFrom *from = parse_decorated_source(parser);
    for (size_t length = 1; from != NULL && parser_at(parser, "CONTINUE"); length++) {
        from = extend_chain(parser, AST_FROM_CONTINUE, from, length);
        if (from == NULL) {
            return NULL;
        }
        parser_advance(parser);
        from->right = parse_decorated_source(parser);
        if (from->right == NULL) {
            return NULL;
        }
    }
    return from;
}

static AstFrom *parse_item(Parser *parser)
{
    if (!parser_descend(parser)) {
        return NULL;
    }
    AstFrom *from = parse_continuations(parser);
    parser->depth--;
    return from;
}

bool parser_at_join(const Parser *parser)
{
    static const char *const beginnings[] = {"JOIN",  "INNER", "CROSS", "NATURAL", "LEFT",
                                             "RIGHT", "FULL",  "ASOF",  NULL};
    return parser_at_any(parser, beginnings);
}

static bool parse_join_condition(Parser *parser, AstFrom *join)
{
    if (parser_accept(parser, "ON")) {
        join->on = parse_expression(parser);
        return join->on != NULL;
    }
    if (parser_accept(parser, "USING")) {
        return parser_take_column_names(parser, &join->using_columns) &&
               (!parser_at(parser, "AS") ||
                report_unsupported(parser, "an alias after USING",
                                   "leave it out, and name the shared columns without a table"));
    }
    return parser_expected(parser, "ON or USING");
}

static AstJoinKind parse_join_kind(Parser *parser)
{
    static const char *const keywords[] = {
        [AST_LEFT] = "LEFT",
        [AST_RIGHT] = "RIGHT",
        [AST_FULL] = "FULL",
    };
    for (AstJoinKind kind = AST_LEFT; kind <= AST_FULL; kind++) {
        if (parser_accept(parser, keywords[kind])) {
            parser_accept(parser, "OUTER");
            return kind;
        }
    }
    parser_accept(parser, "INNER");
    return AST_INNER;
}

/* ASOF may stand before or after LEFT. */
static bool parse_join_words(Parser *parser, AstFrom *join)
{
    join->is_natural = parser_accept(parser, "NATURAL");
    join->is_asof = parser_accept(parser, "ASOF");
    join->join_kind = parse_join_kind(parser);
    join->is_asof = join->is_asof || parser_accept(parser, "ASOF");
    if (join->is_asof && (join->is_natural || join->join_kind > AST_LEFT)) {
        error_at(parser->error, join->place, SQLSTATE_SYNTAX_ERROR,
                 "an ASOF join cannot be NATURAL, RIGHT or FULL");
        return parser_hint(parser,
                           "the form is: a ASOF [LEFT] JOIN b ON a.k = b.k AND a.ts >= b.ts");
    }
    return true;
}

static bool parse_join(Parser *parser, AstFrom *join)
{
    bool is_cross = parser_accept(parser, "CROSS");
    if ((!is_cross && !parse_join_words(parser, join)) || !parser_expect(parser, "JOIN")) {
        return false;
    }
    join->right = parse_item(parser);
    if (is_cross || join->is_natural) {
        return join->right != NULL;
    }
    /* In "a JOIN b JOIN c ON x ON y", b and c are joined first. */
    if (join->right == NULL || !parser_descend(parser)) {
        return false;
    }
    join->right = parse_joins(parser, join->right);
    parser->depth--;
    return join->right != NULL && parse_join_condition(parser, join);
}

static AstFrom *add_join(Parser *parser, AstFrom *left, size_t length)
{
    AstFrom *join = extend_chain(parser, AST_FROM_JOIN, left, length);
    if (join == NULL || !parse_join(parser, join)) {
        parser_hint(parser, "the forms are: a [LEFT | RIGHT | FULL] JOIN b ON a.k = b.k, "
                            "a JOIN b USING (k), a NATURAL JOIN b, a CROSS JOIN b");
        return NULL;
    }
    return join;
}

AstFrom *parse_next_join(Parser *parser, AstFrom *left)
{
    return add_join(parser, left, 1);
}

static AstFrom *parse_joins(Parser *parser, AstFrom *first)
{
    AstFrom *from = first;
    for (size_t length = 1; from != NULL && parser_at_join(parser); length++) {
        from = add_join(parser, from, length);
    }
    return from != NULL && refuse_unsupported(parser, AT_CLAUSE) ? from : NULL;
}

AstFrom *parse_more_from(Parser *parser, AstFrom *first, const char *separator)
{
    AstFrom *from = first;
    for (size_t length = 1; from != NULL && parser_accept(parser, length == 1 ? separator : ",");
         length++) {
        from = extend_chain(parser, AST_FROM_JOIN, from, length);
        if (from == NULL) {
            return NULL;
        }
        from->right = parse_joins(parser, parse_item(parser));
        if (from->right == NULL) {
            return NULL;
        }
    }
    return from;
}

AstFrom *parse_from_list(Parser *parser)
{
    return parse_more_from(parser, parse_joins(parser, parse_item(parser)), ",");
}
