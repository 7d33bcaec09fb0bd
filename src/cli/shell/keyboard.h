/* The shell's input, whether a terminal, a pipe or a file. While it is silent the engine goes on.
 */
#ifndef WEIR_CLI_SHELL_KEYBOARD_H
#define WEIR_CLI_SHELL_KEYBOARD_H

#include "base/buffer.h"

typedef enum Reading {
    READING_DONE,
    READING_ENDED, /* there is no more input, or none is wanted */
    READING_INTERRUPTED,
} Reading;

typedef struct Keyboard {
    int descriptor;
    /* Works until the descriptor may be read, or else says why it should not be. */
    Reading (*wait)(void *context);
    void *context;
    char bytes[16384];
    size_t start; /* of those that have not been taken */
    size_t end;
    int error_number; /* of a read that failed */
} Keyboard;

Reading keyboard_read_byte(Keyboard *keyboard, char *byte);

/* Appends a line, with its newline. The last is given one if it has none. */
Reading keyboard_read_line(Keyboard *keyboard, Buffer *line);

/* Whether the end of a line has come already, as it has in text that is pasted. */
bool keyboard_has_line(const Keyboard *keyboard);

#endif
