/* libedit, which is loaded only for a terminal, so that no other command takes longer to start. */
#ifndef WEIR_CLI_SHELL_LIBEDIT_H
#define WEIR_CLI_SHELL_LIBEDIT_H

#include <histedit.h>
#include <stdbool.h>

typedef struct Libedit {
    __typeof__(el_init) *init;
    __typeof__(el_end) *end;
    __typeof__(el_gets) *gets;
    __typeof__(el_set) *set;
    __typeof__(el_wset) *set_wide; /* for EL_ADDFN, whose texts `set` copies and never frees */
    __typeof__(el_source) *source;
    __typeof__(el_resize) *resize;
    __typeof__(el_line) *line;
    __typeof__(el_insertstr) *insert;
    __typeof__(el_deletestr) *erase;
    __typeof__(history_init) *history_init;
    __typeof__(history_end) *history_end;
    __typeof__(history) *history;
} Libedit;

/* False if it is not installed. It is never unloaded. */
bool libedit_load(Libedit *library);

#endif
