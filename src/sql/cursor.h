/*
 * The parser's place in the text, and the ways to look at, take and refuse what is there.
 *
 * A phrase is a run of tokens, written with spaces between them: keywords in capitals, symbols,
 * and the wildcards `name`, `number` and `string`. "IS NOT NULL" and "name . *" are phrases.
 *
 * A Parser is a plain value: to look far ahead, move a copy.
 */
#ifndef WEIR_SQL_CURSOR_H
#define WEIR_SQL_CURSOR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/arena.h"
#include "base/error.h"
#include "sql/ast.h"
#include "sql/lexer.h"

typedef struct WrittenWindow WrittenWindow;

typedef struct Parser {
    const Script *script; /* NULL if errors are to have no place */
    const char *end;
    Token previous;
    Token token;
    Token next;
    size_t depth;
    const char
        *exists_start; /* the first token of the latest EXISTS, whose select list may be empty */
    bool is_in_loop;   /* where == compares, and 5 MINUTES is an expression */
    bool is_in_rule;   /* where == compares, and PER and AFTER end a query */
    Arena *arena;
    Error *error;

    WrittenWindow *unresolved_windows; /* the uses of OVER, the latest first */
    const AstQuery *last_select;       /* the one that ended last */
    const WrittenWindow *last_windows; /* its WINDOW clause, which an ORDER BY may still use */
} Parser;

void parser_start(Parser *parser, const char *start, const char *end);
void parser_advance(Parser *parser);
Place parser_place(const Parser *parser);

bool parser_at(const Parser *parser, const char *phrase);
bool parser_accept(Parser *parser, const char *phrase);
bool parser_at_quoted(const Parser *parser, const char *name); /* in double quotes */
bool parser_at_statement_end(const Parser *parser);

/* `phrases` ends in NULL. */
bool parser_at_any(const Parser *parser, const char *const *phrases);

/* Takes a phrase without wildcards, or fails at the first token that differs. */
bool parser_expect(Parser *parser, const char *phrase);

/* Takes the ")" after a list, where a comma would have done too. */
bool parser_end_list(Parser *parser);

/* Takes the token, whatever it is. */
bool parser_take(Parser *parser, AstName *name);

/* `what` tells an error what was expected: "a column name". */
bool parser_take_name(Parser *parser, const char *what, AstName *name);
bool parser_take_column_names(Parser *parser, AstNames *names); /* (a, b) */
bool parser_take_integer(Parser *parser, const char *what, int64_t least, int64_t most,
                         int64_t *integer);

/* Bounds recursion. The caller takes one from `depth` when it is done. */
bool parser_descend(Parser *parser);
bool parser_too_deep(Error *error, Place place);

/*
 * These report an error at the token, and return false. `parser_expected` knows hints for common
 * mistakes; otherwise the innermost rule that was being parsed adds its form, with `parser_hint`.
 */
bool parser_expected(Parser *parser, const char *what);
bool parser_fail(Parser *parser, const char *message, const char *hint);
bool parser_hint(Parser *parser, const char *hint);

#endif
