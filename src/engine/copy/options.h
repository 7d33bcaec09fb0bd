/* The options of a COPY, checked as PostgreSQL checks them. */
#ifndef WEIR_ENGINE_COPY_OPTIONS_H
#define WEIR_ENGINE_COPY_OPTIONS_H

#include "format/copy/style.h"
#include "sql/ast.h"

/* All of the style but its columns. It borrows from the statement. */
bool copy_options_read(const AstCopy *copy, CopyStyle *style, Error *error);

/* Marks the style's columns as FORCE_QUOTE, FORCE_NULL and FORCE_NOT_NULL ask. */
bool copy_options_force(const AstCopy *copy, const CopyStyle *style, Error *error);

#endif
