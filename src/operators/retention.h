/* Dropping state that no future change can reach. */
#ifndef WEIR_OPERATORS_RETENTION_H
#define WEIR_OPERATORS_RETENTION_H

#include <stdbool.h>
#include <stddef.h>

#include "data/time.h"

/* State is dead once its `column` is more than `lag` behind the clock. All zeros keep everything.
 */
typedef struct Retention {
    size_t column;
    int64_t lag;            /* in the column's units */
    int64_t ticks_per_unit; /* of the clock */
} Retention;

static inline bool retention_is_limited(Retention retention)
{
    return retention.ticks_per_unit > 0;
}

/* A sweep reads all the state, so it waits until that has doubled since the last. */
static inline bool retention_is_due(Retention retention, size_t count, size_t survivors)
{
    return retention_is_limited(retention) && count > 2 * survivors;
}

/* The least value that is still alive. */
static inline int64_t retention_cutoff(Retention retention, Time now)
{
    return time_add(now / retention.ticks_per_unit, -retention.lag);
}

#endif
