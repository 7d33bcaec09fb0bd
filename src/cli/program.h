/* The SQL to run, wherever it came from. */
#ifndef WEIR_CLI_PROGRAM_H
#define WEIR_CLI_PROGRAM_H

#include <stdbool.h>

#include "base/arena.h"
#include "base/error.h"
#include "cli/options.h"

typedef struct Program {
    const char *sql;
    const char *path;      /* NULL if it was on the command line */
    const char *directory; /* where its relative paths start; NULL for the working directory */
} Program;

bool program_load(Program *program, const Options *options, Arena *arena, Error *error);

#endif
