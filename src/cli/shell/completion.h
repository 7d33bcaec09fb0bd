/* The words that could complete what is being typed. */
#ifndef WEIR_CLI_SHELL_COMPLETION_H
#define WEIR_CLI_SHELL_COMPLETION_H

#include "base/arena.h"
#include "weir.h"

typedef struct Completions {
    size_t typed_length; /* the bytes before the cursor that a word replaces */
    const char **words;  /* in order, and each once; a name is quoted if it must be */
    size_t count;
    size_t common_length; /* of the start that all share */
} Completions;

/*
 * For the line up to the cursor. `session` is one that does nothing else, so that reading the
 * catalog cannot touch the user's transaction. If that fails, there are fewer words.
 */
Completions completions_find(weir_session *session, const char *line, size_t length, Arena *arena);

#endif
