/* The status line that says how far a long file has been read. */
#ifndef WEIR_CLI_PROGRESS_H
#define WEIR_CLI_PROGRESS_H

#include <stdint.h>

#include "base/buffer.h"
#include "cli/screen.h"
#include "weir.h"

typedef struct ProgressLine {
    Screen *screen;
    int64_t next_draw_ms;
    Buffer text;
} ProgressLine;

void progress_line_init(ProgressLine *line, Screen *screen, Memory *memory);
void progress_line_release(ProgressLine *line);

void progress_line_update(ProgressLine *line, const weir_progress *progress);

#endif
