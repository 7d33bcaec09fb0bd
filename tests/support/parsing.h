/* One parse, with all that it needs and all that came of it, and assertions about that. */
#ifndef WEIR_TESTS_SUPPORT_PARSING_H
#define WEIR_TESTS_SUPPORT_PARSING_H

#include "sql/parser.h"

typedef struct Parsing {
    Memory memory;
    Arena arena;
    Script script;
    size_t offset;
    AstStatement *statement;
    Error error;
} Parsing;

/* Copies the text to a block of its exact size, so that ASan sees a read past its end. */
void parsing_open(Parsing *parsing, const char *sql, size_t length);
bool parsing_next(Parsing *parsing);

/* Opens the text, and fails the test unless its first statement parses. */
void parsing_accept(Parsing *parsing, const char *sql);
void parsing_close(Parsing *parsing);

/* `expected` is in the notation of syntax_text.h. */
void assert_tree(const char *sql, const char *expected);
void assert_expr(const char *expr, const char *expected);
void assert_from(const char *from, const char *expected);

void assert_label(const char *sql, const char *label);

/* `initials` has the first letter of each mentioned column. */
void assert_mentions(const char *sql, const char *initials, bool mentions_all);

/* In each text, § marks where the caret belongs. A cause or a cure is a part of the full text. */
void assert_refused(const char *sql, const char *code, const char *cause);
void assert_syntax_error(const char *sql, const char *cause, const char *cure);
void assert_unsupported(const char *sql, const char *feature);

#endif
