/* Regular expressions in PostgreSQL's syntax, matched by PCRE2. */
#ifndef WEIR_EXPR_FUNCTIONS_REGEX_H
#define WEIR_EXPR_FUNCTIONS_REGEX_H

#include "base/buffer.h"
#include "expr/functions/kernel.h"

/* Never changes, and needs no freeing beyond its arena's. */
typedef struct Regex Regex;

/* A Compiler that gives a Regex. */
const void *regex_compile(Text pattern, Text flags, Arena *arena, Error *error);

size_t regex_group_count(const Regex *regex);
bool regex_is_global(const Regex *regex);

/* For a function that has no use for the flag g. */
bool regex_refuse_global(const Regex *regex, Error *error);

/* Scratch space, which serves any number of searches in turn. */
typedef struct Matcher Matcher;

Matcher *matcher_create(Memory *memory);
void matcher_destroy(Matcher *matcher);

typedef enum MatchResult {
    MATCH_FOUND,
    MATCH_NONE,
    MATCH_TOO_COSTLY,
    MATCH_OUT_OF_MEMORY,
} MatchResult;

/* The matches of a pattern in one text, which share a limit on their work. */
typedef struct Search {
    Matcher *matcher;
    const Regex *regex;
    Text subject;
    size_t next; /* the offset at which to go on; past the end once no match can follow */
    size_t steps;

    size_t match_start;
    size_t match_end;
} Search;

/* Whether there is a match at all. It does not say where. */
MatchResult search_test(Search *search);
MatchResult search_next(Search *search);

/* Of the last match, whose whole is group 0. False if the group took no part in it. */
bool search_group(const Search *search, size_t group, Text *text);

/* Appends the last match's groups, or its whole if there are none, as elements of a text array. */
void search_append_groups(const Search *search, Buffer *array);

/*
 * The text from `*start` to the next match that separates two parts, or else to the end, which is
 * MATCH_NONE. `*start` moves past the match.
 */
MatchResult search_next_part(Search *search, size_t *start, Text *part);

/* Sets the error for MATCH_TOO_COSTLY, and none for MATCH_OUT_OF_MEMORY. Returns false. */
bool search_error(MatchResult result, Error *error);

#endif
