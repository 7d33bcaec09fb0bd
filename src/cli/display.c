#include "cli/display.h"

#include <stdbool.h>
#include <string.h>
#include <utf8proc.h>

enum {
    INVALID_BYTE = -1,
};

typedef struct Character {
    utf8proc_int32_t code;
    size_t length;
} Character;

static Character first_character(const char *bytes, size_t length)
{
    utf8proc_int32_t code;
    utf8proc_ssize_t used =
        utf8proc_iterate((const utf8proc_uint8_t *)bytes, (utf8proc_ssize_t)length, &code);
    if (used <= 0) {
        return (Character){.code = INVALID_BYTE, .length = 1};
    }
    return (Character){.code = code, .length = (size_t)used};
}

static size_t width_of(Character character)
{
    return character.code == INVALID_BYTE ? 1 : (size_t)utf8proc_charwidth(character.code);
}

static bool is_harmless(utf8proc_int32_t code)
{
    bool is_control = code < 0x20 || (code >= 0x7F && code <= 0x9F);
    bool breaks_line = code == 0x2028 || code == 0x2029;
    bool reorders = (code >= 0x202A && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
    return !is_control && !breaks_line && !reorders;
}

static size_t append_spelled_out(Buffer *buffer, utf8proc_int32_t code, char first_byte)
{
    size_t start = buffer->length;
    if (code == '\n') {
        buffer_append_text(buffer, "\\n");
    } else if (code == '\r') {
        buffer_append_text(buffer, "\\r");
    } else if (code == '\t') {
        buffer_append_text(buffer, "\\t");
    } else if (code < 0x80) {
        buffer_format(buffer, "\\x%02x", (unsigned char)first_byte);
    } else {
        buffer_format(buffer, "\\u%04x", (unsigned)code);
    }
    return buffer->length - start;
}

static size_t count_printable_ascii(const char *bytes, size_t length)
{
    size_t count = 0;
    while (count < length && bytes[count] >= ' ' && bytes[count] <= '~') {
        count++;
    }
    return count;
}

size_t display_append(Buffer *buffer, const char *bytes, size_t length)
{
    size_t offset = count_printable_ascii(bytes, length);
    size_t width = offset;
    buffer_append(buffer, bytes, offset);

    while (offset < length) {
        Character character = first_character(bytes + offset, length - offset);
        if (is_harmless(character.code)) {
            buffer_append(buffer, bytes + offset, character.length);
            width += width_of(character);
        } else {
            width += append_spelled_out(buffer, character.code, bytes[offset]);
        }
        offset += character.length;
    }
    return width;
}

void display_append_lines(Buffer *buffer, const char *text)
{
    while (*text != '\0') {
        size_t length = strcspn(text, "\n");
        display_append(buffer, text, length);
        text += length;
        if (*text == '\n') {
            buffer_append_byte(buffer, *text++);
        }
    }
}

/* The length in bytes of the longest start of the line that fits. */
static size_t length_within(const char *line, size_t length, size_t width)
{
    size_t offset = 0;
    while (offset < length) {
        Character character = first_character(line + offset, length - offset);
        if (width_of(character) > width) {
            break;
        }
        width -= width_of(character);
        offset += character.length;
    }
    return offset;
}

void display_append_clipped(Buffer *buffer, const char *line, size_t length, size_t width)
{
    if (length_within(line, length, width) == length) {
        buffer_append(buffer, line, length);
    } else if (width > 0) {
        buffer_append(buffer, line, length_within(line, length, width - 1));
        buffer_append_text(buffer, "…");
    }
}
