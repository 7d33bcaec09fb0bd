/* How much of a stream's past a plan needs, to be as if it had always run. */
#ifndef WEIR_PLAN_HISTORY_H
#define WEIR_PLAN_HISTORY_H

#include "plan/plan.h"

/* The rows that are in either. With TIME_NEVER ticks it is all of them. */
typedef struct Past {
    int64_t ticks;
    int64_t rows;
} Past;

/* What is wanted of a node: so much of its past changes, and perhaps all that it holds. */
typedef struct Need {
    Past past;
    bool is_whole;
} Need;

static inline Past past_of_both(Past left, Past right)
{
    return (Past){time_max(left.ticks, right.ticks), time_max(left.rows, right.rows)};
}

static inline Past need_of_stream(Need need)
{
    return need.is_whole ? (Past){.ticks = TIME_NEVER} : need.past;
}

Need plan_need_of_input(const Plan *plan, size_t side, Need need);

/* A stream's own past is not wanted again, but a relation is made of its. */
Past plan_history_needed(const Plan *root, bool is_stream, size_t input);

/* Whether the answer depends on what a table was earlier, as it does with ACTUAL and STREAM. */
bool plan_reads_old_versions(const Plan *root, size_t table);

#endif
