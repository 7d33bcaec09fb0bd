/* Editing lines on a terminal, with history and completion. */
#ifndef WEIR_CLI_SHELL_EDITOR_H
#define WEIR_CLI_SHELL_EDITOR_H

#include "base/arena.h"
#include "cli/shell/keyboard.h"
#include "cli/shell/libedit.h"
#include "weir.h"

/* There is one at most, and it must not move. */
typedef struct Editor {
    Libedit library;
    EditLine *line; /* NULL unless it is open */
    History *history;
    const char *history_path; /* or NULL */
    FILE *input;
    Keyboard *keyboard;
    weir_session *session; /* for completion */
    Arena arena;
    const char *prompt; /* NULL unless a line is being read */
    bool is_hidden;
    Reading reading;
} Editor;

/* False if libedit is not to be had. It is to be closed either way. */
bool editor_open(Editor *editor, Keyboard *keyboard, weir_session *session, Memory *memory);
void editor_close(Editor *editor);

/* Appends a line, with its newline. */
Reading editor_read_line(Editor *editor, const char *prompt, Buffer *line);

/* Adds to the history, and to its file. */
void editor_remember(Editor *editor, const char *text);

/* Around whatever is printed while a line may be being typed. They do nothing if none is. */
void editor_hide(Editor *editor);
void editor_show(Editor *editor);

#endif
