/* What the parts of the shell share. */
#ifndef WEIR_CLI_SHELL_STATE_H
#define WEIR_CLI_SHELL_STATE_H

#include "cli/console.h"
#include "cli/printer.h"
#include "cli/progress.h"
#include "cli/shell/editor.h"

typedef struct Shell {
    weir *engine;
    const Options *options;
    Console *console;
    Memory *memory;
    bool is_interactive; /* it prompts, says what each statement did, and goes on after an error */
    Keyboard keyboard;
    Editor editor;
    Printer printer;
    ProgressLine progress;
    const weir_result *last_sender; /* of the rows that were printed last, if a sink sent them */
    Error error;                    /* of the command line itself */
    bool has_failed;                /* so that it must end */
} Shell;

/* background.c: what goes on between statements, and what it prints */

void background_listen(Shell *shell);

/* For the rows that sinks and rules send to `stdout`. */
weir_handler background_handler(Shell *shell);

/* Lets the engine work or wait for a moment. Says whether `descriptor`, unless -1, can be read. */
bool background_work(Shell *shell, int descriptor);

/* Reads on until no source has more to give at once. */
void background_catch_up(Shell *shell);

/* Prints the engine's error. */
void shell_report_error(Shell *shell);

/* Whether nothing more can be done or printed. */
bool shell_must_end(const Shell *shell);

/* statement.c */

/* Runs one statement to its end, or until Ctrl-C. */
void shell_run_statement(Shell *shell, const char *sql);

/* shell.c */

/* Appends a line, after a prompt if there is somebody to see it. */
Reading shell_read_line(Shell *shell, const char *prompt, Buffer *line);

#endif
