/* PostgreSQL's regular expressions, rewritten in the syntax of PCRE2. */
#ifndef WEIR_EXPR_FUNCTIONS_REGEX_SYNTAX_H
#define WEIR_EXPR_FUNCTIONS_REGEX_SYNTAX_H

#include "base/buffer.h"
#include "expr/functions/kernel.h"

enum {
    REGEX_MAX_BYTES = 32768,
    REGEX_MAX_DEPTH = 100,
};

typedef struct RegexFlags {
    bool is_global;
    bool ignores_case;
    bool is_literal;
    bool is_expanded;      /* white space and comments are ignored */
    bool stops_at_newline; /* . and [^a] do not match one */
    bool anchors_at_lines;
} RegexFlags;

/* Which of the matches that start at one place is wanted. */
typedef enum Preference {
    PREFERS_NEITHER,
    PREFERS_LONGEST,
    PREFERS_SHORTEST,
} Preference;

typedef struct RegexTranslation {
    Buffer pattern; /* with a callout after each quantifier */
    RegexFlags flags;
    Preference preference;
    bool first_is_preferred; /* backtracking is sure to come upon the wanted match first */
    bool has_back_reference;
} RegexTranslation;

/* The caller has initialised `translation->pattern`, and zeroed the rest. */
bool regex_translate(Text pattern, Text flags, RegexTranslation *translation, Error *error);

#endif
