/* weir serve. */
#ifndef WEIR_CLI_SERVE_H
#define WEIR_CLI_SERVE_H

#include "base/arena.h"
#include "cli/console.h"
#include "cli/exit_status.h"

/* `arguments` follows the word "serve", and ends in NULL. */
ExitStatus serve(char **arguments, Console *console, Arena *arena);

#endif
