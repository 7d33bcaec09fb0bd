/*
 * COPY.
 *
 * COPY FROM STDIN runs twice. The first run leaves a CopyInput with its prepared statement, and
 * pauses for the data. The run after `weir_copy_end` writes the rows, and may be repeated if
 * another session was in its way. COPY TO runs its query as any other, with a result that knows the
 * format.
 */
#ifndef WEIR_ENGINE_COPY_COPY_H
#define WEIR_ENGINE_COPY_COPY_H

#include "engine/statements/statement.h"

typedef struct CopyInput CopyInput;

bool execute_copy(const Execution *execution);

/* It may be NULL. */
void copy_input_free(CopyInput *input);

#endif
