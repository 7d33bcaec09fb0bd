/* Standard output and standard error, and the terminal that they may share. */
#ifndef WEIR_CLI_CONSOLE_H
#define WEIR_CLI_CONSOLE_H

#include "base/memory.h"
#include "cli/exit_status.h"
#include "cli/messages.h"
#include "cli/output.h"
#include "cli/screen.h"

typedef struct Console {
    Screen screen;
    Output output;
    Messages messages;
} Console;

/* The console must not move afterwards. */
void console_open(Console *console, Memory *memory);

/*
 * Returns `status`, or says why standard output could not be written and returns STATUS_ERROR. A
 * reader that has gone wanted no more, which is no failure.
 */
ExitStatus console_close(Console *console, ExitStatus status);

#endif
