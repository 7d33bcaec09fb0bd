/* The file that --rejects names. */
#ifndef WEIR_CLI_REJECTS_H
#define WEIR_CLI_REJECTS_H

#include <stdbool.h>
#include <stddef.h>

#include "cli/options.h"
#include "cli/output.h"
#include "cli/program.h"

/* Whether the file is one that the run reads, or writes its results to. */
bool rejects_would_overwrite(const Options *options, const Program *program);

/* Writes the record, and a line break if it has none at its end. */
void rejects_keep(Output *rejects, const char *record, size_t length);

#endif
