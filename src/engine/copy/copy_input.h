/* The rows of a COPY FROM, from their arrival until they are written. */
#ifndef WEIR_ENGINE_COPY_COPY_INPUT_H
#define WEIR_ENGINE_COPY_COPY_INPUT_H

#include "engine/copy/copy.h"
#include "format/copy/reader.h"

/* It knows its input and the columns only by name, since they may change while it waits. */
struct CopyInput {
    weir *engine;
    Memory memory;
    Arena arena;
    CopyStyle style;
    CopyReader reader;
    RowBuffer rows;
    bool has_ended;
};

/* copy_input.c */

CopyInput *copy_input_create(const Execution *execution);
bool copy_input_write(CopyInput *input, const char *bytes, size_t length);
bool copy_input_end(CopyInput *input);

/* copy_insert.c */

/* Completes the rows and inserts them. They stay as they are, so it can be done again. */
/* If the transaction takes it over, the slot is left NULL. */
bool copy_input_insert(CopyInput **slot, const Execution *execution);

/* copy_file.c */

/* Gives it all of the statement's file, and then its end. */
bool copy_input_read_file(CopyInput *copy, const Execution *execution);

#endif
