#include "sql/mistakes.h"

#include <string.h>

#include "sql/grammar.h"
#include "sql/keywords.h"

enum {
    LONGEST_PATH_BYTES = 4096,
};

static bool has_prefix(Token token, const char *prefix)
{
    size_t length = strlen(prefix);
    return token.length >= length &&
           token_spells((Token){TOKEN_WORD, token.start, length, NULL}, prefix, length);
}

static Token without_first(Token token, size_t count)
{
    token.start += count;
    token.length -= count;
    return token;
}

/* One letter added, dropped or changed, or two swapped. */
static bool is_typo_of(Token word, const char *keyword)
{
    while (word.length > 0 && *keyword != '\0' && ascii_upper(word.start[0]) == *keyword) {
        word = without_first(word, 1);
        keyword++;
    }
    size_t length = strlen(keyword);
    if (word.length == 0 || length == 0) {
        return word.length + length == 1;
    }
    Token rest = without_first(word, 1);
    if (token_spells(rest, keyword, length) || token_spells(word, keyword + 1, length - 1) ||
        token_spells(rest, keyword + 1, length - 1)) {
        return true;
    }
    return word.length == length && length >= 2 && ascii_upper(word.start[0]) == keyword[1] &&
           ascii_upper(word.start[1]) == keyword[0] &&
           token_spells(without_first(word, 2), keyword + 2, length - 2);
}

static void hint_at_typo(Parser *parser, Token word)
{
    static const char *const keywords[] = {
        "CREATE",    "DISTINCT",  "EXPLAIN",   "FROM",   "GROUP",    "HAVING",
        "HEARTBEAT", "INCLUSIVE", "INSERT",    "JOIN",   "LATENESS", "ORDER",
        "PARTITION", "RANGE",     "ROWS",      "SELECT", "SLIDE",    "STREAM",
        "TABLE",     "SUBSCRIBE", "UNBOUNDED", "UNION",  "VALUES",   "WHERE",
    };
    static const char *const likely_names[] = {"GROUPS",  "ORDERS", "ROW",
                                               "STREAMS", "TABLES", "VALUE"};
    for (size_t i = 0; i < sizeof likely_names / sizeof likely_names[0]; i++) {
        if (token_is(word, likely_names[i])) {
            return;
        }
    }
    if (word.kind != TOKEN_WORD || !token_is_name(word)) {
        return;
    }
    for (size_t i = 0; i < sizeof keywords / sizeof keywords[0]; i++) {
        if (is_typo_of(word, keywords[i])) {
            error_hint(parser->error, "if \"%s\" stands for %s, correct its spelling",
                       token_excerpt(word).text, keywords[i]);
        }
    }
}

static bool follows_trailing_comma(const Parser *parser)
{
    static const char *const endings[] = {
        ")",      "]",     ";",      "FROM",      "WHERE", "GROUP BY", "ORDER BY",
        "HAVING", "UNION", "EXCEPT", "INTERSECT", "|>",    NULL,
    };
    return token_is(parser->previous, ",") && !token_is(parser->next, ",") &&
           (parser->token.kind == TOKEN_END || parser_at_any(parser, endings));
}

/* A "|" where no operator can stand, or with a keyword for its operand. */
static bool is_at_shell_pipe(const Parser *parser)
{
    return parser_at(parser, "|") ||
           (token_is(parser->previous, "|") && parser->token.kind == TOKEN_WORD &&
            !token_is_name(parser->token));
}

bool hint_at_common_mistake(Parser *parser)
{
    if (is_at_shell_pipe(parser)) {
        return parser_hint(parser, "a step of a pipe starts with |>, as in: FROM s |> WHERE v > 1");
    }
    if (follows_trailing_comma(parser)) {
        return parser_hint(parser, "remove the comma at the end of the list");
    }
    if (parser->previous.kind == TOKEN_NUMBER && token_is_time_unit(parser->token)) {
        return error_hint(parser->error, "in an expression, a duration is written INTERVAL '%s %s'",
                          token_excerpt(parser->previous).text, token_excerpt(parser->token).text);
    }
    if (parser_at_window(parser)) {
        return parser_hint(parser, "a window follows a stream in FROM: FROM s [RANGE 1 HOUR]");
    }
    hint_at_typo(parser, parser->token);
    hint_at_typo(parser, parser->previous);
    return false;
}

bool hint_at_misspelled_name(Parser *parser)
{
    if (parser->token.kind == TOKEN_STRING) {
        return parser_hint(parser, "single quotes make a string; a name takes \"double quotes\"");
    }
    if (parser->token.kind != TOKEN_WORD) {
        return false;
    }
    Excerpt word = token_excerpt(parser->token);
    for (char *letter = word.text; *letter != '\0'; letter++) {
        *letter = ascii_lower(*letter);
    }
    return error_hint(parser->error, "%s is a reserved word; as a name it is written \"%s\"",
                      token_excerpt(parser->token).text, word.text);
}

static bool looks_like_path(Token text)
{
    static const char *const extensions[] = {
        ".CSV", ".TSV", ".JSON", ".JSONL", ".NDJSON", ".TXT", ".LOG", ".GZ", ".ZST",
    };
    for (size_t i = 0; i < sizeof extensions / sizeof extensions[0]; i++) {
        size_t length = strlen(extensions[i]);
        if (text.length > length &&
            has_prefix(without_first(text, text.length - length), extensions[i])) {
            return true;
        }
    }
    return has_prefix(text, "/") || has_prefix(text, "./") || has_prefix(text, "../") ||
           has_prefix(text, "~/");
}

/* A path is several tokens, or not even valid ones, so this reads the text itself. */
static Token text_up_to_gap(const Parser *parser)
{
    Token text = {.kind = TOKEN_WORD, .start = parser->token.start};
    while (token_end(text) < parser->end && text.length < LONGEST_PATH_BYTES) {
        const char *at = token_end(text);
        bool starts_comment = at + 1 < parser->end && at[0] == '-' && at[1] == '-';
        if (ascii_is_space(*at) || strchr(",;()['\"$", *at) != NULL || starts_comment) {
            break;
        }
        text.length++;
    }
    return text;
}

bool refuse_path_without_quotes(Parser *parser)
{
    Token path = text_up_to_gap(parser);
    if (parser->token.kind == TOKEN_QUOTED_NAME) {
        path = without_first(parser->token, 1);
        path.length--;
    }
    if (!looks_like_path(path)) {
        return true;
    }
    error_at(parser->error, parser_place(parser), SQLSTATE_SYNTAX_ERROR,
             "a file's path needs single quotes");
    return error_hint(parser->error, "write FROM '%s'", token_excerpt(path).text);
}

bool refuse_window_without_brackets(Parser *parser)
{
    static const char *const beginnings[] = {
        "RANGE number", "RANGE INTERVAL", "RANGE UNBOUNDED",
        "ROWS number",  "ROWS UNBOUNDED", "PARTITION BY",
        NULL,
    };
    Parser inside = *parser;
    parser_accept(&inside, "(");
    if (!parser_at_any(&inside, beginnings)) {
        return true;
    }
    return parser_fail(parser, "a window needs square brackets",
                       "write FROM s [RANGE 1 HOUR], or FROM s [ROWS 10]");
}
