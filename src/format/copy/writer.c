#include "format/copy/writer.h"

#include "data/array_text.h"
#include "format/big_endian.h"
#include "format/bytes.h"
#include "format/pg_binary.h"
#include "format/writer.h"

/*
 * A value's text is made at the end of the buffer. Few need more, and those are then spread out in
 * place, from their last byte to their first.
 */

/* The letter that stands for the byte after a backslash; 0 if it needs none. */
static char escape_letter(char byte, char delimiter)
{
    if (byte >= '\b' && byte <= '\r') {
        return COPY_ESCAPE_LETTERS[strchr(COPY_ESCAPED_BYTES, byte) - COPY_ESCAPED_BYTES];
    }
    return (char)(byte == '\\' || byte == delimiter ? byte : 0);
}

static void escape_text(Buffer *buffer, size_t start, char delimiter)
{
    size_t added = 0;
    start += skip_plain_words(buffer->bytes + start, buffer->length - start, '\\', delimiter);
    for (size_t i = start; i < buffer->length; i++) {
        char byte = buffer->bytes[i];
        added += (size_t)((byte >= '\b' && byte <= '\r') | (byte == '\\') | (byte == delimiter));
    }
    char *source = added > 0 ? buffer_reserve(buffer, added) : NULL;
    if (source == NULL) {
        return;
    }
    buffer->length += added;
    for (char *target = source + added; target > source;) {
        char letter = escape_letter(*--source, delimiter);
        *--target = (char)(letter != 0 ? letter : *source);
        if (letter != 0) {
            *--target = '\\';
        }
    }
}

static bool needs_quotes(const CopyStyle *style, const char *text, size_t length)
{
    bool needs = length == strlen(style->null_text) && memcmp(text, style->null_text, length) == 0;
    needs |= style->column_count == 1 && length == 2 && memcmp(text, "\\.", 2) == 0;
    size_t plain = skip_plain_words(text, length, style->delimiter, style->quote);
    for (size_t i = plain; i < length; i++) {
        needs |= (text[i] == style->delimiter) | (text[i] == style->quote) | (text[i] == '\n') |
                 (text[i] == '\r');
    }
    return needs;
}

static void quote_text(Buffer *buffer, size_t start, const CopyStyle *style)
{
    size_t length = buffer->length - start;
    size_t added = 2;
    for (size_t i = start; i < buffer->length; i++) {
        added += buffer->bytes[i] == style->quote || buffer->bytes[i] == style->escape;
    }
    char *source = buffer_reserve(buffer, added);
    if (source == NULL) {
        return;
    }
    buffer->length += added;
    char *target = source + added;
    *--target = style->quote;
    for (; length > 0; length--) {
        char byte = *--source;
        *--target = byte;
        if (byte == style->quote || byte == style->escape) {
            *--target = style->escape;
        }
    }
    *--target = style->quote;
}

static void protect_text(Buffer *buffer, size_t start, const CopyStyle *style, bool forces_quote)
{
    if (buffer_reserve(buffer, 1) == NULL) {
        return;
    }
    if (style->format == COPY_TEXT) {
        escape_text(buffer, start, style->delimiter);
    } else if (forces_quote || needs_quotes(style, buffer->bytes + start, buffer->length - start)) {
        quote_text(buffer, start, style);
    }
}

static void write_line(Buffer *buffer, const CopyStyle *style, const Vector *columns, size_t row)
{
    for (size_t i = 0; i < style->column_count; i++) {
        if (i > 0) {
            buffer_append_byte(buffer, style->delimiter);
        }
        Value value = vector_get(&columns[i], row);
        size_t start = buffer->length;
        if (value.is_null) {
            buffer_append_text(buffer, style->null_text);
        } else {
            /* As an element, because there too a boolean is t or f. */
            array_format_element(buffer, columns[i].type, &value);
            protect_text(buffer, start, style, style->columns[i].forces_quote);
        }
    }
    buffer_append_byte(buffer, '\n');
}

static void write_binary_row(Buffer *buffer, const CopyStyle *style, const Vector *columns,
                             size_t row)
{
    big_endian_append(buffer, (int64_t)style->column_count, 2);
    for (size_t i = 0; i < style->column_count; i++) {
        Value value = vector_get(&columns[i], row);
        pg_binary_write_field(buffer, columns[i].type, &value);
    }
}

static void write_objects(Buffer *buffer, const CopyStyle *style, const Vector *columns,
                          size_t start, size_t end)
{
    size_t count = style->column_count;
    Arena arena;
    arena_init(&arena, buffer->memory);
    const char **names = arena_allocate(&arena, count * sizeof *names);
    Vector *slices = arena_allocate(&arena, count * sizeof *slices);
    if (names == NULL || slices == NULL) {
        buffer->failed = true;
    } else {
        for (size_t i = 0; i < count; i++) {
            names[i] = style->columns[i].name;
            slices[i] = vector_slice(&columns[i], start);
        }
        write_json_rows(buffer, names, slices, count, end - start);
    }
    arena_release(&arena);
}

void copy_write_rows(Buffer *buffer, const CopyStyle *style, const Vector *columns, size_t start,
                     size_t end)
{
    if (style->format == COPY_JSON_LINES) {
        write_objects(buffer, style, columns, start, end);
        return;
    }
    for (size_t row = start; row < end && !buffer->failed; row++) {
        if (style->format == COPY_BINARY) {
            write_binary_row(buffer, style, columns, row);
        } else {
            write_line(buffer, style, columns, row);
        }
    }
}

void copy_write_header(Buffer *buffer, const CopyStyle *style)
{
    if (style->format == COPY_BINARY) {
        buffer_append(buffer, COPY_SIGNATURE, sizeof COPY_SIGNATURE);
        big_endian_append(buffer, 0, 8); /* no flags, and no extension */
    }
    if (style->header == COPY_NO_HEADER) {
        return;
    }
    for (size_t i = 0; i < style->column_count; i++) {
        if (i > 0) {
            buffer_append_byte(buffer, style->delimiter);
        }
        size_t start = buffer->length;
        buffer_append_text(buffer, style->columns[i].name);
        protect_text(buffer, start, style, false);
    }
    buffer_append_byte(buffer, '\n');
}

void copy_write_trailer(Buffer *buffer, const CopyStyle *style)
{
    if (style->format == COPY_BINARY) {
        big_endian_append(buffer, -1, 2);
    }
}
