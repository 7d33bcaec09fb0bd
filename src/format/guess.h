/* What the first lines of a text suggest. */
#ifndef WEIR_FORMAT_GUESS_H
#define WEIR_FORMAT_GUESS_H

#include "format/layout.h"

/* The first byte from a position on that is not white space, or the end. */
size_t lines_skip_space(Lines lines, size_t position);

/* Among CSV, JSON Lines and the logs. Some line is not blank. */
Format guess_format(const char *file, Lines lines, bool may_be_log);

/* The keys that lead to the first array of objects in a line of JSON, with dots between them. */
bool guess_root(const char *line, Excerpt *root);

#endif
