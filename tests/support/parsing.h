/* One parse, with all that it needs and all that came of it. */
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

#endif
