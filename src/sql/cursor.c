#include "sql/cursor.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "sql/keywords.h"
#include "sql/mistakes.h"
#include "sql/parser.h"

void parser_start(Parser *parser, const char *start, const char *end)
{
    parser->end = end;
    parser->previous = (Token){.kind = TOKEN_END, .start = start};
    parser->token = token_scan(start, end);
    parser->next = token_scan(token_end(parser->token), end);
}

void parser_advance(Parser *parser)
{
    parser->previous = parser->token;
    parser->token = parser->next;
    parser->next = token_scan(token_end(parser->token), parser->end);
}

Place parser_place(const Parser *parser)
{
    if (parser->script == NULL) {
        return (Place){0};
    }
    /* What is missing at the end belongs after the last token, not after the blank lines. */
    bool is_at_end = parser->token.kind == TOKEN_END;
    const char *at = is_at_end ? token_end(parser->previous) : parser->token.start;
    return (Place){parser->script, (size_t)(at - parser->script->bytes)};
}

static size_t part_length(const char *part)
{
    return strcspn(part, " ");
}

static const char *next_part(const char *part)
{
    const char *space = strchr(part, ' ');
    return space == NULL ? NULL : space + 1;
}

static bool matches_part(Token token, const char *part)
{
    if (part[0] < 'a' || part[0] > 'z') {
        return token.length > 0 && ascii_upper(token.start[0]) == part[0] &&
               token_spells(token, part, part_length(part));
    }
    if (strncmp(part, "name", strlen("name")) == 0) {
        return token_is_name(token);
    }
    return token.kind == (part[0] == 'n' ? TOKEN_NUMBER : TOKEN_STRING);
}

bool parser_at(const Parser *parser, const char *phrase)
{
    Token token = parser->token;
    const char *part = phrase;
    while (matches_part(token, part)) {
        bool is_first = part == phrase;
        part = next_part(part);
        if (part == NULL) {
            return true;
        }
        token = is_first ? parser->next : token_scan(token_end(token), parser->end);
    }
    return false;
}

bool parser_at_any(const Parser *parser, const char *const *phrases)
{
    for (size_t i = 0; phrases[i] != NULL; i++) {
        if (parser_at(parser, phrases[i])) {
            return true;
        }
    }
    return false;
}

bool parser_at_quoted(const Parser *parser, const char *name)
{
    Token token = parser->token;
    size_t length = strlen(name);
    return token.kind == TOKEN_QUOTED_NAME && token.length == length + 2 &&
           memcmp(token.start + 1, name, length) == 0;
}

bool parser_at_statement_end(const Parser *parser)
{
    return parser->token.kind == TOKEN_END || parser_at(parser, ";");
}

bool parser_accept(Parser *parser, const char *phrase)
{
    if (!parser_at(parser, phrase)) {
        return false;
    }
    for (const char *part = phrase; part != NULL; part = next_part(part)) {
        parser_advance(parser);
    }
    return true;
}

bool parser_expect(Parser *parser, const char *phrase)
{
    for (const char *part = phrase; part != NULL; part = next_part(part)) {
        if (!matches_part(parser->token, part)) {
            const char *quote = part[0] >= 'A' && part[0] <= 'Z' ? "" : "\"";
            char what[32];
            snprintf(what, sizeof what, "%s%.*s%s", quote, (int)part_length(part), part, quote);
            return parser_expected(parser, what);
        }
        parser_advance(parser);
    }
    return true;
}

bool parser_end_list(Parser *parser)
{
    return parser_accept(parser, ")") || parser_expected(parser, "\",\" or \")\"");
}

bool parser_take(Parser *parser, AstName *name)
{
    name->place = parser_place(parser);
    name->text = token_text(parser->token, parser->arena, parser->error);
    if (name->text == NULL) {
        return error_locate(parser->error, name->place);
    }
    parser_advance(parser);
    return true;
}

bool parser_take_name(Parser *parser, const char *what, AstName *name)
{
    if (token_is_name(parser->token)) {
        return parser_take(parser, name);
    }
    parser_expected(parser, what);
    return hint_at_misspelled_name(parser);
}

bool parser_take_column_names(Parser *parser, AstNames *names)
{
    if (!parser_expect(parser, "(")) {
        return false;
    }
    do {
        AstName name;
        if (!parser_take_name(parser, "a column name", &name) ||
            !arena_append(parser->arena, &names->items, &names->count, &name, sizeof name)) {
            return false;
        }
    } while (parser_accept(parser, ","));
    return parser_end_list(parser);
}

/* Saturates at INT64_MAX. */
static bool read_integer(Token token, int64_t *integer)
{
    *integer = 0;
    for (size_t i = 0; i < token.length; i++) {
        if (!ascii_is_digit(token.start[i])) {
            return false;
        }
        int digit = token.start[i] - '0';
        *integer = *integer > (INT64_MAX - digit) / 10 ? INT64_MAX : *integer * 10 + digit;
    }
    return true;
}

bool parser_take_integer(Parser *parser, const char *what, int64_t least, int64_t most,
                         int64_t *integer)
{
    if (parser->token.kind != TOKEN_NUMBER || !read_integer(parser->token, integer)) {
        parser_expected(parser, what);
    } else if (*integer < least || *integer > most) {
        error_at(parser->error, parser_place(parser), SQLSTATE_INVALID_PARAMETER,
                 "%s is out of range for %s", token_excerpt(parser->token).text, what);
    } else {
        parser_advance(parser);
        return true;
    }
    return error_hint(parser->error, "write a whole number from %" PRId64 " to %" PRId64, least,
                      most);
}

bool parser_descend(Parser *parser)
{
    if (parser->depth == SQL_MAX_DEPTH) {
        return parser_too_deep(parser->error, parser_place(parser));
    }
    parser->depth++;
    return true;
}

bool parser_too_deep(Error *error, Place place)
{
    error_at(error, place, SQLSTATE_TOO_COMPLEX, "the statement is more than %d levels deep",
             SQL_MAX_DEPTH);
    return error_hint(error, "each subquery and parenthesis adds a level, and so does each link in "
                             "a chain of operators, joins, unions or steps of a pipe");
}

bool parser_expected(Parser *parser, const char *what)
{
    Token token = parser->token;
    Place place = parser_place(parser);
    if (token.kind == TOKEN_INVALID) {
        error_at(parser->error, place, token.problem->code, "%s", token.problem->message);
        return parser_hint(parser, token.problem->hint);
    }
    if (token.kind == TOKEN_END) {
        error_at(parser->error, place, SQLSTATE_SYNTAX_ERROR, "expected %s, but the text ends here",
                 what);
    } else {
        bool has_quotes = token.kind == TOKEN_STRING || token.kind == TOKEN_QUOTED_NAME;
        const char *quote = has_quotes ? "" : "\"";
        error_at(parser->error, place, SQLSTATE_SYNTAX_ERROR, "expected %s, but found %s%s%s", what,
                 quote, token_excerpt(token).text, quote);
    }
    return hint_at_common_mistake(parser);
}

bool parser_fail(Parser *parser, const char *message, const char *hint)
{
    error_at(parser->error, parser_place(parser), SQLSTATE_SYNTAX_ERROR, "%s", message);
    return parser_hint(parser, hint);
}

bool parser_hint(Parser *parser, const char *hint)
{
    return error_hint(parser->error, "%s", hint);
}
