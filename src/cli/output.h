/*
 * Buffered writing to a descriptor.
 *
 * A failure is sticky, and later writes do nothing. One write is never split between two flushes,
 * so a caller that writes whole lines leaves a terminal's cursor at the start of a line.
 */
#ifndef WEIR_CLI_OUTPUT_H
#define WEIR_CLI_OUTPUT_H

#include <stddef.h>

#include "base/buffer.h"
#include "cli/screen.h"

typedef struct Output {
    int descriptor;
    Screen *screen; /* NULL unless the descriptor is a terminal */
    Buffer pending;
    int error_number; /* 0, or the errno of the first failure */
} Output;

void output_init(Output *output, int descriptor, Screen *screen, Memory *memory);

/* Neither flushes nor closes the descriptor. */
void output_release(Output *output);

void output_write(Output *output, const char *bytes, size_t length);
void output_flush(Output *output);

#endif
