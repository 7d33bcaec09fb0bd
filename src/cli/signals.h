/*
 * Reasons to stop that come from outside.
 *
 * The first SIGINT or SIGTERM asks for the input to end, the second interrupts the engine, and the
 * third ends the process. A timer notices when the reader of standard output has gone, even while
 * there is nothing to write, and interrupts the engine too.
 */
#ifndef WEIR_CLI_SIGNALS_H
#define WEIR_CLI_SIGNALS_H

#include <stdbool.h>

#include "weir.h"

/* Makes a closed pipe or a file size limit fail the write, rather than end the process. */
void signals_ignore_write_failures(void);

/* Unless the process was started with the signal ignored. */
void signals_catch(int signal_number, void (*handler)(int));

/* Until `signals_begin_reading` there is no input to end, so even the first signal interrupts. */
void signals_watch(weir *engine);
void signals_begin_reading(void);

/* Must come before the engine is closed. */
void signals_stop_watching(void);

bool signals_is_stop_requested(void);
bool signals_is_reader_gone(void);

#endif
