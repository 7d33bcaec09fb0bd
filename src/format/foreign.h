/* Recognises what the readers would misread, and says how to convert it. */
#ifndef WEIR_FORMAT_FOREIGN_H
#define WEIR_FORMAT_FOREIGN_H

#include "format/layout.h"

/* Fails on a file whose first bytes show it to be of a format that is not read. */
bool refuse_foreign_signature(const Head *head, Error *error);

/* Fails if the first line has a NUL. */
bool refuse_binary(const Head *head, Error *error);

#endif
