/* The reader of files that come one after another, and of pipes. */
#ifndef WEIR_CONNECT_FILE_SOURCE_H
#define WEIR_CONNECT_FILE_SOURCE_H

#include "connect/file_set.h"

/* Copies the set's files, and borrows what those point to. With `owns_terms` it frees them. */
Source *file_source_create(FileSet set, bool owns_terms);

/* The layout of the latest arrival's file, or NULL if that is not known. */
const Layout *file_source_layout(const Source *source);

/* After `infer`: whether it has seen a sound record. */
bool file_source_has_records(const Source *source);

#endif
