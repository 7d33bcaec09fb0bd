/* The parts of a regular expression that hold no others: characters, escapes and brackets. */
#ifndef WEIR_EXPR_FUNCTIONS_REGEX_ATOM_H
#define WEIR_EXPR_FUNCTIONS_REGEX_ATOM_H

#include "data/scanner.h"
#include "expr/functions/regex_syntax.h"

typedef struct RegexReader {
    Scanner scanner;
    RegexTranslation *translation;
    Buffer *output;
    Error *error;
    size_t group_count;
    size_t depth;
    size_t lookaround_depth;
} RegexReader;

/* Returns false. */
bool regex_refuse(RegexReader *reader, const char *reason);

/* The next character stands for itself. */
void regex_read_literal(RegexReader *reader);

/* What follows a backslash. A constraint, such as the start of a word, takes no quantifier. */
bool regex_read_escape(RegexReader *reader, bool *is_constraint);

/* What follows an opening bracket. */
bool regex_read_bracket(RegexReader *reader, bool *is_constraint);

#endif
