/* Keeps targets off the files that the engine reads. */
#ifndef WEIR_CONNECT_TARGETS_FILE_GUARD_H
#define WEIR_CONNECT_TARGETS_FILE_GUARD_H

#include <sys/stat.h>

#include "engine/target.h"

/* Zeros stand for no file, which is the same as none. */
bool file_is_same(const struct stat *left, const struct stat *right);
bool file_is_at_descriptor(const struct stat *file, int descriptor);

/* Fails if a source reads the file, by whatever path, or if it is the script. */
bool file_guard_check(const weir *engine, const char *name, const struct stat *file, Error *error);

#endif
