#include "format/csv_record.h"

QuoteEnd csv_find_closing_quote(Lines lines, char separator, size_t *position)
{
    const char *end = lines.bytes + lines.length;
    const char *next = lines.bytes + *position;
    for (;; next++) {
        const char *quote = memchr(next, '"', (size_t)(end - next));
        if (quote == NULL) {
            *position = lines.length;
            return QUOTE_STILL_OPEN;
        }
        next = quote + 1;
        if (*next != '"') {
            break;
        }
    }
    *position = (size_t)(next - lines.bytes);
    bool ends_field = *next == separator || *next == '\n' || (*next == '\r' && next[1] == '\n');
    return ends_field ? QUOTE_CLOSED : QUOTE_BROKEN;
}

static CsvRecord broken_record(Lines lines, size_t quote, size_t stop, QuoteEnd end)
{
    size_t next = lines_next(lines, quote);
    return (CsvRecord){
        .next = next,
        .fault = stop < next ? FAULT_TEXT_AFTER_QUOTE : FAULT_UNCLOSED_QUOTE,
        .quote = quote,
        .may_continue = end == QUOTE_STILL_OPEN,
    };
}

CsvRecord csv_record_read(Lines lines, size_t start, char separator, uint32_t *ends,
                          size_t capacity)
{
    size_t field_count = 0;
    for (size_t position = start;; position++) {
        if (lines.bytes[position] == '"') {
            size_t quote = position++;
            QuoteEnd end = csv_find_closing_quote(lines, separator, &position);
            if (end != QUOTE_CLOSED) {
                return broken_record(lines, quote, position, end);
            }
        }
        while (lines.bytes[position] != separator && lines.bytes[position] != '\n') {
            position++;
        }
        if (field_count < capacity) {
            ends[field_count] = (uint32_t)position;
        }
        field_count++;
        if (lines.bytes[position] == '\n') {
            return (CsvRecord){.next = position + 1, .field_count = field_count};
        }
    }
}

bool csv_line_is_blank(const char *line, char separator)
{
    while (byte_is_blank(*line) && *line != separator) {
        line++;
    }
    return *line == '\n';
}

bool csv_unquote(Cell *cell, Arena *arena)
{
    cell->bytes++;
    cell->length -= 2;
    if (memchr(cell->bytes, '"', cell->length) == NULL) {
        return true;
    }
    char *copy = arena_allocate(arena, cell->length + CELL_PADDING_BYTES);
    if (copy == NULL) {
        return false;
    }
    uint32_t length = 0;
    for (uint32_t i = 0; i < cell->length; i++) {
        copy[length++] = cell->bytes[i];
        i += cell->bytes[i] == '"';
    }
    memset(copy + length, 0, CELL_PADDING_BYTES);
    cell->bytes = copy;
    cell->length = length;
    return true;
}
