#include "cli/preview.h"

#include <inttypes.h>
#include <string.h>

#include "base/steady_clock.h"
#include "cli/system.h"
#include "cli/table.h"

enum {
    READ_INTERVAL_MS = 100,
    /*
     * A relation that is slow to read is read less often, so that the query keeps most of the
     * time.
     */
    REST_PER_READ_TIME = 9,
    /* Besides its rows, a pane has a header, a rule, a count of the rest, and an empty line. */
    FRAME_LINES = 4,
};

struct PreviewPane {
    weir_result *result;
    Table table;
};

typedef struct Reading {
    Table *table;
    size_t room_rows;
    uint64_t row_count;
    bool has_failed;
} Reading;

void preview_init(Preview *preview, Screen *screen, Memory *memory)
{
    *preview = (Preview){.screen = screen, .next_read_ms = steady_clock_ms() + READ_INTERVAL_MS};
    buffer_init(&preview->picture, memory);
}

void preview_release(Preview *preview)
{
    for (size_t i = 0; i < preview->pane_count; i++) {
        table_release(&preview->panes[i].table);
    }
    memory_free(preview->panes);
    buffer_release(&preview->picture);
}

bool preview_add(Preview *preview, weir_result *result)
{
    Memory *memory = preview->picture.memory;
    if (!memory_reserve(memory, (void *)&preview->panes, &preview->pane_capacity,
                        preview->pane_count + 1, sizeof *preview->panes)) {
        return false;
    }
    PreviewPane *pane = &preview->panes[preview->pane_count++];
    pane->result = result;
    return table_init(&pane->table, result, memory);
}

void preview_remove(Preview *preview, const weir_result *result)
{
    for (size_t i = 0; i < preview->pane_count; i++) {
        PreviewPane *pane = &preview->panes[i];
        if (pane->result == result) {
            table_release(&pane->table);
            preview->pane_count--;
            memmove(pane, pane + 1, (preview->pane_count - i) * sizeof *pane);
            buffer_clear(&preview->picture);
            return;
        }
    }
}

static bool take_rows(void *context, weir_rows *rows)
{
    Reading *reading = context;
    size_t count = weir_rows_count(rows);
    for (size_t row = 0; row < count && reading->table->row_count < reading->room_rows; row++) {
        if (!table_add_row(reading->table, rows, row)) {
            reading->has_failed = true;
            return false;
        }
    }
    reading->row_count += count;
    return true;
}

/* A preview is a courtesy, so a relation that cannot be read now shows as far as it was read. */
static void draw_pane(PreviewPane *pane, size_t room_rows, Buffer *picture)
{
    Reading reading = {.table = &pane->table, .room_rows = room_rows};
    weir_status status = weir_result_read(pane->result, take_rows, &reading);
    size_t shown_count = pane->table.row_count;

    table_write_header(&pane->table, picture);
    table_write_rows(&pane->table, picture);
    if (status == WEIR_ERROR || reading.has_failed) {
        buffer_append_text(picture, "(the rest cannot be shown now)\n");
    } else if (reading.row_count > shown_count) {
        uint64_t rest = reading.row_count - shown_count;
        buffer_format(picture, "(%" PRIu64 " more row%s)\n", rest, rest == 1 ? "" : "s");
    }
}

static void draw_panes(Preview *preview)
{
    /* The last pane needs no empty line. */
    size_t pane_lines = (screen_picture_height() + 1) / preview->pane_count;
    size_t room_rows = pane_lines > FRAME_LINES ? pane_lines - FRAME_LINES : 1;

    buffer_clear(&preview->picture);
    for (size_t i = 0; i < preview->pane_count; i++) {
        if (i > 0) {
            buffer_append_byte(&preview->picture, '\n');
        }
        draw_pane(&preview->panes[i], room_rows, &preview->picture);
    }
}

void preview_refresh(Preview *preview)
{
    if (preview->pane_count == 0) {
        return;
    }
    int64_t start_ms = steady_clock_ms();
    bool is_due = start_ms >= preview->next_read_ms;
    if (is_due) {
        draw_panes(preview);
        int64_t end_ms = steady_clock_ms();
        int64_t rest_ms = (end_ms - start_ms) * REST_PER_READ_TIME;
        preview->next_read_ms = end_ms + (rest_ms > READ_INTERVAL_MS ? rest_ms : READ_INTERVAL_MS);
    }
    bool was_erased = preview->screen->shown_picture.length == 0;
    if ((is_due || was_erased) && preview->picture.length > 0) {
        screen_show_picture(preview->screen, preview->picture.bytes, preview->picture.length);
    }
}
