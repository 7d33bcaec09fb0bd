/* Kernels that search their first argument for the pattern in their second. */
#ifndef WEIR_EXPR_FUNCTIONS_REGEX_CALL_H
#define WEIR_EXPR_FUNCTIONS_REGEX_CALL_H

#include "expr/functions/compiled.h"
#include "expr/functions/regex.h"
#include "expr/functions/signature.h"

/* `text` is an empty buffer, for the result. */
typedef bool SearchFunction(Call *call, size_t row, Search *search, Buffer *text);

/* A Compiler that refuses the flag g. */
const void *regex_compile_single(Text pattern, Text flags, Arena *arena, Error *error);

/* The flags are the first text among the arguments from `first_option` on, if there is one. */
bool prepare_search(const Preparation *preparation, Compiler *compile, size_t first_option);
bool each_search(Call *call, Compiler *compile, size_t first_option, SearchFunction *function);

/* For a search that gave no match: the row is NULL, or has failed. */
bool put_no_match(Call *call, size_t row, MatchResult result);

/* A SearchFunction: the first group of the first match, or its whole if there are no groups. */
bool put_first_group(Call *call, size_t row, Search *search, Buffer *text);

/* An argument that may be left out, and is then `least`. If it is less, the row fails. */
typedef struct CountArgument {
    size_t position;
    const char *name;
    int64_t least;
} CountArgument;

bool count_read(const Call *call, size_t row, CountArgument argument, int64_t *value);
bool count_fail(Call *call, size_t row, CountArgument argument);

/* Starts the search at a character, counted from 1. */
void search_start_at(Search *search, int64_t position);

#endif
