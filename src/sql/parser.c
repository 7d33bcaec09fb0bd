/* The entry points, and the statements that are a line or two of grammar. */
#include "sql/parser.h"

#include <string.h>

#include "sql/grammar.h"
#include "sql/mistakes.h"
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

static bool accept_analyze(Parser *parser)
{
    return parser_accept(parser, "ANALYZE") || parser_accept(parser, "ANALYSE");
}

static bool parse_explain_option(Parser *parser, AstStatement *statement)
{
    static const char *const yes[] = {"TRUE", "ON", NULL};
    static const char *const no[] = {"FALSE", "OFF", NULL};
    if (parser_accept(parser, "FORMAT TEXT")) {
        return true;
    }
    bool is_for_stages = parser_accept(parser, "STAGES");
    if (!is_for_stages && !accept_analyze(parser)) {
        return report_unsupported(parser, "this option of EXPLAIN", "it takes ANALYZE or STAGES");
    }
    bool *option = is_for_stages ? &statement->shows_stages : &statement->analyzes;
    *option = !parser_at_any(parser, no);
    if (!*option || parser_at_any(parser, yes)) {
        parser_advance(parser);
    }
    return !statement->analyzes || !statement->shows_stages ||
           report_unsupported(parser, "ANALYZE together with STAGES", "only a host runs stages");
}

static bool parse_explain_options(Parser *parser, AstStatement *statement)
{
    static const char *const beginnings[] = {
        "( ANALYZE", "( ANALYSE", "( BUFFERS", "( COSTS", "( FORMAT", "( SETTINGS",
        "( SUMMARY", "( TIMING",  "( VERBOSE", "( WAL",   "( STAGES", NULL,
    };
    if (!parser_at_any(parser, beginnings)) {
        statement->analyzes = accept_analyze(parser);
        return true;
    }
    parser_advance(parser);
    do {
        if (!parse_explain_option(parser, statement)) {
            return false;
        }
    } while (parser_accept(parser, ","));
    return parser_end_list(parser);
}

/* Its query is SELECT * FROM that name or 'file'. */
static bool parse_named_relation(Parser *parser, AstStatement *statement)
{
    statement->query = parse_name_as_query(parser);
    if (statement->query != NULL) {
        statement->name = statement->query->select.from->name;
    }
    return statement->query != NULL;
}

static bool parse_explain(Parser *parser, AstStatement *statement)
{
    if (!parse_explain_options(parser, statement)) {
        return false;
    }
    statement->subscribes = parser_accept(parser, "SUBSCRIBE");
    if (statement->subscribes) {
        return parse_subscribed(parser, statement);
    }
    Parser ahead = *parser;
    if (parser_accept(&ahead, "name . name") || parser_accept(&ahead, "name")) {
        if (parser_at_statement_end(&ahead)) {
            return parse_named_relation(parser, statement);
        }
    }
    return refuse_unsupported(parser, AT_EXPLAINED) && parse_plain_query(parser, statement);
}

static bool parse_transaction(Parser *parser, AstStatement *statement)
{
    if (!parser_accept(parser, "WORK")) {
        parser_accept(parser, "TRANSACTION");
    }
    if (statement->kind == AST_BEGIN) {
        return parse_transaction_modes(parser, statement);
    }
    parser_accept(parser, "AND NO CHAIN");
    return refuse_unsupported(parser, AT_TRANSACTION_END);
}

static bool parse_start(Parser *parser, AstStatement *statement)
{
    return (parser_at(parser, "TRANSACTION") || parser_expected(parser, "TRANSACTION")) &&
           parse_transaction(parser, statement);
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

static bool parse_backup(Parser *parser, AstStatement *statement)
{
    if (!parser_expect(parser, "TO") || !refuse_path_without_quotes(parser)) {
        return false;
    }
    return parser_at(parser, "string") ? parser_take(parser, &statement->name)
                                       : parser_expected(parser, "a folder in single quotes");
}

/* `parse` starts after the keyword. It is NULL if the keyword is all. */
typedef struct StatementRule {
    const char *keyword;
    AstStatementKind kind;
    bool (*parse)(Parser *parser, AstStatement *statement);
} StatementRule;

static const StatementRule rules[] = {
    {"ABORT", AST_ROLLBACK, parse_transaction},
    {"ALTER", AST_RESTART, parse_alter},
    {"BACKUP", AST_BACKUP, parse_backup},
    {"BEGIN", AST_BEGIN, parse_transaction},
    {"CHECKPOINT", AST_CHECKPOINT, NULL},
    {"CLOSE", AST_CLOSE, parse_close},
    {"COMMIT", AST_COMMIT, parse_transaction},
    {"COPY", AST_COPY, parse_copy},
    {"CREATE", AST_CREATE_INPUT, parse_create},
    {"DEALLOCATE", AST_DEALLOCATE, parse_deallocate},
    {"DECLARE", AST_DECLARE, parse_declare},
    {"DELETE", AST_DELETE, parse_delete},
    {"DESCRIBE", AST_DESCRIBE, parse_named_relation},
    {"DISCARD", AST_DISCARD, parse_discard},
    {"DROP", AST_DROP, parse_drop},
    {"END", AST_COMMIT, parse_transaction},
    {"EXECUTE", AST_EXECUTE, parse_execute},
    {"EXPLAIN", AST_EXPLAIN, parse_explain},
    {"FETCH", AST_FETCH, parse_fetch},
    {"HEARTBEAT", AST_HEARTBEAT, parse_heartbeat},
    {"INSERT", AST_INSERT, parse_insert},
    {"MOVE", AST_MOVE, parse_fetch},
    {"PREPARE", AST_PREPARE, parse_prepare},
    {"RESET", AST_RESET, parse_show},
    {"ROLLBACK", AST_ROLLBACK, parse_transaction},
    {"SET", AST_SET, parse_set},
    {"SHOW", AST_SHOW, parse_show},
    {"START", AST_BEGIN, parse_start},
    {"SUBSCRIBE", AST_SUBSCRIBE, parse_subscribed},
    {"TRUNCATE", AST_TRUNCATE, parse_truncate},
    {"UPDATE", AST_UPDATE, parse_update},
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

static bool parse_rule(Parser *parser, const StatementRule *rule, AstStatement *statement)
{
    statement->kind = rule->kind;
    parser_advance(parser);
    return rule->parse == NULL || rule->parse(parser, statement);
}

/* The query of an UPDATE or a DELETE reads its target by name. */
static bool refuse_hidden_target(Parser *parser, WithClause with, const AstStatement *statement)
{
    for (size_t i = 0; statement->kind != AST_INSERT && i < with.count; i++) {
        AstName name = with.items[i].name;
        if (strcmp(name.text, statement->name.text) == 0) {
            error_at(parser->error, name.place, SQLSTATE_NOT_SUPPORTED,
                     "a WITH query named after the table that is changed is not supported");
            return parser_hint(parser, "give it another name");
        }
    }
    return true;
}

static const char *const writes[] = {"INSERT", "UPDATE", "DELETE", NULL};

static bool parse_statement_with(Parser *parser, AstStatement *statement)
{
    WithClause with = {0};
    if (!parse_with(parser, &with)) {
        return false;
    }
    if (!parser_at_any(parser, writes)) {
        statement->query = parse_query_under(parser, with);
        return statement->query != NULL;
    }
    if (!parse_rule(parser, rule_at(parser), statement) ||
        !refuse_hidden_target(parser, with, statement)) {
        return false;
    }
    statement->query = attach_with(parser, statement->query, with);
    return statement->query != NULL;
}

static bool parse_body(Parser *parser, AstStatement *statement)
{
    const StatementRule *rule = rule_at(parser);
    if (rule != NULL) {
        return parse_rule(parser, rule, statement);
    }
    statement->kind = AST_QUERY;
    if (parser_at(parser, "WITH")) {
        return parse_statement_with(parser, statement);
    }
    if (parser_at_query(parser) || parser_at(parser, "(") || parser_at(parser, "VALUES")) {
        return parse_plain_query(parser, statement);
    }
    if (refuse_unsupported(parser, AT_STATEMENT) && refuse_unsupported(parser, AT_QUERY)) {
        parser_expected(parser, "a statement");
    }
    return parser_hint(parser,
                       "a statement is a query, or starts with CREATE, ALTER, DROP, INSERT, "
                       "UPDATE, DELETE, TRUNCATE, COPY, BEGIN, COMMIT, ROLLBACK, HEARTBEAT, "
                       "SUBSCRIBE, EXPLAIN, SET, SHOW or the like");
}

static AstStatement *start_statement(Parser *parser)
{
    AstStatement started = {.place = parser_place(parser)};
    return arena_copy(parser->arena, &started, sizeof started);
}

AstStatement *start_inner_statement(Parser *parser, AstStatement *outer)
{
    outer->inner = start_statement(parser);
    return outer->inner;
}

bool finish_statement(Parser *parser, AstStatement *statement)
{
    statement->end = (size_t)(token_end(parser->previous) - parser->script->bytes);
    if (!resolve_windows(parser, NULL, NULL) ||
        !survey_statement(statement, parser->arena, parser->error)) {
        return false;
    }
    if (statement->inner != NULL && statement->kind != AST_PREPARE) {
        statement->parameter_count = statement->inner->parameter_count;
    }
    return true;
}

bool parse_inner_query(Parser *parser, AstStatement *outer)
{
    AstStatement *inner = start_inner_statement(parser, outer);
    if (inner == NULL) {
        return false;
    }
    bool subscribes = parser_accept(parser, "SUBSCRIBE");
    inner->kind = subscribes ? AST_SUBSCRIBE : AST_QUERY;
    if (subscribes && outer->kind == AST_COPY && parser_at(parser, "AFTER string") &&
        !(parser_accept(parser, "AFTER") && parser_take(parser, &inner->after))) {
        return false;
    }
    return (subscribes ? parse_subscribed(parser, inner) : parse_plain_query(parser, inner)) &&
           finish_statement(parser, inner);
}

bool parse_inner_statement(Parser *parser, AstStatement *outer)
{
    if (!parser_at_any(parser, writes) && !parser_at(parser, "WITH")) {
        return parse_inner_query(parser, outer);
    }
    AstStatement *inner = start_inner_statement(parser, outer);
    return inner != NULL && parse_body(parser, inner) && finish_statement(parser, inner);
}

static bool check_end(Parser *parser)
{
    if (parser_at_statement_end(parser)) {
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
               "[LATENESS d | SLACK n] [PER (columns)] [IDLE TIMEOUT d]] [INTERVAL EVENTS] "
               "[RETAIN d] [FROM 'path' [WITH (...)]]";
    case AST_CREATE_SINK:
        return "the form is: CREATE SINK name TO 'target' [WITH (...)] AS query";
    case AST_CREATE_RULE:
        return "the form is: CREATE RULE name [ON inputs] IF query [PER (columns) [AFTER d]] "
               "THEN action [ON CLEAR action]";
    case AST_RESTART:
        return "the form is: ALTER MATERIALIZED VIEW name RESTART";
    case AST_INSERT:
        return "the form is: INSERT INTO name [(columns)] VALUES (1, 'a'), or a query for VALUES";
    case AST_UPDATE:
        return "the form is: UPDATE name SET a = 1, b = 2 [FROM ...] [WHERE ...] [RETURNING ...]";
    case AST_DELETE:
        return "the form is: DELETE FROM name [USING ...] [WHERE ...] [RETURNING ...]";
    case AST_TRUNCATE:
        return "the form is: TRUNCATE name [, ...]";
    case AST_CREATE_INDEX:
        return "the form is: CREATE INDEX [name] ON table (columns)";
    case AST_CREATE_FUNCTION:
        return "the form is: CREATE FUNCTION name(a INTEGER) RETURNS INTEGER RETURN a + 1";
    case AST_DROP:
        return "the form is: DROP TABLE [IF EXISTS] name [, ...] [CASCADE]";
    case AST_BEGIN:
    case AST_COMMIT:
    case AST_ROLLBACK:
        return "a transaction is: BEGIN; statements; and then COMMIT; or ROLLBACK;";
    case AST_HEARTBEAT:
        return "the form is: HEARTBEAT name AT time";
    case AST_ADD_COLUMNS:
        return "the form is: ALTER TABLE name ADD [COLUMN] [IF NOT EXISTS] a INTEGER [, ADD ...]";
    case AST_COPY:
        return "the forms are: COPY name [(columns)] FROM STDIN [WITH (FORMAT csv, HEADER)], and "
               "COPY (query) TO STDOUT; a 'path' may stand for STDIN or STDOUT";
    case AST_CHECKPOINT:
        return "CHECKPOINT stands alone";
    case AST_BACKUP:
        return "the form is: BACKUP TO 'folder'";
    case AST_DESCRIBE:
        return "the form is: DESCRIBE name, or DESCRIBE 'file'";
    case AST_DECLARE:
        return "the form is: DECLARE name CURSOR [WITH HOLD] FOR query";
    case AST_FETCH:
    case AST_MOVE:
    case AST_CLOSE:
        return "the forms are: FETCH [n | ALL] FROM cursor, MOVE likewise, and CLOSE cursor";
    case AST_PREPARE:
    case AST_EXECUTE:
    case AST_DEALLOCATE:
        return "the forms are: PREPARE name [(types)] AS statement, EXECUTE name [(values)], and "
               "DEALLOCATE name";
    case AST_SET:
    case AST_SHOW:
    case AST_RESET:
        return "the forms are: SET [LOCAL] name = value, SHOW name, and RESET name";
    case AST_DISCARD:
        return "the form is: DISCARD ALL";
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
    AstStatement *parsed = start_statement(&parser);
    if (parsed == NULL) {
        return false;
    }
    if (!parse_body(&parser, parsed) || !check_end(&parser) || !finish_statement(&parser, parsed)) {
        return parser_hint(&parser, form_of(parsed->kind));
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
