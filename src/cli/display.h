/*
 * Text as a terminal shows it.
 *
 * Text is harmless if it is valid UTF-8 with nothing in it that moves the cursor, starts an escape
 * sequence or reorders the line. Such characters are spelled out instead, as \n, \x1b or \u202e.
 */
#ifndef WEIR_CLI_DISPLAY_H
#define WEIR_CLI_DISPLAY_H

#include <stddef.h>

#include "base/buffer.h"

/* Appends any bytes as one line of harmless text, and returns its width in terminal columns. */
size_t display_append(Buffer *buffer, const char *bytes, size_t length);

/* The same for text that ends in a NUL, except that line breaks stay as they are. */
void display_append_lines(Buffer *buffer, const char *text);

/* Appends a line of harmless text, cut short with an ellipsis if it is wider than `width`. */
void display_append_clipped(Buffer *buffer, const char *line, size_t length, size_t width);

#endif
