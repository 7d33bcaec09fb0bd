/* Where a statement ends, for a program that is given SQL a line at a time. */
#include <weir.h>

#include <string.h>

#include "sql/lexer.h"

/* A semicolon ends a statement unless it is inside one of these. */
typedef struct Nesting {
    size_t loop_parentheses; /* of FOR (...) */
    size_t braces;
    size_t blocks; /* BEGIN ATOMIC, and each CASE within it */
} Nesting;

static void follow(Nesting *nesting, Token previous, Token token)
{
    if (token_is(token, "(") && (nesting->loop_parentheses > 0 || token_is(previous, "FOR"))) {
        nesting->loop_parentheses++;
    } else if (token_is(token, ")") && nesting->loop_parentheses > 0) {
        nesting->loop_parentheses--;
    } else if (token_is(token, "{")) {
        nesting->braces++;
    } else if (token_is(token, "}") && nesting->braces > 0) {
        nesting->braces--;
    } else if ((token_is(token, "ATOMIC") && token_is(previous, "BEGIN")) ||
               (token_is(token, "CASE") && nesting->blocks > 0)) {
        nesting->blocks++;
    } else if (token_is(token, "END") && nesting->blocks > 0) {
        nesting->blocks--;
    }
}

static const char *skip_spaces(const char *at, const char *end)
{
    while (at < end && ascii_is_space(*at)) {
        at++;
    }
    return at;
}

/* The `--` in a loop's step starts no comment. */
static const char *skip_decrement(const char *at, const char *end)
{
    const char *dashes = skip_spaces(at, end);
    return end - dashes >= 2 && memcmp(dashes, "--", 2) == 0 ? dashes + 2 : at;
}

weir_sql_state weir_find_statement_end(const char *sql, size_t length, size_t *statement_length)
{
    const char *end = sql + length;
    Nesting nesting = {0};
    Token previous = {.kind = TOKEN_END};
    *statement_length = length;
    for (Token token = token_scan(sql, end); token.kind != TOKEN_END;) {
        if (token_is_unclosed(token)) {
            return WEIR_SQL_IN_QUOTES;
        }
        if (token_is(token, ";") &&
            nesting.loop_parentheses + nesting.braces + nesting.blocks == 0) {
            *statement_length = (size_t)(token_end(token) - sql);
            return previous.kind == TOKEN_END ? WEIR_SQL_BLANK : WEIR_SQL_COMPLETE;
        }
        follow(&nesting, previous, token);
        const char *next = token.length > 0 ? token_end(token) : token.start + 1;
        if (nesting.loop_parentheses == 1 && token_is(previous, ";")) {
            next = skip_decrement(next, end);
        }
        previous = token;
        token = token_scan(next, end);
    }
    return previous.kind == TOKEN_END ? WEIR_SQL_BLANK : WEIR_SQL_UNFINISHED;
}
