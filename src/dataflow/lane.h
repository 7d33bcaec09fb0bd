/* What the parts of the lanes share. */
#ifndef WEIR_DATAFLOW_LANE_H
#define WEIR_DATAFLOW_LANE_H

#include "dataflow/lanes.h"
#include "state/row_queue.h"

typedef struct Lanes Lanes;

typedef enum LaneState {
    LANE_FINISHED, /* with the step, or has failed in it */
    LANE_WAITING,
    LANE_INLINE,  /* the caller is running it */
    LANE_OFFERED, /* to its worker, which may have started, paused or finished since */
    LANE_PAUSED,
} LaneState;

/* Of an expression. Only the caller's thread may report it. */
typedef struct LaneFailure {
    Time time;
    char code[sizeof((Error *)NULL)->code];
    char message[sizeof((Error *)NULL)->message];
} LaneFailure;

/* While it is offered, all but `state` is its worker's. */
typedef struct Lane {
    Lanes *lanes;
    size_t number;
    LaneState state;
    Memory memory;
    Environment environment;
    Graph graph;

    RowQueue output;
    LaneFailure *failures;
    size_t failure_count;
    size_t failure_capacity;
    size_t reported_count;

    size_t call_count; /* of `may_continue`, since it last stopped */
    bool is_on_worker;
    bool has_returned;
    bool has_failed;
    Error error; /* it also keeps the next lane out of this one's cache lines */
} Lane;

struct Lanes {
    Operator base;
    Lane *lanes;
    size_t count;

    /* Within a step. */
    const Batch *feeds;
    Step step;
    bool has_crew;
    bool is_abandoned;
};

/* lane_step.c. These are a lane's callbacks, and their context is the lane. */

bool lane_queue_output(void *context, const Batch *batch);
bool lane_queue_failure(void *context, const Error *failure, Time time);
bool lane_may_continue(void *context);

/* Gives it what may have changed in the environment of the whole graph. */
void lane_refresh(Lane *lane);

/* lane_merge.c */

/*
 * Reports the failures, and emits the queued rows in order, up to where a lane that has not
 * finished has no more. No lane may be running.
 */
bool lanes_merge(Lanes *lanes);

#endif
