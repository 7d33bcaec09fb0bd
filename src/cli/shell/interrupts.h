/*
 * Signals in the shell. Ctrl-C ends what is under way, and the session goes on; SIGTERM and SIGHUP
 * end the session too.
 *
 * Interrupting the engine can stop a view in mid-step. So the first signal does that only while a
 * statement runs, and otherwise the second does.
 */
#ifndef WEIR_CLI_SHELL_INTERRUPTS_H
#define WEIR_CLI_SHELL_INTERRUPTS_H

#include <stdbool.h>

#include "weir.h"

void interrupts_watch(weir *engine);

/* Must come before the engine is closed. */
void interrupts_stop_watching(void);

/* A statement also meets a signal that came just before it. */
void interrupts_note_statement(bool is_running);

/* Whether a signal has come since the last `interrupts_clear`. */
bool interrupts_are_pending(void);

/* Also takes back an interrupt that the engine has not met. */
void interrupts_clear(void);

bool interrupts_ask_to_leave(void);

/* Whether the terminal has been resized, or has been another job's, since the last call. */
bool interrupts_take_terminal_change(void);

#endif
