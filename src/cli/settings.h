/* From options and surroundings to the engine's settings. */
#ifndef WEIR_CLI_SETTINGS_H
#define WEIR_CLI_SETTINGS_H

#include <stdbool.h>

#include "base/error.h"
#include "cli/console.h"
#include "cli/options.h"
#include "cli/program.h"
#include "weir.h"

/* Never OUTPUT_DEFAULT. */
OutputFormat settings_format(const Options *options, const Console *console);

/* Whether changing relations are drawn in place. */
bool settings_redraws(const Options *options, const Console *console);

/* What `emit` is unless an option sets it. */
const char *settings_emit(const Options *options, const Console *console);

/* Sets the command line's own defaults, and then whatever the options ask for. */
bool settings_apply(weir *engine, const Options *options, const Program *program,
                    const Console *console, Error *error);

#endif
