/* CREATE FUNCTION, with a body in SQL. */
#include "sql/grammar.h"

#include <string.h>

#include "sql/node.h"
#include "sql/unsupported.h"

enum {
    MOST_FUNCTION_PARAMETERS = 100, /* as in PostgreSQL */
};

/* The clauses that were met. They come in any order, so a quoted body waits for the language. */
typedef struct Clauses {
    bool has_language;
    Token quoted_body;
    AstName body;
} Clauses;

static bool refuse(Parser *parser, Place place, const char *message, const char *hint)
{
    error_at(parser->error, place, SQLSTATE_INVALID_FUNCTION_DEFINITION, "%s", message);
    return parser_hint(parser, hint);
}

static bool parse_parameter_name(Parser *parser, const AstFunction *function, AstName *name)
{
    if (!parser_take_name(parser, "a parameter", name)) {
        return false;
    }
    for (size_t i = 0; i < function->parameter_count; i++) {
        const char *other = function->parameters[i].name.text;
        if (other != NULL && strcmp(other, name->text) == 0) {
            return refuse(parser, name->place, "two parameters have this name", "rename one");
        }
    }
    return true;
}

static bool parse_parameter(Parser *parser, AstFunction *function)
{
    if (function->parameter_count == MOST_FUNCTION_PARAMETERS) {
        error_at(parser->error, parser_place(parser), SQLSTATE_TOO_MANY_ARGUMENTS,
                 "a function has at most %d parameters", MOST_FUNCTION_PARAMETERS);
        return parser_hint(parser, "pass the values in an array, or as JSONB");
    }
    AstColumn parameter = {.name.place = parser_place(parser)};
    parser_accept(parser, "IN");
    if (!refuse_unsupported(parser, AT_PARAMETER) ||
        (parser_at_name_and_type(parser) &&
         !parse_parameter_name(parser, function, &parameter.name)) ||
        !parse_type(parser, &parameter.type)) {
        return false;
    }
    if (parser_at(parser, "DEFAULT") || parser_at(parser, "=")) {
        return report_unsupported(parser, "a default for a parameter", "pass it in each call");
    }
    return arena_append(parser->arena, &function->parameters, &function->parameter_count,
                        &parameter, sizeof parameter);
}

bool parse_function_parameters(Parser *parser, AstFunction *function)
{
    if (!parser_expect(parser, "(")) {
        return false;
    }
    if (parser_accept(parser, ")")) {
        return true;
    }
    do {
        if (!parse_parameter(parser, function)) {
            return false;
        }
    } while (parser_accept(parser, ","));
    return parser_end_list(parser);
}

static bool parse_language(Parser *parser, Clauses *clauses)
{
    clauses->has_language = true;
    if (parser_accept(parser, "SQL")) {
        return true;
    }
    if (!parser_at(parser, "name") && !parser_at(parser, "string")) {
        return parser_expected(parser, "SQL");
    }
    const char *name = token_text(parser->token, parser->arena, parser->error);
    if (name == NULL) {
        return error_locate(parser->error, parser_place(parser));
    }
    if (strcmp(name, "sql") != 0) {
        return report_unsupported(parser, "a function in a language other than SQL", NULL);
    }
    parser_advance(parser);
    return true;
}

/* SELECT e, from after RETURN. */
static AstQuery *parse_returned_value(Parser *parser)
{
    AstQuery *query = node_query(parser, AST_SELECT, parser_place(parser));
    AstSelectItem item = {.expr = parse_expression(parser)};
    if (query == NULL || item.expr == NULL ||
        !arena_append(parser->arena, &query->select.items, &query->select.item_count, &item,
                      sizeof item)) {
        return NULL;
    }
    return query;
}

/* Takes the semicolons after the body's statement. */
static bool refuse_second_statement(Parser *parser)
{
    bool has_semicolon = false;
    while (parser_accept(parser, ";")) {
        has_semicolon = true;
    }
    return !has_semicolon || parser->token.kind == TOKEN_END || parser_at(parser, "END") ||
           report_unsupported(parser, "a function of several statements", "write one SELECT");
}

static AstQuery *parse_atomic_body(Parser *parser)
{
    AstQuery *query =
        parser_accept(parser, "RETURN") ? parse_returned_value(parser) : parse_query(parser);
    return query != NULL && refuse_second_statement(parser) && parser_expect(parser, "END") ? query
                                                                                            : NULL;
}

/* A body without escapes is read where it stands, so that errors point into the user's text. */
static bool enter_quoted_body(Parser *inner, const Clauses *clauses)
{
    const char *text = clauses->body.text;
    size_t length = strlen(text);
    const char *start =
        memmem(clauses->quoted_body.start, clauses->quoted_body.length, text, length);
    if (start == NULL) {
        size_t line_start;
        Script script = {inner->script->name, text, length,
                         place_line(clauses->body.place, &line_start)};
        inner->script = arena_copy(inner->arena, &script, sizeof script);
        start = text;
    }
    parser_start(inner, start, start + length);
    return inner->script != NULL;
}

static AstQuery *parse_quoted_body(const Parser *parser, const Clauses *clauses)
{
    Parser inner = *parser;
    AstQuery *query = enter_quoted_body(&inner, clauses) ? parse_query(&inner) : NULL;
    if (query == NULL || !refuse_second_statement(&inner) ||
        !resolve_windows(&inner, parser->unresolved_windows, NULL)) {
        return NULL;
    }
    if (inner.token.kind != TOKEN_END) {
        parser_expected(&inner, "the end of the function's body");
        return NULL;
    }
    return query;
}

static bool parse_body(Parser *parser, AstStatement *statement, Clauses *clauses)
{
    if (statement->query != NULL || clauses->body.text != NULL) {
        return refuse(parser, parser_place(parser), "the function already has a body", "keep one");
    }
    if (parser_accept(parser, "AS")) {
        if (parser_at(parser, "string , string")) {
            return report_unsupported(parser, "a function in a language other than SQL", NULL);
        }
        clauses->quoted_body = parser->token;
        return parser_at(parser, "string") ? parser_take(parser, &clauses->body)
                                           : parser_expected(parser, "the body, in quotes");
    }
    if (parser_accept(parser, "RETURN")) {
        statement->query = parse_returned_value(parser);
    } else if (parser_expect(parser, "BEGIN ATOMIC")) {
        statement->query = parse_atomic_body(parser);
    }
    return statement->query != NULL;
}

/* Promises to PostgreSQL's planner, which change no answer. */
static bool accept_advice(Parser *parser)
{
    static const char *const phrases[] = {
        "IMMUTABLE",   "STABLE",        "VOLATILE",        "LEAKPROOF",           "NOT LEAKPROOF",
        "COST number", "PARALLEL SAFE", "PARALLEL UNSAFE", "PARALLEL RESTRICTED",
    };
    for (size_t i = 0; i < sizeof phrases / sizeof phrases[0]; i++) {
        if (parser_accept(parser, phrases[i])) {
            return true;
        }
    }
    return false;
}

static bool parse_clause(Parser *parser, AstStatement *statement, Clauses *clauses)
{
    static const char *const bodies[] = {"AS", "RETURN", "BEGIN", NULL};
    AstFunction *function = &statement->function;
    if (parser_accept(parser, "STRICT") || parser_accept(parser, "RETURNS NULL ON NULL INPUT")) {
        function->is_strict = true;
        return true;
    }
    if (parser_accept(parser, "CALLED ON NULL INPUT")) {
        function->is_strict = false;
        return true;
    }
    if (!refuse_unsupported(parser, AT_FUNCTION_CLAUSE)) {
        return false;
    }
    if (function->result.kind == TYPE_UNKNOWN && parser_accept(parser, "RETURNS")) {
        return parse_type(parser, &function->result);
    }
    if (parser_accept(parser, "LANGUAGE")) {
        return parse_language(parser, clauses);
    }
    if (parser_at_any(parser, bodies)) {
        return parse_body(parser, statement, clauses);
    }
    return accept_advice(parser) || parser_expected(parser, "LANGUAGE, AS or RETURN");
}

bool parse_create_function(Parser *parser, AstStatement *statement)
{
    if (!parse_object_name(parser, "a name", &statement->name) ||
        !parse_function_parameters(parser, &statement->function)) {
        return false;
    }
    Clauses clauses = {0};
    while (!parser_at_statement_end(parser)) {
        if (!parse_clause(parser, statement, &clauses)) {
            return false;
        }
    }
    Place place = statement->name.place;
    if (statement->function.result.kind == TYPE_UNKNOWN) {
        return refuse(parser, place, "the function has no result type", "add RETURNS and a type");
    }
    if (clauses.body.text == NULL) {
        return statement->query != NULL ||
               refuse(parser, place, "the function has no body", "end it with RETURN and a value");
    }
    if (!clauses.has_language) {
        return refuse(parser, place, "a body in quotes needs a language", "add LANGUAGE SQL");
    }
    statement->query = parse_quoted_body(parser, &clauses);
    return statement->query != NULL;
}
