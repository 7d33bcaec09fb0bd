/* The format `lines`: each line is one text, or is cut up by the groups of a regular expression. */
#ifndef WEIR_FORMAT_LINE_PATTERN_H
#define WEIR_FORMAT_LINE_PATTERN_H

#include "format/fault.h"
#include "format/layout.h"

/* Never changes, so threads share it. */
typedef struct LinePattern LinePattern;

/* In PCRE2's syntax. It lives in `arena`, but must also be released. NULL on failure. */
LinePattern *line_pattern_compile(const char *text, Arena *arena, Error *error);
void line_pattern_release(const LinePattern *pattern);

/* The columns are the named groups; all the groups, if none has a name; or else `line`. */
bool line_pattern_name_columns(Layout *layout, Arena *arena);

/* For one thread. */
typedef struct LineMatcher {
    const LinePattern *pattern; /* may be NULL */
    void *allocator;
    void *limits;
    void *match;
    bool is_ascii; /* its user may set this, to spare the lines a check */
} LineMatcher;

bool line_matcher_init(LineMatcher *matcher, const LinePattern *pattern, Memory *memory);
void line_matcher_release(LineMatcher *matcher);

/* Fills a cell for each column, or else gives a flaw. */
bool line_matcher_split(LineMatcher *matcher, Cell line, Arena *arena, Cell *cells,
                        const Flaw **flaw);

#endif
