#include "sql/lexer.h"

#include <string.h>

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"
#define NO_BREAK_SPACE "\xC2\xA0"

static const TokenProblem open_comment = {
    SQLSTATE_SYNTAX_ERROR,
    "this comment is never closed",
    "comments nest: each /* needs a */ of its own",
};
static const TokenProblem open_string = {
    SQLSTATE_SYNTAX_ERROR,
    "this string is never closed",
    "end it as it began; a quote inside a string is written twice: 'it''s'",
};
static const TokenProblem open_name = {
    SQLSTATE_SYNTAX_ERROR,
    "this quoted name is never closed",
    "end it with a double quote",
};
static const TokenProblem empty_name = {
    SQLSTATE_SYNTAX_ERROR,
    "a quoted name cannot be empty",
    "the empty string is written with single quotes: ''",
};
static const TokenProblem wrong_quote = {
    SQLSTATE_SYNTAX_ERROR,
    "SQL does not use this kind of quote",
    "write 'single quotes' around a string, and \"double quotes\" around a name",
};
static const TokenProblem wrong_space = {
    SQLSTATE_SYNTAX_ERROR,
    "this is a no-break space",
    "replace it with a plain space",
};
static const TokenProblem stray_character = {
    SQLSTATE_SYNTAX_ERROR,
    "this character has no meaning in SQL",
    "remove it, or put it inside a 'string' or a \"quoted name\"",
};
static const TokenProblem prefixed_string = {
    SQLSTATE_NOT_SUPPORTED,
    "quoting with B, X or U& is not supported yet",
    "write a character as E'\\u00E9', and bytes as '\\xC0FFEE'::bytea",
};

static bool starts_with(const char *at, const char *end, const char *prefix)
{
    for (; *prefix != '\0'; prefix++, at++) {
        if (at == end || ascii_upper(*at) != *prefix) {
            return false;
        }
    }
    return true;
}

static bool is_one_of(char byte, const char *set)
{
    return byte != '\0' && strchr(set, byte) != NULL;
}

static bool is_letter(char byte)
{
    char upper = ascii_upper(byte);
    return (upper >= 'A' && upper <= 'Z') || byte == '_' || (unsigned char)byte >= 0x80;
}

static bool starts_comment(const char *at, const char *end)
{
    return starts_with(at, end, "--") || starts_with(at, end, "/*");
}

static Token token_of(TokenKind kind, const char *start, const char *stop)
{
    return (Token){.kind = kind, .start = start, .length = (size_t)(stop - start)};
}

static Token invalid(const char *start, const TokenProblem *problem)
{
    return (Token){.kind = TOKEN_INVALID, .start = start, .problem = problem};
}

static const char *skip_digits(const char *at, const char *end)
{
    while (at < end && ascii_is_digit(*at)) {
        at++;
    }
    return at;
}

static const char *skip_line(const char *at, const char *end)
{
    while (at < end && *at != '\n' && *at != '\r') {
        at++;
    }
    return at;
}

/* NULL if the comment is never closed. */
static const char *skip_block_comment(const char *at, const char *end)
{
    size_t depth = 0;
    while (at < end) {
        if (starts_with(at, end, "/*")) {
            depth++;
            at += 2;
        } else if (starts_with(at, end, "*/")) {
            depth--;
            at += 2;
        } else {
            at++;
        }
        if (depth == 0) {
            return at;
        }
    }
    return NULL;
}

const char *token_continuation(const char *start, const char *end)
{
    bool has_new_line = false;
    const char *at = start;
    while (at < end && (ascii_is_space(*at) || starts_with(at, end, "--"))) {
        has_new_line = has_new_line || *at == '\n' || *at == '\r';
        at = ascii_is_space(*at) ? at + 1 : skip_line(at, end);
    }
    return has_new_line && at < end && *at == '\'' ? at : NULL;
}

/* From an opening quote to just past the closing one; NULL if there is none. */
static const char *skip_quoted(const char *opening, const char *end, bool has_escapes)
{
    const char *at = opening + 1;
    while (at < end) {
        bool has_next = at + 1 < end;
        bool is_escape = has_escapes && *at == '\\';
        if (has_next && (is_escape || (at[0] == *opening && at[1] == *opening))) {
            at += 2;
        } else if (*at == *opening) {
            return at + 1;
        } else {
            at++;
        }
    }
    return NULL;
}

static Token scan_string(const char *start, const char *end)
{
    bool has_escapes = *start != '\'';
    const char *opening = has_escapes ? start + 1 : start;
    const char *stop = NULL;
    while (opening != NULL) {
        stop = skip_quoted(opening, end, has_escapes);
        if (stop == NULL) {
            return invalid(start, &open_string);
        }
        opening = token_continuation(stop, end);
    }
    return token_of(TOKEN_STRING, start, stop);
}

static Token scan_quoted_name(const char *start, const char *end)
{
    const char *stop = skip_quoted(start, end, false);
    if (stop == NULL) {
        return invalid(start, &open_name);
    }
    if (stop == start + 2) {
        return invalid(start, &empty_name);
    }
    return token_of(TOKEN_QUOTED_NAME, start, stop);
}

/* $1, or $tag$a string$tag$. */
static Token scan_dollar(const char *start, const char *end)
{
    const char *at = skip_digits(start + 1, end);
    if (at > start + 1) {
        return token_of(TOKEN_PARAMETER, start, at);
    }
    while (at < end && (is_letter(*at) || ascii_is_digit(*at))) {
        at++;
    }
    if (!starts_with(at, end, "$")) {
        return invalid(start, &stray_character);
    }
    const char *body = at + 1;
    size_t tag_length = (size_t)(body - start);
    const char *closing = memmem(body, (size_t)(end - body), start, tag_length);
    if (closing == NULL) {
        return invalid(start, &open_string);
    }
    return token_of(TOKEN_STRING, start, closing + tag_length);
}

static Token scan_number(const char *start, const char *end)
{
    const char *at = skip_digits(start, end);
    if (starts_with(at, end, ".")) {
        at = skip_digits(at + 1, end);
    }
    if (starts_with(at, end, "E")) {
        const char *digits = at + 1 < end && is_one_of(at[1], "+-") ? at + 2 : at + 1;
        const char *stop = skip_digits(digits, end);
        at = stop > digits ? stop : at;
    }
    return token_of(TOKEN_NUMBER, start, at);
}

static Token scan_word(const char *start, const char *end)
{
    const char *at = start;
    while (at < end && (is_letter(*at) || ascii_is_digit(*at) || *at == '$') &&
           !starts_with(at, end, NO_BREAK_SPACE)) {
        at++;
    }
    return token_of(TOKEN_WORD, start, at);
}

static bool is_operator_byte(char byte)
{
    return is_one_of(byte, "+-*/<>=~!@#%^&|?");
}

/* An operator of standard SQL's characters does not end in a sign, so `a<-1` compares with -1. */
static Token scan_operator(const char *start, const char *end)
{
    bool is_standard = true;
    const char *at = start;
    while (at < end && is_operator_byte(*at) && !starts_comment(at, end) &&
           (at == start || !starts_with(at, end, "|>"))) {
        is_standard = is_standard && is_one_of(*at, "+-*/<>=");
        at++;
    }
    while (is_standard && at > start + 1 && is_one_of(at[-1], "+-")) {
        at--;
    }
    return token_of(TOKEN_OPERATOR, start, at);
}

static const TokenProblem *problem_at(const char *at, const char *end)
{
    static const struct {
        const char *prefix;
        const TokenProblem *problem;
    } problems[] = {
        {"`", &wrong_quote},        {"\u2018", &wrong_quote}, {"\u2019", &wrong_quote},
        {"\u201C", &wrong_quote},   {"\u201D", &wrong_quote}, {NO_BREAK_SPACE, &wrong_space},
        {"B'", &prefixed_string},   {"X'", &prefixed_string}, {"U&'", &prefixed_string},
        {"U&\"", &prefixed_string},
    };
    for (size_t i = 0; i < sizeof problems / sizeof problems[0]; i++) {
        if (starts_with(at, end, problems[i].prefix)) {
            return problems[i].problem;
        }
    }
    return NULL;
}

static Token scan_here(const char *at, const char *end)
{
    const TokenProblem *problem = problem_at(at, end);
    if (problem != NULL) {
        return invalid(at, problem);
    }
    if (*at == '\'' || starts_with(at, end, "E'")) {
        return scan_string(at, end);
    }
    if (*at == '"') {
        return scan_quoted_name(at, end);
    }
    if (*at == '$') {
        return scan_dollar(at, end);
    }
    if (ascii_is_digit(*at) || (*at == '.' && at + 1 < end && ascii_is_digit(at[1]))) {
        return scan_number(at, end);
    }
    if (is_letter(*at)) {
        return scan_word(at, end);
    }
    if (is_operator_byte(*at)) {
        return scan_operator(at, end);
    }
    if (is_one_of(*at, "()[]{},;.:")) {
        return token_of(TOKEN_PUNCTUATION, at, starts_with(at, end, "::") ? at + 2 : at + 1);
    }
    return invalid(at, &stray_character);
}

Token token_scan(const char *start, const char *end)
{
    const char *at = start;
    while (at < end) {
        if (ascii_is_space(*at)) {
            at++;
        } else if (starts_with(at, end, BYTE_ORDER_MARK)) {
            at += strlen(BYTE_ORDER_MARK);
        } else if (starts_with(at, end, "--")) {
            at = skip_line(at, end);
        } else if (starts_with(at, end, "/*")) {
            const char *stop = skip_block_comment(at, end);
            if (stop == NULL) {
                return invalid(at, &open_comment);
            }
            at = stop;
        } else {
            return scan_here(at, end);
        }
    }
    return token_of(TOKEN_END, end, end);
}

bool token_is_unclosed(Token token)
{
    const TokenProblem *problem = token.problem;
    return problem == &open_comment || problem == &open_string || problem == &open_name;
}

bool token_spells(Token token, const char *spelling, size_t length)
{
    bool is_bare =
        token.kind == TOKEN_WORD || token.kind == TOKEN_OPERATOR || token.kind == TOKEN_PUNCTUATION;
    if (!is_bare || token.length != length) {
        return false;
    }
    for (size_t i = 0; i < length; i++) {
        if (ascii_upper(token.start[i]) != spelling[i]) {
            return false;
        }
    }
    return true;
}

bool token_is(Token token, const char *spelling)
{
    return token.length > 0 && ascii_upper(token.start[0]) == spelling[0] &&
           token_spells(token, spelling, strlen(spelling));
}
