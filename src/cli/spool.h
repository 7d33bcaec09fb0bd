/* Text that waits for its turn to be printed: in memory at first, then in a temporary file. */
#ifndef WEIR_CLI_SPOOL_H
#define WEIR_CLI_SPOOL_H

#include <stdbool.h>
#include <stddef.h>

#include "base/buffer.h"
#include "base/error.h"
#include "cli/output.h"

typedef struct Spool {
    int descriptor; /* a nameless file with the older text, or -1 */
    Buffer newest;
} Spool;

void spool_init(Spool *spool, Memory *memory);
void spool_release(Spool *spool);

bool spool_write(Spool *spool, const char *bytes, size_t length, Error *error);

/* Moves all the text to `output`. */
bool spool_drain(Spool *spool, Output *output, Error *error);

#endif
