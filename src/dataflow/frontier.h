/* How far a clock has come. */
#ifndef WEIR_DATAFLOW_FRONTIER_H
#define WEIR_DATAFLOW_FRONTIER_H

#include <stdbool.h>

#include "data/time.h"

/* `closed` is `released`, or the tick before it while that instant is open. */
typedef struct Frontier {
    Time released; /* no row will come before this instant */
    Time closed;   /* no row will come at or before this one */
} Frontier;

static inline Frontier frontier_open_at(Time time)
{
    return (Frontier){time, time_add(time, -1)};
}

static inline Frontier frontier_closed_at(Time time)
{
    return (Frontier){time, time};
}

static inline Frontier frontier_min(Frontier left, Frontier right)
{
    return (Frontier){time_min(left.released, right.released), time_min(left.closed, right.closed)};
}

static inline Frontier frontier_max(Frontier left, Frontier right)
{
    return (Frontier){time_max(left.released, right.released), time_max(left.closed, right.closed)};
}

static inline bool frontier_equals(Frontier left, Frontier right)
{
    return left.released == right.released && left.closed == right.closed;
}

#endif
