/*
 * Windows-1252, which has no mark and may first show at the end of a file.
 *
 * Each line is judged alone, so pieces stay independent. One is taken for Windows-1252 if it is no
 * UTF-8, has no part that is, and has its accents one to three at a time, as Western words do.
 */
#ifndef WEIR_FORMAT_WESTERN_H
#define WEIR_FORMAT_WESTERN_H

#include "format/records.h"

/* Whether some character beyond ASCII is there, and all are valid. */
bool lines_prove_utf8(Lines lines);

/* Gives a copy with such lines in UTF-8, or `lines` themselves if there are none. */
bool western_recode(Lines lines, Arena *arena, Lines *recoded);

/* Moves the spans of records that were read from the copy to the same lines of the original. */
void western_restore_spans(Lines original, Lines recoded, Records *records);

#endif
