/* The passes of a FOR loop. */
#ifndef REFERENCE_LOOP_H
#define REFERENCE_LOOP_H

#include "scenario.h"

typedef struct Pass {
    bool is_made; /* false once the condition has failed */
    int64_t variable;
    int64_t stamp; /* the latest right end so far */
} Pass;

Pass first_pass(const Loop *loop);
Pass next_pass(const Loop *loop, Pass pass);

/* INT64_MAX if no pass is made. */
int64_t first_stamp(const Loop *loop);

#endif
