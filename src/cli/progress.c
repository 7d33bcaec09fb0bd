#include "cli/progress.h"

#include <string.h>

#include "base/steady_clock.h"
#include "cli/display.h"
#include "cli/system.h"

enum {
    FIRST_DRAW_DELAY_MS = 500,
    DRAW_INTERVAL_MS = 100,
    BAR_WIDTH = 20,
};

void progress_line_init(ProgressLine *line, Screen *screen, Memory *memory)
{
    line->screen = screen;
    line->next_draw_ms = steady_clock_ms() + FIRST_DRAW_DELAY_MS;
    buffer_init(&line->text, memory);
}

void progress_line_release(ProgressLine *line)
{
    buffer_release(&line->text);
}

static void append_size(Buffer *text, uint64_t bytes)
{
    double size = (double)bytes;
    if (size >= 1e9) {
        buffer_format(text, "%.1f GB", size / 1e9);
    } else if (size >= 1e6) {
        buffer_format(text, "%.1f MB", size / 1e6);
    } else {
        buffer_format(text, "%.1f kB", size / 1e3);
    }
}

/* The name comes last, so that it is what a narrow terminal cuts off. */
static void describe(Buffer *text, const weir_progress *progress)
{
    int percent = (int)(100.0 * (double)progress->done_bytes / (double)progress->total_bytes);
    buffer_append_byte(text, '[');
    for (int i = 0; i < BAR_WIDTH; i++) {
        buffer_append_byte(text, i < percent * BAR_WIDTH / 100 ? '#' : ' ');
    }
    buffer_format(text, "] %2d%% of ", percent);
    append_size(text, progress->total_bytes);
    buffer_append_text(text, progress->is_inferring ? ", checking the types of " : ", reading ");
    display_append(text, progress->input, strlen(progress->input));
}

void progress_line_update(ProgressLine *line, const weir_progress *progress)
{
    if (progress->done_bytes >= progress->total_bytes) {
        screen_erase_status(line->screen);
        return;
    }
    int64_t now_ms = steady_clock_ms();
    if (now_ms < line->next_draw_ms) {
        return;
    }
    line->next_draw_ms = now_ms + DRAW_INTERVAL_MS;

    buffer_clear(&line->text);
    describe(&line->text, progress);
    if (!line->text.failed) {
        screen_show_status(line->screen, line->text.bytes, line->text.length);
    }
}
