/* The entry points, and the statements that are a line or two of grammar. */
#include "sql/parser.h"

#include <string.h>

#include "sql/grammar.h"
#include "sql/unsupported.h"

static bool parse_subscribed(Parser *parser, AstStatement *statement)
{
    if (parser_at_query(parser) || !parser_at(parser, "name") || token_is(parser->next, "(")) {
        statement->query = parse_query(parser);
    } else {
        AstQuery *all = parse_name_as_query(parser);
        statement->query = all == NULL ? NULL : parse_rest_of_query(parser, all);
    }
    return statement->query != NULL;
}

static bool parse_plain_query(Parser *parser, AstStatement *statement)
{
    statement->query = parse_query(parser);
    return statement->query != NULL;
}

static bool parse_explain(Parser *parser, AstStatement *statement)
{
    if (parser_accept(parser, "SUBSCRIBE")) {
        return parse_subscribed(parser, statement);
    }
    return refuse_unsupported(parser, AT_EXPLAINED) && parse_plain_query(parser, statement);
}

static bool at_column_list(const Parser *parser)
{
    Parser inside = *parser;
    return parser_accept(&inside, "(") && !parser_at(&inside, "(") && !parser_at_query(&inside);
}

static bool parse_insert(Parser *parser, AstStatement *statement)
{
    return parser_expect(parser, "INTO") &&
           parse_object_name(parser, "a stream or a table", &statement->name) &&
           (!at_column_list(parser) || parser_take_column_names(parser, &statement->columns)) &&
           parse_plain_query(parser, statement);
}

static bool parse_heartbeat(Parser *parser, AstStatement *statement)
{
    if (!parse_object_name(parser, "a stream or a table", &statement->name) ||
        !parser_expect(parser, "AT")) {
        return false;
    }
    statement->time = parse_expression(parser);
    return statement->time != NULL;
}

/* `parse` starts after the keyword. */
typedef struct StatementRule {
    const char *keyword;
    AstStatementKind kind;
    bool (*parse)(Parser *parser, AstStatement *statement);
} StatementRule;

static const StatementRule rules[] = {
    {"CREATE", AST_CREATE_INPUT, parse_create},     {"EXPLAIN", AST_EXPLAIN, parse_explain},
    {"HEARTBEAT", AST_HEARTBEAT, parse_heartbeat},  {"INSERT", AST_INSERT, parse_insert},
    {"SUBSCRIBE", AST_SUBSCRIBE, parse_subscribed},
};

static const StatementRule *rule_at(const Parser *parser)
{
    for (size_t i = 0; i < sizeof rules / sizeof rules[0]; i++) {
        if (parser_at(parser, rules[i].keyword)) {
            return &rules[i];
        }
    }
    return NULL;
}

static bool parse_body(Parser *parser, AstStatement *statement)
{
    const StatementRule *rule = rule_at(parser);
    if (rule != NULL) {
        statement->kind = rule->kind;
        parser_advance(parser);
        return rule->parse(parser, statement);
    }
    if (parser_at_query(parser) || parser_at(parser, "(") || parser_at(parser, "VALUES")) {
        statement->kind = AST_QUERY;
        return parse_plain_query(parser, statement);
    }
    if (refuse_unsupported(parser, AT_STATEMENT) && refuse_unsupported(parser, AT_QUERY)) {
        parser_expected(parser, "a statement");
    }
    return parser_hint(parser, "a statement is a query, or starts with CREATE, INSERT, HEARTBEAT, "
                               "SUBSCRIBE or EXPLAIN");
}

static bool check_end(Parser *parser)
{
    if (parser->token.kind == TOKEN_END || parser_at(parser, ";")) {
        return true;
    }
    parser_expected(parser, "the end of the statement");
    if (rule_at(parser) != NULL || parser_at(parser, "SELECT")) {
        return parser_hint(parser, "put a semicolon between two statements");
    }
    return parser_at(parser, ")") && parser_hint(parser, "this \")\" has no \"(\"");
}

static const char *form_of(AstStatementKind kind)
{
    switch (kind) {
    case AST_CREATE_INPUT:
        return "the form is: CREATE STREAM name (columns) [TIME BY column [IN SECONDS] "
               "[LATENESS d | SLACK n] [PER (columns)] [IDLE TIMEOUT d]] [FROM 'path' [WITH "
               "(...)]]";
    case AST_INSERT:
        return "the form is: INSERT INTO name [(columns)] VALUES (1, 'a'), or a query for VALUES";
    case AST_HEARTBEAT:
        return "the form is: HEARTBEAT name AT time";
    default:
        return SELECT_FORM;
    }
}

bool sql_parse_statement(const Script *script, size_t *offset, Arena *arena,
                         AstStatement **statement, Error *error)
{
    Parser parser = {.script = script, .arena = arena, .error = error};
    parser_start(&parser, script->bytes + *offset, script->bytes + script->length);
    while (parser_at(&parser, ";")) {
        parser_advance(&parser);
    }
    *statement = NULL;
    if (parser.token.kind == TOKEN_END) {
        *offset = script->length;
        return true;
    }
    AstStatement *parsed = arena_allocate(arena, sizeof *parsed);
    if (parsed == NULL) {
        return false;
    }
    *parsed = (AstStatement){.place = parser_place(&parser)};
    if (!parse_body(&parser, parsed) || !check_end(&parser)) {
        return parser_hint(&parser, form_of(parsed->kind));
    }
    parsed->end = (size_t)(token_end(parser.previous) - script->bytes);
    if (!survey_statement(parsed, arena, error)) {
        return false;
    }
    *offset = (size_t)(token_end(parser.token) - script->bytes);
    *statement = parsed;
    return true;
}

bool sql_parse_duration(const char *text, Arena *arena, AstDuration *duration, Error *error)
{
    Parser parser = {.arena = arena, .error = error};
    parser_start(&parser, text, text + strlen(text));
    if (!parse_duration(&parser, duration)) {
        return false;
    }
    if (parser.token.kind != TOKEN_END) {
        parser_expected(&parser, "the end of the duration");
        return parser_hint(&parser, "write one number and one unit: 90 minutes");
    }
    return true;
}
