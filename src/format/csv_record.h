/*
 * The grammar of CSV, a record at a time. The faster paths must agree with it.
 *
 * A quote opens a field only as its first byte; anywhere else in an unquoted field it is text.
 * The closing quote must end the field. If it does not, or never comes, the record is malformed
 * and ends with the line on which the quote opened, so the records after it are still read.
 */
#ifndef WEIR_FORMAT_CSV_RECORD_H
#define WEIR_FORMAT_CSV_RECORD_H

#include "base/arena.h"
#include "format/bytes.h"
#include "format/fault.h"

typedef enum QuoteEnd {
    QUOTE_CLOSED,
    QUOTE_BROKEN,     /* text follows the closing quote */
    QUOTE_STILL_OPEN, /* at the end of the lines */
} QuoteEnd;

typedef struct CsvRecord {
    size_t next; /* just past its line feed */
    size_t field_count;
    FaultKind fault;
    size_t quote;      /* the one at fault */
    bool may_continue; /* more lines could still close that quote */
} CsvRecord;

/* Moves `position` from inside a quoted field to the byte after the closing quote. */
QuoteEnd csv_find_closing_quote(Lines lines, char separator, size_t *position);

/* Stores the offsets of the separators or line feed that end the first `capacity` fields. */
CsvRecord csv_record_read(Lines lines, size_t start, char separator, uint32_t *ends,
                          size_t capacity);

/* Whether a line holds only white space other than separators. */
bool csv_line_is_blank(const char *line, char separator);

/* A field as it is written, without the return of a CRLF. */
static inline Cell csv_written_cell(const char *bytes, uint32_t start, uint32_t end, bool is_last)
{
    if (is_last && end > start && bytes[end - 1] == '\r') {
        end--;
    }
    return (Cell){bytes + start, end - start, end == start ? CELL_NULL : CELL_UNTYPED};
}

/* Takes the quotes off a written cell that starts with one. */
bool csv_unquote(Cell *cell, Arena *arena);

#endif
