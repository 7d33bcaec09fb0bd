/*
 * SQL text to tokens, by PostgreSQL's rules.
 *
 * Scanning keeps no state and allocates nothing, so the parser can look ahead freely. A token's
 * value is decoded only when the tree needs it.
 */
#ifndef WEIR_SQL_LEXER_H
#define WEIR_SQL_LEXER_H

#include <stdbool.h>
#include <stddef.h>

#include "base/arena.h"
#include "base/error.h"

typedef enum TokenKind {
    TOKEN_END,
    TOKEN_INVALID, /* matches nothing, so its `problem` is reported when the parser gets there */
    TOKEN_WORD,    /* a keyword, or a name without quotes */
    TOKEN_QUOTED_NAME,
    TOKEN_STRING,
    TOKEN_NUMBER, /* without a sign; a word may follow at once, as in 30s */
    TOKEN_PARAMETER,
    TOKEN_OPERATOR,
    TOKEN_PUNCTUATION,
} TokenKind;

typedef struct TokenProblem {
    const char *code;
    const char *message;
    const char *hint;
} TokenProblem;

typedef struct Token {
    TokenKind kind;
    const char *start;
    size_t length;
    const TokenProblem *problem;
} Token;

/* The first token at or after `start`. */
Token token_scan(const char *start, const char *end);

/*
 * A word in lower case, a quoted name or a string without its quotes and escapes, and anything else
 * as it stands. An error has no place yet.
 */
const char *token_text(Token token, Arena *arena, Error *error);

/* Whether it is a string, a quoted name or a comment that the text ends inside. */
bool token_is_unclosed(Token token);

/* Whether the token is this keyword, which is given in capitals, or this symbol. */
bool token_spells(Token token, const char *spelling, size_t length);
bool token_is(Token token, const char *spelling);

/*
 * 'Two strings'
 * 'on two lines' are one. Given the end of the first, returns the quote that starts the second, or
 * NULL.
 */
const char *token_continuation(const char *start, const char *end);

static inline const char *token_end(Token token)
{
    return token.start + token.length;
}

static inline Excerpt token_excerpt(Token token)
{
    return excerpt_of(token.start, token.length);
}

/* These ignore the locale, which belongs to the program that embeds the library. */
static inline bool ascii_is_digit(char byte)
{
    return byte >= '0' && byte <= '9';
}

static inline bool ascii_is_space(char byte)
{
    return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

static inline char ascii_upper(char byte)
{
    return (char)(byte >= 'a' && byte <= 'z' ? byte - 'a' + 'A' : byte);
}

static inline char ascii_lower(char byte)
{
    return (char)(byte >= 'A' && byte <= 'Z' ? byte - 'A' + 'a' : byte);
}

#endif
