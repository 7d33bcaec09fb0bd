/* Whole records to columns. Pieces of a file can be decoded in any order, on any thread. */
#ifndef WEIR_FORMAT_DECODE_H
#define WEIR_FORMAT_DECODE_H

#include "data/vector.h"
#include "format/binding.h"
#include "format/sheet.h"

/*
 * Gives a vector for each needed field, with the rows of `records`; what a malformed record's row
 * holds is undefined. The results live in `arena` and borrow from the passage.
 */
bool decode_lines(const Binding *binding, Passage passage, Arena *arena, Records *records,
                  Vector **columns);

#endif
