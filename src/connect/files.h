/* The connector for paths, patterns and standard input. */
#ifndef WEIR_CONNECT_FILES_H
#define WEIR_CONNECT_FILES_H

#include "connect/file_set.h"

Source *files_open(const SourceConfig *config, Error *error);

/* Where a pattern looks. It borrows its texts. */
typedef struct FilePattern {
    const char *text;
    const char *directory;  /* may be NULL */
    const PathRules *rules; /* likewise */
} FilePattern;

/* Appends the regular files that match, with numbers in their names in order. */
bool file_pattern_expand(const FilePattern *pattern, Arena *arena, File **files, size_t *count,
                         Error *error);

#endif
