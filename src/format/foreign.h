/* Recognises what the readers would misread, and says how to convert it. */
#ifndef WEIR_FORMAT_FOREIGN_H
#define WEIR_FORMAT_FOREIGN_H

#include "format/layout.h"

/* Fails on a file whose first bytes show it to be compressed, or of a format that is not read. */
bool refuse_foreign_signature(const Head *head, Error *error);

/* Fails on compressed and binary files, wide encodings, and lines that end in a bare return. */
bool refuse_foreign_bytes(const Head *head, Error *error);

/* Fails on text in another format. `lines` starts with a byte that is not white space. */
bool refuse_foreign_text(const char *file, Lines lines, Error *error);

#endif
