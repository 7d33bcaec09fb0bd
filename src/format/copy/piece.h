/* A run of COPY's data, and the rows of cells that each format finds at its start. */
#ifndef WEIR_FORMAT_COPY_PIECE_H
#define WEIR_FORMAT_COPY_PIECE_H

#include "format/copy/reader.h"
#include "format/records.h"

typedef struct Piece {
    CopyReader *reader;
    const CopyStyle *style;
    Arena *arena;
    const char *bytes; /* TEXT_PADDING_BYTES after them may be read */
    size_t length;
    bool is_last;

    size_t used_bytes; /* 0 if it does not hold a whole row */
    Records records;
    Cell *cells; /* column after column, and one for fields that have none; no bytes if absent */

    /* What is wrong with the data after those rows, if anything, and at which byte. */
    Error failure;
    size_t failure_offset;
} Piece;

static inline Cell *piece_cells(const Piece *piece, size_t column)
{
    return piece->cells + column * piece->records.capacity;
}

/* Makes room for that many rows, or for fewer if they are wide, with all their cells absent. */
bool piece_make_room(Piece *piece, size_t most_rows);

/* Sets its failure. */
bool piece_fail(Piece *piece, size_t offset, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Fails because a header or an object has `_op` or `_diff`. */
bool piece_refuse_changes(Piece *piece, size_t offset, Cell name);

/*
 * One for each format. They return false if the piece has got a failure, or if memory ran out.
 * `has_begun` tells them whether it is the first.
 */
bool piece_split_delimited(Piece *piece);
bool piece_split_binary(Piece *piece);
bool piece_split_json(Piece *piece);

/* Gives the piece's rows their types, and hands them to the reader's visitor. */
bool piece_deliver(Piece *piece, Error *error);

/* Makes `cause` the error, with the place of a byte. In binary data `row` gives the place. */
bool piece_report(const Piece *piece, size_t offset, size_t row, const char *column,
                  const Error *cause, Error *error);

/* The lines that end before that byte, or in binary data the rows. */
size_t piece_count_lines(const Piece *piece, size_t offset, size_t row);

#endif
