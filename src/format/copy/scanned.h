/* The fast way through COPY's text and CSV formats, which finds fields 64 bytes at a time. */
#ifndef WEIR_FORMAT_COPY_SCANNED_H
#define WEIR_FORMAT_COPY_SCANNED_H

#include "format/copy/piece.h"

/*
 * Takes all the whole lines of the piece, or none if it is unsure of any: `line.h` defines what
 * they mean. False only when memory has run out.
 */
bool piece_split_scanned(Piece *piece);

#endif
