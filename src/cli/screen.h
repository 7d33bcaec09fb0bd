/*
 * The part of a terminal that is drawn again and again.
 *
 *   what has been printed for good
 *   the status line                  <- the cursor rests here
 *   the picture, of any height
 *
 * Because the cursor rests at the top, erasing needs no count of lines, which a resized window or
 * an echoed key would put out. Whoever prints for good calls `screen_erase` first.
 */
#ifndef WEIR_CLI_SCREEN_H
#define WEIR_CLI_SCREEN_H

#include <stdbool.h>
#include <stddef.h>

#include "base/buffer.h"

typedef struct Screen {
    bool can_show_status;  /* on standard error */
    bool can_show_picture; /* on standard output */
    bool shows_status;
    Buffer shown_picture; /* with its escape sequences; empty if there is none */
    Buffer scratch;
} Screen;

void screen_init(Screen *screen, Memory *memory);
void screen_release(Screen *screen);

/* The most lines that a picture can have. */
size_t screen_picture_height(void);

/* Both take harmless text, and clip it to the terminal. Each line of a picture ends in "\n". */
void screen_show_status(Screen *screen, const char *line, size_t length);
void screen_show_picture(Screen *screen, const char *lines, size_t length);

void screen_erase_status(Screen *screen);
void screen_erase(Screen *screen);

#endif
