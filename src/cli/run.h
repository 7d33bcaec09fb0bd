/* Running a program to its end, with all that it prints. */
#ifndef WEIR_CLI_RUN_H
#define WEIR_CLI_RUN_H

#include "base/memory.h"
#include "cli/console.h"
#include "cli/exit_status.h"
#include "cli/options.h"
#include "cli/program.h"
#include "weir.h"

/* The engine has its settings already, and is fit only for closing afterwards. */
ExitStatus run_program(weir *engine, const Program *program, const Options *options,
                       Console *console, Memory *memory);

#endif
