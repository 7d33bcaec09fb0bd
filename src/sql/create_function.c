/* CREATE FUNCTION, with a body in SQL or in C, and CREATE AGGREGATE. */
#include "sql/grammar.h"

#include <string.h>

#include "sql/node.h"
#include "sql/unsupported.h"

enum {
    MOST_FUNCTION_PARAMETERS = 100, /* as in PostgreSQL */
};

#define AGGREGATE_FORM                                                                             \
    "the form is: CREATE AGGREGATE g(type) RETURNS type LANGUAGE C AS 'library', 'symbol'"

/* The clauses that were met. They come in any order, so a quoted body waits for the language. */
typedef struct Clauses {
    bool has_language;
    bool is_in_c;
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
    if (!parser_at(parser, "name") && !parser_at(parser, "string")) {
        return parser_expected(parser, "SQL or C");
    }
    const char *name = token_text(parser->token, parser->arena, parser->error);
    if (name == NULL) {
        return error_locate(parser->error, parser_place(parser));
    }
    clauses->is_in_c = strcmp(name, "c") == 0;
    if (!clauses->is_in_c && strcmp(name, "sql") != 0) {
        return report_unsupported(parser, "a function in a language other than SQL or C", NULL);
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
                         place_line(clauses->body.place, &line_start), inner->script->paths};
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

static bool take_string(Parser *parser, const char *what, AstName *string)
{
    return parser_at(parser, "string") ? parser_take(parser, string)
                                       : parser_expected(parser, what);
}

static bool parse_body(Parser *parser, AstStatement *statement, Clauses *clauses)
{
    if (statement->query != NULL || clauses->body.text != NULL) {
        return refuse(parser, parser_place(parser), "the function already has a body", "keep one");
    }
    if (parser_accept(parser, "AS")) {
        clauses->quoted_body = parser->token;
        return take_string(parser, "the body, in quotes", &clauses->body) &&
               (!parser_accept(parser, ",") ||
                take_string(parser, "a symbol, in quotes", &statement->function.symbol));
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
        "LEAKPROOF",     "NOT LEAKPROOF",   "COST number",
        "PARALLEL SAFE", "PARALLEL UNSAFE", "PARALLEL RESTRICTED",
    };
    for (size_t i = 0; i < sizeof phrases / sizeof phrases[0]; i++) {
        if (parser_accept(parser, phrases[i])) {
            return true;
        }
    }
    return false;
}

static bool parse_volatility(Parser *parser, AstFunction *function)
{
    if (function->says_volatile || function->says_stable) {
        return parser_fail(parser, "a function takes one of VOLATILE, STABLE and IMMUTABLE",
                           "keep one");
    }
    function->says_volatile = parser_at(parser, "VOLATILE");
    function->says_stable = !function->says_volatile;
    parser_advance(parser);
    return true;
}

static bool has_result(const AstFunction *function)
{
    return function->result.kind != TYPE_UNKNOWN || function->is_action;
}

static bool parse_clause(Parser *parser, AstStatement *statement, Clauses *clauses)
{
    static const char *const bodies[] = {"AS", "RETURN", "BEGIN", NULL};
    static const char *const volatilities[] = {"VOLATILE", "STABLE", "IMMUTABLE", NULL};
    AstFunction *function = &statement->function;
    if (parser_at_any(parser, volatilities)) {
        return parse_volatility(parser, function);
    }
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
    if (!has_result(function) && parser_accept(parser, "RETURNS")) {
        function->is_action = parser_accept(parser, "VOID");
        return function->is_action || parse_type(parser, &function->result);
    }
    if (parser_accept(parser, "LANGUAGE")) {
        return parse_language(parser, clauses);
    }
    if (parser_at_any(parser, bodies)) {
        return parse_body(parser, statement, clauses);
    }
    return accept_advice(parser) || parser_expected(parser, "LANGUAGE, AS or RETURN");
}

static bool finish_in_c(Parser *parser, AstStatement *statement, const Clauses *clauses)
{
    AstFunction *function = &statement->function;
    Place place = statement->name.place;
    if (clauses->body.text == NULL) {
        return refuse(parser, place, "a function in C needs its library",
                      "end it with AS 'library', 'symbol'");
    }
    if (function->is_aggregate && function->is_action) {
        return refuse(parser, place, "an aggregate must return a value", AGGREGATE_FORM);
    }
    function->library = clauses->body;
    return true;
}

static bool finish_in_sql(Parser *parser, AstStatement *statement, const Clauses *clauses)
{
    const AstFunction *function = &statement->function;
    Place place = statement->name.place;
    if (function->is_aggregate) {
        return refuse(parser, place, "an aggregate is written in C", AGGREGATE_FORM);
    }
    if (function->symbol.text != NULL) {
        return refuse(parser, function->symbol.place, "only a function in C has a symbol",
                      "write LANGUAGE C");
    }
    if (function->is_action) {
        return refuse(parser, place, "only a function in C can return nothing",
                      "give it a result type, or write LANGUAGE C AS 'library', 'symbol'");
    }
    if (clauses->body.text == NULL) {
        return statement->query != NULL ||
               refuse(parser, place, "the function has no body", "end it with RETURN and a value");
    }
    if (!clauses->has_language) {
        return refuse(parser, place, "a body in quotes needs a language",
                      "add LANGUAGE SQL, or LANGUAGE C for a library");
    }
    statement->query = parse_quoted_body(parser, clauses);
    return statement->query != NULL;
}

static bool parse_definition(Parser *parser, AstStatement *statement)
{
    AstFunction *function = &statement->function;
    if (!parse_object_name(parser, "a name", &statement->name) ||
        !parse_function_parameters(parser, function)) {
        return false;
    }
    if (function->is_aggregate && parser_at(parser, "(")) {
        return report_unsupported(parser, "an aggregate made of SFUNC and STYPE", AGGREGATE_FORM);
    }
    Clauses clauses = {0};
    while (!parser_at_statement_end(parser)) {
        if (!parse_clause(parser, statement, &clauses)) {
            return false;
        }
    }
    if (!has_result(function)) {
        return refuse(parser, statement->name.place, "the function has no result type",
                      "add RETURNS and a type");
    }
    return clauses.is_in_c ? finish_in_c(parser, statement, &clauses)
                           : finish_in_sql(parser, statement, &clauses);
}

bool parse_create_function(Parser *parser, AstStatement *statement)
{
    return parse_definition(parser, statement) ||
           (statement->function.is_aggregate && parser_hint(parser, AGGREGATE_FORM));
}
