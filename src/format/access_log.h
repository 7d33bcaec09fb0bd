/*
 * The access logs of nginx and Apache, in the common or the combined format.
 *
 *   192.0.2.7 - ann [10/Oct/2024:13:55:36 -0700] "GET /a HTTP/1.1" 200 512 "referer" "agent" extra
 */
#ifndef WEIR_FORMAT_ACCESS_LOG_H
#define WEIR_FORMAT_ACCESS_LOG_H

#include "format/fault.h"
#include "format/layout.h"

/* `line` is followed by its line ending, here and below. */
bool is_access_log_line(Cell line);

bool access_log_name_columns(Layout *layout, Arena *arena);

/* Fills a cell for each column, or else gives a flaw. */
bool access_log_split(Cell line, Arena *arena, Cell *cells, const Flaw **flaw);

#endif
