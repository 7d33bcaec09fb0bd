/* CREATE: the choice of what, the clauses that several kinds share, and views and indexes. */
#include "sql/grammar.h"

#include "sql/unsupported.h"

enum {
    MOST_NAME_PARTS = 16,
};

bool parse_if_not_exists(Parser *parser, AstStatement *statement)
{
    if (statement->or_replace && parser_at(parser, "IF NOT EXISTS")) {
        return parser_fail(parser, "OR REPLACE and IF NOT EXISTS contradict each other",
                           "keep one");
    }
    statement->if_not_exists = parser_accept(parser, "IF NOT EXISTS");
    return true;
}

/* As in sasl.username. */
static bool parse_dotted_parts(Parser *parser, AstName *name)
{
    for (int count = 0;
         count < MOST_NAME_PARTS && parser_at(parser, ".") && parser->next.kind == TOKEN_WORD;
         count++) {
        AstName part;
        parser_advance(parser);
        if (!parser_take(parser, &part)) {
            return false;
        }
        name->text = arena_format(parser->arena, "%s.%s", name->text, part.text);
        if (name->text == NULL) {
            return false;
        }
    }
    return true;
}

static bool parse_option(Parser *parser, AstOption *option)
{
    if (parser->token.kind != TOKEN_WORD && parser->token.kind != TOKEN_QUOTED_NAME &&
        parser->token.kind != TOKEN_STRING) {
        return parser_expected(parser, "an option's name");
    }
    if (!parser_take(parser, &option->name) || !parse_dotted_parts(parser, &option->name) ||
        !parser_expect(parser, "=")) {
        return false;
    }
    if (parser->token.kind != TOKEN_STRING && parser->token.kind != TOKEN_NUMBER &&
        parser->token.kind != TOKEN_WORD) {
        return parser_expected(parser, "a 'string', a number or a word");
    }
    return parser_take(parser, &option->value);
}

bool parse_options(Parser *parser, AstOption **options, size_t *count)
{
    if (!parser_accept(parser, "WITH")) {
        return true;
    }
    bool is_sound = parser_expect(parser, "(");
    do {
        AstOption option;
        is_sound = is_sound && parse_option(parser, &option) &&
                   arena_append(parser->arena, options, count, &option, sizeof option);
    } while (is_sound && parser_accept(parser, ","));
    return (is_sound && parser_end_list(parser)) ||
           parser_hint(parser, "the form is: WITH (format = 'csv', header = true)");
}

static bool parse_view(Parser *parser, AstStatement *statement)
{
    if (statement->kind == AST_CREATE_MATERIALIZED_VIEW &&
        !parse_if_not_exists(parser, statement)) {
        return false;
    }
    if (!parse_object_name(parser, "a name", &statement->name) ||
        (parser_at(parser, "(") && !parser_take_column_names(parser, &statement->columns)) ||
        !parser_expect(parser, "AS")) {
        return parser_hint(
            parser, "the form is: CREATE [OR REPLACE] [MATERIALIZED] VIEW name AS SELECT ...");
    }
    parse_defining_query(parser, statement);
    if (statement->query == NULL) {
        return false;
    }
    if (statement->kind == AST_CREATE_VIEW && parser_at(parser, "WITH RESET")) {
        return parser_fail(parser, "a plain view has no state to reset",
                           "leave WITH RESET out, or write MATERIALIZED VIEW");
    }
    if (statement->kind == AST_CREATE_MATERIALIZED_VIEW && !parser_accept(parser, "WITH DATA")) {
        statement->resets = parser_accept(parser, "WITH RESET");
    }
    return refuse_unsupported(parser, AT_VIEW_END);
}

/* The direction is dropped: it changes no answer. */
static bool parse_index_column(Parser *parser, AstNames *columns)
{
    if (parser_at(parser, "(") || token_is(parser->next, "(")) {
        return report_unsupported(parser, "an index on an expression", "index a computed column");
    }
    AstName name;
    AstOrder direction;
    return parser_take_name(parser, "a column name", &name) &&
           parse_direction(parser, &direction) &&
           arena_append(parser->arena, &columns->items, &columns->count, &name, sizeof name);
}

static bool parse_index_method(Parser *parser)
{
    if (parser_accept(parser, "USING BTREE") || parser_accept(parser, "USING HASH") ||
        !parser_at(parser, "USING name")) {
        return true;
    }
    return report_unsupported(parser, "an index other than btree or hash", "leave USING out");
}

static bool parse_index(Parser *parser, AstStatement *statement)
{
    statement->if_not_exists = parser_accept(parser, "IF NOT EXISTS");
    if ((statement->if_not_exists || !parser_at(parser, "ON")) &&
        !parse_object_name(parser, "a name", &statement->name)) {
        return false;
    }
    AstName table;
    AstNames *objects = &statement->objects;
    if (!parser_expect(parser, "ON") || !parse_object_name(parser, "a table", &table) ||
        !arena_append(parser->arena, &objects->items, &objects->count, &table, sizeof table) ||
        !parse_index_method(parser) || !parser_expect(parser, "(")) {
        return false;
    }
    do {
        if (!parse_index_column(parser, &statement->columns)) {
            return false;
        }
    } while (parser_accept(parser, ","));
    return parser_end_list(parser) && refuse_unsupported(parser, AT_INDEX_END);
}

bool parse_create(Parser *parser, AstStatement *statement)
{
    statement->or_replace = parser_accept(parser, "OR REPLACE");
    if (parser_accept(parser, "VIEW")) {
        statement->kind = AST_CREATE_VIEW;
        return parse_view(parser, statement);
    }
    if (parser_accept(parser, "MATERIALIZED")) {
        statement->kind = AST_CREATE_MATERIALIZED_VIEW;
        return parser_expect(parser, "VIEW") && parse_view(parser, statement);
    }
    statement->function.is_aggregate = parser_accept(parser, "AGGREGATE");
    if (statement->function.is_aggregate || parser_accept(parser, "FUNCTION")) {
        statement->kind = AST_CREATE_FUNCTION;
        return parse_create_function(parser, statement);
    }
    if (parser_accept(parser, "SINK")) {
        statement->kind = AST_CREATE_SINK;
        return parse_create_sink(parser, statement);
    }
    if (parser_accept(parser, "RULE")) {
        statement->kind = AST_CREATE_RULE;
        return parse_create_rule(parser, statement);
    }
    if (!refuse_unsupported(parser, AT_CREATED_KIND)) {
        return false;
    }
    if (statement->or_replace) {
        parser_expected(parser, "VIEW, MATERIALIZED VIEW, SINK, RULE, FUNCTION or AGGREGATE");
        return parser_hint(parser,
                           "a stream, a table or an index cannot be replaced: DROP it first");
    }
    if (parser_accept(parser, "INDEX")) {
        statement->kind = AST_CREATE_INDEX;
        return parse_index(parser, statement);
    }
    statement->kind = AST_CREATE_INPUT;
    statement->input.is_table = parser_accept(parser, "TABLE");
    if (!statement->input.is_table && !parser_accept(parser, "STREAM")) {
        return parser_expected(parser, OBJECT_KINDS);
    }
    return parse_create_input(parser, statement);
}
