/* What changing relations hold now, drawn in place on a terminal until their results close. */
#ifndef WEIR_CLI_PREVIEW_H
#define WEIR_CLI_PREVIEW_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/buffer.h"
#include "cli/screen.h"
#include "weir.h"

typedef struct PreviewPane PreviewPane;

typedef struct Preview {
    Screen *screen;
    PreviewPane *panes;
    size_t pane_count;
    size_t pane_capacity;
    Buffer picture;
    int64_t next_read_ms;
} Preview;

void preview_init(Preview *preview, Screen *screen, Memory *memory);
void preview_release(Preview *preview);

/* `result` is a continuous WEIR_RESULT_CONTENTS. */
bool preview_add(Preview *preview, weir_result *result);

/* Does nothing to a result that was not added. */
void preview_remove(Preview *preview, const weir_result *result);

/* Reads the relations again if that is due, and draws them. Not for use inside a callback. */
void preview_refresh(Preview *preview);

#endif
