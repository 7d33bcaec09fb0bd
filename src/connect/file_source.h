/* The source for files, FIFOs and standard input. */
#ifndef WEIR_CONNECT_FILE_SOURCE_H
#define WEIR_CONNECT_FILE_SOURCE_H

#include "engine/source.h"

Source *file_source_open(const SourceConfig *config, Error *error);

#endif
