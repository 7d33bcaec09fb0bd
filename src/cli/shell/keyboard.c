#include "cli/shell/keyboard.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

static Reading fill(Keyboard *keyboard)
{
    while (keyboard->start == keyboard->end) {
        Reading waited = keyboard->wait(keyboard->context);
        if (waited != READING_DONE) {
            return waited;
        }
        ssize_t length = read(keyboard->descriptor, keyboard->bytes, sizeof keyboard->bytes);
        if (length == 0 || (length < 0 && errno != EINTR && errno != EAGAIN)) {
            keyboard->error_number = length == 0 ? 0 : errno;
            return READING_ENDED;
        }
        keyboard->start = 0;
        keyboard->end = length < 0 ? 0 : (size_t)length;
    }
    return READING_DONE;
}

Reading keyboard_read_byte(Keyboard *keyboard, char *byte)
{
    Reading reading = fill(keyboard);
    if (reading == READING_DONE) {
        *byte = keyboard->bytes[keyboard->start++];
    }
    return reading;
}

Reading keyboard_read_line(Keyboard *keyboard, Buffer *line)
{
    size_t old_length = line->length;
    Reading reading;
    while ((reading = fill(keyboard)) == READING_DONE) {
        const char *start = keyboard->bytes + keyboard->start;
        size_t length = keyboard->end - keyboard->start;
        const char *newline = memchr(start, '\n', length);
        length = newline != NULL ? (size_t)(newline + 1 - start) : length;
        buffer_append(line, start, length);
        keyboard->start += length;
        if (newline != NULL || line->failed) {
            return READING_DONE;
        }
    }
    if (reading == READING_ENDED && line->length > old_length) {
        buffer_append_byte(line, '\n');
        return READING_DONE;
    }
    return reading;
}

bool keyboard_has_line(const Keyboard *keyboard)
{
    const char *start = keyboard->bytes + keyboard->start;
    size_t length = keyboard->end - keyboard->start;
    return memchr(start, '\n', length) != NULL || memchr(start, '\r', length) != NULL;
}
