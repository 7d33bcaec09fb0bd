/* The WITH options of a file source. */
#ifndef WEIR_CONNECT_FILE_OPTIONS_H
#define WEIR_CONNECT_FILE_OPTIONS_H

#include "connect/file_terms.h"

/* Of two with one name, the later counts. */
bool file_options_read(const SourceOption *given, size_t count, FileTerms *terms, Error *error);

#endif
