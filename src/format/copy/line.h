/* PostgreSQL's grammar for a line of COPY's text and CSV formats, a byte at a time. */
#ifndef WEIR_FORMAT_COPY_LINE_H
#define WEIR_FORMAT_COPY_LINE_H

#include "format/copy/piece.h"

/* Offsets into a piece. Quotes and backslashes can make it several lines to the eye. */
typedef struct Line {
    size_t start;
    size_t end;  /* before its ending */
    size_t next; /* after that; `start` if the line is not all there */
} Line;

/* Finds the line at `start`, and the reader's ending if it is the first. False on a failure. */
bool line_find(Piece *piece, size_t start, Line *line);

/* Whether it is `\.`, which ends the data. In CSV that takes a line ending too. */
bool line_is_marker(const Piece *piece, Line line);

/* A field as it is written, and what it means. */
typedef struct LineField {
    Cell written;
    Cell plain;
    bool is_quoted;
} LineField;

/* The fields that are still to come. */
typedef struct FieldCursor {
    const CopyStyle *style;
    const char *next; /* NULL after the last */
    const char *end;
    char *room; /* for their plain forms */
} FieldCursor;

bool line_open(const Piece *piece, Line line, FieldCursor *cursor);
LineField line_take_field(FieldCursor *cursor);

/* What the field is in that column, which may be past the last: its plain form, or NULL. */
Cell line_field_value(const CopyStyle *style, size_t column, const LineField *field);

/*
 * Writes what a field of the text format means, and returns the end of that. NULL if it has a
 * backslash before a period or at its end. It may be written over itself.
 */
char *line_unescape(Cell written, char *plain);

#endif
