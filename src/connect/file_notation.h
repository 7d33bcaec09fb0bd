/*
 * Which notation each column of a source is read in.
 *
 * An option decides; or else what inference has seen of all the files; or else the start of each
 * file. If that leaves a doubt, the files are read through until it is gone.
 */
#ifndef WEIR_CONNECT_FILE_NOTATION_H
#define WEIR_CONNECT_FILE_NOTATION_H

#include "connect/file_set.h"
#include "format/schema.h"

/* Sets the notations of the binding's fields. */
bool notation_settle_by_head(Binding *binding, const Head *head, const FileTerms *terms,
                             bool is_live, bool *has_doubt);

/* Keeps those of a schema that a file's start might not show. */
bool notation_settle_by_schema(FileTerms *terms, const Schema *schema);

/* For finite files and the fields that they will be read as. Fails if a doubt remains. */
bool notation_settle_by_pass(const FileSet *set, FieldList fields, Binding *binding, Error *error);

#endif
