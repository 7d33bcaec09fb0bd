/* How much of a stream's past a plan needs, to be as if it had always run. */
#ifndef WEIR_PLAN_HISTORY_H
#define WEIR_PLAN_HISTORY_H

#include "plan/plan.h"

/* The rows that are in either. With TIME_NEVER ticks it is all of them. */
typedef struct Past {
    int64_t ticks;
    int64_t rows;
} Past;

/* A stream's own past is not wanted again, but a relation is made of its. */
Past plan_history_needed(const Plan *root, bool is_stream, size_t input);

/* Whether the answer depends on what a table was earlier, as it does with ACTUAL and STREAM. */
bool plan_reads_old_versions(const Plan *root, size_t table);

#endif
