/*
 * COPY.
 *
 * COPY FROM STDIN runs twice. The first run leaves a CopyInput with its prepared statement, which
 * takes the data. The run after `copy_input_end` writes the rows, and may be repeated if another
 * session was in its way. COPY TO runs its query as any other, with a result that knows the format.
 */
#ifndef WEIR_ENGINE_COPY_COPY_H
#define WEIR_ENGINE_COPY_COPY_H

#include "engine/statements/statement.h"

typedef struct CopyInput CopyInput;

/*
 * `input` is where a prepared statement keeps its COPY FROM STDIN, and is NULL in a script.
 * `written_count` gets the rows that went into an input or a file.
 */
bool execute_copy(const Execution *execution, CopyInput **input, uint64_t *written_count);

/* Whether it is there, and has not had its end. */
bool copy_input_awaits_data(const CopyInput *input);

/* Both fail, with the engine's error, unless it awaits data. */
bool copy_input_write(weir *engine, CopyInput *input, const char *bytes, size_t length);
bool copy_input_end(weir *engine, CopyInput *input);

/* It may be NULL. */
void copy_input_free(CopyInput *input);

/* What `weir_statement_copy` gives. Either may be NULL. */
weir_copy copy_describe(const CopyInput *input, const weir_result *result);

/* What `weir_copy_row` gives. */
const char *copy_format_row(weir_rows *rows, size_t row, size_t *length);

#endif
