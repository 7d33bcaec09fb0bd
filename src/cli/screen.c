#include "cli/screen.h"

#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "cli/display.h"
#include "cli/system.h"

#define ERASE_REST_OF_LINE "\033[K"
#define ERASE_REST_OF_SCREEN "\033[J"
#define STEP_DOWN "\033D"
#define SAVE_CURSOR "\0337"
#define RESTORE_CURSOR "\0338"

static bool is_capable_terminal(int descriptor)
{
    const char *name = getenv("TERM");
    return isatty(descriptor) && (name == NULL || strcmp(name, "dumb") != 0);
}

static struct winsize size_of_terminal(int descriptor)
{
    struct winsize size;
    if (ioctl(descriptor, TIOCGWINSZ, &size) != 0 || size.ws_row == 0 || size.ws_col == 0) {
        return (struct winsize){.ws_row = 24, .ws_col = 80};
    }
    return size;
}

/* The last column stays empty, because terminals differ on where the cursor is once it is full. */
static size_t usable_width(int descriptor)
{
    return (size_t)size_of_terminal(descriptor).ws_col - 1;
}

static void send_text(int descriptor, const char *text)
{
    system_write(descriptor, text, strlen(text));
}

void screen_init(Screen *screen, Memory *memory)
{
    *screen = (Screen){
        .can_show_status = is_capable_terminal(STDERR_FILENO),
        .can_show_picture = is_capable_terminal(STDOUT_FILENO),
    };
    buffer_init(&screen->shown_picture, memory);
    buffer_init(&screen->scratch, memory);
}

void screen_release(Screen *screen)
{
    screen_erase(screen);
    buffer_release(&screen->shown_picture);
    buffer_release(&screen->scratch);
}

size_t screen_picture_height(void)
{
    return (size_t)size_of_terminal(STDOUT_FILENO).ws_row - 1;
}

void screen_show_status(Screen *screen, const char *line, size_t length)
{
    Buffer *drawing = &screen->scratch;
    buffer_clear(drawing);
    buffer_append_byte(drawing, '\r');
    display_append_clipped(drawing, line, length, usable_width(STDERR_FILENO));
    buffer_append_text(drawing, ERASE_REST_OF_LINE "\r");
    if (!drawing->failed) {
        system_write(STDERR_FILENO, drawing->bytes, drawing->length);
        screen->shows_status = true;
    }
}

static size_t count_lines(const char *lines, size_t length)
{
    size_t count = 0;
    for (size_t i = 0; i < length; i++) {
        if (lines[i] == '\n') {
            count++;
        }
    }
    return count;
}

/* Any scrolling happens here, before the cursor's place is saved. Its column does not change. */
static void make_room_below(Buffer *drawing, size_t height)
{
    for (size_t i = 0; i < height; i++) {
        buffer_append_text(drawing, STEP_DOWN);
    }
    buffer_format(drawing, "\033[%zuA", height);
}

static void draw_lines(Buffer *drawing, const char *lines, const char *end, size_t height)
{
    size_t width = usable_width(STDOUT_FILENO);
    make_room_below(drawing, height);
    buffer_append_text(drawing, SAVE_CURSOR);
    for (size_t i = 0; i < height; i++) {
        const char *line_end = memchr(lines, '\n', (size_t)(end - lines));
        buffer_append_text(drawing, "\r" STEP_DOWN);
        display_append_clipped(drawing, lines, (size_t)(line_end - lines), width);
        buffer_append_text(drawing, ERASE_REST_OF_LINE);
        lines = line_end + 1;
    }
    buffer_append_text(drawing, ERASE_REST_OF_SCREEN RESTORE_CURSOR);
}

static bool are_equal(const Buffer *left, const Buffer *right)
{
    return left->length == right->length && memcmp(left->bytes, right->bytes, left->length) == 0;
}

static void erase_picture(Screen *screen)
{
    if (screen->shown_picture.length > 0) {
        /* Erasing from the screen's very first cell would make tmux copy it all to its history. */
        send_text(STDOUT_FILENO, "\r " ERASE_REST_OF_SCREEN "\r");
        buffer_clear(&screen->shown_picture);
    }
}

void screen_show_picture(Screen *screen, const char *lines, size_t length)
{
    size_t line_count = count_lines(lines, length);
    size_t room = screen_picture_height();
    size_t height = line_count < room ? line_count : room;
    if (height == 0) {
        erase_picture(screen);
        return;
    }

    Buffer *drawing = &screen->scratch;
    buffer_clear(drawing);
    draw_lines(drawing, lines, lines + length, height);
    if (drawing->failed || are_equal(drawing, &screen->shown_picture)) {
        return;
    }
    system_write(STDOUT_FILENO, drawing->bytes, drawing->length);

    Buffer earlier = screen->shown_picture;
    screen->shown_picture = *drawing;
    screen->scratch = earlier;
}

void screen_erase_status(Screen *screen)
{
    if (screen->shows_status) {
        send_text(STDERR_FILENO, "\r" ERASE_REST_OF_LINE);
        screen->shows_status = false;
    }
}

void screen_erase(Screen *screen)
{
    screen_erase_status(screen);
    erase_picture(screen);
}
