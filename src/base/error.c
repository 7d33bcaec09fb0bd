#include "base/error.h"
#include "base/passwords.h"

#include <stdio.h>
#include <string.h>
#include <utf8proc.h>

enum {
    CONTEXT_BYTES = 100, /* of a long line, shown on either side of the place */
    SURROUNDING_BYTES = 2048,
};

void error_clear(Error *error)
{
    error->code[0] = '\0';
    error->message[0] = '\0';
    error->detail[0] = '\0';
    error->hint[0] = '\0';
    error->file[0] = '\0';
    error->excerpt[0] = '\0';
    error->line = 0;
    error->column = 0;
    error->caret = 0;
}

bool error_is_set(const Error *error)
{
    return error->code[0] != '\0';
}

bool error_set_list(Error *error, const char *code, const char *format, va_list arguments)
{
    if (!error_is_set(error)) {
        error_clear(error);
        snprintf(error->code, sizeof error->code, "%s", code);
        vsnprintf(error->message, sizeof error->message, format, arguments);
        passwords_blot_out_of_uris(error->message);
    }
    return false;
}

bool error_set(Error *error, const char *code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    error_set_list(error, code, format, arguments);
    va_end(arguments);
    return false;
}

bool error_at(Error *error, Place place, const char *code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    error_set_list(error, code, format, arguments);
    va_end(arguments);
    return error_locate(error, place);
}

bool error_detail(Error *error, const char *format, ...)
{
    if (error_is_set(error) && error->detail[0] == '\0') {
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(error->detail, sizeof error->detail, format, arguments);
        va_end(arguments);
    }
    return false;
}

bool error_hint(Error *error, const char *format, ...)
{
    if (error_is_set(error) && error->hint[0] == '\0') {
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(error->hint, sizeof error->hint, format, arguments);
        passwords_blot_out_of_uris(error->hint);
        va_end(arguments);
    }
    return false;
}

size_t place_line(Place place, size_t *line_start)
{
    size_t line = place.script->first_line;
    *line_start = 0;
    const char *bytes = place.script->bytes;
    size_t end = place.offset < place.script->length ? place.offset : place.script->length;
    for (const char *found; (found = memchr(bytes + *line_start, '\n', end - *line_start)) != NULL;
         line++) {
        *line_start = (size_t)(found - bytes) + 1;
    }
    return line;
}

static bool continues_character(char byte)
{
    return ((unsigned char)byte & 0xC0) == 0x80;
}

static size_t count_characters(const char *bytes, size_t length)
{
    size_t count = 0;
    for (size_t i = 0; i < length; i++) {
        count += !continues_character(bytes[i]);
    }
    return count;
}

static void copy_excerpt(Error *error, const Script *script, size_t line_start, size_t offset)
{
    const char *bytes = script->bytes;
    size_t start = offset - line_start > CONTEXT_BYTES ? offset - CONTEXT_BYTES : line_start;
    while (start < offset && continues_character(bytes[start])) {
        start++;
    }
    size_t end = offset;
    while (end < script->length && end < offset + CONTEXT_BYTES && bytes[end] != '\n') {
        end++;
    }
    while (end > offset && end < script->length && continues_character(bytes[end])) {
        end--;
    }

    /* What shows that some of it is a password may lie outside the excerpt. */
    char around[2 * SURROUNDING_BYTES + 1];
    size_t first =
        offset - line_start > SURROUNDING_BYTES ? offset - SURROUNDING_BYTES : line_start;
    size_t last =
        script->length - offset > SURROUNDING_BYTES ? offset + SURROUNDING_BYTES : script->length;
    memcpy(around, bytes + first, last - first);
    around[last - first] = '\0';
    passwords_blot_out(around);
    for (size_t i = start; i < end; i++) {
        char byte = around[i - first];
        bool is_control = (unsigned char)byte < ' ' || byte == 0x7F;
        error->excerpt[i - start] = (char)(is_control ? ' ' : byte);
    }
    error->excerpt[end - start] = '\0';
    error->caret = count_characters(bytes + start, offset - start);
}

bool error_locate(Error *error, Place place)
{
    if (!error_is_set(error) || error->line != 0 || place.script == NULL) {
        return false;
    }
    const Script *script = place.script;
    size_t offset = place.offset < script->length ? place.offset : script->length;
    size_t line_start;
    error->line = place_line(place, &line_start);
    error->column = count_characters(script->bytes + line_start, offset - line_start) + 1;
    snprintf(error->file, sizeof error->file, "%s", script->name);
    copy_excerpt(error, script, line_start, offset);
    return false;
}

bool error_locate_like(Error *error, const Error *located)
{
    if (error_is_set(error) && error->line == 0) {
        memcpy(error->file, located->file, sizeof error->file);
        memcpy(error->excerpt, located->excerpt, sizeof error->excerpt);
        error->line = located->line;
        error->column = located->column;
        error->caret = located->caret;
    }
    return false;
}

typedef struct Report {
    char *text;
    size_t room;
} Report;

static void __attribute__((format(printf, 2, 3)))
add_to_report(Report *report, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(report->text, report->room, format, arguments);
    va_end(arguments);
    size_t length = strlen(report->text);
    report->text += length;
    report->room -= length;
}

void error_render(const Error *error, char *report, size_t size)
{
    report[0] = '\0';
    Report lines = {report, size};
    add_to_report(&lines, "error: %s\n", error->message);
    if (error->line > 0) {
        int margin = snprintf(NULL, 0, "%zu", error->line) + 1;
        add_to_report(&lines, "%*s--> %s:%zu:%zu\n", margin, "", error->file, error->line,
                      error->column);
        add_to_report(&lines, "%*zu | %s\n", margin, error->line, error->excerpt);
        add_to_report(&lines, "%*s | %*s^\n", margin, "", (int)error->caret, "");
    }
    if (error->detail[0] != '\0') {
        add_to_report(&lines, "detail: %s\n", error->detail);
    }
    if (error->hint[0] != '\0') {
        add_to_report(&lines, "hint: %s\n", error->hint);
    }
}

Excerpt excerpt_of(const char *bytes, size_t length)
{
    Excerpt excerpt;
    const size_t room = sizeof excerpt.text - sizeof "\\xFF...";
    size_t written = 0;
    size_t read = 0;
    while (read < length && written < room) {
        utf8proc_int32_t character;
        utf8proc_ssize_t size = utf8proc_iterate((const utf8proc_uint8_t *)bytes + read,
                                                 (utf8proc_ssize_t)(length - read), &character);
        if (size <= 0 || utf8proc_category(character) == UTF8PROC_CATEGORY_CC) {
            written += (size_t)snprintf(excerpt.text + written, sizeof "\\xFF", "\\x%02X",
                                        (unsigned char)bytes[read]);
            read++;
        } else {
            memcpy(excerpt.text + written, bytes + read, (size_t)size);
            written += (size_t)size;
            read += (size_t)size;
        }
    }
    snprintf(excerpt.text + written, sizeof excerpt.text - written, "%s",
             read < length ? "..." : "");
    return excerpt;
}

void name_list_add(NameList *list, const char *name)
{
    Excerpt excerpt = excerpt_of(name, strlen(name));
    char *end = list->text + list->length;
    size_t room = sizeof list->text - list->length;
    if (room > sizeof excerpt.text + sizeof ", , ...") {
        list->length +=
            (size_t)snprintf(end, room, "%s%s", list->count > 0 ? ", " : "", excerpt.text);
    } else {
        snprintf(end, room, ", ...");
    }
    list->count++;
}

size_t place_context(Place place, size_t *start)
{
    size_t line = place_line(place, start);
    *start = place.offset - *start > sizeof((Error *)NULL)->excerpt ? place.offset : *start;
    return line;
}
