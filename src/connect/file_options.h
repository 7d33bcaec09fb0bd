/* The WITH options of a file source. */
#ifndef WEIR_CONNECT_FILE_OPTIONS_H
#define WEIR_CONNECT_FILE_OPTIONS_H

#include "engine/source.h"
#include "format/layout.h"

bool file_options_read(const SourceOption *given, size_t count, Arena *arena,
                       FormatOptions *options, Error *error);

#endif
