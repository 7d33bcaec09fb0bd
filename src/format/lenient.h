/* One cell to a number, a boolean or a time, in any spelling that its field's notation settles. */
#ifndef WEIR_FORMAT_LENIENT_H
#define WEIR_FORMAT_LENIENT_H

#include "format/fault.h"

bool has_spellings(Type type);

/* Of a number that would parse, but that a look at the whole file would have read otherwise. */
const Flaw *doubt_number(const Field *field, Cell cell);

/* A value that has two meanings is invalid, and gets a flaw that says so. */
ParseResult parse_leniently(const Field *field, Cell cell, Datum *datum, const Flaw **flaw);

#endif
