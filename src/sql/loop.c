/*
 * TelegraphCQ's loop:
 *
 *   query FOR (t = start; [condition]; step) { WindowIs(stream, left, right); ... }
 */
#include "sql/grammar.h"

#include <string.h>

#include "sql/node.h"

#define STEP_HINT "the step is t++, t--, t += length or t -= length"

/*
 * To the lexer "--" starts a comment, so this reads the text after the last token. It takes the
 * signs only if `following` comes right after them.
 */
static bool accept_decrement(Parser *parser, const char *following)
{
    const char *at = token_end(parser->previous);
    while (at < parser->end && ascii_is_space(*at)) {
        at++;
    }
    if (parser->end - at < 2 || at[0] != '-' || at[1] != '-') {
        return false;
    }
    Parser ahead = *parser;
    parser_start(&ahead, at + 2, parser->end);
    if (!parser_at(&ahead, following)) {
        return false;
    }
    *parser = ahead;
    return true;
}

static bool take_variable(Parser *parser, const AstLoop *loop)
{
    AstName name;
    if (!parser_take_name(parser, "the loop's variable", &name)) {
        return false;
    }
    if (strcmp(name.text, loop->variable.text) != 0) {
        const char *variable = loop->variable.text;
        return error_at(parser->error, name.place, SQLSTATE_SYNTAX_ERROR,
                        "the step must change the loop's variable, \"%s\"",
                        excerpt_of(variable, strlen(variable)).text);
    }
    return true;
}

static bool parse_step(Parser *parser, AstLoop *loop)
{
    loop->counts_down = accept_decrement(parser, "name )");
    loop->step_place = parser_place(parser);
    if (loop->counts_down || parser_accept(parser, "+ +")) {
        return take_variable(parser, loop);
    }
    if (!take_variable(parser, loop)) {
        return false;
    }
    loop->counts_down = accept_decrement(parser, ")");
    if (loop->counts_down || parser_accept(parser, "+ +")) {
        return true;
    }
    loop->counts_down = parser_accept(parser, "-=");
    if (!loop->counts_down && !parser_accept(parser, "+=")) {
        return parser_expected(parser, "++, --, += or -=");
    }
    loop->step = parse_expression(parser);
    return loop->step != NULL;
}

static bool parse_after(Parser *parser, const char *separator, AstExpr **expr)
{
    *expr = parser_expect(parser, separator) ? parse_expression(parser) : NULL;
    return *expr != NULL;
}

static bool parse_head(Parser *parser, AstLoop *loop)
{
    if (!parser_take_name(parser, "the loop's variable", &loop->variable) ||
        !parse_after(parser, "=", &loop->start)) {
        return false;
    }
    if (!parser_accept(parser, "; ;") &&
        !(parse_after(parser, ";", &loop->condition) && parser_expect(parser, ";"))) {
        return false;
    }
    return (parse_step(parser, loop) || parser_hint(parser, STEP_HINT)) &&
           parser_expect(parser, ")");
}

static bool parse_loop_window(Parser *parser, AstLoop *loop)
{
    AstLoopWindow window = {0};
    if (!parser_accept(parser, "WINDOWIS")) {
        return parser_expected(parser, "WindowIs");
    }
    return parser_expect(parser, "(") && parse_input_name(parser, &window.stream) &&
           parse_after(parser, ",", &window.left) && parse_after(parser, ",", &window.right) &&
           parser_expect(parser, ")") &&
           arena_append(parser->arena, &loop->windows, &loop->window_count, &window, sizeof window);
}

static bool parse_windows(Parser *parser, AstLoop *loop)
{
    if (!parser_expect(parser, "{")) {
        return false;
    }
    do {
        if (!parse_loop_window(parser, loop)) {
            return false;
        }
        if (!parser_accept(parser, ";") && !parser_at(parser, "}")) {
            return parser_expected(parser, "\";\" or \"}\"");
        }
    } while (!parser_accept(parser, "}"));
    return true;
}

AstQuery *parse_loop(Parser *parser, AstQuery *query)
{
    Place place = parser_place(parser);
    if (query == NULL || !parser_accept(parser, "FOR (")) {
        return query;
    }
    AstLoop loop = {0};
    bool was_in_loop = parser->is_in_loop;
    parser->is_in_loop = true;
    bool is_sound = parse_head(parser, &loop) && parse_windows(parser, &loop);
    parser->is_in_loop = was_in_loop;
    if (!is_sound) {
        parser_hint(parser,
                    "the form is: query FOR (t = 7; t <= 70; t += 7) { WindowIs(s, t - 6, t); }");
        return NULL;
    }
    AstQuery *looped = node_query_over(parser, AST_LOOP, place, query);
    if (looped == NULL) {
        return NULL;
    }
    looped->loop = arena_copy(parser->arena, &loop, sizeof loop);
    return looped->loop != NULL ? looped : NULL;
}
