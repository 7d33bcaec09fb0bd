/* `weir shell`: statements that run one at a time, as they are typed. */
#ifndef WEIR_CLI_SHELL_SHELL_H
#define WEIR_CLI_SHELL_SHELL_H

#include "cli/console.h"
#include "cli/options.h"
#include "weir.h"

/* The engine has its settings already, and is fit only for closing afterwards. */
ExitStatus run_shell(weir *engine, const Options *options, Console *console, Memory *memory);

#endif
